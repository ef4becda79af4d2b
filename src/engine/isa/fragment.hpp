// How the matrices of mma and wmma are spread over the registers of a warp.
//
// Each is cut into tiles of 8 lines. Four neighbouring lanes hold a line, each a short run of its elements. The lines
// are the rows of A and the columns of B, so that both run along k. The PTX ISA gives this layout for mma and leaves it
// open for wmma, where it is the H100's.
#pragma once

#include <optional>

#include "engine/isa/decoder.hpp"
#include "engine/isa/float_format.hpp"
#include "engine/isa/mode.hpp"

namespace warpwise::engine {

struct MatrixElement {
  std::optional<FloatFormat> format;  // Empty for an integer.
  IntegerFormat field;                // Its place in a register.

  unsigned per_register() const { return field.bits >= 32 ? 1 : 32 / field.bits; }
  Type register_type() const;
};

struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;
};

MatrixElement take_element(Decoder& d);
MatrixShape take_shape(Decoder& d);
// Takes .row or .col.
bool take_row_major(Decoder& d);

enum class MatrixRole : uint8_t { kA, kB, kAccumulator };

struct Fragment {
  Fragment(MatrixShape shape, MatrixRole role, MatrixElement element);

  struct Place {
    unsigned line, offset;
  };
  // Where a lane's element lies in the matrix.
  Place place(unsigned lane, unsigned index) const;
  // Without the copies that pad a wmma fragment of f16.
  unsigned registers() const { return lines * length / kLanes / element.per_register(); }

  MatrixElement element;
  bool lines_are_rows = true;
  unsigned lines = 0, length = 0;
  unsigned run = 0;
  unsigned stacked_tiles = 1;  // The tiles that come one below the other before the next to their right.
};

}  // namespace warpwise::engine
