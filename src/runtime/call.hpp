// What every function of the API has in common: the lock, the last error, and turning mistakes into findings.
#pragma once

#include <type_traits>

#include "runtime/context.hpp"

namespace warpwise::runtime {

class Call {
 public:
  Call(Context& context, std::string_view name, bool per_thread_default)
      : context(context), name(name), per_thread_default(per_thread_default) {}

  const report::HostSite& site();
  void set_site(report::HostSite site) { site_ = std::move(site); }
  Source source() { return {name, site()}; }
  std::shared_ptr<Stream> stream(cudaStream_t handle) const { return context.streams.find(*this, handle); }

  Context& context;
  const std::string_view name;
  const bool per_thread_default;  // The null stream is the thread's own.

 private:
  report::HostSite site_;
};

// Reports a finding whose message follows the name of the call.
void report_call(const Source& source, report::Finding finding);

// These are the calling thread's.
cudaError_t& last_error();
bool& per_thread_default();

namespace detail {

using Invoke = cudaError_t (*)(const void* body, Call& call);
cudaError_t dispatch(const char* name, bool needs_device, const void* body, Invoke invoke);

template <class Body>
cudaError_t invoke(const void* body, Call& call) {
  if constexpr (std::is_void_v<std::invoke_result_t<Body, Call&>>) {
    (*static_cast<const Body*>(body))(call);
    return cudaSuccess;
  } else {
    return (*static_cast<const Body*>(body))(call);
  }
}

}  // namespace detail

// Runs `body(Call&)`, unless a kernel's error has come to light. An ApiError that it throws becomes the thread's last
// error; a status that it returns does not.
template <class Body>
cudaError_t serve(const Body& body, const char* name = __builtin_FUNCTION()) {
  return detail::dispatch(name, true, &body, detail::invoke<Body>);
}

// The same for a call that still works after a kernel's error.
template <class Body>
cudaError_t answer(const Body& body, const char* name = __builtin_FUNCTION()) {
  return detail::dispatch(name, false, &body, detail::invoke<Body>);
}

}  // namespace warpwise::runtime
