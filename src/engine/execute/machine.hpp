// The simulated device: its memory and the threads that run its blocks.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "engine/code/vector.hpp"
#include "engine/memory/memory.hpp"
#include "engine/memory/texture.hpp"
#include "engine/shadow/origins.hpp"
#include "engine/shadow/precision_policy.hpp"

namespace warpwise::engine {

class Workers;

struct MachineOptions {
  unsigned jobs = 1;
  VectorPath vector_path = VectorPath::kPortable;
  bool tracks_definedness = false;
  bool tracks_precision = false;
  bool ends_unset_loops = false;  // Whether to end a launch that keeps branching on unset bits.
  PrecisionPolicy precision_policy;
};

class Machine {
 public:
  explicit Machine(const MachineOptions& options);
  ~Machine();

  const MachineOptions& options() const { return options_; }
  Memory& memory() { return memory_; }
  Origins& origins() { return origins_; }
  Textures& textures() { return textures_; }
  Workers& workers() { return *workers_; }

  std::atomic<uint64_t> heap_bytes_used = 0;
  std::atomic<uint64_t> clock_ticks = 0;  // What %clock and %globaltimer count from.

 private:
  MachineOptions options_;
  Memory memory_;
  Origins origins_;
  Textures textures_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace warpwise::engine
