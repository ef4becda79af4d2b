#include "cli/measurement.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cli/console.hpp"
#include "cli/error.hpp"
#include "cli/execute.hpp"
#include "cli/installation.hpp"
#include "gpu/comparison.hpp"
#include "gpu/devices.hpp"
#include "gpu/distinct_launches.hpp"
#include "report/printers/timing_csv.hpp"
#include "report/printers/timing_text.hpp"
#include "report/text.hpp"

namespace warpwise::cli {
namespace {

using Clock = std::chrono::steady_clock;

gpu::Properties first_gpu() {
  const std::vector<gpu::Properties> gpus = gpu::present_gpus();
  if (gpus.empty()) {
    throw Error("this command needs an NVIDIA GPU, and none was found",
                "`warpwise run` needs no GPU: it checks the program on the CPU and predicts each launch's time");
  }
  return gpus.front();
}

// The driver would pass over a library that it cannot load, and say nothing.
std::string injected_library() {
  std::string path = private_library("libwarpwise_inject.so");
  if (dlopen(path.c_str(), RTLD_LAZY) == nullptr) {
    throw Error(dlerror(),
                "install that library, or add its folder to LD_LIBRARY_PATH; libcupti.so comes with the CUDA toolkit");
  }
  return path;
}

// A variant's standard output, held back until it has ended so that it can be compared.
class HeldOutput {
 public:
  HeldOutput() = default;
  ~HeldOutput() { close(file_); }
  HeldOutput(const HeldOutput&) = delete;
  HeldOutput& operator=(const HeldOutput&) = delete;

  int descriptor() const { return file_; }
  std::string text() const { return report::read_file(fmt::format("/proc/self/fd/{}", file_)); }

 private:
  int file_ = memfd_create("output", MFD_CLOEXEC);
};

std::string problem_of(const report::Report& run) {
  if (!run.failures.empty()) return run.failures.front().message;
  if (run.timed_out) return "stopped at the timeout";
  if (run.program_status != 0) return fmt::format("exit status {}", run.program_status);
  if (run.lost_launches > 0) return report::counted(run.lost_launches, "launch") + " failed";
  if (run.dropped_launches > 0) return report::counted(run.dropped_launches, "launch") + " went unrecorded";
  return run.launches.empty() ? "no kernel ran" : "";
}

report::Variant variant_of(const std::string& label, const report::Report& run) {
  report::Variant variant{label, problem_of(run), run.program_status};
  for (const report::LaunchRecord& launch : run.distinct_launches) {
    variant.total_ns += *launch.total_ns;
    variant.best_ns += *launch.total_ns / (launch.tuning ? launch.tuning->speedup() : 1);
  }
  return variant;
}

class Measurement {
 public:
  Measurement(const MeasurementOptions& options, const FollowUp& follow_up)
      : options_(options), follow_up_(follow_up) {}

  report::Report run() {
    report::Report report = options_.sweep.empty() ? run_variant({"", options_.program}, std::nullopt) : run_sweep();
    report.device = gpu_.name;
    return report;
  }

 private:
  report::Report run_sweep() {
    report::Report whole;
    std::optional<report::Report> first;
    std::optional<std::string> reference;
    for (const Sweep::Run& variant : options_.sweep.runs(options_.program)) {
      print_to_stderr(fmt::format("warpwise: {}\n", report::printable(variant.label)));
      const HeldOutput output;
      report::Report run = run_variant(variant, output.descriptor());
      const std::string printed = output.text();
      options_.outputs.uses_stdout() ? print_to_stderr(printed) : write_output("-", printed);

      report::Variant& summary = whole.variants.emplace_back(variant_of(variant.label, run));
      if (summary.problem.empty()) {
        if (!reference) reference = printed;
        summary.same_output = printed == reference;
      }
      whole.launches.insert(whole.launches.end(), run.launches.begin(), run.launches.end());
      whole.distinct_launches.insert(whole.distinct_launches.end(), run.distinct_launches.begin(),
                                     run.distinct_launches.end());
      if (interrupted_) whole.remarks = run.remarks;
      if (!first || interrupted_) first = std::move(run);
      if (interrupted_) break;
    }
    // Some variants may well fail. The sweep does so only if none works.
    if (!reference || interrupted_) {
      whole.program_status = first->program_status;
      whole.timed_out = first->timed_out;
      whole.failures = first->failures;
    }
    gpu::choose_variant(whole.variants);
    return whole;
  }

  report::Report run_variant(const Sweep::Run& variant, std::optional<int> output) {
    report::Report report;
    try {
      Program program = prepare_program(variant.program, Target::kGpu, fmt::format("sm_{}{}", gpu_.major, gpu_.minor));
      program.invocation.environment["CUDA_INJECTION64_PATH"] = library_;
      program.invocation.output = output.value_or(options_.outputs.uses_stdout() ? STDERR_FILENO : STDOUT_FILENO);
      if (follow_up_ || !options_.sweep.empty()) program.invocation.input = input_.from_start();

      const Clock::time_point start = Clock::now();
      report = time_program(program, variant.label);
      const auto duration = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start);
      if (follow_up_ && !interrupted_) follow_up_({report, program.invocation, input_, duration});
    } catch (const Error& error) {
      report.failures.push_back(error.failure);
    } catch (const Interrupted& interruption) {
      interrupted_ = true;
      report.program_status = kSignalled + interruption.signal;
      report.remarks.emplace_back("the run was interrupted; this is the report so far");
    }
    input_.end_run();
    return report;
  }

  report::Report time_program(const Program& program, const std::string& label) {
    auto [report, used_cuda] = execute({program, options_.settings, options_.program.timeout_seconds});
    interrupted_ = report.interrupted;
    if (!used_cuda && !report.interrupted && !report.timed_out && report.program_status == 0) {
      report.failures.push_back({fmt::format("{} did not use the GPU", options_.program.inputs.front())});
    }
    for (report::LaunchRecord& launch : report.launches) launch.variant = label;
    report.distinct_launches = gpu::distinct_launches(report.launches);
    return report;
  }

  const MeasurementOptions& options_;
  const FollowUp& follow_up_;
  const gpu::Properties gpu_ = first_gpu();
  const std::string library_ = injected_library();
  RepeatedInput input_{STDIN_FILENO};
  bool interrupted_ = false;
};

}  // namespace

void add_measurement_options(Command& command, MeasurementOptions& options) {
  add_program_options(command, options.program);
  command.options.push_back({"--define", "NAME=A,B", "Build and run once for each value of a macro",
                             [&options](const std::string& text) { options.sweep.add_macro(text); }});
  command.options.push_back({"--arg", "NAME=A,B", "Run once for each value, in place of {NAME} or as --NAME VALUE",
                             [&options](const std::string& text) { options.sweep.add_argument(text); }});
  options.outputs.offer_json_and_html(command);
  options.outputs.offer(command, "--csv", "CSV", report::to_csv);
}

report::Report measure(const MeasurementOptions& options, const FollowUp& follow_up) {
  options.outputs.check(options.program.inputs);
  try {
    return Measurement(options, follow_up).run();
  } catch (const Error& error) {
    return {.failures = {error.failure}};
  }
}

void publish(const report::Report& report, const MeasurementOptions& options) {
  report::TerminalPrinter printer({.colour = stderr_has_colour()});
  print_to_stderr(report::print_timings(report, printer));
  options.outputs.write(report);
}

}  // namespace warpwise::cli
