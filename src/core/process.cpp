#include "core/process.hpp"

#include <sched.h>

#include "checks/host/pointers.hpp"
#include "core/launch.hpp"

namespace warpwise::core {
namespace {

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

}  // namespace

Process::Process(Reporter& reporter)
    : reporter(reporter),
      profile(device::profile_named(reporter.settings().devices.front())),
      machine(machine_options(reporter.settings())) {
  while (devices.size() < reporter.settings().device_count) devices.emplace_back(*this, devices.size());
  reporter.review = [this](report::Finding& finding) { return review_finding(*this, finding); };
  may_overlap = devices.size() > 1;
}

// What the program still holds refers to the members, and so must go first.
Process::~Process() {
  {
    const std::scoped_lock guard(lock);
    handles.destroy_all(nullptr);
  }
  scheduler.shut_down();
  reporter.review = nullptr;
  captures = {};
  virtual_memory.clear();
  buffers.free_all(nullptr, {});
}

void Process::watch_host_accesses() { checks::host::catch_traps(missing_sync); }

void Process::before_system_call(uint64_t address, uint64_t size, bool writes) {
  if (size != 0 && engine::Memory::in_arena(address)) missing_sync.before_system_call(address, size, writes);
}

// A program whose device has failed cannot be expected to tidy up.
void Process::report_loose_ends() {
  if (std::ranges::any_of(devices, [](const Device& device) { return device.health.failed(); })) return;
  if (const auto& printer = scheduler.unshown_printer()) reporter.add(lost_output(*printer));
  if (!reporter.wants(report::Kind::kLeak)) return;
  for (report::Finding& leak : checks::host::leaks(buffers.leaked())) reporter.add(std::move(leak));
}

}  // namespace warpwise::core
