// Runs a launch again and again from the same memory, and judges each result against that of the original shape.
//
// Two things could make a wrong shape look right. The output may hold the answer already, from an earlier launch or
// because it is zero, so that leaving it unwritten goes unnoticed; outputs are therefore poisoned. And a write past
// the end of a buffer usually lands in padding; that is filled with noise and compared too.
#pragma once

#include <vector>

#include "gpu/replay/paused_launch.hpp"

namespace warpwise::gpu {

class Verifier {
 public:
  // Saves the program's memory and records what the original shape does. Throws Obstacle.
  Verifier(PausedLaunch& launch, double tolerance);

  // How many regions might hold part of the answer already.
  size_t suspects() const { return suspects_.size(); }

  // Poisons a suspect from now on, unless the original shape turns out to read it. The attempt may fault or hang.
  Verdict try_poison(size_t suspect);

  bool sees_output() const;  // Whether the original shape changes any memory.

  Trial verify(const Shape& shape);
  Trial time(const Shape& shape, bool cold_cache);

  // Leaves memory as the program left it.
  void restore();

 private:
  struct Area {
    Region region;
    Span span;
    uint64_t changed = 0;  // Elements that the original shape changes.
    Buffer poison;
  };
  struct Differences {
    uint64_t poisoned = 0, extra = 0, wrong = 0;
  };
  using Selection = std::vector<Area*>;

  Selection select(bool (*wanted)(const Area&));
  Buffer give_copies(const Selection& areas, char* Span::*copy);
  std::vector<Differences> run_pass(Pass pass, const Selection& areas, double tolerance = 0);
  Trial replay(const Shape& shape);
  void record();

  PausedLaunch& launch_;
  double tolerance_;
  std::vector<Area> areas_;
  Selection all_, outputs_, suspects_;
  Buffer saved_, guards_, expected_;
  bool only_outputs_changed_ = false;
};

}  // namespace warpwise::gpu
