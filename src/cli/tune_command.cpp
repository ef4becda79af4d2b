#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/error.hpp"
#include "cli/measurement.hpp"
#include "cli/values.hpp"
#include "gpu/tuner.hpp"

namespace warpwise::cli {
namespace {

using namespace std::chrono_literals;

// How long a later run may take to reach a launch, given the time of the first.
constexpr auto kLeastPatience = 10s;
constexpr int kPatienceFactor = 5;

struct TuneOptions {
  MeasurementOptions measurement;
  gpu::TuneOptions tuning;
};

// The user has seen the program's output once. Later runs would repeat it, with that of every replay mixed in.
class SilentProgram final : public gpu::Restartable {
 public:
  explicit SilentProgram(const TimedRun& run) : invocation_(run.invocation), input_(run.input) {
    invocation_.output = invocation_.errors = nowhere_;
  }
  ~SilentProgram() override { close(nowhere_); }
  SilentProgram(const SilentProgram&) = delete;
  SilentProgram& operator=(const SilentProgram&) = delete;

  void start(const std::map<std::string, std::string>& environment) override {
    for (const auto& [name, value] : environment) invocation_.environment[name] = value;
    invocation_.input = input_.from_start();
    process_.emplace(invocation_);
  }

  bool running() override {
    if (!process_) return false;
    const bool ended = process_->wait_for(0ms).has_value();
    if (process_->interruption() != 0) throw Interrupted{process_->interruption()};
    return !ended;
  }

  void stop() override {
    if (process_) process_->kill_all();
    running();  // A GPU's process is slow to die, and a Ctrl-C in that time must not lose the report.
    process_.reset();
  }

 private:
  int nowhere_ = open("/dev/null", O_WRONLY | O_CLOEXEC);
  Invocation invocation_;
  RepeatedInput& input_;
  std::optional<Process> process_;
};

void tune_run(const TimedRun& run, const gpu::TuneOptions& options) {
  SilentProgram program(run);
  ProgressBar bar;
  gpu::tune_launches(run.report.distinct_launches, program, options, {kLeastPatience + kPatienceFactor * run.duration},
                     [&](const report::Progress& progress) { bar.show(progress); });
}

int tune(const TuneOptions& options) {
  report::Report report = measure(options.measurement, [&](const TimedRun& run) { tune_run(run, options.tuning); });
  report.launches = report.distinct_launches;
  const auto named = [&](const auto& launch) { return launch.kernel.find(options.tuning.kernel) != std::string::npos; };
  if (!report.launches.empty() && std::ranges::none_of(report.launches, named)) {
    report.failures.push_back({fmt::format("no kernel that ran has `{}` in its name", options.tuning.kernel)});
  }
  publish(report, options.measurement);
  return exit_status(report);
}

double parse_tolerance(const std::string& text) {
  const double tolerance = text == "0" ? 0 : parse_positive(text);
  if (tolerance >= 1) throw Error(fmt::format("`{}` is not below 1", text), "it is relative: 1e-5 allows five digits");
  return tolerance;
}

bool parse_cold_cache(const std::string& text) {
  if (text != "cold" && text != "warm") throw Error(fmt::format("`{}` is neither cold nor warm", text));
  return text == "cold";
}

}  // namespace

Command tune_command() {
  const auto options = std::make_shared<TuneOptions>();
  Command command{.name = "tune",
                  .summary = "Find each launch's fastest shape that gives the same result, on the GPU",
                  .examples = {"warpwise tune sum.cu", "warpwise tune ./solver --kernel reduce --tolerance 1e-5",
                               "warpwise tune blur.cu --arg size=512,4096 --html blur.html -- {size}"},
                  .run = [options] { return tune(*options); }};
  add_measurement_options(command, options->measurement);
  gpu::TuneOptions& tuning = options->tuning;
  const auto add = [&](Option option) { command.options.push_back(std::move(option)); };
  add({"--kernel", "TEXT", "Tune only kernels with this in their name",
       [&tuning](const std::string& text) { tuning.kernel = text; }});
  add({"--tolerance", "RELATIVE", "Let floats differ by this share of their size (0)",
       [&tuning](const std::string& text) { tuning.replay.tolerance = parse_tolerance(text); }});
  add({"--l2", "STATE", "The L2 cache before each sample: warm or cold (warm)",
       [&tuning](const std::string& text) { tuning.replay.cold_cache = parse_cold_cache(text); }});
  add({"--budget", "SECONDS", "Kernel time to spend on each launch (10)",
       [&tuning](const std::string& text) { tuning.budget_seconds = parse_positive(text); }});
  return command;
}

}  // namespace warpwise::cli
