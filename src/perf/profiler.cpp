#include "perf/profiler.hpp"

#include <algorithm>
#include <unordered_map>

#include "device/limits.hpp"
#include "perf/advice/advice.hpp"
#include "perf/counters.hpp"
#include "perf/meter.hpp"
#include "perf/reason.hpp"

namespace warpwise::perf {

using Devices = std::vector<const device::Profile*>;

// What is the same for all of a kernel's launches.
struct KnownKernel {
  KnownKernel(const engine::Kernel& kernel, const Devices& devices)
      : code(estimate_machine_code(kernel)), source(kernel) {
    for (const device::Profile* profile : devices) schedules.push_back(schedule(kernel, code, *profile));
  }

  MachineCode code;
  SourceLines source;
  std::vector<Schedule> schedules;  // For each device.
  uint64_t launches = 0;
};

struct Options {
  Devices devices;
  report::KindSet kinds;
  bool pictures;
  report::Sink& sink;
};

namespace {

// Lines and reasons would cost more than a tiny launch itself, so a kernel's later launches go without.
constexpr uint64_t kDetailedLaunches = 64;

Coalescing coalescing_of(const device::Profile& profile) {
  return profile.architecture.moves_half_warps() ? Coalescing::kHalfWarp : Coalescing::kWarp;
}

// Hands each event to the meters of both kinds of coalescing.
class MeterPair final : public engine::BlockObserver {
 public:
  MeterPair(std::unique_ptr<BlockObserver> first, std::unique_ptr<BlockObserver> second)
      : meters_{std::move(first), std::move(second)} {}

  uint32_t begin_block(uint64_t block) override {
    return meters_[0]->begin_block(block) | meters_[1]->begin_block(block);
  }
  void end_block(std::span<const uint64_t> warp_instructions) override {
    for (const auto& meter : meters_) meter->end_block(warp_instructions);
  }
  void before_access(const engine::Access& access) override {
    for (const auto& meter : meters_) meter->before_access(access);
  }
  // Only the first device gets advice.
  void on_divergence(const engine::Site& site, uint32_t warp, engine::LaneMask taken, engine::LaneMask other) override {
    meters_[0]->on_divergence(site, warp, taken, other);
  }
  void on_step(uint32_t basic_block, uint32_t warp, engine::LaneMask lanes) override {
    meters_[0]->on_step(basic_block, warp, lanes);
  }

 private:
  std::array<std::unique_ptr<BlockObserver>, 2> meters_;
};

class Recorder final : public LaunchProfile {
 public:
  Recorder(const Options& options, KnownKernel& known, std::optional<uint32_t> compiled_registers)
      : options_(options), known_(known), compiled_registers_(compiled_registers) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override {
    const auto meter_for = [&](const device::Profile& profile, bool pictures) {
      return make_meter(launch.kernel(), {coalescing_of(profile), pictures, launch.config().grid.volume()},
                        observations_for(profile));
    };
    const device::Profile& first = *options_.devices.front();
    auto meter = meter_for(first, options_.pictures);
    for (const device::Profile* other : options_.devices) {
      if (coalescing_of(*other) == coalescing_of(first)) continue;
      return std::make_unique<MeterPair>(std::move(meter), meter_for(*other, false));
    }
    return meter;
  }

  void finish(const engine::Launch& launch) override {
    const FinishedLaunch finished = finish_on(0, launch);
    record_ = {.kernel = launch.kernel().name,
               .grid = launch.config().grid,
               .block = launch.config().block,
               .engine_cpu_seconds = launch.cpu_seconds(),
               .occupancy = finished.estimate.placement.occupancy.fraction,
               .predicted_ns = finished.estimate.ns,
               .limited_by = std::string(name(finished.estimate.limited_by)),
               .counters = count_launch(finished),
               .registers = finished.workload.block.registers,
               .shared_bytes = finished.workload.block.shared_bytes};
    for (size_t device = 1; device < options_.devices.size(); ++device) {
      record_.other_devices.push_back(predict_on(device, launch));
    }
    if (++known_.launches <= kDetailedLaunches) {
      record_.reason = reason_for(finished);
      record_.lines = count_lines(finished);
    }
    if (options_.kinds.empty() || !launch.is_complete()) return;
    for (report::Finding& finding : advise(finished, known_.launches == 1)) {
      if (options_.kinds.has(finding.kind)) options_.sink.add(std::move(finding));
    }
  }

  const report::LaunchRecord& record() const override { return record_; }

 private:
  Observations& observations_for(const device::Profile& profile) {
    return observations_[static_cast<size_t>(coalescing_of(profile))];
  }

  FinishedLaunch finish_on(size_t device, const engine::Launch& launch) {
    const device::Profile& profile = *options_.devices[device];
    const engine::Kernel& kernel = launch.kernel();
    const engine::LaunchConfig& config = launch.config();
    const Observations& observations = observations_for(profile);
    FinishedLaunch finished{
        {profile, kernel, known_.code, known_.schedules[device]}, known_.source, launch.tallies(), observations};
    Workload& workload = finished.workload;
    workload.blocks = config.grid.volume();
    workload.block = {static_cast<uint32_t>(config.block.volume()), registers_on(profile, kernel, compiled_registers_),
                      uint64_t{kernel.static_shared_bytes} + config.dynamic_shared_bytes};
    workload.executions.reserve(known_.code.blocks.size());
    for (const MachineBlock& block : known_.code.blocks) {
      workload.executions.push_back(finished.tallies[block.issued_with].executions);
    }
    workload.traffic = observations.traffic;
    workload.balance = observations.balance;
    finished.estimate = estimate(finished.target, workload);
    return finished;
  }

  report::Prediction predict_on(size_t device, const engine::Launch& launch) {
    const device::Profile& profile = *options_.devices[device];
    report::Prediction prediction{std::string(profile.name)};
    const device::LaunchRequest request{.grid = record_.grid,
                                        .block = record_.block,
                                        .registers = registers_on(profile, launch.kernel(), compiled_registers_),
                                        .dynamic_shared_bytes = record_.shared_bytes,
                                        .max_dynamic_shared_bytes = record_.shared_bytes,
                                        .cooperative = launch.config().cooperative};
    if (device::check_launch(profile, request)) return prediction;
    const Estimate estimate = finish_on(device, launch).estimate;
    prediction.predicted_ns = estimate.ns;
    prediction.limited_by = name(estimate.limited_by);
    return prediction;
  }

  const Options& options_;
  KnownKernel& known_;
  const std::optional<uint32_t> compiled_registers_;
  std::array<Observations, 2> observations_;  // By Coalescing.
  report::LaunchRecord record_;
};

}  // namespace

struct Profiler::State {
  Options options;
  std::unordered_map<const engine::Kernel*, KnownKernel> kernels;
};

Profiler::Profiler(const report::Settings& settings, report::Sink& sink)
    : state_(new State{{{}, settings.checks, settings.html, sink}}) {
  for (const std::string& name : settings.devices) state_->options.devices.push_back(&device::profile_named(name));
}

Profiler::~Profiler() = default;

std::unique_ptr<LaunchProfile> Profiler::observe(const engine::Kernel& kernel,
                                                 std::optional<uint32_t> compiled_registers) {
  KnownKernel& known = state_->kernels.try_emplace(&kernel, kernel, state_->options.devices).first->second;
  return std::make_unique<Recorder>(state_->options, known, compiled_registers);
}

void Profiler::forget_kernels() { state_->kernels.clear(); }

// An estimate must never be the reason why a launch is refused, so it stops at what the largest block may use.
uint32_t registers_on(const device::Profile& profile, const engine::Kernel& kernel,
                      std::optional<uint32_t> compiled_registers) {
  const device::Architecture& architecture = profile.architecture;
  if (compiled_registers && architecture.targeted_by_nvcc()) return *compiled_registers;
  return std::clamp(kernel.live_registers, 4U, architecture.registers_per_block / architecture.max_threads_per_block);
}

double transfer_ns(const device::Profile& profile, Transfer transfer, uint64_t bytes) {
  const device::Speed& speed = profile.speed;
  if (transfer == Transfer::kAcrossHostLink) return speed.launch_ns + bytes / speed.host_bytes_per_ns;
  const double moved = transfer == Transfer::kWithinDevice ? 2.0 * bytes : bytes;
  const bool cached = 2 * moved < profile.l2_bytes;
  return speed.launch_ns + (cached ? bytes / speed.l2_store_bytes_per_ns : moved / speed.memory_bytes_per_ns);
}

}  // namespace warpwise::perf
