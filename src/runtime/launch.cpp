#include "runtime/launch.hpp"

#include <fmt/core.h>

#include <cstring>

#include "checks/host/pointers.hpp"
#include "device/limits.hpp"
#include "device/occupancy.hpp"

namespace warpwise::runtime {
namespace {

cudaError_t error_for(device::Limit limit, const Module& module) {
  switch (limit) {
    case device::Limit::kRegisters:
      return cudaErrorLaunchOutOfResources;
    case device::Limit::kCooperativeGrid:
      return cudaErrorCooperativeLaunchTooLarge;
    case device::Limit::kLaunchBound:
    case device::Limit::kSharedMemory:
      return cudaErrorInvalidValue;
    default:
      return module.cuda12 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
  }
}

cudaError_t error_for(engine::DeviceError error) {
  switch (error) {
    case engine::DeviceError::kNone:
      return cudaSuccess;
    case engine::DeviceError::kIllegalAddress:
    case engine::DeviceError::kStackOverflow:
      return cudaErrorIllegalAddress;
    case engine::DeviceError::kMisalignedAddress:
      return cudaErrorMisalignedAddress;
    case engine::DeviceError::kAssert:
      return cudaErrorAssert;
    case engine::DeviceError::kHang:
      return cudaErrorLaunchTimeout;
    default:
      return cudaErrorLaunchFailure;
  }
}

// The launch will not run, so whatever it points to stays unwritten for a reason that is already known.
void excuse_arguments(Context& context, const KernelLaunch& launch) {
  for (size_t offset = 0; offset + sizeof(uint64_t) <= launch.parameters.size(); offset += sizeof(uint64_t)) {
    uint64_t address = 0;
    std::memcpy(&address, &launch.parameters[offset], sizeof address);
    if (const engine::Allocation* allocation = context.machine.memory().find(address))
      context.suite.excuse(*allocation);
  }
}

void check_limits(Context& context, const KernelLaunch& launch) {
  const Function& function = *launch.function;
  // An estimate of the registers is no ground for refusing a launch.
  const bool knows_registers = function.compiled_registers && context.profile.architecture.targeted_by_nvcc();
  const auto broken = device::check_launch(
      context.profile, {launch.grid, launch.block, knows_registers ? registers_of(context.profile, function) : 0,
                        function.kernel->static_shared_bytes, launch.dynamic_shared_bytes,
                        function.max_dynamic_shared_bytes, function.launch_bound, launch.cooperative});
  if (!broken) return;
  excuse_arguments(context, launch);
  report::Finding finding{.kind = report::Kind::kInvalidLaunch, .message = broken->message};
  finding.kernel = function.kernel->name;
  finding.notes.push_back({"the kernel does not run, and only cudaGetLastError would tell"});
  finding.help = broken->help;
  throw ApiError{error_for(broken->limit, *function.module), std::move(finding)};
}

class LaunchJob final : public Job {
 public:
  LaunchJob(Context& context, KernelLaunch command, report::HostSite site)
      : context_(context), kernel_(*command.function->kernel), command_(std::move(command)), site_(std::move(site)) {}

  State advance(Effects& effects) override {
    if (!launch_ && follows_fatal_error()) return State::kFinished;
    if (!launch_) start();
    const uint64_t epoch = launch_->epoch();
    switch (launch_->run()) {
      case engine::Outcome::kFinished:
        finish(effects);
        return State::kFinished;
      case engine::Outcome::kStalled:
        stalled_ = true;
        return launch_->epoch() != epoch ? State::kMoved : State::kStuck;
      case engine::Outcome::kStopped:
        stop_for_timeout();
      case engine::Outcome::kOutOfMemory:
        stop_for_memory();
      default:
        stop_for_unsupported();
    }
  }

  void give_up(Effects& effects) override {
    launch_->give_up();
    finish(effects);
  }

 private:
  // A launch with a bad access ran to its end, so later ones can still show mistakes of their own.
  bool follows_fatal_error() const {
    const cudaError_t error = context_.scheduler.device_error();
    return error != cudaSuccess && error != cudaErrorIllegalAddress && error != cudaErrorMisalignedAddress;
  }

  void start() {
    checks_ = context_.suite.observe(kernel_);
    profile_ = context_.profiler.observe(kernel_, command_.function->compiled_registers);
    if (context_.follows_all_memory() || context_.follows_host_memory())
      footprint_.emplace(context_.follows_all_memory());
    std::vector<engine::Observer*> observers;
    observers.reserve(checks_.size() + 2);
    for (const auto& check : checks_) observers.push_back(check.get());
    observers.push_back(profile_.get());
    if (footprint_) observers.push_back(&*footprint_);
    launch_.emplace(context_.machine, kernel_, configure(), std::move(observers));
  }

  engine::LaunchConfig configure() {
    const device::Profile& profile = context_.profile;
    engine::LaunchConfig config{command_.grid, command_.block, static_cast<uint32_t>(command_.dynamic_shared_bytes),
                                std::move(command_.parameters), profile.multiprocessors};
    const uint32_t blocks =
        blocks_per_multiprocessor(profile, *command_.function, command_.block.volume(), command_.dynamic_shared_bytes);
    config.resident_blocks =
        command_.cooperative ? command_.grid.volume() : profile.multiprocessors * std::max(blocks, 1U);
    config.stack_bytes = context_.settings.limits[cudaLimitStackSize];
    config.heap_bytes = context_.settings.limits[cudaLimitMallocHeapSize];
    config.cooperative = command_.cooperative;
    config.site = site_;
    config.on_progress = [this](uint64_t done) { return show_progress(done); };
    const auto& traced = context_.reporter.settings().trace;
    if (traced && kernel_.name.find(traced->kernel) != std::string::npos) {
      config.trace = {traced->block, traced->thread, [this](const auto& location, const std::string& text) {
                        context_.reporter.send(report::TraceStep{kernel_.name, location, text});
                      }};
    }
    return config;
  }

  bool show_progress(uint64_t done) {
    constexpr unsigned kCallsInFirstSecond = 10;
    Reporter& reporter = context_.reporter;
    if (++progress_calls_ > kCallsInFirstSecond && reporter.settings().show_progress) {
      reporter.send(report::Progress{kernel_.name, done, command_.grid.volume()});
    }
    return !reporter.stop_requested();
  }

  void finish(Effects& effects) {
    context_.reporter.send(profile_->record());
    effects.ns = profile_->record().predicted_ns.value_or(0);
    effects.error = error_for(launch_->error());
    effects.output = launch_->standard_output();
    effects.error_output = launch_->standard_error();
    if (footprint_) effects.footprint = footprint_->take(stalled_);
    remark_on_trap();
  }

  // No finding: a test may provoke it on purpose, and the program gets its error.
  void remark_on_trap() const {
    const engine::DeviceError error = launch_->error();
    if (error != engine::DeviceError::kAssert && error != engine::DeviceError::kTrap) return;
    const char* cause = error == engine::DeviceError::kAssert ? "a failed assertion" : "a trap";
    context_.reporter.send(
        report::Remark{fmt::format("`{}` was ended by {}", kernel_.name, cause), launch_->trapped_at()});
  }

  [[noreturn]] void stop_for_memory() const {
    context_.reporter.stop(report::Failure{fmt::format("this machine ran out of memory while `{}` ran", kernel_.name),
                                           checks::host::resolve(site_), kMemoryAdvice},
                           kCannotRun);
  }

  [[noreturn]] void stop_for_timeout() const {
    report::Stall stall{kernel_.name};
    for (const engine::Position& at : launch_->positions()) {
      stall.warps.push_back({at.description + (at.location ? ", at" : ""), at.location});
    }
    context_.reporter.stop(stall, kTimedOut);
  }

  [[noreturn]] void stop_for_unsupported() const {
    const engine::Position& at = launch_->unsupported();
    context_.reporter.stop(report::Failure{"warpwise does not support " + at.description, at.location, {}, true},
                           kCannotRun);
  }

  Context& context_;
  const engine::Kernel& kernel_;
  KernelLaunch command_;
  report::HostSite site_;
  std::vector<std::unique_ptr<engine::Observer>> checks_;
  std::unique_ptr<perf::LaunchProfile> profile_;
  std::optional<checks::host::FootprintObserver> footprint_;
  std::optional<engine::Launch> launch_;
  unsigned progress_calls_ = 0;
  bool stalled_ = false;
};

}  // namespace

void apply_attribute(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value, bool& cooperative) {
  if (id == cudaLaunchAttributeCooperative) cooperative = value.cooperative != 0;
  if (id == cudaLaunchAttributeClusterDimension && value.clusterDim.x * value.clusterDim.y * value.clusterDim.z > 1) {
    unsupported("a cluster of blocks");
  }
}

KernelLaunch prepare_launch(Call& call, const LaunchCall& request) {
  Function& function = call.context.modules.function(request.kernel);
  const engine::Kernel& kernel = *function.kernel;
  if (kernel.entry->directives.contains("reqnctapercluster")) unsupported("a cluster of blocks");
  KernelLaunch launch{&function,
                      {request.grid.x, request.grid.y, request.grid.z},
                      {request.block.x, request.block.y, request.block.z},
                      request.dynamic_shared_bytes,
                      std::vector<uint8_t>(kernel.parameter_bytes),
                      request.cooperative};
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    require(request.arguments != nullptr && request.arguments[i] != nullptr,
            "is given fewer arguments than the kernel has parameters");
    std::memcpy(launch.parameters.data() + kernel.parameters[i].offset, request.arguments[i],
                kernel.parameters[i].size);
  }
  check_limits(call.context, launch);
  return launch;
}

std::unique_ptr<Job> launch_job(Context& context, KernelLaunch launch, const report::HostSite& site) {
  return std::make_unique<LaunchJob>(context, std::move(launch), site);
}

uint32_t registers_of(const device::Profile& profile, const Function& function) {
  return perf::registers_on(profile, *function.kernel, function.compiled_registers);
}

uint64_t dynamic_shared_limit(const device::Profile& profile, const Function& function) {
  const uint32_t limit = profile.architecture.shared_bytes_per_block;
  return function.max_dynamic_shared_bytes.value_or(limit - std::min(limit, function.kernel->static_shared_bytes));
}

uint32_t blocks_per_multiprocessor(const device::Profile& profile, const Function& function, uint32_t threads,
                                   uint64_t dynamic_shared_bytes) {
  if (threads > profile.architecture.max_threads_per_block) return 0;
  if (dynamic_shared_bytes > dynamic_shared_limit(profile, function)) return 0;
  const uint64_t shared_bytes = function.kernel->static_shared_bytes + dynamic_shared_bytes;
  return device::occupancy(profile.architecture, {threads, registers_of(profile, function), shared_bytes}).blocks;
}

}  // namespace warpwise::runtime
