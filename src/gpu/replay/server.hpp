// The program's end of the link.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "gpu/replay/paused_launch.hpp"

namespace warpwise::gpu {

class ReplayServer {
 public:
  using Pause = std::function<std::unique_ptr<PausedLaunch>()>;  // May throw Obstacle.

  // Nothing unless `warpwise tune` started this process in order to replay launches.
  static std::optional<ReplayServer> from_environment();

  bool stops_at(uint64_t key) const { return stops_.contains(key); }

  // Returns with memory as it was. Ends the process where that is not possible.
  void serve(uint64_t key, const Pause& pause) const;

 private:
  std::string socket_;
  std::set<uint64_t> stops_;
};

}  // namespace warpwise::gpu
