#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/comparison.hpp"
#include "cli/console.hpp"
#include "cli/emulation.hpp"
#include "cli/error.hpp"
#include "cli/execute.hpp"
#include "cli/installation.hpp"
#include "cli/outputs.hpp"
#include "cli/suppression_files.hpp"
#include "cli/values.hpp"
#include "device/profile.hpp"
#include "report/coverage.hpp"
#include "report/printers/sarif.hpp"
#include "report/text.hpp"

namespace warpwise::cli {
namespace {

constexpr uint32_t kMaxJobs = 1024;
constexpr int kSkippedTest = 77;  // As Automake and Meson have it.

struct RunOptions {
  ProgramOptions program;
  Outputs outputs;
  report::Settings settings{.devices = {}};
  std::vector<report::Suppression> suppressions;
  std::string suppression_files;  // One on each line, for pytest and notebooks, which show findings themselves.
  Comparison comparison{report::TimeSource::kPredicted};
  std::string baseline;
  std::optional<report::Severity> fail_on = report::Severity::kError;
  bool brief = false;
  bool as_test = false;
};

std::optional<report::Severity> parse_fail_on(const std::string& text) {
  const auto severity = report::find_severity(text);
  if (!severity && text != "never") throw Error(fmt::format("`{}` is not one of error, warning, note and never", text));
  return severity;
}

void add_check_options(Command& command, RunOptions& options) {
  report::Settings& settings = options.settings;
  const auto add = [&](Option option) { command.options.push_back(std::move(option)); };
  add({"--device", "NAME", "Profile or FILE.json for limits and predictions (h100); several are compared",
       [&](const std::string& list) {
         for (const std::string& name : split(list, ',')) {
           // The program's processes read a file again, and may have changed their folder.
           const std::string_view known = device::profile_named(name).name;
           settings.devices.push_back(device::names_file(name) ? std::filesystem::absolute(name).string()
                                                               : std::string(known));
         }
       }});
  add({"--devices", "N", "How many cards of that profile the program sees (1)",
       [&](const std::string& count) { settings.device_count = parse_count(count, 1, report::kMostDevices); }});
  add({"--checks", "LIST", "Kinds to look for: race,nan or all,-leak or none (all)",
       [&](const std::string& list) { settings.checks = parse_checks(list); }});
  add({"--kernel", "GLOB", "Check and report only the kernels that match; may be repeated",
       [&](const std::string& pattern) { settings.kernels.push_back(pattern); }});
  add({"--sample", "", "Run only some blocks of each large launch; the program's results then mean nothing",
       [&](const std::string&) { settings.sample = true; }});
  add({"--no-replay", "", "Run every launch, also one that repeats another exactly",
       [&](const std::string&) { settings.replays = false; }});
  add({"--jobs", "N", "Engine threads (all cores)",
       [&](const std::string& count) { settings.jobs = parse_count(count, 1, kMaxJobs); }});
  add({"--gdb", "", "Run in gdb, and stop at the first error",
       [&](const std::string&) { settings.stop_in_gdb = true; }});
  add({"--trace", "THREAD", "Show one thread's lines, loads and stores: [KERNEL@]BLOCK/THREAD",
       [&](const std::string& thread) { settings.trace = parse_traced_thread(thread); }});
}

void add_verdict_options(Command& command, RunOptions& options) {
  const auto add = [&](Option option) { command.options.push_back(std::move(option)); };
  add({"--fail-on", "SEVERITY", "What makes the exit status 1: error, warning, note or never (error)",
       [&](const std::string& severity) { options.fail_on = parse_fail_on(severity); }});
  add({"--suppressions", "FILE", "Leave out the findings that this file lists", [&](const std::string& path) {
         for (auto& rule : read_suppressions(path)) options.suppressions.push_back(std::move(rule));
         options.suppression_files += std::filesystem::absolute(path).string() + "\n";
       }});
  add({"--write-baseline", "FILE", "Add this run's findings to a suppression file, and accept them",
       [&](const std::string& path) {
         check_writable(path);
         if (access(path.c_str(), F_OK) == 0) read_suppressions(path);  // Never append to some other kind of file.
         options.baseline = path;
       }});
  add({"--as-test", "", "Exit with 77 at anything unsupported, and accept a program without CUDA",
       [&](const std::string&) { options.as_test = true; }});
  add({"--brief", "", "Print `file:line: severity: message` lines, for editors",
       [&](const std::string&) { options.brief = true; }});
}

// A built program needs no toolkit, and then goes without advice about launch bounds.
std::string find_ptxas() {
  try {
    return find_toolkit().nvcc.replace_filename("ptxas");
  } catch (const Error&) {
    return {};
  }
}

report::Report run_on_engine(const RunOptions& options) {
  const std::string architecture = architecture_for(device::profile_named(options.settings.devices.front()));
  Execution execution{prepare_program(options.program, Target::kEngine, architecture), options.settings,
                      options.program.timeout_seconds, options.suppressions};
  substitute_runtime(execution.program);
  execution.program.invocation.environment["WARPWISE_SUPPRESSIONS"] = options.suppression_files;
  if (options.outputs.uses_stdout()) execution.program.invocation.output = STDERR_FILENO;
  if (options.settings.stop_in_gdb) start_under_gdb(execution.program.invocation);

  // A file without CUDA may be a script or a test runner, so only running it can tell.
  Outcome outcome = execute(std::move(execution));
  if (!outcome.used_cuda && !options.as_test && !outcome.report.interrupted && !outcome.report.timed_out) {
    outcome.report.failures.push_back(
        {.message = fmt::format("{} uses no CUDA that warpwise can see, so nothing was checked",
                                options.program.inputs.front()),
         .help = "if it does use CUDA, take release 12 or 13, and link it with the shared C library"});
  }
  report::remark_on_coverage(outcome.report, options.settings);
  return std::move(outcome.report);
}

// Also says the verdict in words, which is what the CMake switch goes by.
int judge_test(report::Report& report, std::optional<report::Severity> fail_on) {
  const auto& failures = report.failures;
  const bool at_fault = exit_status({.timed_out = report.timed_out, .findings = report.findings}, fail_on) != 0;
  if (at_fault || !std::ranges::all_of(failures, &report::Failure::unsupported)) {
    report.remarks.emplace_back("test failed");
  } else if (!failures.empty()) {
    report.remarks.push_back("test skipped: " + failures.front().message);
    return kSkippedTest;
  }
  return exit_status(report, fail_on);
}

int run(RunOptions& options) {
  if (options.settings.devices.empty()) options.settings.devices.emplace_back(device::kDefaultProfile);
  options.settings.html = options.outputs.wants("--html");
  options.settings.ptxas = find_ptxas();
  options.comparison.check();
  options.outputs.check(options.program.inputs);

  report::Report report;
  try {
    report = run_on_engine(options);
  } catch (const Error& error) {
    report.failures.push_back(error.failure);  // Written out too, so that no earlier run's report is left to mislead.
  }
  report.device = device::profile_named(options.settings.devices.front()).name;
  options.comparison.apply(report);
  if (!options.baseline.empty()) {
    const auto least = std::max(options.fail_on.value_or(report::Severity::kWarning), report::Severity::kWarning);
    try {
      const size_t added = extend_baseline(options.baseline, report, least);
      report.remarks.push_back(fmt::format("added {} to {}", report::counted(added, "rule"), options.baseline));
    } catch (const Error& error) {
      report.failures.push_back(error.failure);
    }
  }
  const auto fail_on = options.baseline.empty() ? options.fail_on : std::nullopt;
  const int status = options.as_test ? judge_test(report, fail_on) : exit_status(report, fail_on);
  print_to_stderr(report::TerminalPrinter({stderr_has_colour(), options.brief, !options.brief}).print(report));
  options.outputs.write(report);
  return options.comparison.fails(report) ? kFoundError : status;
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  Command command{
      .name = "run",
      .summary = "Run a program on the CPU, report its faults and explain its speed",
      .examples = {"warpwise run sum.cu", "warpwise run main.cu blur.cu -DTILE=16 --html report.html -- in.pgm",
                   "warpwise run --checks race --trace 0/31 ./sum",
                   "warpwise run --fail-on warning --sarif cuda.sarif ./run-tests.sh"},
      .run = [options] { return run(*options); }};
  add_program_options(command, options->program);
  add_check_options(command, *options);
  add_verdict_options(command, *options);
  options->comparison.add_options(command);
  options->outputs.offer_json_and_html(command);
  options->outputs.offer(command, "--sarif", "SARIF", report::to_sarif);
  return command;
}

}  // namespace warpwise::cli
