// Spreads the blocks of a launch over threads, and holds what they share.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "engine/execute/cluster.hpp"
#include "engine/execute/launch.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::engine {

class Grid {
 public:
  Grid(const Launch& launch, Machine& machine, const Kernel& kernel, LaunchConfig config,
       std::vector<Observer*> observers);
  ~Grid();

  Outcome run();
  void give_up();
  uint64_t epoch() const { return epoch_; }
  uint64_t blocks_run() const { return config.grid.volume() - left_out_; }
  bool is_complete() const { return !stopping_; }

  void report(const Fault& fault);
  // The first error stands.
  void set_error(DeviceError error);
  void stop(Outcome outcome);
  void note_trap(const Site& site);
  void refuse(const Site& site, const std::string& what);

  const Launch& launch;
  Machine& machine;
  const Kernel& kernel;
  const LaunchConfig config;
  const device::Dim3 cluster_shape;
  const std::vector<Observer*> observers;
  Storage parameters;
  Allocation* workspace = nullptr;  // For the grid's barrier in a cooperative launch.
  uint64_t start_ticks = 0;

  // For each of Code::pointers, the one allocation that it must point into, if that is known.
  std::vector<Allocation*> pointees;
  // The allocations that each kind of Pointer can reach.
  struct Reach {
    bool everything = false;
    std::vector<const Allocation*> allocations;
    bool covers(const Allocation& allocation) const;
  };
  Reach stored, updated, unguarded, cached;

  std::atomic<DeviceError> error = DeviceError::kNone;
  std::atomic<bool> fed_non_finite = false;
  // Counts the slices in which a block had effects, and the times that the launch was resumed.
  std::atomic<uint64_t> changes = 0;
  Position unsupported;
  std::optional<report::Location> trapped_at;
  std::vector<Position> positions;
  std::map<uint64_t, std::string> output, error_output;  // By block.
  std::vector<Launch::Tally> tallies;
  double cpu_seconds = 0;

 private:
  using Clock = std::chrono::steady_clock;
  struct Worker;
  struct Round {
    Block::State liveliest = Block::State::kWaiting;
    bool listened = false;
  };
  // Finds out whether all workers have made one claim since a counter last moved.
  class Consensus {
   public:
    void withdraw(std::optional<uint64_t>& claim);
    // Replaces a worker's claim by one made at `count`, and returns how many stand at `current`.
    size_t add(std::optional<uint64_t>& claim, uint64_t count, uint64_t current);

   private:
    std::multiset<uint64_t> claims_;
  };

  void resolve_pointers();
  void work(bool leads);
  Block* attach_cluster();
  bool choose(Worker& worker);
  bool start_block(Worker& worker);
  bool take_offered(Worker& worker);
  bool admit_more(Worker& worker);
  Round run_round(Worker& worker);
  void wait_for_others(Worker& worker, uint64_t epoch, const Round& round);
  void pause(Outcome outcome);
  void recruit(Worker& leader, uint64_t unstarted);
  void attend(Worker& worker, bool leads, const Round& round);
  void tell_progress(Clock::time_point now);
  void keep_output(Block& block);
  void note_positions();
  void finish();

  // The first block of a cluster stands for all of them, in these counts and in every list but `attached_`.
  const uint64_t blocks_, resident_;
  std::deque<Cluster> clusters_;
  uint64_t batch_ = 1;
  std::atomic<uint64_t> left_out_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Block>> attached_;
  std::vector<Block*> idle_, suspended_;
  std::vector<Block*> offered_;  // Resumed blocks that any worker may take, `share_` at a time.
  size_t share_ = 0;
  std::atomic<bool> stopping_ = false;
  Outcome outcome_ = Outcome::kFinished;
  bool recruited_ = false, deadlocked_ = false, finished_ = false, resumed_ = false;
  uint64_t idle_turn_ = 0;  // Rounds in which nothing changes before the launch yields.
  Clock::time_point started_;
  std::atomic<Clock::time_point> next_progress_;
  std::mutex progress_mutex_;
  unsigned workers_ = 0;
  Consensus stuck_;    // By epoch: its blocks are proved to wait.
  Consensus polling_;  // By `changes`: its blocks have polled for a whole turn.
  std::atomic<unsigned> productive_ = 0;
  alignas(64) std::atomic<uint64_t> next_block_ = 0, in_flight_ = 0, epoch_ = 0;
};

}  // namespace warpwise::engine
