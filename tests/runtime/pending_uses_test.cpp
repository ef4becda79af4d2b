#include "checks/host/pending_uses.hpp"

#include <gtest/gtest.h>

#include <random>

namespace warpwise::checks::host {
namespace {

class PendingUsesTest : public testing::Test {
 protected:
  void add(Moment moment, uint64_t begin, uint64_t end, bool writes) {
    uses.add({std::make_shared<Activity>(Activity{.moment = moment}), {&allocation, writes, {begin, end}}});
  }
  std::multiset<std::pair<uint32_t, uint64_t>> overlaps(uint64_t begin, uint64_t end, bool writes,
                                                        const Clock& clock = {}) const {
    std::multiset<std::pair<uint32_t, uint64_t>> found;
    uses.each_overlap({begin, end}, writes, clock, [&](const PendingUses::Entry& entry, uint64_t /*offset*/) {
      found.emplace(entry.activity->moment.timeline, entry.activity->moment.tick);
      return true;
    });
    return found;
  }

  engine::Allocation allocation{engine::MemoryKind::kDevice, 0, 1, false, nullptr};
  PendingUses uses;
};

TEST_F(PendingUsesTest, FindsWhatAPlainListFinds) {
  struct Listed {
    Moment moment;
    uint64_t begin, end;
    bool writes;
  };
  std::mt19937 random(1);
  std::vector<Listed> list;
  for (uint64_t tick = 1; tick < 1500; ++tick) {
    const uint64_t begin = random() % 100000, end = begin + 1 + random() % (1 << random() % 15);
    const Listed next{{static_cast<uint32_t>(random() % 40), tick}, begin, end, random() % 2 == 0};
    std::multiset<std::pair<uint32_t, uint64_t>> expected;
    for (const Listed& old : list) {
      if (old.begin < end && begin < old.end && (old.writes || next.writes))
        expected.emplace(old.moment.timeline, old.moment.tick);
    }
    ASSERT_EQ(overlaps(begin, end, next.writes), expected);
    add(next.moment, begin, end, next.writes);
    list.push_back(next);
    if (random() % 8 != 0) continue;
    const Moment waited = list[random() % list.size()].moment;
    uses.retire(waited);
    std::erase_if(list, [&](const Listed& old) {
      return old.moment.timeline == waited.timeline && old.moment.tick <= waited.tick;
    });
  }
}

TEST_F(PendingUsesTest, AProgramThatNeverWaitsKeepsEveryByteInFewEntries) {
  constexpr uint64_t kCount = 50000;
  for (uint64_t tick = 1; tick <= kCount; ++tick) add({0, tick}, 2 * tick, 2 * tick + 1, true);
  EXPECT_LT(overlaps(0, 3 * kCount, false).size(), kCount / 4);
  for (const uint64_t tick : {uint64_t{1}, uint64_t{777}, kCount}) {
    EXPECT_EQ(overlaps(2 * tick, 2 * tick + 1, false).size(), 1);
    EXPECT_TRUE(overlaps(2 * tick + 1, 2 * tick + 2, false).empty());
    Clock after;
    after.set({0, tick});
    EXPECT_TRUE(overlaps(2 * tick, 2 * tick + 1, false, after).empty());
  }
}

}  // namespace
}  // namespace warpwise::checks::host
