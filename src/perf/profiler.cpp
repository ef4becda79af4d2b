#include "perf/profiler.hpp"

#include <algorithm>
#include <unordered_map>

#include "device/limits.hpp"
#include "perf/advice/advice.hpp"
#include "perf/code/recompiler.hpp"
#include "perf/counters.hpp"
#include "perf/meter.hpp"
#include "perf/omissions.hpp"
#include "perf/reason.hpp"
#include "perf/scale.hpp"
#include "perf/throughput.hpp"

namespace warpwise::perf {

using Devices = std::vector<const device::Profile*>;

struct Options {
  Devices devices;
  report::KindSet kinds;
  bool pictures;
  std::string ptxas;
  report::Sink& sink;
};

// What is the same for all of a kernel's launches.
struct KnownKernel {
  KnownKernel(const engine::Kernel& kernel, std::span<const std::string> cubins, const Options& options)
      : source(kernel), arithmetic(count_arithmetic(kernel)), unmodelled(find_unmodelled_sites(kernel)) {
    std::optional<CompiledKernel> compiled;
    for (const std::string& cubin : cubins) {
      compiled = read_compiled_kernel(cubin, kernel.entry->name);
      if (!compiled) continue;
      if (!options.ptxas.empty() && !source.in_library) recompiler.emplace(options.ptxas, kernel, cubin);
      break;
    }
    for (const device::Profile* profile : options.devices) {
      // A further card gets the code that it would get on its own, which for those after Hopper is Hopper's.
      const uint32_t capability = std::min(profile->architecture.capability(), kNewestTarget);
      const bool differs =
          !codes.empty() && recompiler && profile->architecture.targeted_by_nvcc() && capability != compiled->target;
      const std::optional<CompiledKernel> own = differs ? recompiler->for_capability(capability) : std::nullopt;
      registers.push_back(own ? std::optional(own->registers) : std::nullopt);
      codes.push_back(compiled && profile->architecture.major >= 7
                          ? read_machine_code(kernel, own ? *own : *compiled, *profile)
                          : estimate_machine_code(kernel, *profile));
    }
  }

  static constexpr uint32_t kNewestTarget = 90;

  SourceLines source;
  std::vector<Arithmetic> arithmetic;
  std::vector<UnmodelledSite> unmodelled;
  std::vector<MachineCode> codes;                  // For each device.
  std::vector<std::optional<uint32_t>> registers;  // Likewise, where the kernel was compiled again.
  std::optional<Recompiler> recompiler;
  uint64_t launches = 0;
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
  Recorder(const Options& options, KnownKernel& known, Residency& residency, std::optional<uint32_t> compiled_registers)
      : options_(options), known_(known), residency_(residency), compiled_registers_(compiled_registers) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override {
    const auto meter_for = [&](const device::Profile& profile, bool pictures) {
      return make_meter(launch.kernel(),
                        {coalescing_of(profile), pictures, launch.config().grid.volume(), launch.config().block},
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
    if (const uint64_t blocks = launch.config().grid.volume(); launch.blocks_run() < blocks) {
      for (Observations& observations : observations_)
        scale(observations, static_cast<double>(blocks) / launch.blocks_run());
    }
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
               .shared_bytes = finished.workload.block.shared_bytes,
               .throughput = throughput_of(finished, known_.arithmetic),
               .lower_bound = what_is_left_out(finished, known_.unmodelled, residency_)};
    if (known_.source.in_library && launch.config().site) record_.location = launch.config().site();
    for (size_t device = 1; device < options_.devices.size(); ++device) {
      record_.other_devices.push_back(predict_on(device, launch));
    }
    if (++known_.launches <= kDetailedLaunches) {
      record_.reason = reason_for(finished);
      record_.lines = count_lines(finished);
      if (options_.pictures) {
        record_.unit_loads = unit_loads_of(finished.estimate);
        record_.cache_traffic = finished.estimate.served;
      }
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

  uint32_t registers_for(size_t device, const engine::Kernel& kernel) const {
    return known_.registers[device].value_or(registers_on(*options_.devices[device], kernel, compiled_registers_));
  }

  FinishedLaunch finish_on(size_t device, const engine::Launch& launch) {
    const device::Profile& profile = *options_.devices[device];
    const engine::Kernel& kernel = launch.kernel();
    const engine::LaunchConfig& config = launch.config();
    const Observations& observations = observations_for(profile);
    FinishedLaunch finished{
        {profile, kernel, known_.codes[device]}, known_.source, config, launch.tallies(), observations};
    const device::BlockUse block{static_cast<uint32_t>(config.block.volume()), registers_for(device, kernel),
                                 uint64_t{kernel.static_shared_bytes} + config.dynamic_shared_bytes};
    finished.workload = make_workload(finished.target, config.grid.volume(), block, finished.tallies, observations);
    finished.estimate = estimate(finished.target, finished.workload);
    finished.recompiler = known_.recompiler ? &*known_.recompiler : nullptr;
    return finished;
  }

  report::Prediction predict_on(size_t device, const engine::Launch& launch) {
    const device::Profile& profile = *options_.devices[device];
    report::Prediction prediction{std::string(profile.name)};
    const device::LaunchRequest request{.grid = record_.grid,
                                        .block = record_.block,
                                        .registers = registers_for(device, launch.kernel()),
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
  Residency& residency_;
  const std::optional<uint32_t> compiled_registers_;
  std::array<Observations, 2> observations_;  // By Coalescing.
  report::LaunchRecord record_;
};

}  // namespace

struct Profiler::State {
  Options options;
  std::unordered_map<const engine::Kernel*, KnownKernel> kernels;
  Residency residency;
};

Profiler::Profiler(const report::Settings& settings, report::Sink& sink)
    : state_(new State{{{}, settings.checks, settings.html, settings.ptxas, sink}}) {
  for (const std::string& name : settings.devices) state_->options.devices.push_back(&device::profile_named(name));
}

Profiler::~Profiler() = default;

std::unique_ptr<LaunchProfile> Profiler::observe(const engine::Kernel& kernel,
                                                 std::optional<uint32_t> compiled_registers,
                                                 std::span<const std::string> cubins) {
  KnownKernel& known = state_->kernels.try_emplace(&kernel, kernel, cubins, state_->options).first->second;
  return std::make_unique<Recorder>(state_->options, known, state_->residency, compiled_registers);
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
