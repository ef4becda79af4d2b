// What the devices of one program share: the address space, the scheduler, the checks and the code.
//
// One lock guards all of the core. Whoever calls into it holds that lock, and only the scheduler's waits release it.
#pragma once

#include <deque>
#include <mutex>

#include "checks/host/graph_sources.hpp"
#include "core/capture.hpp"
#include "core/device.hpp"
#include "core/libraries.hpp"
#include "core/replay.hpp"
#include "core/reporter.hpp"
#include "core/sampling.hpp"
#include "core/virtual_memory.hpp"
#include "engine/execute/machine.hpp"
#include "perf/profiler.hpp"

namespace warpwise::core {

class Process {
 public:
  // Throws std::exception if the reporter's settings cannot be met.
  explicit Process(Reporter& reporter);
  ~Process();

  // From now on the host's accesses to memory that is not its own are judged. Signal handlers are global, so only one
  // process that is never destroyed may ask for this.
  void watch_host_accesses();
  // Before a system call reads or writes this memory of the program's. Needs no lock.
  void before_system_call(uint64_t address, uint64_t size, bool writes);
  // When the program ends: what it never waited for, and what it never freed.
  void report_loose_ends();

  std::mutex lock;
  Reporter& reporter;
  const device::Profile& profile;  // Of every device.
  Handles handles;
  engine::Machine machine;
  checks::Suite suite{reporter.settings().checks, machine, reporter};
  checks::host::MissingSync missing_sync{machine.memory(), reporter, reporter.wants(report::Kind::kMissingSync)};
  checks::host::GraphSources graph_sources;
  perf::Profiler profiler{reporter.settings(), reporter};
  Scheduler scheduler{lock, suite, missing_sync};
  Buffers buffers{*this};
  VirtualMemory virtual_memory{*this};
  Libraries libraries{*this};
  Replays replays{*this};
  Sampling sampling{*this};
  Captures captures;
  std::deque<Device> devices;
  uint32_t created_streams = 0;
  bool may_overlap = false;  // There has been more than one stream, so two operations can be under way at once.
};

}  // namespace warpwise::core
