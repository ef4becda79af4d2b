// What every function of every front has in common: the one process, its lock, the calling thread's state, and turning
// mistakes into findings and statuses.
#pragma once

#include <type_traits>

#include "core/call.hpp"

#define WARPWISE_EXPORT extern "C" __attribute__((visibility("default")))

namespace warpwise::front {

// These are made on first use and never destroyed. They end the process if no warpwise command started it, or if its
// settings cannot be met.
core::Reporter& reporter();
core::Process& process();
// Whether this is a child that was forked after the first call, and so has none of the engine's threads.
bool is_forked_child();

// The calling thread's.
core::Status& last_error();

// What a wrapper says about the next call on this thread.
struct NextCall {
  const char* driver_name = nullptr;  // It is made for this function of the driver API.
  bool per_thread_default = false;    // Its null stream is the thread's own.
};
NextCall& next_call();

// Whether a call fails once a kernel's error has come to light.
enum class AfterError : uint8_t { kFails, kWorks };

using Invoke = core::Status (*)(const void* body, core::Call& call);
core::Status dispatch_erased(const char* name, AfterError after_error, const void* body, Invoke invoke);

// Runs `body(Call&)` under the lock. An ApiError that it throws becomes the runtime's last error on this thread; a
// status that it returns does not.
template <class Body>
core::Status dispatch(const char* name, AfterError after_error, const Body& body) {
  return dispatch_erased(name, after_error, &body, [](const void* erased, core::Call& call) {
    if constexpr (std::is_void_v<std::invoke_result_t<Body, core::Call&>>) {
      (*static_cast<const Body*>(erased))(call);
      return core::Status::kSuccess;
    } else {
      return (*static_cast<const Body*>(erased))(call);
    }
  });
}

}  // namespace warpwise::front
