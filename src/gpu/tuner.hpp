// Tunes the launches of one program.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpu/replay/replayer.hpp"
#include "report/messages.hpp"

namespace warpwise::gpu {

inline constexpr size_t kMostTunedLaunches = 32;  // Those that take the most time.

struct TuneOptions {
  ReplayOptions replay;
  std::string kernel;          // Only kernels whose name contains this.
  double budget_seconds = 10;  // Of kernel time, for each launch.
};

// Gives each of the distinct launches its `tuning` as soon as that is known, and its time as replayed.
void tune_launches(std::vector<report::LaunchRecord>& launches, Restartable& program, const TuneOptions& options,
                   Patience patience, const std::function<void(const report::Progress&)>& show);

}  // namespace warpwise::gpu
