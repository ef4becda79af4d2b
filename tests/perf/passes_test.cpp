#include "perf/passes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <set>

namespace warpwise::perf {
namespace {

using engine::Access;
using engine::Space;

// Lane l accesses element index(l) of an array at `array`.
Access request(Space space, uint32_t width, const std::function<uint32_t(unsigned)>& index,
               engine::LaneMask lanes = engine::kAllLanes, uint64_t array = 4096) {
  Access access{.width = width, .lanes = lanes, .kind = engine::AccessKind::kLoad, .space = space};
  uint32_t least = ~0U;
  for (unsigned lane : engine::EachLane(lanes)) least = std::min(least, access.offsets[lane] = index(lane) * width);
  for (unsigned lane : engine::EachLane(lanes))
    access.span = std::max(access.span, (access.offsets[lane] -= least) + width);
  access.address = array + least;
  return access;
}

auto stride(uint32_t step, uint32_t first = 0) {
  return [=](unsigned lane) { return first + lane * step; };
}

Passes modern(const Access& access) { return count_passes(access, Coalescing::kWarp); }
Passes early(const Access& access) { return count_passes(access, Coalescing::kHalfWarp); }

TEST(Passes, EqualAPlainCountOfTheBytesTouched) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const uint32_t width = 1U << trial % 5, range = 1U << random() % 14;
    const Access access = request(
        Space::kGlobal, width, [&](unsigned) { return random() % range; }, random() | 1);
    std::set<uint64_t> sectors, lines;
    std::map<uint64_t, std::set<uint64_t>> words_by_bank;
    for (unsigned lane : engine::EachLane(access.lanes)) {
      for (uint64_t byte = 0; byte < width; ++byte) {
        const uint64_t address = access.address + access.offsets[lane] + byte;
        sectors.insert(address / 32);
        lines.insert(address / 128);
        words_by_bank[address / 4 % 32].insert(address / 4);
      }
    }
    size_t deepest = 0;
    for (const auto& [bank, words] : words_by_bank) deepest = std::max(deepest, words.size());
    const Passes passes = modern(access);
    ASSERT_EQ(std::tuple(passes.sectors, passes.lines, passes.wavefronts),
              std::tuple(sectors.size(), lines.size(), deepest));
  }
}

TEST(Passes, TheClosedFormAgreesWithTheGeneralOne) {
  const auto figures = [](const Passes& of) {
    return std::tuple(of.bytes, of.sectors, of.ideal_sectors, of.lines, of.memory_bytes);
  };
  for (uint32_t width = 1; width <= 16; width *= 2) {
    for (uint32_t first = 0; first < 40; ++first) {
      for (unsigned count = 1; count <= 32; ++count) {
        const Access access = request(Space::kGlobal, width, stride(1, first), engine::lanes_below(count));
        ASSERT_EQ(figures(count_contiguous_passes(access)), figures(modern(access)));
      }
    }
  }
}

TEST(Passes, SharedMemoryBroadcastsAndServesWideAccessesInPhases) {
  EXPECT_EQ(modern(request(Space::kShared, 4, stride(32))).wavefronts, 32);
  EXPECT_EQ(modern(request(Space::kShared, 4, stride(33))).wavefronts, 1);
  EXPECT_EQ(modern(request(Space::kShared, 4, stride(0))).wavefronts, 1);
  EXPECT_EQ(modern(request(Space::kShared, 8, stride(1))).wavefronts, 2);
  EXPECT_EQ(modern(request(Space::kShared, 8, stride(1))).ideal_wavefronts, 2);
  EXPECT_EQ(modern(request(Space::kShared, 8, stride(0))).wavefronts, 1);
  EXPECT_EQ(modern(request(Space::kShared, 16, stride(2))).wavefronts, 8);
}

TEST(Passes, TheConstantCacheTakesATurnForEachAddress) {
  EXPECT_EQ(modern(request(Space::kConst, 4, [](unsigned lane) { return lane % 5; })).turns, 5);
}

TEST(Passes, EarlyCardsMergeOnlyAlignedHalfWarpsInOrder) {
  EXPECT_EQ(early(request(Space::kGlobal, 4, stride(1))).sectors, 2);
  EXPECT_EQ(early(request(Space::kGlobal, 4, stride(1), 0xFFFF)).sectors, 1);
  EXPECT_EQ(early(request(Space::kGlobal, 4, stride(1), 0x0F0F)).sectors, 1);
  EXPECT_EQ(early(request(Space::kGlobal, 16, stride(1))).sectors, 4);
  EXPECT_EQ(early(request(Space::kGlobal, 4, stride(1, 8), 0xFF)).sectors, 8);
  EXPECT_EQ(early(request(Space::kGlobal, 4, stride(0))).sectors, 32);
  EXPECT_EQ(early(request(Space::kGlobal, 2, stride(1))).sectors, 32);
  EXPECT_EQ(early(request(Space::kShared, 4, stride(16))).wavefronts, 32);
  EXPECT_EQ(early(request(Space::kShared, 4, stride(1))).wavefronts, 2);
}

}  // namespace
}  // namespace warpwise::perf
