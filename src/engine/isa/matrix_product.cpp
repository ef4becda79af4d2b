// The PTX ISA leaves the order and rounding of the sums open. The rules here reproduce the H100's bit for bit.
#include "engine/isa/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/execute/unset.hpp"
#include "engine/isa/floating.hpp"

namespace warpwise::engine {
namespace {

using enum FloatFormat;

constexpr unsigned kMaxFactorCells = 16 * 256, kMaxResultCells = 256;
constexpr unsigned kColumns = 8;  // Every n is a multiple of this.

// A double holds every element exactly.
using Factor = std::array<double, kMaxFactorCells>;
using Result = std::array<double, kMaxResultCells>;
using Row = std::array<double, kColumns>;

[[gnu::noinline]] void gather(const Warp& warp, const MatrixOperand& operand, const Reg* registers, double* matrix) {
  const auto [format, field] = operand.element;
  const unsigned per_register = operand.element.per_register();
  for (unsigned index = 0; index < operand.cells.size() / kLanes; ++index) {
    const Register& reg = warp.code->registers[registers[index / per_register]];
    const unsigned shift = format == kTf32 ? kTf32Shift : index % per_register * field.bits;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const uint64_t bits = warp.read_at(reg.place, reg.bits, lane) >> shift;
      matrix[operand.cells[index * kLanes + lane]] = format == kF64 ? std::bit_cast<double>(bits)
                                                     : format       ? to_double(*format, bits)
                                                                    : static_cast<double>(field.element(bits, 0));
    }
  }
}

uint64_t encode(const MatrixProduct& product, double value) {
  const auto& [format, field] = product.d.element;
  if (format == kF64) return std::bit_cast<uint64_t>(value);
  if (format == kF32) return std::bit_cast<uint32_t>(floating::canonical(static_cast<float>(value)));
  if (format) return round_double(*format, value);
  return product.saturates ? field.saturate(static_cast<int64_t>(value)) : static_cast<int64_t>(value);
}

[[gnu::noinline]] void scatter(Warp& warp, LaneMask lanes, const MatrixProduct& product, const Reg* registers,
                               const double* matrix) {
  const unsigned per_register = product.d.element.per_register(), bits = product.d.element.field.bits;
  for (unsigned at = 0; at < product.d.registers(); ++at) {
    for (const unsigned lane : EachLane(lanes)) {
      uint64_t word = 0;
      for (unsigned part = 0; part < per_register; ++part) {
        word |= encode(product, matrix[product.d.cells[(at * per_register + part) * kLanes + lane]]) << part * bits;
      }
      warp.write(registers[at], lane, word);
    }
  }
}

// Eight results of one row: `a` is that row, and `b` the first of their columns.
struct Strip {
  const double *a, *b;
  unsigned k, n;

  Strip part(unsigned first, unsigned count) const { return {a + first, b + first * n, count, n}; }
};

// Unrolled first, this loop would not be vectorised.
template <class Body>
void for_all_columns(Body body) {
#pragma GCC unroll 1
  for (unsigned j = 0; j < kColumns; ++j) body(j);
}

// The power of two that the exponent field stands for, or zero for a zero.
double unit_of(double value, double least_normal) {
  const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & layout_of(kF64).infinity());
  const double normal = power > least_normal ? power : least_normal;
  return value == 0 ? 0 : normal < 0x1p128 ? normal : 0x1p128;
}

double least_normal_of(FloatFormat format) { return to_double(format, layout_of(format).least_normal()); }

// One pass of a tensor core. The products and the addend are aligned to the largest exponent among them, cut off 25
// bits below it, and added exactly. A float result is cut off too, and a half is rounded.
template <class Chosen>
void accumulate(Strip strip, FloatFormat factors, FloatFormat result, Chosen is_chosen, double* sums) {
  const double least_factor = least_normal_of(factors), least_result = least_normal_of(result);
  Row largest, scale, total;
  for_all_columns([&](unsigned j) { largest[j] = unit_of(sums[j], least_result); });
  for (unsigned k = 0; k < strip.k; ++k) {
    const double a = is_chosen(k) ? unit_of(strip.a[k], least_factor) : 0;
    for_all_columns([&](unsigned j) {
      const double unit = a * unit_of(strip.b[k * strip.n + j], least_factor);
      largest[j] = unit > largest[j] ? unit : largest[j];
    });
  }
  for_all_columns([&](unsigned j) {
    scale[j] = 0x1p25 / (largest[j] == 0 ? 1 : largest[j]);
    total[j] = std::trunc(sums[j] * scale[j]);
  });
  for (unsigned k = 0; k < strip.k; ++k) {
    if (!is_chosen(k)) continue;
    for_all_columns([&](unsigned j) { total[j] += std::trunc(strip.a[k] * strip.b[k * strip.n + j] * scale[j]); });
  }
  for_all_columns([&](unsigned j) { sums[j] = total[j] / scale[j]; });
  const double overflow = result == kF16 ? 0x1p16 : 0x1p128, precision = result == kF16 ? 0x1p-10 : 0x1p-23;
  for_all_columns([&](unsigned j) {
    const double last_place = std::max(unit_of(sums[j], least_result), least_result) * precision;
    const double places = sums[j] / last_place;
    const double kept = (result == kF16 ? std::nearbyint(places) : std::trunc(places)) * last_place;
    sums[j] = std::abs(kept) >= overflow ? kept * HUGE_VAL : kept + 0.0;  // No zero has a sign.
  });
}

// Eight-bit floats take two passes as halves, over alternate pairs of elements, and C is added after.
void multiply_fp8(Strip strip, FloatFormat result, double* sums) {
  Row products{};
  for (unsigned pass = 0; pass < 2; ++pass) {
    accumulate(
        strip, kF16, result, [=](unsigned k) { return k / 2 % 2 == pass; }, products.data());
  }
  for (unsigned j = 0; j < kColumns; ++j) sums[j] += products[j];
}

template <class T, class Step>
void fold(Strip strip, T* sums, Step step) {
  for (unsigned k = 0; k < strip.k; ++k) {
    for (unsigned j = 0; j < kColumns; ++j) sums[j] = step(strip.a[k], strip.b[k * strip.n + j], sums[j]);
  }
}

// The m8n8k4 shape of f16 runs on the ordinary float units. They sum two products at a time for a result in f16, and
// all four for one in f32.
void multiply_in_floats(Strip strip, FloatFormat result, double* sums) {
  const unsigned depth = result == kF16 ? 2 : 4;
  for (unsigned k = 0; k < strip.k; k += depth) {
    std::array<float, kColumns> partial{};
    fold(strip.part(k, depth), partial.data(),
         [](double a, double b, float sum) { return static_cast<float>(a * b) + sum; });
    for (unsigned j = 0; j < kColumns; ++j) sums[j] = partial[j] + static_cast<float>(sums[j]);
  }
}

[[gnu::noinline]] void multiply_doubles(Strip strip, double* sums) { fold(strip, sums, floating::fused<double>); }

void multiply(const MatrixProduct& product, Strip strip, double* sums) {
  const std::optional<FloatFormat> factors = product.a.element.format, result = product.d.element.format;
  if (product.counts_differences) {
    fold(strip, sums, [](double a, double b, double sum) { return sum + std::abs(a - b); });
  } else if (!factors || !result) {
    fold(strip, sums, [](double a, double b, double sum) { return sum + a * b; });
  } else if (factors == kF64) {
    const RoundingScope scope(product.rounding);
    multiply_doubles(strip, sums);
  } else if (product.batches > 1) {
    multiply_in_floats(strip, *result, sums);
  } else if (product.a.element.field.bits == 8) {
    multiply_fp8(strip, *result, sums);
  } else {
    const unsigned depth = factors == kTf32 && product.shape.n == 16 ? 4 : strip.k;  // wmma takes tf32 in two passes.
    for (unsigned k = 0; k < strip.k; k += depth) {
      accumulate(
          strip.part(k, depth), *factors, *result, [](unsigned) { return true; }, sums);
    }
  }
}

// Calls `visit(cell, origin)` for each element that has unset bits.
template <class Visit>
void for_each_unset(const Warp& warp, const MatrixOperand& operand, const Reg* registers, Visit visit) {
  const unsigned per_register = operand.element.per_register(), bits = operand.element.field.bits;
  for (unsigned index = 0; index < operand.cells.size() / kLanes; ++index) {
    const Reg reg = registers[index / per_register];
    for (const unsigned lane : EachLane(warp.unset_lanes(reg))) {
      const Unset unset = warp.get(reg, lane).unset;
      if ((unset.bits >> index % per_register * bits & low_ones(bits)) == 0) continue;
      visit(operand.cells[index * kLanes + lane], unset.origin);
    }
  }
}

// An unset element spoils only its own row or column, since a tile at the edge of a matrix often has some that nobody
// stores.
[[gnu::noinline]] void spread_unset(const Op& op, Warp& warp, LaneMask lanes, const MatrixProduct& product) {
  const unsigned m = product.shape.m, n = product.shape.n, k = product.shape.k;
  const Reg *a = op.node->inputs.data(), *b = a + product.a.registers(), *c = b + product.b.registers();
  std::array<std::optional<OriginId>, kMaxResultCells> origins;
  for_each_unset(warp, product.a, a,
                 [&](unsigned cell, OriginId origin) { std::fill_n(&origins[cell / k * n], n, origin); });
  for_each_unset(warp, product.b, b, [&](unsigned cell, OriginId origin) {
    for (unsigned row = 0; row < m; ++row) origins[(cell / (k * n) * m + row) * n + cell % n] = origin;
  });
  for_each_unset(warp, product.c, c, [&](unsigned cell, OriginId origin) { origins[cell] = origin; });

  const unsigned per_register = product.d.element.per_register(), bits = product.d.element.field.bits;
  for (unsigned at = 0; at < product.d.registers(); ++at) {
    for (const unsigned lane : EachLane(lanes)) {
      Unset unset;
      for (unsigned part = 0; part < per_register; ++part) {
        const auto origin = origins[product.d.cells[(at * per_register + part) * kLanes + lane]];
        if (origin) unset = {unset.bits | low_ones(bits) << part * bits, origin_computed(op, warp, lane, *origin)};
      }
      warp.unset.set(warp.code->registers[op.node->outputs[at]], lane, unset);
    }
  }
}

void run_product(const Op& op, Warp& warp, LaneMask lanes) {
  const auto& product = *std::any_cast<MatrixProduct>(&op.node->detail);
  const auto [m, n, k] = product.shape;
  const Reg* registers = op.node->inputs.data();
  Factor a, b;
  Result sums;
  gather(warp, product.a, registers, a.data());
  gather(warp, product.b, registers + product.a.registers(), b.data());
  gather(warp, product.c, registers + product.a.registers() + product.b.registers(), sums.data());
  for (unsigned row = 0; row < product.batches * m; ++row) {
    for (unsigned column = 0; column < n; column += kColumns) {
      multiply(product, {&a[row * k], &b[row / m * k * n + column], k, n}, &sums[row * n + column]);
    }
  }
  if (warp.unset.any()) spread_unset(op, warp, lanes, product);
  scatter(warp, lanes, product, op.node->outputs.data(), sums.data());
}

}  // namespace

Handler matrix_product_handler(VectorPath path) { return vectorised<run_product>(path); }

}  // namespace warpwise::engine
