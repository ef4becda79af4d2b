#include "core/scheduler.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>
#include <utility>

#include "core/own_threads.hpp"

namespace warpwise::core {
namespace {

using namespace std::chrono_literals;

constexpr auto kRetryEvery = 1ms;
// Threads are not all seen at one instant, so they must be found asleep so many times in a row.
constexpr unsigned kSleepingLooks = 5;

thread_local bool is_host_function_thread = false;

bool all_reached(std::span<const Mark> marks) {
  return std::ranges::all_of(marks, [](const Mark& mark) { return mark->reached; });
}

void flush(std::string& text, std::FILE* file) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), file);
  text.clear();
}

}  // namespace

Scheduler::Scheduler(std::mutex& lock, checks::Suite& suite, checks::host::MissingSync& missing_sync)
    : lock_(lock), suite_(suite), missing_sync_(missing_sync) {}

bool Scheduler::in_host_function() { return is_host_function_thread; }

void Scheduler::shut_down() {
  std::unique_lock lock(lock_);
  shutting_down_ = true;
  changed_.notify_all();
  lock.unlock();
  for (std::thread* thread : {&host_thread_, &retry_thread_}) {
    if (thread->joinable()) thread->join();
  }
  for (Timeline& timeline : timelines_) timeline.queue.clear();
}

// Reuse keeps clocks short. It must wait for the host, or the new stream would seem to follow the old.
uint32_t Scheduler::open_timeline(Health& health) {
  if (!closed_.empty() && tail(closed_.front())->reached && host_has_waited_for(tail(closed_.front()))) {
    const uint32_t timeline = closed_.front();
    closed_.pop_front();
    timelines_[timeline].health = &health;
    return timeline;
  }
  timelines_.emplace_back().health = &health;
  return timelines_.size() - 1;
}

Marks Scheduler::tails(const Health* device) {
  std::erase_if(used_, [&](uint32_t timeline) {
    const Mark& last = tail(timeline);
    return last->reached && last->ns <= host_ns_ && host_has_waited_for(last);
  });
  Marks marks;
  for (const uint32_t timeline : used_) {
    if (device == nullptr || timelines_[timeline].health == device) marks.push_back(tail(timeline));
  }
  return marks;
}

Marks Scheduler::unreached_tails() const {
  Marks marks;
  for (const uint32_t timeline : busy_) marks.push_back(tail(timeline));
  return marks;
}

Mark Scheduler::enqueue(uint32_t timeline, Operation operation) {
  auto milestone = std::make_shared<Milestone>();
  auto& [queue, health, tail, ticks] = timelines_[timeline];
  used_.insert(timeline);
  operation.after.push_back(std::exchange(tail, milestone));
  operation.activity.moment.timeline = timeline;
  queue.push_back({std::move(operation), milestone});
  if (queue.size() == 1) try_front(timeline);
  if (!queue.empty()) busy_.insert(timeline);
  return milestone;
}

void Scheduler::begin(Queued& queued) {
  checks::host::Activity& activity = queued.operation.activity;
  queued.milestone->ns = host_ns_;
  const uint32_t timeline = activity.moment.timeline;
  uint64_t& ticks = timelines_[timeline].ticks;
  const Marks& after = queued.operation.after;
  for (const Mark& mark : after) {
    // The last is the timeline's own. Any other way to the operation before this one is a full wait for it.
    if (&mark == &after.back() && activity.clock.covers({timeline, ticks})) activity.overtakes = false;
    activity.clock.join(mark->clock);
    queued.milestone->ns = std::max(queued.milestone->ns, mark->ns);
  }
  missing_sync_.drop_host_knowledge(activity.clock);
  if (queued.operation.job) activity.clock.set(activity.moment = {timeline, ++ticks});
}

// Returns whether anything happened.
bool Scheduler::try_front(uint32_t timeline) {
  Queued& queued = timelines_[timeline].queue.front();
  Operation& operation = queued.operation;
  if (queued.state == Queued::State::kOnHost || !all_reached(operation.after)) return false;
  if (queued.state == Queued::State::kWaiting) begin(queued);

  if (operation.host_function) {
    queued.state = Queued::State::kOnHost;
    on_host_.push_back(timeline);
    if (!host_thread_.joinable()) host_thread_ = start_thread([this] { run_host_functions(); });
    changed_.notify_all();
    return true;
  }
  const Job::State state = operation.job ? operation.job->advance(queued.effects) : Job::State::kFinished;
  if (state == Job::State::kFinished) {
    finish_front(timeline);
  } else if (std::exchange(queued.state, Queued::State::kStalled) != Queued::State::kStalled) {
    if (!retry_thread_.joinable()) retry_thread_ = start_thread([this] { retry_stalled(); });
    changed_.notify_all();
  }
  return state != Job::State::kStuck;
}

void Scheduler::finish_front(uint32_t timeline) {
  auto& queue = timelines_[timeline].queue;
  auto& [operation, milestone, effects, state] = queue.front();
  if (Health& health = *timelines_[timeline].health; !health.failed()) health.error = effects.error;
  if (!effects.output.empty() && !unshown_printer_) unshown_printer_ = operation.activity;
  output_ += effects.output;
  error_output_ += effects.error_output;
  milestone->clock = effects.footprint.empty()
                         ? std::move(operation.activity.clock)
                         : missing_sync_.record(std::move(operation.activity), std::move(effects.footprint));
  milestone->ns += effects.ns;
  milestone->reached = true;
  queue.pop_front();
  if (queue.empty()) busy_.erase(timeline);
  if (!waiting_threads_.empty()) changed_.notify_all();
}

// One turn for each timeline that has work. Returns whether anything happened.
bool Scheduler::run_ready() {
  bool moved = false;
  for (const uint32_t timeline : std::vector(busy_.begin(), busy_.end())) moved |= try_front(timeline);
  return moved;
}

// Runs all that can run, except that stalled launches are left to whoever retries them.
void Scheduler::drain() {
  for (bool moved = !busy_.empty(); moved;) {
    moved = false;
    for (const uint32_t timeline : std::vector(busy_.begin(), busy_.end())) {
      if (timelines_[timeline].queue.front().state == Queued::State::kWaiting) moved |= try_front(timeline);
    }
  }
}

std::optional<uint32_t> Scheduler::first_stalled() const {
  const auto found = std::ranges::find_if(
      busy_, [&](uint32_t timeline) { return timelines_[timeline].queue.front().state == Queued::State::kStalled; });
  return found != busy_.end() ? std::optional(*found) : std::nullopt;
}

void Scheduler::wait(std::span<const Mark> marks, Health& health, const report::HostSite& site) {
  const bool must_wait = !all_reached(marks);
  if (must_wait) waiting_threads_.insert(gettid());
  for (unsigned sleeping_looks = 0; !all_reached(marks);) {
    // Asked first: a thread may set a flag and end between the last try and the verdict.
    const bool others_act = first_stalled() && may_another_thread_act(waiting_threads_, lock_);
    const bool moved = run_ready();
    const auto stalled = first_stalled();
    if (moved || others_act) sleeping_looks = 0;
    if (moved) {
      // Other threads get their turn at the lock.
      if (stalled && (others_act || !on_host_.empty() || waiting_threads_.size() > 1))
        changed_.wait_for(lock_, kRetryEvery / 10);
    } else if (!stalled || !on_host_.empty()) {
      changed_.wait(lock_);
      sleeping_looks = 0;
    } else if (others_act || ++sleeping_looks < kSleepingLooks) {
      changed_.wait_for(lock_, 10 * kRetryEvery);
    } else {
      Queued& queued = timelines_[*stalled].queue.front();
      queued.operation.job->give_up(queued.effects);
      finish_front(*stalled);
    }
  }
  if (must_wait) waiting_threads_.erase(gettid());
  drain();
  observe(marks, health, site);
}

bool Scheduler::poll(std::span<const Mark> marks, Health& health, const report::HostSite& site) {
  if (!all_reached(marks)) return false;
  observe(marks, health, site);
  return true;
}

bool Scheduler::host_has_waited_for(const Mark& mark) const { return missing_sync_.host_has_waited_for(mark->clock); }

void Scheduler::hand_over(const checks::host::Clock& clock, const Health& health, const report::HostSite& site) {
  for (engine::Allocation* allocation : missing_sync_.hand_over(clock)) {
    if (!health.failed()) suite_.on_hand_over(*allocation, site);
    allocation->storage.forget_shadows();
  }
  flush(output_, stdout);
  flush(error_output_, stderr);
  unshown_printer_.reset();
}

void Scheduler::observe(std::span<const Mark> marks, Health& health, const report::HostSite& site) {
  checks::host::Clock clock;
  for (const Mark& mark : marks) {
    clock.join(mark->clock);
    host_ns_ = std::max(host_ns_, mark->ns);
  }
  hand_over(clock, health, site);
  health.seen = health.failed();
  if (health.seen) fail(health.error);
}

// A host function can tell any thread that it has run, so from then on the host knows all that it knows.
void Scheduler::run_host_functions() {
  is_host_function_thread = true;
  std::unique_lock lock(lock_);
  while (true) {
    changed_.wait(lock, [&] { return !on_host_.empty() || shutting_down_; });
    if (on_host_.empty()) return;
    const Timeline& timeline = timelines_[on_host_.front()];
    const Operation& operation = timeline.queue.front().operation;
    hand_over(operation.activity.clock, *timeline.health, operation.activity.site);
    const Status status = timeline.health->error;
    lock.unlock();
    operation.host_function(status);
    lock.lock();
    finish_front(on_host_.front());
    on_host_.pop_front();
    drain();
  }
}

void Scheduler::retry_stalled() {
  std::unique_lock lock(lock_);
  while (true) {
    changed_.wait(lock, [&] { return first_stalled() || shutting_down_; });
    if (shutting_down_) return;
    lock.unlock();
    std::this_thread::sleep_for(kRetryEvery);
    lock.lock();
    run_ready();
    drain();
  }
}

}  // namespace warpwise::core
