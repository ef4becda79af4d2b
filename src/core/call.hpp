// One call of an API: who makes it, from where, and what its handles and its current device stand for.
#pragma once

#include "core/process.hpp"

namespace warpwise::core {

// What CUDA keeps for each thread of the program.
struct Thread {
  std::vector<std::shared_ptr<Context>> contexts;  // The current one is last.
  std::map<const Device*, std::shared_ptr<Stream>> own_streams;
  CaptureMode capture_mode = CaptureMode::kGlobal;
};

// The runtime makes a context current when it needs one. The driver leaves that to the program.
enum class Api : uint8_t { kRuntime, kDriver };

// Handles with a fixed meaning in both APIs.
inline constexpr uint64_t kLegacyStream = 1, kPerThreadStream = 2;

report::HostSite current_site();

class Call {
 public:
  // `name` must last as long as the process.
  Call(Process& process, Thread& thread, std::string_view name, Api api = Api::kRuntime,
       bool per_thread_default = false)
      : process(process), thread(thread), name(name), api(api), per_thread_default(per_thread_default) {}

  const report::HostSite& site();
  void set_site(report::HostSite site) { site_ = std::move(site); }
  Source source() { return {name, site()}; }
  // Reports a finding whose message follows the name of the call.
  void report(report::Finding finding);
  // Ends the run for a reason that is not the program's fault.
  [[noreturn]] void stop(std::string message, std::string help = {});

  // The current ones. These throw if the driver has none.
  Context& context();
  Device& device() { return context().device; }
  // For calls that need no context: the current device, or else the first.
  Device& device_or_first() const;
  // Throws if there is no such device.
  Device& device(int ordinal);
  // Replaces the current context, as cudaSetDevice does.
  void use_primary(Device& device);

  template <class Object>
  std::shared_ptr<Object> find(Handle handle) const {
    return process.handles.find<Object>(handle);
  }
  template <class Object, class... Arguments>
  std::shared_ptr<Object> make(Arguments&&... arguments) const {
    return std::make_shared<Object>(process.handles, std::forward<Arguments>(arguments)...);
  }
  // Gives the object to the program, until the current context ends.
  Handle hand_out(const std::shared_ptr<Handled>& object);
  std::shared_ptr<Stream> stream(Handle handle);

  Process& process;
  Thread& thread;
  const std::string_view name;
  const Api api;
  const bool per_thread_default;  // The null stream is the thread's own.

 private:
  report::HostSite site_;
};

}  // namespace warpwise::core
