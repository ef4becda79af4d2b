// One launch in a stream: the engine's run, with the checks and the profiler watching.
#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "core/clusters.hpp"
#include "core/held_signals.hpp"
#include "core/launch.hpp"
#include "core/reach.hpp"

namespace warpwise::core {
namespace {

using checks::host::Coverage;

Status error_for(engine::DeviceError error) {
  switch (error) {
    case engine::DeviceError::kNone:
      return Status::kSuccess;
    case engine::DeviceError::kIllegalAddress:
    case engine::DeviceError::kStackOverflow:
      return Status::kIllegalAddress;
    case engine::DeviceError::kMisalignedAddress:
      return Status::kMisalignedAddress;
    case engine::DeviceError::kIllegalInstruction:
      return Status::kIllegalInstruction;
    case engine::DeviceError::kAssert:
      return Status::kAssert;
    case engine::DeviceError::kHang:
      return Status::kLaunchTimeout;
    default:
      return Status::kLaunchFailure;
  }
}

class LaunchJob final : public Job {
 public:
  LaunchJob(KernelLaunch command, report::HostSite site)
      : device_(command.function->module.device),
        kernel_(*command.function->kernel),
        command_(std::move(command)),
        site_(std::move(site)) {}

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
        signals_.release();  // The program runs on, and nothing here would notice a signal.
        return launch_->epoch() != epoch ? State::kMoved : State::kStuck;
      case engine::Outcome::kYielded:
        stalled_ = true;
        signals_.release();
        return State::kMoved;
      case engine::Outcome::kStopped:
        signals_.release();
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
    const Status error = device_.health.error;
    return error != Status::kSuccess && error != Status::kIllegalAddress && error != Status::kMisalignedAddress;
  }

  // While there is one stream, only a stream that the program has yet to create could overtake this launch.
  Coverage device_coverage() const {
    if (!process_.reporter.wants(report::Kind::kMissingSync)) return Coverage::kNone;
    return process_.may_overlap ? Coverage::kEveryBlock : Coverage::kSomeBlocks;
  }

  bool follows_host_memory() const {
    const engine::MachineOptions& options = process_.machine.options();
    return process_.buffers.host_visible > 0 && (process_.reporter.wants(report::Kind::kMissingSync) ||
                                                 options.tracks_definedness || options.tracks_precision);
  }

  void start() {
    checks_ = process_.suite.observe(kernel_);
    profile_ =
        process_.profiler.observe(kernel_, command_.function->compiled_registers, command_.function->module.cubins);
    if (device_coverage() != Coverage::kNone || follows_host_memory())
      footprint_.emplace(device_coverage(), follows_host_memory(), command_.dependent);
    if (auto map = reach_of(device_)) reach_.emplace(std::move(map), device_.ordinal, process_.reporter);
    std::vector<engine::Observer*> observers;
    observers.reserve(checks_.size() + 3);
    for (const auto& check : checks_) observers.push_back(check.get());
    observers.push_back(profile_.get());
    if (command_.runtime != nullptr) observers.push_back(command_.runtime);
    if (footprint_) observers.push_back(&*footprint_);
    if (reach_) observers.push_back(&*reach_);
    launch_.emplace(process_.machine, kernel_, configure(), std::move(observers));
  }

  engine::LaunchConfig configure() {
    const device::Profile& profile = process_.profile;
    engine::LaunchConfig config{command_.grid, command_.block, static_cast<uint32_t>(command_.dynamic_shared_bytes),
                                std::move(command_.parameters), profile.multiprocessors};
    const uint32_t blocks =
        blocks_per_multiprocessor(*command_.function, command_.block.volume(), command_.dynamic_shared_bytes);
    config.resident_blocks =
        command_.cooperative ? command_.grid.volume() : profile.multiprocessors * std::max(blocks, 1U);
    config.stack_bytes = device_.settings.stack_bytes;
    config.heap_bytes = device_.settings.heap_bytes;
    config.cooperative = command_.cooperative;
    config.cluster = cluster_of(*command_.function, command_.cluster);
    config.site = site_;
    config.on_progress = [this](uint64_t done) { return show_progress(done); };
    const auto& traced = process_.reporter.settings().trace;
    if (traced && kernel_.name.find(traced->kernel) != std::string::npos) {
      config.trace = {traced->block, traced->thread, [this](const auto& location, const std::string& text) {
                        process_.reporter.send(report::TraceStep{kernel_.name, location, text});
                      }};
    }
    return config;
  }

  bool show_progress(uint64_t done) {
    constexpr unsigned kCallsInFirstSecond = 10;
    Reporter& reporter = process_.reporter;
    if (++progress_calls_ > kCallsInFirstSecond && reporter.settings().show_progress) {
      reporter.send(report::Progress{kernel_.name, done, command_.grid.volume()});
    }
    return !signals_.poll() && !reporter.stop_requested();
  }

  void finish(Effects& effects) {
    process_.reporter.send(profile_->record());
    effects.ns = profile_->record().predicted_ns.value_or(0);
    effects.error = error_for(launch_->error());
    if (effects.error == Status::kSuccess && reach_ && reach_->trespassed()) effects.error = Status::kIllegalAddress;
    effects.output = launch_->standard_output();
    effects.error_output = launch_->standard_error();
    if (footprint_) effects.footprint = footprint_->take(stalled_);
  }

  [[noreturn]] void stop_for_memory() const {
    process_.reporter.stop(report::Failure{fmt::format("this machine ran out of memory while `{}` ran", kernel_.name),
                                           checks::host::resolve(site_), kMemoryAdvice},
                           kCannotRun);
  }

  [[noreturn]] void stop_for_timeout() const {
    report::Stall stall{kernel_.name};
    for (const engine::Position& at : launch_->positions()) {
      stall.warps.push_back({at.description + (at.location ? ", at" : ""), at.location});
    }
    process_.reporter.stop(stall, kTimedOut);
  }

  [[noreturn]] void stop_for_unsupported() const {
    const engine::Position& at = launch_->unsupported();
    process_.reporter.stop(report::Failure{"warpwise does not support " + at.description, at.location, {}, true},
                           kCannotRun);
  }

  Device& device_;
  Process& process_ = device_.process;
  const engine::Kernel& kernel_;
  KernelLaunch command_;
  report::HostSite site_;
  std::vector<std::unique_ptr<engine::Observer>> checks_;
  std::unique_ptr<perf::LaunchProfile> profile_;
  std::optional<checks::host::FootprintObserver> footprint_;
  std::optional<checks::host::ReachObserver> reach_;
  std::optional<engine::Launch> launch_;
  HeldSignals signals_;
  unsigned progress_calls_ = 0;
  bool stalled_ = false;
};

}  // namespace

std::unique_ptr<Job> launch_job(KernelLaunch launch, const report::HostSite& site) {
  return std::make_unique<LaunchJob>(std::move(launch), site);
}

}  // namespace warpwise::core
