// The driver loads this library into any CUDA program that has its path in CUDA_INJECTION64_PATH.
#include <cstdlib>
#include <utility>

#include "gpu/inject/observer.hpp"

namespace warpwise::gpu {
namespace {

constexpr int kCannotDoJob = 125;

// A program may call CUDA from its own static destructors, so these are never destroyed.
report::ChannelWriter* channel = nullptr;
Observer* observer = nullptr;

// No exception may pass through the driver.
template <class Action>
void or_fail(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    if (channel != nullptr) {
      channel->send(report::Failure{
          .message = std::string("cannot trace the program's launches: ") + error.what(),
          .help = "the driver must be as new as the CUDA toolkit, and no other profiler may be attached"});
    }
    std::_Exit(kCannotDoJob);
  }
}

void CUPTIAPI on_call(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* call) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return or_fail([&] { observer->on_context_end(static_cast<const CUpti_ResourceData*>(call)->context); });
  }
  thread_local bool inside = false;
  if (std::exchange(inside, true)) return;
  or_fail([&] { observer->on_call(id, *static_cast<const CUpti_CallbackData*>(call)); });
  inside = false;
}

void begin() {
  channel = report::ChannelWriter::from_environment().release();
  if (std::optional<ReplayServer> server = ReplayServer::from_environment()) {
    observer = make_launch_stopper(std::move(*server)).release();
  } else if (channel != nullptr) {
    observer = make_launch_timer(*channel).release();
  } else {
    return;
  }
  CUpti_SubscriberHandle subscriber = nullptr;
  check(cuptiSubscribe(&subscriber, on_call, nullptr));
  deliver_activity_to(*observer);
  observer->begin(subscriber);
}

}  // namespace
}  // namespace warpwise::gpu

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  warpwise::gpu::or_fail(warpwise::gpu::begin);
  return 1;
}
