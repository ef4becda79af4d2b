// The checks report when a launch ends, so a signal that kills the program in the middle of one would lose its
// findings. During a long launch such a signal is therefore held back until the launch has been stopped.
#pragma once

namespace warpwise::core {

// Holds SIGINT, SIGTERM and SIGHUP, but only those for which the program has no plans of its own.
class HeldSignals {
 public:
  HeldSignals() = default;
  ~HeldSignals() { release(); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  // Holds them from the first call on. Returns whether one has come.
  bool poll();
  // If one has come, it now ends the process.
  void release();

 private:
  bool holding_ = false;
};

}  // namespace warpwise::core
