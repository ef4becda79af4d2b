#include "engine/memory/memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "random.hpp"

namespace warpwise::engine {
namespace {

constexpr uint64_t kOverrun = 1 << 20;  // Even in a crowded arena, this far beyond an allocation is still its own.

void expect_owns_its_surroundings(const Memory& memory, const Allocation& allocation) {
  const uint64_t end = allocation.address + allocation.size;
  for (uint64_t address : {allocation.address - kOverrun, allocation.address, end, end + kOverrun}) {
    ASSERT_TRUE(Memory::in_arena(address));
    ASSERT_EQ(memory.find(address), &allocation);
  }
}

TEST(Memory, KeepsLiveAndFreedAllocationsApart) {
  constexpr MemoryKind kKinds[] = {MemoryKind::kDevice, MemoryKind::kManaged, MemoryKind::kPinned, MemoryKind::kHeap};
  tests::Random random(1);
  Memory memory(true);
  std::vector<Allocation*> all, live;
  for (int step = 0; step < 6000; ++step) {
    if (live.empty() || random.below(5) < 3) {
      const uint64_t size = random.below(uint64_t{2} << random.below(random.below(50) == 0 ? 34 : 14));
      Allocation* allocation = memory.allocate(kKinds[random.below(std::size(kKinds))], size, {});
      ASSERT_NE(allocation, nullptr) << "step " << step;
      ASSERT_EQ(allocation->address % 4096, 0U);
      ASSERT_EQ(allocation->storage.find_unset(0, size), allocation->host_visible() ? size : 0);
      all.push_back(live.emplace_back(allocation));
    } else {
      const auto freed = live.begin() + random.below(live.size());
      memory.release(**freed, {});
      live.erase(freed);
    }
  }
  EXPECT_EQ(memory.live(), live);
  for (const Allocation* allocation : all) {
    ASSERT_NO_FATAL_FAILURE(expect_owns_its_surroundings(memory, *allocation));
    ASSERT_EQ(allocation->freed, std::ranges::find(live, allocation) == live.end());
  }
}

TEST(Memory, UsesFreedAddressesAgainOnceItHasRunOutOfOthers) {
  tests::Random random(2);
  Memory memory(true);
  const Allocation* kept = memory.allocate(MemoryKind::kDevice, 100, {});
  for (int step = 0; step < 3000; ++step) {
    Allocation* allocation = memory.allocate(MemoryKind::kDevice, random.below(uint64_t{40} << 30), {});
    ASSERT_NE(allocation, nullptr) << "step " << step;
    ASSERT_NO_FATAL_FAILURE(expect_owns_its_surroundings(memory, *allocation));
    memory.release(*allocation, {});
  }
  expect_owns_its_surroundings(memory, *kept);
}

TEST(Memory, RegistersOnlyHostRangesThatDoNotOverlap) {
  tests::Random random(3);
  Memory memory(true);
  std::vector<uint8_t> host(256);
  std::vector<Allocation*> owners(host.size());
  for (int step = 0; step < 1000; ++step) {
    const uint64_t begin = random.below(host.size() - 20), size = 1 + random.below(20);
    if (Allocation* owner = owners[begin]; owner != nullptr && random.below(2) == 0) {
      memory.release(*owner, {});
      std::ranges::replace(owners, owner, nullptr);
    }
    const bool vacant = std::count(&owners[begin], &owners[begin + size], nullptr) == static_cast<ptrdiff_t>(size);
    Allocation* registered = memory.register_host(&host[begin], size, {});
    ASSERT_EQ(registered != nullptr, vacant) << "step " << step;
    if (vacant) std::fill_n(&owners[begin], size, registered);
    for (size_t at = 0; at < host.size(); ++at) {
      const Allocation* found = memory.find(reinterpret_cast<uint64_t>(&host[at]));
      ASSERT_EQ(found != nullptr && !found->freed ? found : nullptr, owners[at]) << "step " << step;
    }
  }
}

}  // namespace
}  // namespace warpwise::engine
