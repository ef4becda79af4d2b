#pragma once

#include <cstdint>
#include <random>

namespace warpwise::tests {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint64_t below(uint64_t bound) { return bits() % bound; }
  // Up to `most`, with small values and `most` itself far more often than by chance.
  uint64_t length(uint64_t most) { return below(8) == 0 ? most : below((below(2) == 0 ? most : most % 16) + 1); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace warpwise::tests
