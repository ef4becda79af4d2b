// The bytes that one operation in a stream reads and writes.
#pragma once

#include <vector>

#include "checks/host/byte_set.hpp"
#include "engine/execute/events.hpp"

namespace warpwise::checks::host {

enum class Strength : uint8_t {
  kPlain,
  kAtomic,  // May meet the atomics of other kernels.
  kSignal,  // Volatile or of system scope: may also meet the host and its copies.
};

struct Use {
  engine::Allocation* allocation = nullptr;
  bool writes = false;
  ByteSet bytes;
  Strength strength = Strength::kPlain;
  const engine::Site* site = nullptr;  // In a kernel: one of the instructions on the line that made the accesses.
};

using Footprint = std::vector<Use>;

class FootprintObserver final : public engine::Observer {
 public:
  // Without `device_memory`, only memory that the host can see is watched.
  explicit FootprintObserver(bool device_memory) : device_memory_(device_memory) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override;
  // Once the launch has finished. `stalled`: it had to wait for something outside itself.
  Footprint take(bool stalled);

 private:
  class Watcher;

  bool device_memory_;
  bool fences_system_ = false;
  Footprint footprint_;
};

}  // namespace warpwise::checks::host
