// The command's end of the link.
//
// A fault leaves a process without a usable GPU, and only ending the process stops a kernel that hangs. Either way the
// program is started again and taken to the same launch, so the search never notices.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/replay/link.hpp"

namespace warpwise::gpu {

// The user's program, with its output hidden.
class Restartable {
 public:
  virtual ~Restartable() = default;
  virtual void start(const std::map<std::string, std::string>& environment) = 0;
  virtual bool running() = 0;  // Called often, and may throw to abandon the search.
  virtual void stop() = 0;
};

struct Patience {
  std::chrono::milliseconds program;                          // For the program to get anywhere.
  std::chrono::milliseconds trial = std::chrono::seconds(1);  // Beyond ten times what the original shape takes.
};

class Replayer final : public Bench {
 public:
  Replayer(Restartable& program, const std::vector<uint64_t>& keys, ReplayOptions options, Patience patience);

  // Becomes the bench of this launch. Visiting them in launch order needs the fewest starts. Throws Obstacle.
  void go_to(uint64_t key);

  // After an Obstacle, the launch may have changed things that cannot be put back.
  void abandon();

  // Runs the program to its end, so that the files it has begun to write are whole.
  void finish();

  Shape original() const override { return prepared_.original; }
  ShapeLimits limits() const override { return prepared_.limits; }
  Trial verify(const Shape& shape) override;
  Trial time(const Shape& shape) override;
  double clock_ratio() override;

 private:
  void start();
  bool wait_for(const Link& link, std::chrono::milliseconds patience);
  std::optional<Link> await_arrival(std::optional<uint64_t> key);
  void prepare();
  Reply exchange(const Request& request, std::chrono::milliseconds patience);
  Reply ask(const Request& request);

  Restartable& program_;
  Link listener_ = Link::listen();
  std::string stops_;
  ReplayOptions options_;
  Patience patience_;
  bool started_ = false;

  // Of the current launch.
  uint64_t key_ = 0;
  std::optional<Link> link_;
  Reply prepared_;
  std::vector<size_t> poisoned_;
  std::chrono::milliseconds trial_patience_{};
};

}  // namespace warpwise::gpu
