#include "cli/execute.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstring>

#include "cli/console.hpp"
#include "cli/error.hpp"
#include "cli/live_view.hpp"
#include "report/channel.hpp"
#include "report/collector.hpp"

namespace warpwise::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kDrainInterval = 50ms;
constexpr auto kGrace = 1500ms;  // For a program that was asked to stop to say where it was.

class Supervisor {
 public:
  explicit Supervisor(const Execution& execution)
      : execution_(execution),
        channel_(execution.settings),
        collector_({execution.settings.checks, execution.suppressions, execution.program.sources}) {}

  Outcome run() && {
    Invocation invocation = execution_.program.invocation;
    invocation.environment[report::kChannelVariable] = channel_.path();
    Process process(invocation);
    const bool ended_itself = watch(process);
    const bool interrupted = is_interrupted(process);
    int status = process.kill_all();
    drain();

    if (interrupted) {
      if (!ended_itself || (process.is_interrupted_again() && status == kTimedOut))
        status = kSignalled + process.interruption();
      collector_.add(report::Remark{"the run was interrupted; this is the report so far"});
    } else if (const int signal = process.fatal_signal(); signal && ended_itself) {
      collector_.add(report::Remark{fmt::format("the program was ended by signal {} ({})", signal, strsignal(signal))});
    }
    if (execution_.settings.trace && !traced_)
      collector_.add(report::Remark{"there is no trace, because no launch ran the thread that --trace names"});
    Outcome outcome{std::move(collector_).finish(), channel_.writers() > 0};
    outcome.report.device = execution_.settings.devices.empty() ? "" : execution_.settings.devices.front();
    outcome.report.program_status = status;
    outcome.report.timed_out = timed_out_;
    outcome.report.interrupted = interrupted;
    return outcome;
  }

 private:
  // In gdb, Ctrl-C is how the user pauses the program.
  bool is_interrupted(const Process& process) const {
    return process.interruption() != 0 && !(execution_.settings.stop_in_gdb && process.interruption() == SIGINT);
  }

  // Returns whether the process ended, rather than outstayed a request to. After one signal it may take its time.
  bool watch(Process& process) {
    const auto start = Clock::now();
    std::optional<Clock::time_point> asked_to_stop;
    while (!process.wait_for(kDrainInterval)) {
      drain();
      const auto now = Clock::now();
      if (asked_to_stop) {
        if (now - *asked_to_stop > kGrace) return false;
        continue;
      }
      timed_out_ =
          execution_.timeout_seconds && now - start > std::chrono::duration<double>(*execution_.timeout_seconds);
      if (timed_out_ || (is_interrupted(process) && process.is_interrupted_again())) {
        asked_to_stop = now;
        channel_.request_stop();
      } else if (is_interrupted(process)) {
        explain_waiting(now);
      }
    }
    return true;
  }

  void explain_waiting(Clock::time_point now) {
    if (!explain_at_) explain_at_ = now + kGrace;
    if (now < *explain_at_) return;
    explain_at_ = Clock::time_point::max();
    view_.clear();
    print_to_stderr("warpwise: waiting for the program to end; interrupt again to stop it\n");
  }

  void drain() {
    channel_.drain(
        [this](report::Message message) { std::visit([this](auto& value) { receive(std::move(value)); }, message); });
    view_.draw();
  }

  void receive(auto message) { collector_.add(std::move(message)); }
  void receive(report::Progress progress) { view_.add(std::move(progress)); }

  void receive(report::LaunchRecord launch) {
    view_.add(launch);
    collector_.add(std::move(launch));
  }

  void receive(report::Stall stall) {
    if (timed_out_) collector_.add(std::move(stall));  // A launch that the user stopped is no hang.
  }

  void receive(report::TraceStep step) {
    traced_ = true;
    view_.clear();
    if (step.location) collector_.respell(*step.location);
    print_to_stderr(printer_.print(step));
  }

  void receive(report::Finding finding) {
    const size_t known = collector_.finding_count();
    const report::Finding* kept = collector_.add(std::move(finding));
    if (collector_.finding_count() > known && !execution_.settings.stop_in_gdb) view_.add(*kept);
    if (!execution_.settings.stop_in_gdb || stopped_in_gdb_ || !kept || kept->severity != report::Severity::kError)
      return;
    print_to_stderr("\n" + printer_.print(*kept));
    channel_.request_break();
    stopped_in_gdb_ = true;
  }

  const Execution& execution_;
  report::ChannelReader channel_;
  report::Collector collector_;
  report::TerminalPrinter printer_{{.colour = stderr_has_colour()}};
  LiveView view_{!execution_.settings.sample};
  std::optional<Clock::time_point> explain_at_;
  bool timed_out_ = false;
  bool traced_ = false;
  bool stopped_in_gdb_ = false;
};

}  // namespace

Outcome execute(Execution execution) {
  execution.settings.show_progress = stderr_is_terminal();
  return Supervisor(execution).run();
}

}  // namespace warpwise::cli
