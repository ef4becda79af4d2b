#include "runtime/context.hpp"

#include <pthread.h>
#include <sched.h>

#include <cstdlib>

#include "checks/host/pointers.hpp"
#include "runtime/system_calls.hpp"

namespace warpwise::runtime {
namespace {

std::atomic<Context*> the_context = nullptr;

unsigned available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

engine::MachineOptions machine_options(const report::Settings& settings) {
  engine::MachineOptions options{settings.jobs != 0 ? settings.jobs : available_cores(), engine::chosen_vector_path()};
  checks::Suite::configure(settings.checks, options);
  return options;
}

report::Finding lost_output(const checks::host::Activity& launch) {
  report::Finding finding{.kind = report::Kind::kMissingSync, .severity = report::Severity::kWarning};
  finding.message = "the program ends without waiting for a kernel, so what the kernel printed is lost";
  finding.kernel = launch.kernel->name;
  if (auto location = checks::host::resolve(launch.site)) finding.locations.push_back(std::move(*location));
  finding.help = "call cudaDeviceSynchronize before the program ends";
  return finding;
}

// A program that gives up early, or whose device has failed, cannot be expected to tidy up.
void report_loose_ends(int status, void* /*unused*/) {
  Context* context = Context::existing();
  if (context == nullptr || context->forked || status != 0) return;
  const std::unique_lock lock(context->lock, std::try_to_lock);
  if (!lock || context->scheduler.device_error() != cudaSuccess) return;
  if (const auto& printer = context->scheduler.unshown_printer()) context->reporter.add(lost_output(*printer));
  if (!context->reporter.wants(report::Kind::kLeak)) return;
  for (report::Finding& leak : checks::host::leaks(context->heap.leaked())) context->reporter.add(std::move(leak));
}

// Registered while the library loads, so that it runs after the destructors of the program's static objects.
__attribute__((constructor)) void watch_exit() { on_exit(report_loose_ends, nullptr); }

}  // namespace

Context::Context()
    : profile(device::profile_named(reporter.settings().devices.front())),
      machine(machine_options(reporter.settings())) {
  pthread_atfork(nullptr, nullptr, [] { existing()->forked = existing()->used; });
}

Context& Context::instance() {
  static Context& context = []() -> Context& {
    try {
      return *(the_context = new Context);
    } catch (const std::exception& error) {
      Reporter::instance().stop(report::Failure{error.what()}, kCannotRun);
    }
  }();
  return context;
}

Context* Context::existing() { return the_context; }

bool Context::follows_host_memory() const {
  const engine::MachineOptions& options = machine.options();
  return heap.host_visible_buffers > 0 &&
         (reporter.wants(report::Kind::kMissingSync) || options.tracks_definedness || options.tracks_precision);
}

}  // namespace warpwise::runtime

void warpwise_before_system_call(const void* bytes, size_t size, bool writes) {
  using namespace warpwise::runtime;
  if (size == 0 || !warpwise::engine::Memory::in_arena(address_of(bytes))) return;
  if (Context* context = Context::existing()) context->missing_sync.before_system_call(address_of(bytes), size, writes);
}
