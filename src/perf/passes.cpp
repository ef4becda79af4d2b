#include "perf/passes.hpp"

#include <algorithm>
#include <bit>

#include "perf/spread.hpp"

namespace warpwise::perf {
namespace {

using engine::Access;
using engine::EachLane;
using engine::kLanes;
using engine::LaneMask;

constexpr unsigned kHalfWarp = kLanes / 2;

Spread spread_of(const Access& access, LaneMask lanes) {
  static const engine::VectorPath path = engine::chosen_vector_path();
  return perf::spread_of(access, lanes, path);
}

uint64_t address_of(const Access& access, unsigned lane) { return access.address + access.offsets[lane]; }

// How many lanes have the same address as each lane.
std::array<uint32_t, kLanes> count_sharers(const Access& access) {
  std::array<uint32_t, kLanes> sharers{};
  for (unsigned other : EachLane(access.lanes)) {
    for (unsigned lane = 0; lane < kLanes; ++lane) sharers[lane] += access.offsets[lane] == access.offsets[other];
  }
  return sharers;
}

uint16_t count_addresses(const Access& access, LaneMask lanes) { return spread_of(access, lanes).addresses; }

// L2 updates a sector's words side by side, and one word's atomics one after the other.
uint16_t count_atomic_turns(const Access& access, const Passes& passes) {
  if (passes.bytes == engine::lane_count(access.lanes) * access.width) return passes.sectors;
  if (access.pattern == Access::Pattern::kUniform) return engine::lane_count(access.lanes);
  const auto sharers = count_sharers(access);
  uint16_t turns = 0;
  for (LaneMask left = access.lanes; left != 0;) {
    const uint64_t sector = address_of(access, engine::first_lane(left)) / kSectorBytes;
    uint32_t most = 0;
    for (unsigned lane : EachLane(left)) {
      if (address_of(access, lane) / kSectorBytes != sector) continue;
      most = std::max(most, sharers[lane]);
      left &= ~engine::lane_bit(lane);
    }
    turns += most;
  }
  return turns;
}

Passes count_global_passes(const Access& access) {
  Passes passes;
  const Spread spread = spread_of(access, access.lanes);
  passes.sectors = spread.sectors;
  passes.memory_bytes = spread.bursts * kBurstBytes;
  passes.lines = spread.lines;
  passes.bytes = std::min<uint32_t>(spread.words * kWordBytes, engine::lane_count(access.lanes) * access.width);
  passes.ideal_sectors = (passes.bytes + kSectorBytes - 1) / kSectorBytes;
  passes.wavefronts = spread.most_words_in_a_bank;
  passes.ideal_wavefronts = (passes.bytes + kLineBytes - 1) / kLineBytes;
  if (access.kind == engine::AccessKind::kAtomic) passes.turns = count_atomic_turns(access, passes);
  return passes;
}

// Whether each lane reads what the lane at this distance reads, wherever both take part.
bool pairs_agree(const Access& access, unsigned distance) {
  for (unsigned lane : EachLane(access.lanes)) {
    const unsigned partner = lane ^ distance;
    if (engine::has_lane(access.lanes, partner) && access.offsets[lane] != access.offsets[partner]) return false;
  }
  return true;
}

// A wavefront carries 128 bytes, so wide accesses go by halves or quarters of the warp. Pairs of lanes that load the
// same address need only one copy, which lets twice as many lanes go together.
unsigned lanes_per_phase(const Access& access) {
  if (access.width <= kWordBytes) return kLanes;
  const bool paired = access.kind == engine::AccessKind::kLoad && lanes_pair_up(access);
  return std::max(kLineBytes / access.width, 1U) * (paired ? 2 : 1);
}

// With no broadcast, as for atomics.
uint32_t most_lanes_in_a_bank(const Access& access, LaneMask lanes, unsigned banks) {
  std::array<uint8_t, kLanes> counts{};
  for (unsigned lane : EachLane(lanes)) ++counts[address_of(access, lane) / kWordBytes % banks];
  return std::ranges::max(counts);
}

// An addition of the constant 1 becomes an instruction that counts the lanes at each address.
bool serialises_lanes(const Access& access) {
  if (access.kind != engine::AccessKind::kAtomic) return false;
  const ptx::Operand& amount = access.site->instruction->operands.back();
  return !(access.site->counts && amount.kind == ptx::Operand::Kind::kInteger && amount.bits == 1);
}

Passes count_shared_passes(const Access& access) {
  Passes passes;
  const unsigned group = lanes_per_phase(access);
  for (unsigned first = 0; first < kLanes; first += group) {
    const LaneMask lanes = access.lanes & engine::lanes_below(group) << first;
    if (lanes == 0) continue;
    passes.wavefronts += serialises_lanes(access) ? most_lanes_in_a_bank(access, lanes, kLanes)
                                                  : spread_of(access, lanes).most_words_in_a_bank;
    ++passes.ideal_wavefronts;
  }
  if (access.kind == engine::AccessKind::kAtomic && access.site->facts.type.kind == ptx::Type::Class::kFloat) {
    const auto sharers = count_sharers(access);
    for (unsigned lane : EachLane(access.lanes)) passes.turns = std::max<uint16_t>(passes.turns, sharers[lane]);
  }
  return passes;
}

// Hardware interleaves the threads' local memory word by word, so lanes share a line if they use the same word of
// theirs.
Passes count_local_passes(const Access& access) {
  const uint64_t stack_bytes = access.storage->size() / kLanes;
  std::array<uint32_t, kLanes> words{};
  for (unsigned lane : EachLane(access.lanes))
    words[lane] = (access.base + access.offsets[lane] - lane * stack_bytes) / kWordBytes;
  Passes one_word{.bytes = static_cast<uint16_t>(engine::lane_count(access.lanes) * kWordBytes), .wavefronts = 1};
  for (LaneMask left = access.lanes; left != 0; ++one_word.lines) {
    LaneMask alike = 0;
    for (unsigned lane : EachLane(left))
      alike |= words[lane] == words[engine::first_lane(left)] ? engine::lane_bit(lane) : 0;
    one_word.sectors += count_sectors(sectors_of(alike));
    left &= ~alike;
  }
  Passes passes;
  passes.add(one_word, (access.width + kWordBytes - 1) / kWordBytes);
  return passes;
}

// Compute capability 1.0 and 1.1 merge a half-warp's accesses only if lane k takes element k of an aligned segment.
bool coalesces(const Access& access, LaneMask lanes) {
  if (access.width < kWordBytes || access.kind == engine::AccessKind::kAtomic) return false;
  const auto segment = [&](unsigned lane) { return address_of(access, lane) - lane % kHalfWarp * access.width; };
  const uint64_t start = segment(engine::first_lane(lanes));
  for (unsigned lane : EachLane(lanes)) {
    if (segment(lane) != start) return false;
  }
  return start % (kHalfWarp * access.width) == 0;
}

void add_half_warp_global(const Access& access, LaneMask lanes, Passes& passes) {
  const uint32_t count = engine::lane_count(lanes), segment_bytes = kHalfWarp * access.width;
  const uint32_t ideal = (segment_bytes + kLineBytes - 1) / kLineBytes;
  const bool merged = coalesces(access, lanes);
  passes.bytes += count * access.width;
  passes.sectors += merged ? ideal : count;
  passes.ideal_sectors += std::min(ideal, count);
  passes.memory_bytes += merged ? segment_bytes : count * kSectorBytes;
  passes.turns += count;
}

// There are 16 banks, and only a word that the whole half-warp reads is broadcast.
void add_half_warp_shared(const Access& access, LaneMask lanes, Passes& passes) {
  const uint32_t words = (access.width + kWordBytes - 1) / kWordBytes;
  const bool broadcast = access.kind == engine::AccessKind::kLoad && count_addresses(access, lanes) == 1;
  passes.wavefronts += words * (broadcast ? 1 : most_lanes_in_a_bank(access, lanes, kHalfWarp));
  passes.ideal_wavefronts += words;
}

Passes count_half_warp_passes(const Access& access) {
  Passes passes;
  for (const LaneMask half : {0x0000FFFFU, 0xFFFF0000U}) {
    if ((access.lanes & half) == 0) continue;
    (access.space == engine::Space::kShared ? add_half_warp_shared : add_half_warp_global)(access, access.lanes & half,
                                                                                           passes);
  }
  return passes;
}

}  // namespace

LineSet::LineSet(const Access& access, LaneMask lanes) {
  if (lanes == access.lanes && access.pattern != Access::Pattern::kScattered) {
    const uint32_t begin = access.address % kLineBytes, end = (begin + access.span + kWordBytes - 1) / kWordBytes;
    for (; count_ * kLanes < end; ++count_)
      lines_[count_] = {static_cast<uint32_t>(count_), engine::lanes_below(end - count_ * kLanes)};
    lines_[0].words &= ~engine::lanes_below(begin / kWordBytes);
    return;
  }
  constexpr unsigned kSlotBits = 7;
  std::array<uint8_t, 1 << kSlotBits> slots{};  // One more than the line's place in lines_.
  const uint32_t words = engine::lanes_below((access.width + kWordBytes - 1) / kWordBytes);
  for (unsigned lane : EachLane(lanes)) {
    const uint64_t offset = access.address % kLineBytes + access.offsets[lane];
    const uint32_t index = offset / kLineBytes;
    uint32_t slot = index * 0x9E3779B1 >> (32 - kSlotBits);
    while (slots[slot] != 0 && lines_[slots[slot] - 1].index != index) slot = (slot + 1) % slots.size();
    if (slots[slot] == 0) {
      lines_[count_] = {index, 0};
      slots[slot] = ++count_;
    }
    lines_[slots[slot] - 1].words |= words << offset % kLineBytes / kWordBytes;
  }
}

bool lanes_pair_up(const Access& access) { return pairs_agree(access, 1) || pairs_agree(access, 2); }

Passes count_passes(const Access& access, Coalescing coalescing) {
  if (access.space == engine::Space::kConst) return {.turns = count_addresses(access, access.lanes)};
  if (access.space == engine::Space::kLocal) return count_local_passes(access);
  if (coalescing == Coalescing::kHalfWarp) return count_half_warp_passes(access);
  return access.space == engine::Space::kShared ? count_shared_passes(access) : count_global_passes(access);
}

}  // namespace warpwise::perf
