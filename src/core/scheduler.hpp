// Runs the operations of all streams, each as soon as those before it have finished: nearly always inside the call that
// queued it. What the program may assume about their order is tracked apart from that, in clocks.
//
// Only two things leave work queued. A host function runs on a thread of its own, because it may wait for the thread
// that queued it. And a launch may stall or yield, polling memory that the host or another launch has yet to write.
// It then takes turns with them, in the background too. It is a hang once the host waits for it, every launch is proved
// to be stuck, and no thread of the program can act.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <span>
#include <thread>

#include "checks/host/missing_sync.hpp"
#include "checks/suite.hpp"
#include "core/error.hpp"

namespace warpwise::core {

// The end of one operation.
struct Milestone {
  bool reached = false;
  checks::host::Clock clock;
  double ns = 0;  // Predicted time on the device.
};
using Mark = std::shared_ptr<const Milestone>;
using Marks = std::vector<Mark>;

// The error that a kernel left on its device.
struct Health {
  Status error = Status::kSuccess;
  bool seen = false;  // The host has been told, and from then on every call that needs the device returns it.

  bool failed() const { return error != Status::kSuccess; }
};

struct Effects {
  checks::host::Footprint footprint;
  double ns = 0;
  Status error = Status::kSuccess;
  std::string output, error_output;
};

class Job {
 public:
  enum class State : uint8_t { kFinished, kMoved, kStuck };

  virtual ~Job() = default;
  // Called again and again until it has finished.
  virtual State advance(Effects& effects) = 0;
  virtual void give_up(Effects& /*effects*/) {}
};

// With neither a job nor a host function, it only gathers what it comes after.
struct Operation {
  std::unique_ptr<Job> job;
  std::function<void(Status)> host_function;
  checks::host::Activity activity;
  Marks after;  // Besides the previous operation of its timeline.
};

// Every method needs the lock that the constructor is given. Waiting releases it.
class Scheduler {
 public:
  Scheduler(std::mutex& lock, checks::Suite& suite, checks::host::MissingSync& missing_sync);

  // Ends the scheduler's own threads and drops what is still queued. Only this is called without the lock.
  void shut_down();

  // A timeline's operations run in order, on the device whose health this is.
  uint32_t open_timeline(Health& health);
  void close_timeline(uint32_t timeline) { closed_.push_back(timeline); }
  const Mark& tail(uint32_t timeline) const { return timelines_[timeline].tail; }
  // Of one device, or with null of all. Those that the host has waited for may be left out.
  Marks tails(const Health* device = nullptr);
  Marks unreached_tails() const;

  Mark enqueue(uint32_t timeline, Operation operation);

  // The host waits, or asks whether it would have to. Either may bring a kernel's error to light, and throws it.
  void wait(std::span<const Mark> marks, Health& health, const report::HostSite& site);
  bool poll(std::span<const Mark> marks, Health& health, const report::HostSite& site);
  bool host_has_waited_for(const Mark& mark) const;

  // The launch whose printf output the host has not waited for, and which a GPU would therefore not show.
  const std::optional<checks::host::Activity>& unshown_printer() const { return unshown_printer_; }

  static bool in_host_function();

 private:
  struct Queued {
    Operation operation;
    std::shared_ptr<Milestone> milestone;
    Effects effects;
    enum class State : uint8_t { kWaiting, kStalled, kOnHost } state = State::kWaiting;
  };
  struct Timeline {
    std::deque<Queued> queue;
    Health* health = nullptr;
    Mark tail = std::make_shared<Milestone>(Milestone{.reached = true});
    uint64_t ticks = 0;
  };

  bool try_front(uint32_t timeline);
  bool run_ready();
  void drain();
  void begin(Queued& queued);
  void finish_front(uint32_t timeline);
  std::optional<uint32_t> first_stalled() const;
  void hand_over(const checks::host::Clock& clock, const Health& health, const report::HostSite& site);
  void observe(std::span<const Mark> marks, Health& health, const report::HostSite& site);
  void run_host_functions();
  void retry_stalled();

  std::mutex& lock_;
  checks::Suite& suite_;
  checks::host::MissingSync& missing_sync_;
  std::condition_variable_any changed_;
  std::deque<Timeline> timelines_;
  std::deque<uint32_t> closed_;
  std::set<uint32_t> busy_;
  std::set<uint32_t> used_;                 // Since `tails` last found that the host had waited for them.
  std::deque<uint32_t> on_host_;            // Timelines whose first operation is a host function that may run.
  std::thread host_thread_, retry_thread_;  // Started when first needed.
  bool shutting_down_ = false;
  std::set<pid_t> waiting_threads_;
  double host_ns_ = 0;
  std::string output_, error_output_;
  std::optional<checks::host::Activity> unshown_printer_;
};

}  // namespace warpwise::core
