#include "gpu/tuner.hpp"

#include <algorithm>

#include "gpu/search/search.hpp"

namespace warpwise::gpu {
namespace {

using report::LaunchOrigin;
using report::LaunchRecord;

constexpr uint64_t kPercent = 100;

// In launch order. The others are told why they are left out, unless the user did that.
std::vector<LaunchRecord*> choose(std::vector<LaunchRecord>& launches, const std::string& kernel) {
  std::vector<LaunchRecord*> chosen;
  for (LaunchRecord& launch : launches) {
    if (launch.kernel.find(kernel) == std::string::npos) continue;
    if (launch.origin == LaunchOrigin::kLibrary) {
      launch.tuning = {"a library chooses its shape"};
    } else if (launch.origin == LaunchOrigin::kGraph) {
      launch.tuning = {"it is part of a graph, which cannot be stopped at one kernel"};
    } else {
      chosen.push_back(&launch);
    }
  }
  std::ranges::stable_sort(chosen, std::greater(), &LaunchRecord::total_ns);
  for (; chosen.size() > kMostTunedLaunches; chosen.pop_back()) {
    chosen.back()->tuning = {std::to_string(kMostTunedLaunches) + " others take more time. Choose it with --kernel"};
  }
  std::ranges::sort(chosen);
  return chosen;
}

void tune(LaunchRecord& launch, Replayer& replayer, double budget_seconds, const SearchProgress& progress) {
  try {
    progress(0);
    replayer.go_to(launch.replay_key);
    launch.tuning = search(replayer, budget_seconds, progress);
    launch.measured_ns = launch.tuning->shapes.front().timing.median_ns;
    launch.spread_ns = launch.tuning->shapes.front().timing.spread_ns;
  } catch (const Obstacle& obstacle) {
    launch.tuning = {obstacle.what()};
    replayer.abandon();
  }
}

}  // namespace

void tune_launches(std::vector<LaunchRecord>& launches, Restartable& program, const TuneOptions& options,
                   Patience patience, const std::function<void(const report::Progress&)>& show) {
  const std::vector<LaunchRecord*> chosen = choose(launches, options.kernel);
  std::vector<uint64_t> keys(chosen.size());
  std::ranges::transform(chosen, keys.begin(), &LaunchRecord::replay_key);

  Replayer replayer(program, keys, options.replay, patience);
  for (size_t index = 0; index < chosen.size(); ++index) {
    tune(*chosen[index], replayer, options.budget_seconds, [&](double share) {
      const double done = (static_cast<double>(index) + share) / static_cast<double>(chosen.size());
      show({"tuning " + chosen[index]->kernel, static_cast<uint64_t>(kPercent * done), kPercent, "%"});
    });
  }
  show({"letting the program finish"});
  replayer.finish();
}

}  // namespace warpwise::gpu
