// The addresses are sorted, after which each unit begins where one differs enough from the one before it.
#include "perf/spread.hpp"

#include <algorithm>
#include <utility>

#include "engine/code/simd.hpp"
#include "perf/passes.hpp"

namespace warpwise::perf {
namespace {

using engine::kLanes;
namespace simd = engine::simd;
using simd::Integers;
using simd::kWidth;
using simd::Words;

constexpr unsigned kVectors = kLanes / kWidth;
using Addresses = Words[kVectors];

// Orders each element with the one whose index differs from its own by `Flip`: one stage of a bitonic sort.
template <unsigned Flip, unsigned... Index>
[[gnu::always_inline]] inline void exchange(Addresses& all, std::integer_sequence<unsigned, Index...>) {
  constexpr unsigned kUpper = std::bit_floor(Flip);
  Addresses partners;
  for (unsigned at = 0; at < kVectors; ++at) {
    const Words& other = all[at ^ Flip / kWidth];
    partners[at] = __builtin_shufflevector(other, other, (Index ^ Flip % kWidth)...);
  }
  for (unsigned at = 0; at < kVectors; ++at) {
    const Words own = all[at], other = partners[at], least = own < other ? own : other, most = simd::max(own, other);
    all[at] = (at * kWidth & kUpper) != 0
                  ? most
                  : __builtin_shufflevector(least, most, ((Index & kUpper) != 0 ? kWidth + Index : Index)...);
  }
}

template <unsigned... Flips>
[[gnu::always_inline]] inline void exchange_in_turn(Addresses& all) {
  (exchange<Flips>(all, std::make_integer_sequence<unsigned, kWidth>{}), ...);
}

// The first element stands before itself.
[[gnu::always_inline]] inline Words predecessors(const Addresses& all, unsigned at) {
  return at == 0 ? __builtin_shufflevector(all[0], all[0], 0, 0, 1, 2, 3, 4, 5, 6)
                 : __builtin_shufflevector(all[at - 1], all[at], 7, 8, 9, 10, 11, 12, 13, 14);
}

Spread measure(const engine::Access& access, engine::LaneMask lanes) {
  // The other lanes take the address of one of these.
  const uint32_t stand_in = access.offsets[engine::first_lane(lanes)];
  const auto bits = [](unsigned at) { return &engine::kLaneBits<uint32_t>[at * kWidth]; };
  Addresses all;
  Integers descends{};
  for (unsigned at = 0; at < kVectors; ++at) {
    const Words own = simd::load<Words>(access.offsets + at * kWidth);
    all[at] = ((simd::load<Words>(bits(at)) & lanes) != 0 ? own : stand_in) +
              static_cast<uint32_t>(access.address % kLineBytes);
    descends |= all[at] < predecessors(all, at);
  }
  if (simd::any(descends)) exchange_in_turn<1, 3, 1, 7, 2, 1, 15, 4, 2, 1, 31, 8, 4, 2, 1>(all);

  // Each count has a byte of `counts`. An access is aligned to its width, so its first bank stands for all of them.
  Words counts{}, new_words{}, banks{};
  for (unsigned at = 0; at < kVectors; ++at) {
    const auto change = reinterpret_cast<Integers>((all[at] ^ predecessors(all, at)) / kWordBytes);
    const auto begins = [&change](uint32_t unit_bytes, Words& to, const Words& marks) {
      to += reinterpret_cast<Words>(change >= static_cast<int32_t>(unit_bytes / kWordBytes)) & marks;
    };
    counts += reinterpret_cast<Words>(all[at] != predecessors(all, at)) & 1;
    begins(kSectorBytes, counts, Words{} + (1 << 8));
    begins(kBurstBytes, counts, Words{} + (1 << 16));
    begins(kLineBytes, counts, Words{} + (1 << 24));
    begins(kWordBytes, new_words, simd::load<Words>(bits(at)));
    banks |= (Words{} + 1) << (all[at] / kWordBytes % kLanes);
  }
  uint32_t sum = 0x01010101;
  for (unsigned at = 0; at < kWidth; ++at) sum += counts[at];
  const engine::LaneMask leaders = simd::joined_bits(new_words) | 1;
  const uint32_t distinct = std::popcount(leaders);
  Spread spread{sum & 0xFF,      distinct * ((access.width + kWordBytes - 1) / kWordBytes),
                sum >> 8 & 0xFF, sum >> 16 & 0xFF,
                sum >> 24,       1};
  const uint32_t used_banks = std::popcount(simd::joined_bits(banks));
  if (used_banks == 1) spread.most_words_in_a_bank = distinct;
  if (used_banks == 1 || used_banks == distinct) return spread;
  uint32_t sorted[kLanes];
  uint8_t sharers[kLanes] = {};
  for (unsigned at = 0; at < kVectors; ++at) simd::store(sorted + at * kWidth, all[at] / kWordBytes % kLanes);
  for (unsigned at : engine::EachLane(leaders))
    spread.most_words_in_a_bank = std::max<uint32_t>(spread.most_words_in_a_bank, ++sharers[sorted[at]]);
  return spread;
}

}  // namespace

Spread spread_of(const engine::Access& access, engine::LaneMask lanes, engine::VectorPath path) {
  return engine::vectorised<measure>(path)(access, lanes);
}

}  // namespace warpwise::perf
