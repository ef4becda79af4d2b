// A launch that repeats an earlier one exactly is not run again: its writes, findings and counters are replayed.
//
// A launch is known by its kernel, shape and arguments. The second time that it comes, it runs with every access
// followed, which tells what it read and wrote. Each range that it read is then an input, known by a digest of its
// bytes and their shadows, and each range that it wrote is kept as a copy. From then on it is replayed whenever all
// inputs have those digests again, whoever has touched them in between.
//
// A digest is computed only when the memory may have changed, which counts of changes tell. They cannot for memory that
// the host can see, nor after a launch whose accesses were not followed.
//
// What a launch both reads and writes must be digested before it runs. That is done for the ranges that its last
// recording found, or else for the buffers that its arguments point into.
#pragma once

#include <unordered_map>

#include "core/commands.hpp"
#include "core/scheduler.hpp"
#include "engine/memory/memory.hpp"
#include "report/launch.hpp"

namespace warpwise::core {

class Device;
class Process;

// What a launch left behind, apart from memory.
struct LaunchResult {
  report::LaunchRecord record;
  std::vector<report::Finding> findings;
  checks::host::Footprint footprint;
};

class Replays {
 public:
  class Repeated;

  explicit Replays(Process& process) : process_(process) {}

  // Null for a launch that is new, or that is not worth trying for now.
  std::shared_ptr<Repeated> find(const KernelLaunch& launch);
  // Memory may have changed without being counted.
  void note_unknown_changes() { ++epoch_; }
  // Something has changed that launches depend on and that is not memory, such as a texture object.
  void forget() { known_.clear(); }

 private:
  Process& process_;
  uint64_t epoch_ = 0;
  uint64_t copied_bytes_ = 0;
  std::unordered_map<std::string, std::shared_ptr<Repeated>> known_;  // Null for those that came once.
};

class Replays::Repeated {
 public:
  explicit Repeated(Replays& replays) : replays_(replays) {}
  ~Repeated() { drop_recording(); }

  // Writes the outputs again if the inputs are as they were. Otherwise it returns null, and the launch must run with
  // every access followed, and then call `record` or `give_up`.
  const LaunchResult* replay(const KernelLaunch& launch, const report::HostSite& site);
  void record(LaunchResult result, const report::HostSite& site);
  void give_up();

 private:
  friend class Replays;

  // Part of an allocation, as it was at some time.
  struct Range {
    uint64_t address = 0, serial = 0;  // Of the allocation.
    uint64_t begin = 0, end = 0;
    uint64_t digest = 0;
    uint64_t epoch = 0, changes = 0;  // When it was last seen to be so.
    std::unique_ptr<engine::Storage> copy;
  };

  engine::Allocation* allocation_of(const Range& range) const;
  Range stamped(engine::Allocation& allocation, uint64_t begin, uint64_t end) const;
  Range digested(engine::Allocation& allocation, uint64_t begin, uint64_t end) const;
  bool is_untouched(const Range& range, const engine::Allocation& allocation) const;
  bool is_as_it_was(Range& range) const;
  bool can_replay(const Device& device, const report::HostSite& site);
  void restore(Range& output) const;
  void digest_before_running(const KernelLaunch& launch);
  bool add_input(engine::Allocation& allocation, uint64_t begin, uint64_t end, bool overwritten);
  bool add_output(engine::Allocation& allocation, uint64_t begin, uint64_t end);
  void drop_recording();
  void back_off();

  Replays& replays_;
  std::optional<LaunchResult> result_;
  std::optional<report::Location> launched_at_;
  std::vector<Range> inputs_, outputs_;
  std::vector<Range> updated_;   // What it both reads and writes, digested just before it ran.
  bool outputs_change_ = false;  // Something else has been seen to write them between two repeats.
  uint32_t misses_ = 0, replayed_ = 0;
  uint64_t to_pass_over_ = 0;
};

}  // namespace warpwise::core
