#include <algorithm>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "gpu/driver.hpp"
#include "gpu/inject/allocation_log.hpp"
#include "gpu/inject/observer.hpp"
#include "gpu/inject/paused_call.hpp"

namespace warpwise::gpu {
namespace {

bool may_touch_memory(std::string_view function) {
  return function.starts_with("cuLaunch") || function.starts_with("cuMem") || function.starts_with("cuGraphLaunch");
}

void flush_activity() { check(flush_all_activity()); }

class LaunchStopper final : public Observer {
 public:
  explicit LaunchStopper(ReplayServer server) : server_(std::move(server)) {}

  void begin(CUpti_SubscriberHandle subscriber) override {
    check(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL));
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMORY2));
  }

  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) override {
    if (call.callbackSite == CUPTI_API_ENTER && may_touch_memory(call.functionName)) {
      const std::scoped_lock other_threads_wait(gate_);
      if (std::optional<LaunchCall> launch = launch_call_of(id, call)) pass(std::move(*launch));
    } else if (call.callbackSite == CUPTI_API_EXIT && id == CUPTI_DRIVER_TRACE_CBID_cuSurfObjectCreate &&
               *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
      const std::scoped_lock lock(gate_);
      surfaces_.insert(*static_cast<const cuSurfObjectCreate_params*>(call.functionParams)->pSurfObject);
    }
  }

  void read(const KernelActivity& kernel) override {
    const std::scoped_lock lock(records_);
    if (paused_symbol_ == kernel.name) last_ns_ = static_cast<double>(kernel.end - kernel.start);
  }

  void read(const MemoryActivity& memory) override {
    const std::scoped_lock lock(records_);
    if (!paused_symbol_) allocations_.read(memory);  // During a pause they are our own.
  }

  void count_dropped(size_t) override {
    const std::scoped_lock lock(records_);
    records_missing_ |= !paused_symbol_;
  }

 private:
  void pass(LaunchCall launch) {
    const uint64_t key = keys_.next(launch);
    if (!server_.stops_at(key)) return;
    server_.serve(key, [&] { return pause(std::move(launch)); });
    flush_activity();
    const std::scoped_lock lock(records_);
    paused_symbol_.reset();
  }

  std::unique_ptr<PausedLaunch> pause(LaunchCall launch) {
    launch.function = load_function(launch);
    const std::vector<Argument> arguments = arguments_of(launch);
    if (std::ranges::any_of(arguments, [this](const Argument& argument) { return holds_surface(argument); })) {
      throw Obstacle("it is given a surface, whose contents cannot be compared");
    }
    CUdevice device = 0;
    check(driver().cuCtxGetDevice(&device));
    check(driver().cuCtxSynchronize());
    flush_activity();

    std::unique_lock lock(records_);
    if (records_missing_) throw Obstacle("CUPTI dropped records, so some of the program's memory may be unknown");
    paused_symbol_ = launch.symbol;
    lock.unlock();
    adopt_stream_policy(launch);
    std::vector<Region> regions = regions_of(allocations_.reachable_from(device), arguments);
    return std::make_unique<PausedCall>(std::move(launch), std::move(regions), [this] { return take_last_ns(); });
  }

  bool holds_surface(const Argument& argument) const {
    return std::ranges::any_of(words_of(argument), [this](uint64_t word) { return surfaces_.contains(word); });
  }

  double take_last_ns() {
    flush_activity();
    const std::scoped_lock lock(records_);
    if (!last_ns_) throw Obstacle("CUPTI gives no time for it");
    return *std::exchange(last_ns_, std::nullopt);
  }

  const ReplayServer server_;

  std::mutex gate_;
  LaunchKeys keys_;
  std::set<CUsurfObject> surfaces_;

  std::mutex records_;
  AllocationLog allocations_;
  bool records_missing_ = false;
  std::optional<std::string> paused_symbol_;
  std::optional<double> last_ns_;
};

}  // namespace

std::unique_ptr<Observer> make_launch_stopper(ReplayServer server) {
  return std::make_unique<LaunchStopper>(std::move(server));
}

}  // namespace warpwise::gpu
