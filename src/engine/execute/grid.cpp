// Blocks start in ascending order, and a thread runs one after another for as long as they end by themselves. Whatever
// a block does, it cannot keep the rest of the program from running:
//
//  - A thread whose blocks poll, or merely take long, starts further ones, up to what the device holds at once, and
//    gives each a slice in every round.
//  - Once no more can start, a launch that keeps listening to memory yields to the host and the other streams.
//
// The epoch counts the rounds in which anything happened. When every thread has found, within one epoch, only blocks
// that are proved to wait (repetition.cpp), and can start no other, nothing in this launch will ever move again.
#include "engine/execute/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <ctime>
#include <thread>

#include "engine/execute/suspect_values.hpp"
#include "engine/execute/workers.hpp"

namespace warpwise::engine {
namespace {

using namespace std::chrono_literals;

constexpr auto kRecruitAfter = 100us;  // Waking a thread costs about as much.
constexpr auto kProgressEvery = 100ms;
constexpr unsigned kPatience = 64;  // Rounds of waiting for another thread's block before starting a new one.
// Rounds after which further blocks start although the present ones seem to work.
constexpr unsigned kLongRounds = 256, kLongListeningRounds = 4;
// The turn of a launch that polls and changes nothing, in rounds. It grows, until it is long enough for any proof.
constexpr uint64_t kFirstIdleTurn = 32;
// The turn of one that listens and changes memory as well. Most such launches wait for nothing outside themselves.
constexpr auto kFirstBusyTurn = 1s;
constexpr auto kBusyTurn = 20ms;
constexpr uint64_t kWorkspaceBytes = 64;

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// The program may have changed its thread's rounding mode, or made it flush subnormals.
class DefaultFloatEnvironment {
 public:
#ifdef __x86_64__
  DefaultFloatEnvironment() : saved_(__builtin_ia32_stmxcsr()) { __builtin_ia32_ldmxcsr(0x1F80); }
  ~DefaultFloatEnvironment() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  unsigned saved_;
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
#endif
};

}  // namespace

struct Grid::Worker {
  std::vector<Block*> running, idle;
  uint64_t next = 0, end = 0;  // The blocks that it has claimed and not started.
  unsigned fruitless_rounds = 0;
  unsigned rounds_since_start = 0;
  std::optional<Clock::time_point> full_since;  // Since when it has been unable to start a block.
  uint64_t idle_rounds = 0, changes_seen = 0;
  std::optional<uint64_t> stuck_at, polling_at;
};

void Grid::Consensus::withdraw(std::optional<uint64_t>& claim) {
  if (claim) claims_.erase(claims_.find(*std::exchange(claim, std::nullopt)));
}

size_t Grid::Consensus::add(std::optional<uint64_t>& claim, uint64_t count, uint64_t current) {
  withdraw(claim);
  claims_.insert(claim.emplace(count));
  return claims_.count(current);
}

Grid::Grid(const Launch& launch, Machine& machine, const Kernel& kernel, LaunchConfig launch_config,
           std::vector<Observer*> observers)
    : launch(launch),
      machine(machine),
      kernel(kernel),
      config(std::move(launch_config)),
      cluster_shape(config.cluster.value_or(required_cluster(*kernel.entry).value_or(device::Dim3{}))),
      observers(std::move(observers)),
      parameters(kernel.parameter_bytes, false),
      tallies(kernel.basic_blocks.size()),
      blocks_(config.grid.volume() / cluster_shape.volume()),
      resident_(std::max<uint64_t>(config.resident_blocks / cluster_shape.volume(), 1)) {
  const size_t given = std::min<size_t>(config.parameters.size(), kernel.parameter_bytes);
  if (given > 0) parameters.write(0, config.parameters.data(), given);
  if (config.cooperative && kernel.code->uses_grid_workspace) {
    workspace = machine.memory().allocate(MemoryKind::kVariable, kWorkspaceBytes, {});
    if (workspace != nullptr) workspace->storage.fill(0, 0, kWorkspaceBytes);
  }
  // Neighbouring blocks share cache lines and pages of shadow, so a thread takes several where none can wait.
  if (!kernel.code->may_wait && !config.choose_block)
    batch_ = std::clamp<uint64_t>(blocks_ / (machine.options().jobs * 32), 1, 64);
  start_ticks = machine.clock_ticks;
  resolve_pointers();
  if (machine.options().tracks_definedness) watch_indices(kernel, pointees);
}

Grid::~Grid() {
  if (workspace != nullptr) machine.memory().release(*workspace, {});
}

bool Grid::Reach::covers(const Allocation& allocation) const {
  return everything || std::ranges::find(allocations, &allocation) != allocations.end();
}

void Grid::resolve_pointers() {
  pointees.reserve(kernel.code->pointers.size());
  std::vector<Allocation*> found;
  for (const Pointer& pointer : kernel.code->pointers) {
    found.clear();
    const auto add = [&](uint64_t address) {
      Allocation* allocation = machine.memory().find(address);
      if (allocation != nullptr && std::ranges::find(found, allocation) == found.end()) found.push_back(allocation);
    };
    for (uint32_t offset : pointer.parameters) {
      uint64_t address = 0;
      std::memcpy(&address, parameters.bytes() + offset, sizeof address);
      add(address);
    }
    std::ranges::for_each(pointer.literals, add);
    const bool known = !pointer.unknown && found.size() == 1 && found[0]->kind != MemoryKind::kRegistered;
    pointees.push_back(known ? found[0] : nullptr);
    for (Reach* reach : {pointer.stored ? &stored : nullptr, pointer.updated ? &updated : nullptr,
                         pointer.unguarded ? &unguarded : nullptr, pointer.cached ? &cached : nullptr}) {
      if (reach == nullptr) continue;
      reach->everything |= pointer.unknown || (found.empty() && !pointer.not_global);
      reach->allocations.insert(reach->allocations.end(), found.begin(), found.end());
    }
  }
}

Outcome Grid::run() {
  if (finished_) return outcome_;
  const uint64_t epoch = epoch_, unchanged = ++changes;
  started_ = Clock::now();
  if (!resumed_) next_progress_ = started_ + kProgressEvery;
  stopping_ = recruited_ = false;
  outcome_ = Outcome::kFinished;
  idle_turn_ = std::max(idle_turn_, kFirstIdleTurn);
  work(true);
  if (recruited_) machine.workers().finish();
  suspended_.insert(suspended_.end(), offered_.begin(), offered_.end());
  offered_.clear();
  resumed_ = true;
  if (changes != unchanged) idle_turn_ = 0;
  if (outcome_ == Outcome::kYielded) idle_turn_ += idle_turn_ / 4;
  // Blocks that only went round their cycle again, to see whether the host had broken it, have not moved.
  if (outcome_ == Outcome::kStalled && changes == unchanged) epoch_ = epoch;
  if (outcome_ == Outcome::kStalled || outcome_ == Outcome::kYielded) return outcome_;
  if (outcome_ == Outcome::kStopped) note_positions();
  if (deadlocked_) report({.kind = FaultKind::kHang});
  finish();
  return outcome_;
}

void Grid::give_up() {
  note_positions();
  set_error(DeviceError::kHang);
  report({.kind = FaultKind::kHang});
  outcome_ = Outcome::kFinished;
  finish();
}

void Grid::work(bool leads) {
  const DefaultFloatEnvironment environment;
  const double cpu_before = thread_cpu_seconds();
  Worker worker;
  {
    std::scoped_lock lock(mutex_);
    ++workers_;
    if (leads) worker.running.swap(suspended_);
  }
  ++productive_;
  try {
    while (!stopping_ && (!worker.running.empty() || start_block(worker))) {
      const uint64_t epoch = epoch_;
      const Round round = run_round(worker);
      if (round.liveliest == Block::State::kWorking) {
        worker.fruitless_rounds = worker.idle_rounds = 0;
        if (++worker.rounds_since_start >= (round.listened ? kLongListeningRounds : kLongRounds)) admit_more(worker);
      } else {
        wait_for_others(worker, epoch, round);
      }
      attend(worker, leads, round);
    }
  } catch (const std::bad_alloc&) {
    stop(Outcome::kOutOfMemory);
  }
  --productive_;
  std::scoped_lock lock(mutex_);
  --workers_;
  stuck_.withdraw(worker.stuck_at);
  polling_.withdraw(worker.polling_at);
  suspended_.insert(suspended_.end(), worker.running.begin(), worker.running.end());
  idle_.insert(idle_.end(), worker.idle.begin(), worker.idle.end());
  cpu_seconds += thread_cpu_seconds() - cpu_before;
}

bool Grid::take_offered(Worker& worker) {
  std::scoped_lock lock(mutex_);
  const size_t count = std::min(share_, offered_.size());
  worker.running.insert(worker.running.end(), offered_.end() - static_cast<ptrdiff_t>(count), offered_.end());
  offered_.resize(offered_.size() - count);
  return count > 0;
}

// Half as many again, so that the last resident block starts after few rounds.
bool Grid::admit_more(Worker& worker) {
  const size_t before = worker.running.size();
  while (worker.running.size() <= before + before / 2 && start_block(worker)) continue;
  if (worker.running.size() == before && !worker.full_since) worker.full_since = Clock::now();
  return worker.running.size() > before;
}

// Needs the lock.
Block* Grid::attach_cluster() {
  auto& spare = kernel.code->spare_blocks;
  const size_t first = attached_.size();
  while (attached_.size() < first + cluster_shape.volume()) {
    if (spare.empty()) spare.push_back(std::make_shared<Block>(kernel));
    spare.back()->attach(*this);
    attached_.push_back(std::move(spare.back()));
    spare.pop_back();
  }
  if (cluster_shape.volume() > 1 || kernel.code->uses_cluster_barrier)
    clusters_.emplace_back(std::span(attached_).subspan(first));
  return attached_[first].get();
}

// Turns the position that the worker has claimed into a block, or ends the launch's supply of blocks.
bool Grid::choose(Worker& worker) {
  const std::optional<uint64_t> block = config.choose_block(worker.next);
  worker.next = block.value_or(worker.end);
  worker.end = block ? *block + 1 : worker.end;
  if (block) return true;
  left_out_ += 1 + blocks_ - std::min(next_block_.exchange(blocks_), blocks_);
  --in_flight_;
  return false;
}

bool Grid::start_block(Worker& worker) {
  if (resumed_ && take_offered(worker)) return true;
  if (worker.next == worker.end) {
    if (next_block_ >= blocks_) return false;
    if (in_flight_.fetch_add(batch_) >= resident_ && (kernel.code->may_wait || !worker.running.empty())) {
      in_flight_ -= batch_;
      return false;
    }
    worker.next = std::min(next_block_.fetch_add(batch_), blocks_);
    worker.end = std::min(worker.next + batch_, blocks_);
    in_flight_ -= batch_ - (worker.end - worker.next);
    if (worker.next == worker.end) return false;
    if (config.choose_block && !choose(worker)) return false;
  }
  if (worker.idle.empty()) {
    std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(attach_cluster());
    worker.idle.push_back(idle_.back());
    idle_.pop_back();
  }
  worker.running.push_back(worker.idle.back());
  worker.idle.pop_back();
  Block& block = *worker.running.back();
  block.cluster != nullptr ? block.cluster->start(worker.next++) : block.start(worker.next++);
  worker.rounds_since_start = 0;
  worker.full_since.reset();
  return true;
}

// Gives each of the thread's blocks a slice.
Grid::Round Grid::run_round(Worker& worker) {
  Round round;
  for (Block*& block : worker.running) {
    const Block::State state = block->cluster != nullptr ? block->cluster->run() : block->run();
    round.liveliest = std::min(round.liveliest, std::max(state, Block::State::kWorking));
    for (const Block* member : with_its_cluster(block)) round.listened |= member->listened;
    if (state == Block::State::kDeadlocked) {
      set_error(DeviceError::kHang);
      std::scoped_lock lock(mutex_);
      if (!stopping_.exchange(true)) {
        deadlocked_ = true;
        suspended_ = {block};
        note_positions();
      }
    } else if (state == Block::State::kFinished) {
      for (Block* member : with_its_cluster(block)) keep_output(*member);
      worker.idle.push_back(std::exchange(block, nullptr));
      --in_flight_;
    } else if (state == Block::State::kWorking && worker.running.size() > 1) {
      tell_progress(Clock::now());  // A round of many long blocks takes seconds.
    }
    if (stopping_) break;
  }
  std::erase(worker.running, nullptr);
  if (round.liveliest != Block::State::kWaiting && kernel.code->may_wait) ++epoch_;
  return round;
}

void Grid::wait_for_others(Worker& worker, uint64_t epoch, const Round& round) {
  const bool alone = --productive_ == 0;
  const bool impatient = alone || config.cooperative || ++worker.fruitless_rounds > kPatience;
  const uint64_t changes_now = changes;
  if (std::exchange(worker.changes_seen, changes_now) != changes_now) worker.idle_rounds = 0;
  if (impatient && admit_more(worker)) {
    ++epoch_;
    worker.fruitless_rounds = worker.idle_rounds = 0;
  } else {
    if (impatient) {
      std::scoped_lock lock(mutex_);
      const bool stuck = round.liveliest == Block::State::kWaiting;
      if (stuck && stuck_.add(worker.stuck_at, epoch, epoch_) == workers_) {
        pause(Outcome::kStalled);
      } else if ((round.listened || stuck) && ++worker.idle_rounds >= idle_turn_ &&
                 polling_.add(worker.polling_at, changes_now, changes) == workers_) {
        pause(Outcome::kYielded);
      }
    }
    // A bounded spin must not use up its tries while the thread that it waits for has no core.
    if (!alone && worker.fruitless_rounds > kPatience / 2) {
      std::this_thread::sleep_for(50us);
    } else if (recruited_) {
      std::this_thread::yield();
    }
  }
  ++productive_;
}

// Needs the lock.
void Grid::pause(Outcome outcome) {
  if (!stopping_.exchange(true)) outcome_ = outcome;
}

// The leader of a resumed launch has all its blocks, and keeps only a share.
void Grid::recruit(Worker& leader, uint64_t unstarted) {
  const unsigned jobs = machine.options().jobs;
  if (resumed_) {
    share_ = (leader.running.size() + jobs - 1) / jobs;
    offered_.assign(leader.running.begin() + static_cast<ptrdiff_t>(share_), leader.running.end());
    leader.running.resize(share_);
  }
  const uint64_t helpers = std::min<uint64_t>(jobs - 1, unstarted + offered_.size());
  recruited_ = helpers > 0;
  if (recruited_) machine.workers().start(helpers, [this] { work(false); });
}

// Between rounds: calls in the other threads once the launch has proved long enough, ends its turn, and tells of its
// progress.
void Grid::attend(Worker& worker, bool leads, const Round& round) {
  const Clock::time_point now = Clock::now();
  const uint64_t unstarted = blocks_ - std::min<uint64_t>(next_block_, blocks_);
  if (leads && !recruited_ && machine.options().jobs > 1 && now - started_ > kRecruitAfter) {
    if (!resumed_ || round.liveliest == Block::State::kWorking) recruit(worker, unstarted);
  }
  if (round.listened && worker.full_since && now - *worker.full_since > (resumed_ ? kBusyTurn : kFirstBusyTurn) &&
      worker.idle_rounds < 2) {
    std::scoped_lock lock(mutex_);
    pause(Outcome::kYielded);
  }
  tell_progress(now);
}

void Grid::tell_progress(Clock::time_point now) {
  if (!config.on_progress || now < next_progress_.load()) return;
  const std::unique_lock lock(progress_mutex_, std::try_to_lock);
  if (!lock) return;
  next_progress_ = now + kProgressEvery;
  const uint64_t started = std::min<uint64_t>(next_block_, blocks_);
  if (!config.on_progress((started - std::min<uint64_t>(in_flight_, started)) * cluster_shape.volume()))
    stop(Outcome::kStopped);
}

void Grid::keep_output(Block& block) {
  if (block.output.empty() && block.error_output.empty()) return;
  std::scoped_lock lock(mutex_);
  output[block.index] = std::exchange(block.output, {});
  error_output[block.index] = std::exchange(block.error_output, {});
}

void Grid::note_positions() {
  struct Crowd {
    uint64_t warps = 0, block = 0;
    uint32_t thread = 0;
  };
  std::map<std::pair<Group::State, uint32_t>, Crowd> crowds;
  std::ranges::sort(suspended_, {}, &Block::index);
  std::vector<const Block*> blocks;
  for (Block* const& first : suspended_) std::ranges::copy(with_its_cluster(first), std::back_inserter(blocks));
  for (const Block* block : blocks) {
    for (const Warp& warp : block->warps) {
      for (const Group& group : std::span(warp.groups.data(), warp.group_count)) {
        const Step& step = kernel.code->steps[group.step];
        const bool waits = group.state >= Group::State::kAtBarrier;
        const Site* site = waits || step.begin == step.end ? step.end->site : step.begin->site;
        if (!site->has_user_line) site = warp.blame_caller(site, first_lane(group.lanes));
        Crowd& crowd = crowds[{group.state, site->index}];
        if (crowd.warps++ == 0) crowd = {1, block->index, warp.index * kLanes + first_lane(group.lanes)};
      }
    }
  }
  constexpr const char* kDoings[] = {"running", "spinning", "waiting at a barrier", "waiting for other lanes"};
  for (const auto& [key, crowd] : crowds) {
    const std::string who = crowd.warps == 1 ? "1 warp is" : fmt::format("{} warps are", crowd.warps);
    positions.push_back({innermost_line(launch, kernel.sites[key.second]),
                         fmt::format("{} {}, the first with {}", who, kDoings[static_cast<int>(key.first)],
                                     describe_thread(launch, crowd.block, crowd.thread))});
  }
}

void Grid::finish() {
  finished_ = true;
  clusters_.clear();
  for (std::shared_ptr<Block>& block : attached_) {
    keep_output(*block);
    block->detach();
    auto& spare = kernel.code->spare_blocks;
    if (spare.size() < machine.options().jobs) spare.push_back(std::move(block));
  }
  attached_.clear();
  for (Launch::Tally& tally : tallies) {
    const double factor = static_cast<double>(config.grid.volume()) / static_cast<double>(blocks_run());
    if (left_out_ > 0)
      tally = {static_cast<uint64_t>(std::llround(factor * tally.executions)),
               static_cast<uint64_t>(std::llround(factor * tally.lanes))};
  }
  for (Allocation* allocation : pointees) {
    if (allocation != nullptr) allocation->storage.extend_prefix();
  }
  for (Observer* observer : observers) observer->finish(launch);
}

void Grid::report(const Fault& fault) {
  std::scoped_lock lock(mutex_);
  for (Observer* observer : observers) observer->on_fault(launch, fault);
}

void Grid::set_error(DeviceError new_error) {
  DeviceError none = DeviceError::kNone;
  error.compare_exchange_strong(none, new_error);
}

void Grid::stop(Outcome outcome) {
  std::scoped_lock lock(mutex_);
  if (!stopping_.exchange(true) || outcome_ == Outcome::kStalled || outcome_ == Outcome::kYielded) outcome_ = outcome;
}

void Grid::note_trap(const Site& site) {
  std::scoped_lock lock(mutex_);
  if (!trapped_at) trapped_at = innermost_line(launch, site);
}

void Grid::refuse(const Site& site, const std::string& what) {
  std::scoped_lock lock(mutex_);
  if (outcome_ != Outcome::kUnsupported) unsupported = {innermost_line(launch, site), what};
  outcome_ = Outcome::kUnsupported;
  stopping_ = true;
}

}  // namespace warpwise::engine
