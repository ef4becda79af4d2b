// The GPU's own timestamps come in activity records, some time after the launch. The call itself gives the source
// line, and a correlation number joins the two.
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <semaphore>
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

class LaunchTimer final : public Observer {
 public:
  explicit LaunchTimer(report::ChannelWriter& channel) : channel_(channel) {}

  void begin(CUpti_SubscriberHandle subscriber) override {
    for (const CUpti_CallbackId id : kLaunchCalls) {
      check(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
    }
    // To trace kernels that overlap, CUPTI adds code to them, which made short blocks up to 79% slower on an H100.
    // Tracing them one at a time adds 1.7 µs, whatever the shape.
    const bool overlap = channel_.settings().overlap_kernels;
    check(cuptiActivityEnable(overlap ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL : CUPTI_ACTIVITY_KIND_KERNEL));
    static LaunchTimer& timer = *this;
    std::atexit([] { timer.end(); });
    const SignalsBlocked for_the_flusher;
    flusher_ = std::thread([this] { flush_now_and_then(); });
  }

  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) override {
    if (call.callbackSite == CUPTI_API_ENTER) {
      if (const std::optional<LaunchCall> launch = launch_call_of(id, call)) expect(*launch, call.correlationId);
    } else if (*static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) {
      const std::scoped_lock lock(mutex_);
      lost_ += expected_.erase(call.correlationId);
    }
  }

  void read(const KernelActivity& activity) override {
    const auto extent = [](auto... sizes) { return device::Dim3{static_cast<uint32_t>(sizes)...}; };
    if (activity.start == 0 || activity.end < activity.start) return;  // It never finished.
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

  size_t outstanding() {
    const std::scoped_lock lock(mutex_);
    return expected_.size();
  }

  void flush_now_and_then() {
    while (!ending_.try_acquire_for(kFlushInterval)) cuptiActivityFlushAll(0);
  }

  // A program need not wait for its last launches. This does, but not for ever.
  void end() {
    if (getpid() != process_) return;  // A fork has neither the GPU nor the thread.
    ending_.release();
    flusher_.join();
    const auto deadline = std::chrono::steady_clock::now() + kPatienceAtExit;
    while (cuptiActivityFlushAll(0) == CUPTI_SUCCESS && outstanding() > 0 && gpu_is_healthy() &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(5ms);
    }
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (const size_t missing = lost_ + outstanding(); missing > 0) channel_.send(report::LostLaunches{missing});
  }

  static bool gpu_is_healthy() {
    const CUresult state = driver().cuStreamQuery(CU_STREAM_LEGACY);
    return state == CUDA_SUCCESS || state == CUDA_ERROR_NOT_READY;
  }

  report::ChannelWriter& channel_;
  const pid_t process_ = getpid();
  std::thread flusher_;
  std::binary_semaphore ending_{0};

  std::mutex mutex_;
  LaunchKeys keys_;
  std::unordered_map<std::string, Kernel> kernels_;
  std::unordered_map<uint32_t, Expected> expected_;  // By correlation number.
  size_t lost_ = 0;
};

}  // namespace

std::unique_ptr<Observer> make_launch_timer(report::ChannelWriter& channel) {
  return std::make_unique<LaunchTimer>(channel);
}

}  // namespace warpwise::gpu
