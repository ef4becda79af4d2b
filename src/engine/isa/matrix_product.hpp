// D = A * B + C as the H100's tensor cores compute it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/isa/fragment.hpp"

namespace warpwise::engine {

struct MatrixOperand {
  MatrixElement element;
  // For each element of a fragment and then each lane: its index in the matrix, row after row.
  std::vector<uint16_t> cells;

  unsigned registers() const { return cells.size() / kLanes / element.per_register(); }
};

// The detail of a node whose inputs are the registers of A, B and C, and for a sparse A its metadata.
struct MatrixProduct {
  MatrixShape shape;
  VectorPath path = VectorPath::kPortable;
  unsigned batches = 1;  // Independent products, whose matrices lie one after another.
  MatrixOperand a, b, c, d;
  Rounding rounding = Rounding::kNearest;  // For doubles.
  bool saturates = false;                  // For integers.
  bool counts_differences = false;         // For single bits: xor in place of and.
  std::optional<unsigned> selector;        // For a sparse A: which of four neighbouring lanes hold its metadata.

  unsigned depth_of_a() const { return selector ? shape.k / 2 : shape.k; }
};

Handler matrix_product_handler(const MatrixProduct& product);

}  // namespace warpwise::engine
