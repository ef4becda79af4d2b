// There are two locks, Python's and the core's. A thread asks for Python's only before it takes the core's, to read its
// own line. The one exception is an operator in a graph, which calls Python under the core's lock; once there is one,
// every thread lets go of Python's lock for the length of each call, and so the two are never awaited in a circle.
#include "front/python/script.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "front/common/interpreter.hpp"
#include "front/python/cpython.hpp"
#include "front/python/findings.hpp"

namespace warpwise::python {
namespace {

using core::Status;

std::atomic<bool> interpreter_runs = true, has_callbacks = false;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Frameworks make their other calls under locks of their own, where waiting for Python's could hang. Most of those
// calls cannot be part of a finding.
bool is_worth_waiting_for_line(std::string_view call) {
  if (call == kQuery || call == kRelease) return false;
  const bool of_cuda = call.starts_with("cuda") || (call.starts_with("cu") && std::isupper(call[2]) != 0);
  return !of_cuda || std::ranges::any_of(std::array{"Launch", "Memcpy", "Memset", "alloc", "Alloc", "Synchronize"},
                                         [&](const char* part) { return contains(call, part); });
}

bool only_asks(std::string_view call) {
  return call == kQuery || contains(call, "Get") || contains(call, "IsCapturing");
}

class Script final : public front::Interpreter {
 public:
  void enter(std::string_view name) override {
    current = {name};
    if (!interpreter_runs) return;
    const bool holds_lock = holds_interpreter_lock();
    if (holds_lock ? !only_asks(name) : is_worth_waiting_for_line(name)) current.site = line_of_this_thread();
    if (holds_lock && has_callbacks) current.released_thread = release_interpreter_lock();
  }

  void leave() override {
    if (void* thread = std::exchange(current, {}).released_thread) take_interpreter_lock(thread);
  }

  // On a GPU most bad accesses stay inside the framework's pool, and the script goes on. So it does here, once they are
  // reported, and that lets one run check many kernels.
  void prepare(core::Process& process) override {
    for (core::Device& device : process.devices) {
      const Status error = device.health.error;
      if (error == Status::kIllegalAddress && process.reporter.wants(report::Kind::kOutOfBounds)) device.health = {};
    }
  }

  // Outside a call it is the handler of a fault that asks.
  report::HostSite site() override {
    report::HostSite site = current.site;
    if (current.name.empty() && interpreter_runs && holds_interpreter_lock()) site = current_line();
    return site ? site : [] { return std::optional<report::Location>(); };
  }

  bool translate(report::Message& message) override {
    const bool launches = contains(current.name, "Launch") && current.site;
    return pass_on(message, launches ? current.site() : std::nullopt);
  }

 private:
  struct CallState {
    std::string_view name;
    report::HostSite site;
    void* released_thread = nullptr;
  };

  // PyTorch runs the backward pass on a thread that has no Python frames, while the script waits in `backward()`.
  report::HostSite line_of_this_thread() {
    const report::HostSite site = current_line();
    const std::scoped_lock lock(mutex_);
    if (site) latest_site_ = site;
    return latest_site_;
  }

  // Calls are made from destructors, after the thread's own objects are gone.
  union Lasting {
    Lasting() : state() {}
    ~Lasting() {}
    CallState state;
  };
  static inline thread_local Lasting lasting;
  static inline thread_local CallState& current = lasting.state;

  std::mutex mutex_;
  report::HostSite latest_site_;
};

}  // namespace

void expect_callbacks() { has_callbacks = true; }

}  // namespace warpwise::python

using namespace warpwise;

WARPWISE_EXPORT void warpwise_attach() { front::attach(*new python::Script); }

// Python is about to shut down.
WARPWISE_EXPORT void warpwise_detach() { python::interpreter_runs = false; }

// Forgets the error that a kernel has left on any device, so that the next test or cell can run.
WARPWISE_EXPORT void warpwise_recover() {
  if (front::is_forked_child()) return;
  const std::scoped_lock lock(front::process().lock);
  for (core::Device& device : front::process().devices) device.health = {};
  front::last_error() = core::Status::kSuccess;
}
