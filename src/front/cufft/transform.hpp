// A batch of Fourier transforms as a library call of the core.
#pragma once

#include <vector>

#include "core/library_command.hpp"

namespace warpwise::cufft {

enum class Kind : uint8_t { kComplex, kFromReal, kToReal };

// One side of an advanced layout, in its own elements.
struct Embedding {
  std::vector<int64_t> sizes;  // Empty for the basic layout.
  int64_t stride = 1, distance = 0;
};

struct Transform {
  Kind kind = Kind::kComplex;
  bool doubles = false;
  std::vector<int64_t> sizes;  // The slowest axis first.
  int64_t batch = 1;
  Embedding input, output;
};

core::LibraryCall command_for(const Transform& transform, const void* input, void* output, bool inverse);

}  // namespace warpwise::cufft
