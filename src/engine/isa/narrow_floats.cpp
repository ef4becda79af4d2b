#include "engine/isa/narrow_floats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/execute/grid.hpp"
#include "engine/isa/half_bits.hpp"
#include "engine/isa/mode.hpp"

namespace warpwise::engine {
namespace {

constexpr uint8_t kFloatBits = 24;
// A sum has stalled once the terms that left it unchanged add up to this share of it.
constexpr float kStalledShare = 0.25F;

uint8_t significand_bits(const NarrowWatch& watch) { return watch.bfloat ? 8 : 11; }

float element(const NarrowWatch& watch, uint32_t bits, unsigned half) {
  const uint32_t own = bits >> 16 * half & 0xFFFF;
  return std::bit_cast<float>(watch.bfloat ? own << 16 : from_f16(own));
}

// Only a warp's first is of interest.
void report_once(Warp& warp, FaultKind kind, const Site* site, unsigned lane, uint8_t bits) {
  const unsigned flag = 1U << (static_cast<unsigned>(kind) - static_cast<unsigned>(FaultKind::kNarrowOverflow));
  if ((std::exchange(warp.narrow_faults, warp.narrow_faults | flag) & flag) != 0) return;
  warp.block->report({.kind = kind, .site = site, .lanes = lane_bit(lane), .significand_bits = bits}, warp);
}

struct Kinds {
  bool nan = false, positive = false, negative = false;  // The last two are infinities.

  void add(float value) {
    nan |= std::isnan(value);
    (value > 0 ? positive : negative) |= std::isinf(value);
  }
  bool infinite() const { return positive || negative; }
};

Kinds kinds_in(const Warp& warp, const NarrowWatch& watch, std::span<const Reg> registers, bool floats,
               LaneMask lanes) {
  Kinds kinds;
  for (Reg reg : registers) {
    for (unsigned lane : EachLane(lanes)) {
      const auto bits = static_cast<uint32_t>(warp.read(reg, lane));
      kinds.add(floats ? std::bit_cast<float>(bits) : element(watch, bits, 0));
      if (!floats && watch.pairs) kinds.add(element(watch, bits, 1));
    }
  }
  return kinds;
}

[[gnu::noinline]] void examine_non_finite(const Op& op, Warp& warp, LaneMask lanes, LaneMask suspects) {
  const auto watch = unpack_mode<NarrowWatch>(op.node->mode);
  const std::span<const Reg> inputs = op.node->inputs;
  // With a mask there are many, so the first and the last lane stand for the others.
  for (unsigned lane : EachLane(lane_bit(first_lane(suspects)) | std::bit_floor(suspects))) {
    const Kinds out = kinds_in(warp, watch, inputs.first(watch.results), false, lane_bit(lane));
    const Kinds in = kinds_in(warp, watch, inputs.subspan(watch.results), watch.from_floats,
                              watch.across_lanes ? lanes : lane_bit(lane));
    const bool has_no_cause = warp.narrow_faults == 0 && warp.overflow_site == nullptr && warp.nan_site == nullptr;
    if ((in.nan || in.positive) && has_no_cause)
      warp.block->grid->fed_non_finite.store(true, std::memory_order_relaxed);
    if (out.infinite() && !in.infinite() && !in.nan) {
      report_once(warp, FaultKind::kNarrowOverflow, op.site, lane, significand_bits(watch));
    } else if (out.nan && !in.nan) {
      report_once(warp, FaultKind::kNarrowNan, op.site, lane, significand_bits(watch));
    } else if (watch.from_floats && in.nan && warp.nan_site != nullptr) {
      report_once(warp, FaultKind::kNarrowNan, warp.nan_site, lane, kFloatBits);
    } else if (watch.from_floats && in.infinite() && warp.overflow_site != nullptr) {
      report_once(warp, FaultKind::kNarrowOverflow, warp.overflow_site, lane, kFloatBits);
    }
  }
}

// `Exponents` has all the bits of the exponent of each element. One more than that carries into the sign.
template <uint32_t Exponents>
void watch_finiteness(const Op& op, Warp& warp, LaneMask lanes) {
  constexpr uint32_t kUnits = Exponents & ~(Exponents << 1);
  uint32_t suspects = 0;
  for (unsigned at = 0, count = unpack_mode<NarrowWatch>(op.node->mode).results; at < count; ++at) {
    const uint32_t* results = warp.cells<uint32_t>(op.at[at]);
    for_all_lanes([&](unsigned lane) {
      suspects |= (((results[lane] & Exponents) + kUnits) & 0x80008000) != 0 ? kLaneBits<uint32_t>[lane] : 0;
    });
  }
  if ((suspects & lanes) != 0) [[unlikely]]
    examine_non_finite(op, warp, lanes, suspects & lanes);
}

[[gnu::noinline]] void add_lost_terms(const Op& op, Warp& warp, LaneMask lanes) {
  const auto watch = unpack_mode<NarrowWatch>(op.node->mode);
  const std::vector<Reg>& inputs = op.node->inputs;
  for (unsigned lane : EachLane(lanes)) {
    auto lost = std::bit_cast<std::array<float, 2>>(warp.cells<uint64_t>(op.at[0])[lane]);
    for (unsigned half = 0; half < (watch.pairs ? 2 : 1); ++half) {
      const auto value = [&](size_t input) {
        return element(watch, warp.cells<uint32_t>(op.at[1 + input])[lane], half);
      };
      if (value(0) != value(1)) continue;
      lost[half] += value(3) * (inputs.size() > 4 ? value(4) : 1);
      if (std::isfinite(value(0)) && std::abs(lost[half]) > kStalledShare * std::abs(value(0)) && value(0) != 0)
        report_once(warp, FaultKind::kSumStalls, op.site, lane, significand_bits(watch));
    }
    warp.cells<uint64_t>(op.at[0])[lane] = std::bit_cast<uint64_t>(lost);
  }
}

// What was lost is forgotten whenever the sum moves, so it is all of one standstill.
void watch_sum(const Op& op, Warp& warp, LaneMask lanes) {
  const uint32_t *after = warp.cells<uint32_t>(op.at[1]), *before = warp.cells<uint32_t>(op.at[2]);
  const bool pairs = unpack_mode<NarrowWatch>(op.node->mode).pairs;
  uint32_t low = 0, high = 0;
  for_all_lanes([&](unsigned lane) {
    low |= ((after[lane] ^ before[lane]) & 0xFFFF) == 0 ? kLaneBits<uint32_t>[lane] : 0;
    high |= (after[lane] ^ before[lane]) >> 16 == 0 ? kLaneBits<uint32_t>[lane] : 0;
  });
  if (!pairs) high = 0;
  uint64_t* lost = warp.cells<uint64_t>(op.at[0]);
  if (lanes == kAllLanes && (low | high) == 0) return static_cast<void>(std::fill_n(lost, kLanes, 0));
  for (unsigned lane : EachLane(lanes))
    lost[lane] &= (has_lane(low, lane) ? 0xFFFFFFFF : 0) | (has_lane(high, lane) ? ~uint64_t{0} << 32 : 0);
  if (warp.narrow_faults == 0) add_lost_terms(op, warp, lanes & (low | high));
}

}  // namespace

Handler finiteness_handler(const NarrowWatch& watch, VectorPath path) {
  if (watch.bfloat)
    return watch.pairs ? vectorised<watch_finiteness<0x7F807F80>>(path) : vectorised<watch_finiteness<0x7F80>>(path);
  return watch.pairs ? vectorised<watch_finiteness<0x7C007C00>>(path) : vectorised<watch_finiteness<0x7C00>>(path);
}

Handler stall_handler(VectorPath path) { return vectorised<watch_sum>(path); }

}  // namespace warpwise::engine
