#include "front/common/dispatch.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "front/common/hooks.h"
#include "front/common/interpreter.hpp"
#include "report/channel.hpp"

namespace warpwise::front {
namespace {

using core::Call;
using core::Status;

// This process's line to the warpwise command.
class ChannelReporter final : public core::Reporter {
 public:
  ChannelReporter() {
    try {
      channel_ = report::ChannelWriter::from_environment();
      if (channel_) return;
      std::fputs("error: this program has loaded warpwise's CUDA runtime, so `warpwise run` must start it\n", stderr);
    } catch (const std::system_error& error) {
      std::fprintf(stderr, "error: %s\n", error.what());
    }
    _exit(core::kCannotRun);
  }

  const report::Settings& settings() const override { return channel_->settings(); }
  bool stop_requested() const override { return channel_->stop_requested(); }
  void send(const report::Message& message) override {
    if (interpreter() == nullptr) return channel_->send(message);
    if (report::Message translated = message; interpreter()->translate(translated)) channel_->send(translated);
  }
  void break_after_error() { channel_->break_after_error(); }

 private:
  void end(int status) override { _exit(status); }

  std::unique_ptr<report::ChannelWriter> channel_;
};

ChannelReporter& channel_reporter() {
  static auto& reporter = *new ChannelReporter;  // Programs call CUDA from their static destructors.
  return reporter;
}

std::atomic<core::Process*> existing = nullptr;
bool initialised = false;  // By cuInit, or by any call of the runtime.
bool forked = false;

// A program that gives up early cannot be expected to tidy up.
void report_loose_ends(int status, void* /*unused*/) {
  core::Process* process = existing;
  if (process == nullptr || forked || status != 0) return;
  if (const std::unique_lock lock(process->lock, std::try_to_lock); lock) process->report_loose_ends();
}

// Registered while the library loads, so that it runs after the destructors of the program's static objects.
__attribute__((constructor)) void watch_exit() { on_exit(report_loose_ends, nullptr); }

void initialise(core::Process& process) {
  process.watch_host_accesses();
  auto* hook = static_cast<WarpwiseSystemCallHook*>(dlsym(RTLD_DEFAULT, "warpwise_system_call_hook"));
  if (hook == nullptr) return;
  *hook = [](const void* bytes, size_t size, bool writes) {
    existing.load()->before_system_call(core::address_of(bytes), size, writes);
  };
}

void watch_allocator(core::Process& process) {
  auto* watch = reinterpret_cast<decltype(warpwise_watch_allocator)*>(dlsym(RTLD_DEFAULT, "warpwise_watch_allocator"));
  if (watch == nullptr) return;
  watch(checks::host::kFreshWord,
        process.reporter.wants(report::Kind::kUninitialized) ? checks::host::kMostFilledBytes : 0,
        [](const void* bytes, size_t size) {
          if (!forked) existing.load()->graph_sources.before_free(core::address_of(bytes), size);
        });
}

void mark_own_work(bool own) {
  static auto* const mark =
      reinterpret_cast<decltype(warpwise_mark_own_work)*>(dlsym(RTLD_DEFAULT, "warpwise_mark_own_work"));
  if (mark != nullptr) mark(own);
}

// A thread's state must outlast its other objects, whose destructors may call CUDA. So it is only emptied, and that of
// the main thread not even that, because the static destructors are still to come.
core::Thread& this_thread() {
  thread_local union Lasting {
    Lasting() : thread() {}
    ~Lasting() {
      if (forked || gettid() == getpid()) return;
      const std::scoped_lock lock(process().lock);
      thread.own_streams.clear();
    }
    core::Thread thread;
  } lasting;
  return lasting.thread;
}

void require_ready(Call& call, AfterError after_error) {
  if (call.api == core::Api::kDriver && !initialised && call.name != "cuInit") {
    if (after_error == AfterError::kWorks) core::fail(Status::kInitializationError);  // A way to ask whether it is.
    core::misuse(Status::kInitializationError, "is called before cuInit", "call cuInit(0) first");
  }
  if (!std::exchange(initialised, true)) initialise(call.process);
  if (core::Scheduler::in_host_function()) {
    core::misuse(Status::kNotPermitted, "is called from a stream's host function, which may not use CUDA",
                 "have the function wake another thread, and make the call there");
  }
  const core::Health& health = call.device_or_first().health;
  if (after_error == AfterError::kFails && health.seen) core::fail(health.error);
}

// The driver has fewer ways to say that an argument is wrong.
Status as_driver_says(Status status) {
  if (status == Status::kInvalidDeviceFunction) return Status::kInvalidResourceHandle;
  const bool runtime_only = status >= Status::kInvalidConfiguration && status <= Status::kMissingConfiguration;
  return runtime_only ? Status::kInvalidValue : status;
}

Status failure(const Call& call, Status status) {
  return call.api == core::Api::kDriver ? as_driver_says(status) : last_error() = status;
}

Status attempt(Call& call, AfterError after_error, const void* body, Invoke invoke) {
  const std::scoped_lock lock(call.process.lock);
  try {
    if (interpreter() != nullptr) interpreter()->prepare(call.process);
    require_ready(call, after_error);
    return invoke(body, call);
  } catch (core::ApiError& error) {
    if (error.finding) call.report(std::move(*error.finding));
    return failure(call, error.code);
  } catch (const core::Unsupported& feature) {
    call.process.reporter.refuse(fmt::format("{} with {} is not supported", call.name, feature.what), {});
  } catch (const std::bad_alloc&) {
    call.stop(fmt::format("this machine ran out of memory in {}", call.name), core::kMemoryAdvice);
  } catch (const std::exception& error) {
    call.stop(error.what());
  }
}

}  // namespace

core::Reporter& reporter() { return channel_reporter(); }

core::Process& process() {
  static core::Process& process = []() -> core::Process& {
    pthread_atfork(nullptr, nullptr, [] { forked = initialised; });
    try {
      existing = new core::Process(reporter());
      watch_allocator(*existing);
      return *existing;
    } catch (const std::exception& error) {
      reporter().stop(report::Failure{error.what()}, core::kCannotRun);
    }
  }();
  return process;
}

bool is_forked_child() { return forked; }

Status& last_error() {
  thread_local Status error = Status::kSuccess;
  return error;
}

NextCall& next_call() {
  thread_local NextCall next;
  return next;
}

Status dispatch_erased(const char* name, AfterError after_error, const void* body, Invoke invoke) {
  const auto [driver_name, per_thread_default] = std::exchange(next_call(), {});
  const std::string_view versioned = driver_name != nullptr ? driver_name : name;
  Call call(process(), this_thread(),
            versioned.starts_with("cu") ? versioned.substr(0, versioned.find("_v")) : versioned,
            driver_name != nullptr ? core::Api::kDriver : core::Api::kRuntime, per_thread_default);
  if (forked) return failure(call, Status::kInitializationError);
  const InterpretedCall interpreted(call.name);
  mark_own_work(true);
  const Status status = attempt(call, after_error, body, invoke);
  mark_own_work(false);
  channel_reporter().break_after_error();
  return status;
}

}  // namespace warpwise::front

void warpwise_note_cubin(const char* cubin, const char* ptx) {
  using namespace warpwise::front;
  if (is_forked_child()) return;
  const std::scoped_lock lock(process().lock);
  process().libraries.note_cubin(cubin, ptx);
}

void warpwise_refuse(const char* message, const char* help) { warpwise::front::reporter().refuse(message, help); }
