// One run of a kernel over a grid.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/shape.hpp"
#include "engine/code/kernel.hpp"
#include "engine/execute/events.hpp"

namespace warpwise::engine {

class Grid;
class Machine;

struct LaunchConfig {
  device::Dim3 grid, block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<uint8_t> parameters;  // Laid out as Kernel::parameters says.
  uint32_t multiprocessors = 1;
  uint64_t resident_blocks = 1024;  // How many blocks the device holds at once; no more are ever in flight.
  uint64_t stack_bytes = 1024;      // cudaLimitStackSize.
  uint64_t heap_bytes = 8 << 20;    // cudaLimitMallocHeapSize.
  bool cooperative = false;
  report::HostSite site;
  std::optional<device::Dim3> cluster;  // If the launch names a shape. The kernel may have one of its own.

  // Called about ten times a second, on any engine thread but never twice at once, with the number of blocks that have
  // finished. Returning false stops the launch.
  std::function<bool(uint64_t)> on_progress;
  // If set, only the blocks that it names are run, in its order, until it names none. Tallies are scaled up to the
  // whole grid.
  std::function<std::optional<uint64_t>(uint64_t position)> choose_block;
  // Receives one thread's source lines, with the values that it loads and stores.
  struct Trace {
    device::Dim3 block, thread;
    std::function<void(const std::optional<report::Location>&, const std::string&)> print;
  };
  std::optional<Trace> trace;
};

// The sticky error that hardware would give.
enum class DeviceError : uint8_t {
  kNone,
  kIllegalAddress,
  kMisalignedAddress,
  kAssert,
  kTrap,
  kStackOverflow,
  kHang,
  kIllegalInstruction
};

enum class Outcome : uint8_t {
  kFinished,
  kStalled,      // Every block in flight spins on memory that only the host or another launch could change.
  kYielded,      // Its blocks may be waiting for the host or another launch, so those are to have a turn.
  kStopped,      // By on_progress.
  kUnsupported,  // It reached something that the engine lacks.
  kOutOfMemory,  // This machine has no room for its state or its shadows.
};

// Where some warps stand.
struct Position {
  std::optional<report::Location> location;
  std::string description;  // "3 warps wait at a barrier, such as warp 1 of block (0,0,0)"
};

class Launch {
 public:
  // The configuration must be valid for the device. The observers must outlive the launch.
  Launch(Machine& machine, const Kernel& kernel, LaunchConfig config, std::vector<Observer*> observers);
  ~Launch();

  // Runs on the calling thread and the machine's workers; one launch of a machine at a time. After kYielded, call it
  // again. After kStalled, call it again once memory may have changed, or call `give_up`. Any other outcome is final,
  // and has finished the observers.
  Outcome run();
  // Ends a stalled launch as a hang.
  void give_up();
  // Grows with every run in which a kernel that can stall did more than wait.
  uint64_t epoch() const;

  Machine& machine() const;
  const Kernel& kernel() const;
  const LaunchConfig& config() const;
  bool same_cluster(uint64_t block, uint64_t other) const;

  DeviceError error() const;
  // Whether every thread ran to its end. Complete by Observer::finish.
  bool is_complete() const;
  // The line of the assertion or the trap that ended it.
  const std::optional<report::Location>& trapped_at() const;
  // After kUnsupported: what it was, and where.
  const Position& unsupported() const;
  // After kStopped or a hang.
  const std::vector<Position>& positions() const;
  // What device printf and failed assertions wrote, in the order of blocks.
  std::string standard_output() const;
  std::string standard_error() const;

  // How often a warp ran each of Kernel::basic_blocks, and with how many lanes in all. Complete by Observer::finish.
  struct Tally {
    uint64_t executions = 0, lanes = 0;
  };
  std::span<const Tally> tallies() const;
  uint64_t blocks_run() const;
  double cpu_seconds() const;
  // Whether it computed with a NaN or an infinity that no kernel had made.
  bool fed_non_finite() const;

  // The argument of a parameter of 8 bytes or fewer, zero-extended.
  uint64_t argument(size_t parameter) const;
  // Whether a plain store, or an atomic, of this launch could reach the allocation.
  bool may_store(const Allocation& allocation) const;
  bool may_update(const Allocation& allocation) const;
  // Whether a load through the read-only path could.
  bool may_cache(const Allocation& allocation) const;
  // Whether every access that could reach it is an atomic or a volatile load, for the whole device.
  bool is_atomic_only(const Allocation& allocation) const;

 private:
  std::unique_ptr<Grid> grid_;
};

}  // namespace warpwise::engine
