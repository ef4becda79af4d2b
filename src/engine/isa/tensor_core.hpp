// The multiply-accumulate step of a tensor core, on tiles that are already decoded. The PTX ISA leaves the order and
// rounding of its sums open; the rules here reproduce the H100's bit for bit.
#pragma once

#include <cstdint>

#include "engine/code/vector.hpp"
#include "engine/isa/float_format.hpp"

namespace warpwise::engine {

// A float holds every factor and every sum exactly. Each matrix lies row after row, with no gaps.
struct Tiles {
  static constexpr unsigned kMostCells = 8192;  // Of A, and of B.

  const float* a;    // m by k
  const float* b;    // k by n
  float* sums;       // m by n: C before, and D after
  unsigned m, n, k;  // m and n are multiples of 8.
};

// In one pass, the k products and the addend are aligned to the largest exponent among them, cut off `kept_bits` below
// it, and added exactly. A float result is then cut off too, and a half is rounded. k * 2^kept_bits is at most 2^29.
struct TensorPass {
  FloatFormat factors = FloatFormat::kF16;  // It says only where the subnormals begin.
  FloatFormat result = FloatFormat::kF32;   // Or kF16.
  uint8_t kept_bits = 25;
  uint8_t float_fraction_bits = 23;  // Of a float result.
  FloatFormat factors_in_b = factors;
};

// The NaNs that it makes are not canonical.
void accumulate_pass(VectorPath path, const Tiles& tiles, const TensorPass& pass);

// Adds the plain products, for integers so small that a float holds their sums exactly.
void accumulate_exactly(VectorPath path, const Tiles& tiles);

// Turns the field at `shift` in each of `count` words into a float, for any format of up to 32 bits. A tf32 lies at
// kTf32Shift. `count` is a multiple of 8.
void decode_floats(VectorPath path, FloatFormat format, const uint32_t* words, unsigned shift, unsigned count,
                   float* to);

}  // namespace warpwise::engine
