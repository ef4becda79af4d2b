#include "runtime/call.hpp"

#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "report/host_site.hpp"

namespace warpwise::runtime {
namespace {

struct Unsupported {
  std::string what;
};

cudaError_t attempt(Call& call, bool needs_device, const void* body, detail::Invoke invoke) {
  Context& context = call.context;
  const std::scoped_lock lock(context.lock);
  try {
    if (!std::exchange(context.used, true)) checks::host::catch_traps(context.missing_sync);
    if (Scheduler::in_host_function()) {
      misuse(cudaErrorNotPermitted, "is called from a stream's host function, which may not use CUDA",
             "have the function wake another thread, and make the call there");
    }
    if (needs_device && context.scheduler.sticky_error() != cudaSuccess) fail(context.scheduler.sticky_error());
    return invoke(body, call);
  } catch (ApiError& error) {
    if (error.finding) report_call(call.source(), std::move(*error.finding));
    return last_error() = error.code;
  } catch (const Unsupported& feature) {
    context.reporter.refuse(fmt::format("{} with {} is not supported", call.name, feature.what), {});
  } catch (const std::bad_alloc&) {
    context.reporter.stop(report::Failure{fmt::format("this machine ran out of memory in {}", call.name),
                                          checks::host::resolve(call.site()), kMemoryAdvice},
                          kCannotRun);
  } catch (const std::exception& error) {
    context.reporter.stop(report::Failure{error.what(), checks::host::resolve(call.site())}, kCannotRun);
  }
}

}  // namespace

void fail(cudaError_t code) { throw ApiError{code}; }

void misuse(cudaError_t code, std::string what, std::string help) {
  throw ApiError{
      code, report::Finding{.kind = report::Kind::kApiMisuse, .message = std::move(what), .help = std::move(help)}};
}

void unsupported(const std::string& what) { throw Unsupported{what}; }

void require_flags(unsigned long long flags, unsigned long long known) {
  if ((flags & ~known) != 0)
    misuse(cudaErrorInvalidValue, fmt::format("does not know the flags {:#x}", flags & ~known));
}

// No finding: trying each number in turn is a way to count devices.
void require_device(int device) {
  if (device != 0) fail(cudaErrorInvalidDevice);
}

uint64_t next_handle() {
  static uint64_t last = uint64_t{0x1ee7} << 32;  // Unlike any small number, and outside the device's addresses.
  return last += 16;
}

void reject_handle(cudaError_t code, const char* noun, bool null) {
  misuse(code,
         null ? fmt::format("is given null where it needs {}", noun)
              : fmt::format("is given {} that was destroyed or never created", noun),
         "create it before this call, and destroy it only after its last use");
}

const report::HostSite& Call::site() {
  if (!site_) site_ = report::capture_host_site();
  return site_;
}

void report_call(const Source& source, report::Finding finding) {
  Reporter& reporter = Reporter::instance();
  if (!reporter.wants(finding.kind)) return;
  if (!finding.kernel) finding.message = fmt::format("{} {}", source.call, finding.message);
  if (auto location = checks::host::resolve(source.site))
    finding.locations.insert(finding.locations.begin(), *location);
  reporter.add(std::move(finding));
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

bool& per_thread_default() {
  thread_local bool per_thread = false;
  return per_thread;
}

cudaError_t detail::dispatch(const char* name, bool needs_device, const void* body, Invoke invoke) {
  Call call(Context::instance(), name, std::exchange(per_thread_default(), false));
  if (call.context.forked) return last_error() = cudaErrorInitializationError;
  const cudaError_t status = attempt(call, needs_device, body, invoke);
  call.context.reporter.break_after_error();
  return status;
}

}  // namespace warpwise::runtime
