#include "core/call.hpp"

#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "report/host_site.hpp"

namespace warpwise::core {

report::HostSite current_site() { return report::capture_host_site(); }

const report::HostSite& Call::site() {
  if (!site_) site_ = report::capture_host_site();
  return site_;
}

void Call::report(report::Finding finding) {
  if (process.reporter.wants(finding.kind))
    process.reporter.add(checks::host::about_call(name, site(), std::move(finding)));
}

void Call::stop(std::string message, std::string help) {
  process.reporter.stop(report::Failure{std::move(message), checks::host::resolve(site()), std::move(help)},
                        kCannotRun);
}

Context& Call::context() {
  if (api == Api::kRuntime && (thread.contexts.empty() || thread.contexts.back() == device_or_first().primary)) {
    use_primary(device_or_first());
  }
  if (thread.contexts.empty()) {
    misuse(Status::kInvalidContext, "is called on a thread that has no current context",
           "each thread must call cuCtxSetCurrent, with a context from cuDevicePrimaryCtxRetain or cuCtxCreate");
  }
  if (thread.contexts.back()->users == 0) fail(Status::kContextIsDestroyed);  // Destructors that run late meet this.
  return *thread.contexts.back();
}

Device& Call::device_or_first() const {
  return thread.contexts.empty() ? process.devices.front() : thread.contexts.back()->device;
}

// No finding: trying each number in turn is a way to count devices.
Device& Call::device(int ordinal) {
  const size_t count = process.devices.size();
  if (static_cast<size_t>(ordinal) < count) return process.devices[ordinal];
  if (ordinal > 0 && static_cast<uint32_t>(ordinal) < report::kMostDevices) {
    process.reporter.send(report::Remark{
        fmt::format("{} failed for device {}, because warpwise simulates {} unless `--devices {}` asks for more", name,
                    ordinal, count == 1 ? "one device" : fmt::format("{} devices", count), ordinal + 1)});
  }
  fail(Status::kInvalidDevice);
}

void Call::use_primary(Device& device) {
  if (!std::exchange(device.runtime_uses_primary, true) || device.primary->users == 0) ++device.primary->users;
  if (thread.contexts.empty()) thread.contexts.emplace_back();
  if (thread.contexts.back() != device.primary) thread.contexts.back() = device.primary;
}

Handle Call::hand_out(const std::shared_ptr<Handled>& object) {
  return object->hand_out(api == Api::kDriver && thread.contexts.empty() ? nullptr : &context());
}

std::shared_ptr<Stream> Call::stream(Handle handle) {
  if (handle.value == 0) handle.value = per_thread_default ? kPerThreadStream : kLegacyStream;
  if (handle.value == kLegacyStream) return device().streams.legacy;
  if (handle.value != kPerThreadStream) return find<Stream>(handle);
  std::shared_ptr<Stream>& own = thread.own_streams[&device()];
  if (!own) own = device().streams.create(true, "its thread's own default stream");
  return own;
}

}  // namespace warpwise::core
