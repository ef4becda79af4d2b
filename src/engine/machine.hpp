// The simulated device: its memory and the threads that run its blocks.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "engine/memory.hpp"
#include "engine/origins.hpp"
#include "engine/textures/texture.hpp"

namespace warpwise::engine {

class Workers;

enum class VectorPath : uint8_t { kPortable, kAvx2, kAvx512 };

// The widest path that this processor has.
VectorPath best_vector_path();
// That one, unless WARPWISE_VECTOR says portable, avx2 or avx512. Throws std::runtime_error for any other word, or for
// a path that the processor lacks.
VectorPath chosen_vector_path();

struct MachineOptions {
  unsigned jobs = 1;
  VectorPath vector_path = VectorPath::kPortable;
  bool tracks_definedness = false;
  bool tracks_precision = false;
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
