// One launch in a stream: the engine's run, with the checks and the profiler watching, unless it can be
// replayed or --sample leaves it out.
#include <fmt/core.h>
#include <fnmatch.h>

#include "checks/host/pointers.hpp"
#include "core/clusters.hpp"
#include "core/held_signals.hpp"
#include "core/launch.hpp"
#include "core/progress.hpp"
#include "core/purity.hpp"
#include "core/reach.hpp"
#include "report/symbols.hpp"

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

// A pattern may leave out the arguments of a template, and then also the namespaces.
bool is_selected(const report::Settings& settings, const std::string& kernel) {
  return settings.kernels.empty() || std::ranges::any_of(settings.kernels, [&](const std::string& pattern) {
           return pattern == kernel || fnmatch(pattern.c_str(), kernel.c_str(), 0) == 0 ||
                  fnmatch(pattern.c_str(), kernel.substr(0, kernel.find('<')).c_str(), 0) == 0 ||
                  fnmatch(pattern.c_str(), report::bare_name(kernel).c_str(), 0) == 0;
         });
}

class LaunchJob;
thread_local LaunchJob* running = nullptr;  // The one whose findings this thread would now be reporting.

struct Running {
  explicit Running(LaunchJob* job) : outer(std::exchange(running, job)) {}
  ~Running() { running = outer; }
  LaunchJob* outer;
};

class LaunchJob final : public Job {
 public:
  LaunchJob(KernelLaunch command, report::HostSite site)
      : device_(command.function->module.device),
        kernel_(*command.function->kernel),
        command_(std::move(command)),
        site_(std::move(site)) {}

  State advance(Effects& effects) override {
    if (!launch_ && follows_fatal_error()) return State::kFinished;
    if (!launch_ && (replay(effects) || estimate(effects))) return State::kFinished;
    if (!launch_) start();
    const Running scope(this);
    const uint64_t epoch = launch_->epoch();
    const engine::Outcome outcome = launch_->run();
    if (!repeated_ || outcome != engine::Outcome::kFinished) process_.replays.note_unknown_changes();
    switch (outcome) {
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
    const Running scope(this);
    launch_->give_up();
    finish(effects);
  }

  bool review(report::Finding& finding) {
    if (!selected_) return false;
    const bool in_doubt = sample_ && process_.sampling.reads_doubtful(*sample_);
    if (!process_.sampling.review(finding, in_doubt ? &kernel_ : nullptr)) return false;
    has_error_ |= finding.severity == report::Severity::kError;
    if (repeated_) findings_.push_back(finding);
    return true;
  }

 private:
  void send(report::LaunchRecord record, Effects& effects) {
    effects.ns = record.predicted_ns.value_or(0);
    if (selected_) process_.reporter.send(std::move(record));
  }

  bool replay(Effects& effects) {
    const auto start = std::chrono::steady_clock::now();
    repeated_ = process_.replays.find(command_);
    const LaunchResult* result = repeated_ ? repeated_->replay(command_, site_) : nullptr;
    if (result == nullptr) return false;
    for (const report::Finding& finding : result->findings) process_.reporter.add(finding);
    if (process_.reporter.settings().sample) process_.sampling.after_replay(result->footprint);
    effects.footprint = result->footprint;
    report::LaunchRecord record = result->record;
    record.replayed = 1;
    record.engine_cpu_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    send(std::move(record), effects);
    return true;
  }

  bool estimate(Effects& effects) {
    std::optional<report::LaunchRecord> record = process_.sampling.estimate(command_);
    if (!record) return false;
    if (repeated_) repeated_->give_up();
    process_.sampling.after_launch(engine::Launch(process_.machine, kernel_, configure(), {}), nullptr, *record);
    record->only_counted = 1;
    record->blocks_run = record->blocks_run.value_or(0);
    record->engine_cpu_seconds = 0;
    send(std::move(*record), effects);
    return true;
  }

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
    // The checks will not know what it wrote, and so cannot tell what was left out.
    if (!selected_) excuse_arguments(process_, command_);
    if (selected_) checks_ = process_.suite.observe(kernel_);
    if (process_.reporter.settings().sample) sample_ = process_.sampling.plan(command_);
    profile_ =
        process_.profiler.observe(kernel_, command_.function->compiled_registers, command_.function->module.cubins);
    if (repeated_) {
      footprint_.emplace(Coverage::kEveryBlock, true, command_.dependent);
    } else if (device_coverage() != Coverage::kNone || follows_host_memory()) {
      footprint_.emplace(device_coverage(), follows_host_memory(), command_.dependent);
    }
    if (auto map = reach_of(device_)) reach_.emplace(std::move(map), device_.ordinal, process_.reporter);
    std::vector<engine::Observer*> observers;
    observers.reserve(checks_.size() + 5);
    for (const auto& check : checks_) observers.push_back(check.get());
    observers.push_back(profile_.get());
    if (command_.runtime != nullptr) observers.push_back(command_.runtime);
    if (footprint_) observers.push_back(&*footprint_);
    if (reach_) observers.push_back(&*reach_);
    if (sample_) observers.push_back(sample_.get());
    if (repeated_) observers.push_back(&purity_);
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
    if (sample_ && sample_->chooses()) config.choose_block = [this](uint64_t at) { return sample_->block_at(at); };
    const auto& traced = process_.reporter.settings().trace;
    if (traced && kernel_.name.find(traced->kernel) != std::string::npos) {
      config.trace = {traced->block, traced->thread, [this](const auto& location, const std::string& text) {
                        process_.reporter.send(report::TraceStep{kernel_.name, location, text});
                      }};
    }
    return config;
  }

  bool show_progress(uint64_t done) {
    Reporter& reporter = process_.reporter;
    progress_.note(done);
    if (reporter.settings().show_progress) reporter.send(progress_.progress(report::bare_name(kernel_.name)));
    return !signals_.poll() && !reporter.stop_requested();
  }

  void finish(Effects& effects) {
    report::LaunchRecord record = profile_->record();
    record.blocks_run = launch_->blocks_run();
    effects.error = error_for(launch_->error());
    if (effects.error == Status::kSuccess && reach_ && reach_->trespassed()) effects.error = Status::kIllegalAddress;
    effects.output = launch_->standard_output();
    effects.error_output = launch_->standard_error();
    if (footprint_) effects.footprint = footprint_->take(stalled_);
    if (repeated_) keep_for_replay(record, effects);
    if (sample_) {
      // The rest of the program is worth more than an error that may only follow from values that were not computed.
      if (!has_error_ && process_.sampling.reads_doubtful(*sample_)) effects.error = Status::kSuccess;
      process_.sampling.after_launch(*launch_, sample_.get(), record);
    }
    if (!selected_ && effects.error != Status::kSuccess)
      process_.reporter.send(report::Remark{fmt::format("`{}` failed, but --kernel does not name it", kernel_.name)});
    send(std::move(record), effects);
  }

  void keep_for_replay(const report::LaunchRecord& record, const Effects& effects) {
    if (stalled_ || !purity_.is_pure() || effects.error != Status::kSuccess ||
        record.blocks_run != command_.grid.volume())
      return repeated_->give_up();
    LaunchResult result{record, std::move(findings_), effects.footprint};
    // The workspace of a grid's barrier ends with the launch.
    std::erase_if(result.footprint, [](const checks::host::Use& use) {
      return use.allocation->kind == engine::MemoryKind::kVariable && use.allocation->name.empty();
    });
    repeated_->record(std::move(result), site_);
  }

  [[noreturn]] void stop_for_memory() const {
    process_.reporter.stop(report::Failure{fmt::format("this machine ran out of memory while `{}` ran", kernel_.name),
                                           checks::host::resolve(site_), kMemoryAdvice},
                           kCannotRun);
  }

  [[noreturn]] void stop_for_timeout() const {
    report::Stall stall{.kernel = kernel_.name, .share_done = progress_.share_done()};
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
  const bool selected_ = is_selected(process_.reporter.settings(), kernel_.name);
  std::unique_ptr<BlockSample> sample_;
  std::shared_ptr<Replays::Repeated> repeated_;  // If this run is being recorded.
  PurityObserver purity_{*command_.function};
  std::vector<report::Finding> findings_;
  ProgressMeter progress_{command_.grid.volume()};
  std::optional<engine::Launch> launch_;
  HeldSignals signals_;
  bool stalled_ = false, has_error_ = false;
};

}  // namespace

bool review_finding(Process& process, report::Finding& finding) {
  if (finding.kernel && !is_selected(process.reporter.settings(), *finding.kernel)) return false;
  return running != nullptr ? running->review(finding) : process.sampling.review(finding, nullptr);
}

std::unique_ptr<Job> launch_job(KernelLaunch launch, const report::HostSite& site) {
  return std::make_unique<LaunchJob>(std::move(launch), site);
}

}  // namespace warpwise::core
