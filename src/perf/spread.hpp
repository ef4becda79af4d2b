// The distinct units of memory that some lanes of an access touch.
#pragma once

#include "engine/code/vector.hpp"
#include "engine/execute/events.hpp"

namespace warpwise::perf {

struct Spread {
  uint32_t addresses = 0, words = 0, sectors = 0, bursts = 0, lines = 0;
  uint32_t most_words_in_a_bank = 0;
};

Spread spread_of(const engine::Access& access, engine::LaneMask lanes, engine::VectorPath path);

}  // namespace warpwise::perf
