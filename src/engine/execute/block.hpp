// One block in flight: its warps, shared memory and barriers. It runs on one thread at a time, and is used again for
// block after block.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/execute/access_cache.hpp"
#include "engine/execute/barriers.hpp"
#include "engine/execute/events.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"
#include "engine/execute/warp.hpp"
#include "engine/memory/shared_memory.hpp"

namespace warpwise::engine {

class Cluster;
class Grid;

class Block {
 public:
  enum class State : uint8_t {
    kFinished,
    kWorking,
    kPolling,     // It may be waiting for another block.
    kWaiting,     // It is proved to do nothing but wait until memory changes.
    kDeadlocked,  // Nothing can end it: its barriers cannot complete, or it goes round in circles.
  };

  explicit Block(const Kernel& kernel);

  // Before the first block of a launch, and after the last.
  void attach(Grid& grid);
  void detach();
  void join_observers_of(Block& first);
  void start(uint64_t index);
  // Runs for a slice of time.
  State run();

  void report(Fault fault, const Warp& warp);
  // Ends the whole launch.
  void abort(Warp& warp, DeviceError error);
  // The same, at the program's own request.
  void trap(const Op& op, Warp& warp, LaneMask lanes, DeviceError error, std::string condition = {});
  template <class Event, class... Arguments>
  void notify_sync(Event event, const Arguments&... arguments) {
    for (BlockObserver* observer : sync_observers) (observer->*event)(arguments...);
  }

  const Kernel& kernel;
  const Code& code;
  Grid* grid = nullptr;
  Cluster* cluster = nullptr;  // Null if it is alone, and has no use for one.
  uint32_t rank = 0;
  uint64_t index = 0;
  std::vector<Warp> warps;
  // Counts what other threads could notice: stores, atomics that change memory, barriers passed, exits.
  uint64_t effects = 0;
  uint64_t whole_barriers = 0;  // Those of the effects that were barriers of all its threads, which leave no trace.
  bool listened = false;        // Whether its latest slice ran one of Code::listening_steps, and did not finish it.

  uint32_t live_warps = 0;   // A bit for each.
  uint32_t stack_bytes = 0;  // Of each thread.
  bool runs_alone = false;   // The machine has no other thread to run blocks on.

  SharedMemory shared;
  AccessCache accesses;
  alignas(64) uint64_t spill[kLanes];  // Results on their way to some lanes of a register.

  std::vector<BlockObserver*> global_observers, shared_observers, local_observers, sync_observers;
  std::vector<Launch::Tally> tallies;
  std::map<uint32_t, std::optional<Region>> regions;  // By the step of their branch, once it has met unset bits.
  std::string output, error_output;
  bool ended = false;        // By abort.
  int32_t traced_line = -1;  // The line that the trace printed last.

 private:
  // block.cpp
  void fit_to_launch();
  void fill(const Preset& preset);
  void subscribe();

  // scheduler.cpp
  State run_slice();
  void run_warp(Warp& warp);
  void run_groups(Warp& warp);
  void give_each_group_a_turn(Warp& warp);
  void run_group(Warp& warp, Group group, uint32_t limit);
  bool goes_round_again(Warp& warp, Group& group);
  LaneMask branch(Warp& warp, const Step& step, LaneMask lanes);
  void switch_on(Warp& warp, const Group& group);
  void exit(Warp& warp, LaneMask lanes);

  // repetition.cpp
  bool has_listened();
  bool is_watched_for_repetition() const;
  State judge_slice(State state, bool changed, uint64_t grid_changes);
  void take_state(std::vector<uint8_t>& state) const;

  // calls.cpp
  void call(Warp& warp, const Group& group);
  void enter(Warp& warp, const Group& group, uint32_t routine, LaneMask lanes);
  void leave(Warp& warp, const Group& group);
  void clear_frame(Warp& warp, const Routine& routine, LaneMask lanes) const;

  // collectives.cpp
  bool meets_at_once(Warp& warp, const Step& step, LaneMask lanes);
  bool resolve_collectives(Warp& warp, bool force);
  void meet(Warp& warp, LaneMask lanes);

  Plane registers_;
  uint64_t register_bytes_ = 0;
  device::Dim3 shape_{0, 0, 0};
  std::vector<std::unique_ptr<BlockObserver>> observers_;
  std::vector<BlockObserver*> divergence_observers_, step_observers_;
  std::vector<const Preset*> block_presets_;  // Those that change from block to block.
  std::vector<uint64_t> instruction_counts_;
  Barriers barriers_{*this};
  uint32_t budget_ = 0;  // Back edges left in this slice.
  bool polled_ = false, only_waited_ = false;

  struct Repetition {
    uint64_t quiet_slices = 0, waiting_slices = 0, changes_seen = 0, listenings = 0;
    bool polled = false, found = false;
    std::vector<uint8_t> state, earlier_state;
  } repetition_;
};

// Runs an op for a warp that has unset registers or is being traced.
void run_carefully(const Op& op, Warp& warp, LaneMask lanes);

}  // namespace warpwise::engine
