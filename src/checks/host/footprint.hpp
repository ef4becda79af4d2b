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
  bool early = false;                  // In a dependent launch: before its wait for the launch that it depends on.
  bool lifetime = false;               // No access, but an allocation or a free in a stream.
  // A block of the device heap gets another when it is used again.
  uint64_t serial = allocation != nullptr ? allocation->serial : 0;
};

using Footprint = std::vector<Use>;

// Which blocks of a launch are followed in device memory. Following costs time, and some blocks are enough to show
// that two operations use the same buffer. The rest is never guessed, so a smaller footprint raises no false alarm.
enum class Coverage : uint8_t { kNone, kSomeBlocks, kEveryBlock };

class FootprintObserver final : public engine::Observer {
 public:
  // With `host_memory`, every block is followed in memory that the host can see.
  FootprintObserver(Coverage coverage, bool host_memory, bool dependent = false)
      : coverage_(coverage), host_memory_(host_memory), dependent_(dependent) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override;
  // Once the launch has finished. `stalled`: it had to wait for something outside itself.
  Footprint take(bool stalled);

 private:
  class Watcher;

  Coverage coverage_;
  bool host_memory_, dependent_;
  std::vector<bool> early_sites_;  // Empty unless the launch is a dependent one.
  bool fences_system_ = false;
  Footprint footprint_;
};

}  // namespace warpwise::checks::host
