// What travels between the warpwise command and the processes of the program. A new field also goes into wire.cpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "device/shape.hpp"
#include "report/finding.hpp"
#include "report/launch.hpp"
#include "report/report.hpp"

namespace warpwise::report {

struct TracedThread {
  device::Dim3 block{0, 0, 0}, thread{0, 0, 0};
  std::string kernel;  // Only launches of kernels whose name contains this are traced.
};

inline constexpr uint32_t kMostDevices = 64;

// Goes down to every process of the program.
struct Settings {
  std::vector<std::string> devices{"h100"};  // The first sets the limits; the others only add predictions.
  uint32_t device_count = 1;                 // How many cards of the first profile the program sees.
  KindSet checks = KindSet::all();
  uint32_t jobs = 0;  // Engine threads; 0 for all cores.
  bool replays = true, sample = false;
  std::vector<std::string> kernels;  // Patterns. If there are any, only kernels that match one are checked.
  bool stop_in_gdb = false;          // Run each launch inside the call that made it, then call break_after_error().
  std::optional<TracedThread> trace;
  bool show_progress = false;    // Standard error is a terminal, so Progress is worth sending.
  bool html = false;             // A page will be drawn, so detail that only it shows is worth sending.
  bool overlap_kernels = false;  // On a GPU, let kernels run at the same time, at the cost of less exact times.
  std::string ptxas;             // Its path, to try advice about registers. Empty if there is none.
};

// How far a slow job has come. Send a few a second.
struct Progress {
  std::string title;  // The kernel's name, usually.
  uint64_t done = 0, total = 0;
  std::string unit = "blocks";
  std::optional<double> seconds_left;
};

// One thing that the traced thread did.
struct TraceStep {
  std::string kernel;
  std::optional<Location> location;
  std::string text;  // "load 3.5 from global 0x7f0000000010"; empty when the thread merely reached the line.
};

// Where a launch was when the time ran out.
struct Stall {
  std::string kernel;
  std::vector<Note> warps;           // "block (0,0,0), warps 0-3, running at" and the line.
  std::optional<double> share_done;  // If its blocks were still finishing, so that it was merely long.
};

// A sentence for the end of the report. It is shown once, however often it is sent.
struct Remark {
  std::string text;                  // In lower case and without a full stop.
  std::optional<Location> location;  // Follows the text.
};

// Launches that have no time.
struct LostLaunches {
  uint64_t count = 0;    // The GPU refused them, or did not finish them.
  uint64_t dropped = 0;  // They ran, but CUPTI had no room for their records.
};

// Comes up from any process of the program.
using Message = std::variant<Finding, LaunchRecord, Failure, Progress, TraceStep, Stall, Remark, LostLaunches>;

}  // namespace warpwise::report
