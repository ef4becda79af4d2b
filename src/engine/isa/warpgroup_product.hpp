// One warp's quarter of a wgmma: 16 rows of D = A * B + D.
#pragma once

#include <cstdint>

#include "engine/isa/fragment.hpp"

namespace warpwise::engine {

// The detail of a node whose outputs are the registers of D. Its inputs are those that `Input` names, the registers of
// A if it has any, and the registers of D.
struct WarpgroupProduct {
  enum Input : uint8_t { kDescriptorOfA, kDescriptorOfB, kMetadata, kAccumulates, kRegisters };
  static constexpr unsigned kRegistersOfA = 4, kWidest = 256;

  struct Factor {
    MatrixElement element;
    bool negated = false, transposed = false;
  };

  VectorPath path;
  unsigned n = 0;
  Factor a, b;
  MatrixElement d;
  bool a_in_registers = false, sparse = false, saturates = false;
  unsigned selector = 0;  // Which lanes hold the metadata.
};

Handler warpgroup_product_handler(VectorPath path);

}  // namespace warpwise::engine
