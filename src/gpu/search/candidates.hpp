// The shapes worth trying.
#pragma once

#include <vector>

#include "gpu/search/indexing.hpp"

namespace warpwise::gpu {

struct Candidate {
  Shape shape;
  GridRule rule = GridRule::kCovering;
};

// The likeliest first, each once, all within the limits, and without the original.
std::vector<Candidate> candidates_for(const Shape& original, const Indexing& indexing, const ShapeLimits& limits);

}  // namespace warpwise::gpu
