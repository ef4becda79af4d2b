#include "engine/execute/machine.hpp"

#include "engine/execute/workers.hpp"

namespace warpwise::engine {

Machine::Machine(const MachineOptions& options)
    : options_(options), memory_(options.tracks_definedness), workers_(std::make_unique<Workers>()) {}

Machine::~Machine() = default;

}  // namespace warpwise::engine
