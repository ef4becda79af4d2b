// The GPU's own timestamps come in activity records, some time after the launch. The call itself gives the source
// line, and a correlation number joins the two.
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <semaphore>
#include <set>
#include <span>
#include <thread>

#include "gpu/driver.hpp"
#include "gpu/inject/launch_call.hpp"
#include "gpu/inject/observer.hpp"
#include "gpu/signals_blocked.hpp"
#include "report/host_site.hpp"
#include "report/symbols.hpp"

namespace warpwise::gpu {
namespace {

using namespace std::chrono_literals;
using report::LaunchOrigin;

constexpr auto kFlushInterval = 100ms;  // Bounds what a crash loses.
constexpr auto kPatienceAtExit = 5s;

constexpr CUpti_CallbackId kGraphLaunchCalls[] = {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                                                  CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz};

constexpr CUpti_CallbackId kInstantiateCalls[] = {
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate_v2,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz};

constexpr std::array kLibraryNamespaces = {"cub::", "thrust::"};
constexpr std::array kLibraryFiles = {"libcublas",   "libcudnn",    "libcufft", "libcurand", "libcusolver",
                                      "libcusparse", "libcutensor", "libnccl",  "libnpp",    "libtorch"};

bool starts_with_any(const std::string& text, const auto& prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return text.starts_with(prefix); });
}

bool called_from_library() {
  std::array<void*, 32> frames{};
  return std::any_of(frames.begin(), frames.begin() + backtrace(frames.data(), frames.size()), [](void* frame) {
    Dl_info code{};
    return dladdr(frame, &code) != 0 && code.dli_fname != nullptr &&
           starts_with_any(std::filesystem::path(code.dli_fname).filename(), kLibraryFiles);
  });
}

// An event after all that a context has been given, by any thread and in any stream. Null if the context has failed.
CUevent mark_end_of_work(CUcontext context) {
  CUevent event = nullptr;
  if (driver().cuCtxPushCurrent(context) != CUDA_SUCCESS) return nullptr;
  const bool marked = driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS &&
                      driver().cuCtxRecordEvent(context, event) == CUDA_SUCCESS;
  driver().cuCtxPopCurrent(nullptr);
  return marked ? event : nullptr;
}

// A program need not wait for its last launches. This does, but not for ever.
void wait_for_work(const std::set<CUcontext>& contexts) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceAtExit;
  for (const CUcontext context : contexts) {
    const CUevent end = mark_end_of_work(context);
    while (end != nullptr && driver().cuEventQuery(end) == CUDA_ERROR_NOT_READY &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    }
  }
}

class LaunchTimer final : public Observer {
 public:
  explicit LaunchTimer(report::ChannelWriter& channel) : channel_(channel) {}

  void begin(CUpti_SubscriberHandle subscriber) override {
    const auto watch = [&](std::span<const CUpti_CallbackId> calls) {
      for (const CUpti_CallbackId id : calls) check(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
    };
    watch(kLaunchCalls);
    watch(kGraphLaunchCalls);
    check(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING));
    // To trace kernels that overlap, CUPTI adds code to them, which made short blocks up to 79% slower on an H100.
    // Tracing them one at a time adds 1.7 µs, whatever the shape.
    const bool overlap = channel_.settings().overlap_kernels;
    if (!overlap) watch(kInstantiateCalls);
    check(cuptiActivityEnable(overlap ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL : CUPTI_ACTIVITY_KIND_KERNEL));
    static LaunchTimer& timer = *this;
    std::atexit([] { timer.end(); });
    const SignalsBlocked for_the_flusher;
    flusher_ = std::thread([this] { flush_now_and_then(); });
  }

  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) override {
    if (std::ranges::count(kInstantiateCalls, id) > 0) {
      return std::call_once(first_graph_, [this] { trace_for_graphs(); });
    }
    if (call.callbackSite == CUPTI_API_ENTER) {
      if (const std::optional<LaunchCall> launch = launch_call_of(id, call)) expect(*launch, call.correlationId);
      return;
    }
    const std::scoped_lock lock(mutex_);
    if (*static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) {
      lost_ += expected_.erase(call.correlationId);
    } else if (call.context != nullptr) {
      contexts_.insert(call.context);
    }
  }

  void on_context_end(CUcontext context) override {
    const std::scoped_lock lock(mutex_);
    contexts_.erase(context);
  }

  void count_dropped(size_t records) override {
    const std::scoped_lock lock(mutex_);
    dropped_ += records;
  }

  void read(const KernelActivity& activity) override {
    const auto extent = [](auto... sizes) { return device::Dim3{static_cast<uint32_t>(sizes)...}; };
    if (activity.start == 0 || activity.end < activity.start) {  // It never finished.
      const std::scoped_lock lock(mutex_);
      expected_.erase(activity.correlationId);
      ++lost_;
      return;
    }
    report::LaunchRecord record{.grid = extent(activity.gridX, activity.gridY, activity.gridZ),
                                .block = extent(activity.blockX, activity.blockY, activity.blockZ),
                                .measured_ns = static_cast<double>(activity.end - activity.start)};
    std::unique_lock lock(mutex_);
    record.kernel = kernel_named(activity.name).name;
    const auto expected = expected_.extract(activity.correlationId);
    lock.unlock();
    if (expected) {
      record.location = expected.mapped().site();
      record.origin = expected.mapped().origin;
      record.replay_key = expected.mapped().key;
    } else {
      record.origin = activity.graphId != 0 ? LaunchOrigin::kGraph : LaunchOrigin::kLibrary;
    }
    channel_.send(record);
  }

 private:
  struct Kernel {
    std::string name;
    std::optional<LaunchOrigin> origin;
  };
  struct Expected {
    report::HostSite site;
    LaunchOrigin origin;
    uint64_t key;
  };

  // Tracing one kernel at a time gives the first of a graph's chain the time of them all, and the others none.
  void trace_for_graphs() {
    check(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_KERNEL));
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    channel_.send(report::Remark{"from the program's first graph on, kernels were timed as with --overlap"});
  }

  Kernel& kernel_named(const char* symbol) {
    const auto [entry, added] = kernels_.try_emplace(symbol != nullptr ? symbol : "");
    if (added) entry->second.name = report::signature_of(entry->first).name;
    return entry->second;
  }

  void expect(const LaunchCall& launch, uint32_t correlation) {
    report::HostSite site = report::capture_host_site();
    const std::scoped_lock lock(mutex_);
    Kernel& kernel = kernel_named(launch.symbol);
    if (!kernel.origin) {
      const bool library = starts_with_any(kernel.name, kLibraryNamespaces) || called_from_library();
      kernel.origin = library ? LaunchOrigin::kLibrary : LaunchOrigin::kProgram;
    }
    expected_[correlation] = {std::move(site), *kernel.origin, keys_.next(launch)};
  }

  void flush_now_and_then() {
    while (!ending_.try_acquire_for(kFlushInterval)) cuptiActivityFlushAll(0);
  }

  void end() {
    if (getpid() != process_) return;  // A fork has neither the GPU nor the thread.
    ending_.release();
    flusher_.join();
    std::unique_lock lock(mutex_);
    const std::set<CUcontext> contexts = contexts_;
    lock.unlock();
    wait_for_work(contexts);
    flush_all_activity();

    lock.lock();
    // A dropped record does not say which launch it was for.
    const size_t failed = lost_ + expected_.size() - std::min(expected_.size(), dropped_);
    if (failed + dropped_ > 0) channel_.send(report::LostLaunches{failed, dropped_});
  }

  report::ChannelWriter& channel_;
  const pid_t process_ = getpid();
  std::thread flusher_;
  std::binary_semaphore ending_{0};
  std::once_flag first_graph_;

  std::mutex mutex_;
  LaunchKeys keys_;
  std::unordered_map<std::string, Kernel> kernels_;
  std::unordered_map<uint32_t, Expected> expected_;  // By correlation number.
  std::set<CUcontext> contexts_;                     // Those that have launched something and still exist.
  size_t lost_ = 0;
  size_t dropped_ = 0;
};

}  // namespace

std::unique_ptr<Observer> make_launch_timer(report::ChannelWriter& channel) {
  return std::make_unique<LaunchTimer>(channel);
}

}  // namespace warpwise::gpu
