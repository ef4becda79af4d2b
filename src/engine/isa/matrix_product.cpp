// Moves the operands of mma between registers and tiles. The sums themselves are in tensor_core.cpp, but for those of
// doubles and of the oldest shape, which do not use that unit's rules.
#include "engine/isa/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/execute/unset.hpp"
#include "engine/isa/floating.hpp"
#include "engine/isa/half_bits.hpp"
#include "engine/isa/tensor_core.hpp"

namespace warpwise::engine {
namespace {

using enum FloatFormat;

constexpr unsigned kMaxFactorCells = 16 * 256, kMaxResultCells = 256;

template <class T>
const T* cells_of(const Warp& warp, Reg reg) {
  return warp.cells<T>(warp.code->registers[reg].place);
}

// Puts each element of the operand in its place in the tile.
inline void gather(const Warp& warp, VectorPath path, const MatrixOperand& operand, const Reg* registers, float* tile) {
  const auto [format, field] = operand.element;
  const unsigned per_register = operand.element.per_register(), unused = 32 - field.bits;
  const uint16_t* cells = operand.cells.data();
  for (const Reg reg : std::span(registers, operand.registers())) {
    const auto* words = cells_of<uint32_t>(warp, reg);
    for (unsigned part = 0; part < per_register; ++part, cells += kLanes) {
      const unsigned shift = format == kTf32 ? kTf32Shift : part * field.bits;
      alignas(64) float decoded[kLanes];
      if (format && format != kF32) {
        decode_floats(path, *format, words, shift, kLanes, decoded);
      } else if (!format) {
        const int32_t kept = field.is_signed ? -1 : static_cast<int32_t>(low_ones(field.bits));
        for_all_lanes([&](unsigned lane) {
          decoded[lane] = static_cast<float>(static_cast<int32_t>(words[lane] << (unused - shift)) >> unused & kept);
        });
      }
      const float* values = format == kF32 ? cells_of<float>(warp, reg) : decoded;
#pragma GCC unroll 32
      for (unsigned lane = 0; lane < kLanes; ++lane) tile[cells[lane]] = values[lane];
    }
  }
}

inline void scatter_floats(Warp& warp, LaneMask lanes, const MatrixOperand& d, const Reg* registers,
                           const float* tile) {
  const unsigned per_register = d.element.per_register();
  const uint16_t* cells = d.cells.data();
  for (const Reg reg : std::span(registers, d.registers())) {
    alignas(64) float values[2 * kLanes];
    for (unsigned at = 0; at < per_register * kLanes; ++at) values[at] = tile[*cells++];
    const uint32_t place = warp.code->registers[reg].place;
    if (d.element.format == kF32) {
      write_lanes<float>(warp, place, lanes, [&](unsigned lane) { return floating::canonical(values[lane]); });
    } else {
      write_lanes<uint32_t>(warp, place, lanes,
                            [&](unsigned lane) { return to_f16(values[kLanes + lane]) << 16 | to_f16(values[lane]); });
    }
  }
}

// C and D have the same layout, so C is added on the way out. An output may be any of C's registers.
inline void scatter_integers(Warp& warp, LaneMask lanes, const MatrixProduct& product, const Reg* addends,
                             const Reg* registers, const float* tile) {
  std::array<uint32_t, kMaxResultCells> sums;
  for (unsigned at = 0; at < product.d.cells.size(); ++at) {
    const int64_t sum = int64_t{cells_of<int32_t>(warp, addends[at / kLanes])[at % kLanes]} +
                        static_cast<int32_t>(tile[product.d.cells[at]]);
    sums[at] = product.saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
  }
  for (unsigned at = 0; at < product.d.registers(); ++at) {
    write_lanes<uint32_t>(warp, warp.code->registers[registers[at]].place, lanes,
                          [&](unsigned lane) { return sums[at * kLanes + lane]; });
  }
}

// Calls `visit(row of A, column of B, sum)` for each result.
template <class T, class Visit>
void for_each_result(const MatrixProduct& product, const T* a, const T* b, T* sums, Visit visit) {
  const auto [m, n, k] = product.shape;
  for (unsigned row = 0; row < product.batches * m; ++row) {
    for (unsigned column = 0; column < n; ++column) visit(a + row * k, b + row / m * k * n + column, *sums++);
  }
}

// The m8n8k4 shape of f16 runs on the ordinary float units. They sum two products at a time for a result in f16, and
// all four for one in f32.
void multiply_in_floats(const MatrixProduct& product, const Tiles& tiles) {
  const unsigned depth = product.d.element.format == kF16 ? 2 : 4;
  for_each_result(product, tiles.a, tiles.b, tiles.sums, [&](const float* a, const float* b, float& sum) {
    for (unsigned first = 0; first < tiles.k; first += depth) {
      float partial = 0;
      for (unsigned k = first; k < first + depth; ++k) partial = a[k] * b[k * tiles.n] + partial;
      sum = partial + sum;
    }
  });
}

// Two passes, each over the k that `pass_of` gives to it.
template <class PassOf>
void accumulate_twice(VectorPath path, const Tiles& tiles, const TensorPass& rules, PassOf pass_of) {
  const unsigned depth = tiles.k / 2;
  std::array<float, kMaxResultCells> a, b;
  for (unsigned pass = 0; pass < 2; ++pass) {
    for (unsigned k = 0, taken = 0; k < tiles.k; ++k) {
      if (pass_of(k) != pass) continue;
      for (unsigned row = 0; row < tiles.m; ++row) a[row * depth + taken] = tiles.a[row * tiles.k + k];
      std::copy_n(tiles.b + k * tiles.n, tiles.n, &b[taken++ * tiles.n]);
    }
    accumulate_pass(path, {a.data(), b.data(), tiles.sums, tiles.m, tiles.n, depth}, rules);
  }
}

void multiply_floats(VectorPath path, const MatrixProduct& product, Tiles tiles) {
  const FloatFormat factors = *product.a.element.format, result = *product.d.element.format;
  if (product.batches > 1) return multiply_in_floats(product, tiles);
  if (product.a.element.field.bits == 8) {
    // Eight-bit floats go through as halves, in alternate pairs, and C is added after.
    std::array<float, kMaxResultCells> products{};
    float* sums = std::exchange(tiles.sums, products.data());
    accumulate_twice(path, tiles, {kF16, result}, [](unsigned k) { return k / 2 % 2; });
    for (unsigned at = 0; at < tiles.m * tiles.n; ++at) sums[at] += products[at];
  } else if (factors == kTf32 && tiles.n == 16) {
    accumulate_twice(path, tiles, {factors, result}, [](unsigned k) { return k / 4; });  // Only wmma has that shape.
  } else {
    accumulate_pass(path, tiles, {factors, result});
  }
}

void multiply_integers(VectorPath path, const MatrixProduct& product, const Tiles& tiles) {
  std::fill_n(tiles.sums, tiles.m * tiles.n, 0.0F);
  if (!product.counts_differences) return accumulate_exactly(path, tiles);
  for_each_result(product, tiles.a, tiles.b, tiles.sums, [&](const float* a, const float* b, float& sum) {
    for (unsigned k = 0; k < tiles.k; ++k) sum += std::abs(a[k] - b[k * tiles.n]);
  });
}

// The k in B that goes with an element of a sparse A (PTX ISA, "Sparse matrix storage"). Each four bits of the metadata
// describe one group of elements. Those of four bits go in pairs, as bytes do alone.
unsigned depth_of(const MatrixProduct& product, const uint32_t* metadata, unsigned row, unsigned element) {
  const unsigned bits = product.a.element.format == kTf32 ? 32 : product.a.element.field.bits, pair = bits == 4 ? 2 : 1;
  const unsigned per_group = bits == 32 ? 1 : 2 * pair, group = element / per_group;
  const unsigned groups = product.depth_of_a() / per_group;
  const unsigned lane = *product.selector * groups / 4 + (bits <= 8 ? row / 8 + group / 8 * 2 : group / 4);
  const unsigned shift = bits <= 8 ? group % 8 * 4 : row / 8 * 16 + group % 4 * 4;
  const uint32_t indices = metadata[row % 8 * 4 + lane % 4] >> shift;
  if (bits == 32) return 2 * group + (indices >> 1 & 1);
  return (4 * group + (indices >> element / pair % 2 * 2 & 3)) * pair + element % pair;
}

// Each row of a sparse A meets rows of B of its own choice. The other seven rows of each product are thrown away.
[[gnu::noinline]] void multiply_sparse(const MatrixProduct& product, const uint32_t* metadata, const Tiles& tiles) {
  const size_t depth = product.depth_of_a(), n = tiles.n;
  alignas(64) std::array<float, kMaxFactorCells> chosen;
  alignas(64) std::array<float, kMaxResultCells> spare{};
  for (size_t row = 0; row < tiles.m; ++row) {
    for (size_t k = 0; k < depth; ++k)
      std::copy_n(tiles.b + depth_of(product, metadata, row, k) * n, n, &chosen[k * n]);
    const Tiles eight{tiles.a + row / 8 * 8 * depth, chosen.data(), spare.data(), 8, tiles.n, product.depth_of_a()};
    if (product.d.element.format) {
      std::copy_n(tiles.sums + row * n, n, &spare[row % 8 * n]);
      multiply_floats(product.path, product, eight);
    } else {
      multiply_integers(product.path, product, eight);
    }
    std::copy_n(&spare[row % 8 * n], n, tiles.sums + row * n);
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
  for_each_unset(warp, product.a, a, [&](unsigned cell, OriginId origin) {
    std::fill_n(&origins[cell / product.depth_of_a() * n], n, origin);
  });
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
  const VectorPath path = product.path;
  const Reg *of_a = op.node->inputs.data(), *of_b = of_a + product.a.registers(), *of_c = of_b + product.b.registers();
  alignas(64) std::array<float, kMaxFactorCells> a, b;
  alignas(64) std::array<float, kMaxResultCells> sums;
  const Tiles tiles{a.data(), b.data(), sums.data(), product.shape.m, product.shape.n, product.shape.k};
  gather(warp, path, product.a, of_a, a.data());
  gather(warp, path, product.b, of_b, b.data());
  if (warp.unset.any()) spread_unset(op, warp, lanes, product);
  const uint32_t* metadata = product.selector ? cells_of<uint32_t>(warp, op.node->inputs.back()) : nullptr;
  if (product.d.element.format) {
    gather(warp, path, product.c, of_c, sums.data());
    metadata != nullptr ? multiply_sparse(product, metadata, tiles) : multiply_floats(path, product, tiles);
    scatter_floats(warp, lanes, product.d, op.node->outputs.data(), sums.data());
  } else {
    metadata != nullptr ? multiply_sparse(product, metadata, tiles) : multiply_integers(path, product, tiles);
    scatter_integers(warp, lanes, product, of_c, op.node->outputs.data(), sums.data());
  }
}

void multiply_doubles(const MatrixProduct& product, const double* a, const double* b, double* sums) {
  constexpr unsigned kColumns = 8;  // In every shape.
  for (unsigned row = 0; row < product.shape.m; ++row, sums += kColumns) {
    for (unsigned k = 0; k < product.shape.k; ++k, ++a) {
#pragma GCC unroll 1
      for (unsigned j = 0; j < kColumns; ++j) sums[j] = floating::fused(*a, b[k * kColumns + j], sums[j]);
    }
  }
}

void run_double_product(const Op& op, Warp& warp, LaneMask lanes) {
  const auto& product = *std::any_cast<MatrixProduct>(&op.node->detail);
  std::array<double, kMaxResultCells> a, b, sums;
  const Reg* input = op.node->inputs.data();
  for (const auto& [operand, tile] : {std::pair(&product.a, &a), {&product.b, &b}, {&product.c, &sums}}) {
    for (const uint16_t* cells = operand->cells.data(); cells != std::to_address(operand->cells.end()); ++input) {
      for (const double value : std::span(cells_of<double>(warp, *input), kLanes)) (*tile)[*cells++] = value;
    }
  }
  std::optional<RoundingScope> scope;
  if (product.rounding != Rounding::kNearest) scope.emplace(product.rounding);
  vectorised<multiply_doubles>(product.path)(product, a.data(), b.data(), sums.data());
  scope.reset();
  if (warp.unset.any()) spread_unset(op, warp, lanes, product);
  const uint16_t* cells = product.d.cells.data();
  for (const Reg output : op.node->outputs) {
    write_lanes<double>(warp, warp.code->registers[output].place, lanes,
                        [&](unsigned lane) { return sums[cells[lane]]; });
    cells += kLanes;
  }
}

}  // namespace

Handler matrix_product_handler(const MatrixProduct& product) {
  return product.d.element.format == kF64 ? run_double_product : vectorised<run_product>(product.path);
}

}  // namespace warpwise::engine
