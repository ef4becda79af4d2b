#include "checks/race/knowledge.hpp"

#include <gtest/gtest.h>

#include <map>
#include <vector>

#include "random.hpp"

namespace warpwise::checks {
namespace {

struct Clock {
  Knowledge knowledge;
  std::map<uint64_t, uint32_t> model;

  void join(const Clock& other) {
    knowledge.join(other.knowledge);
    for (const auto& [key, time] : other.model) model[key] = std::max(model[key], time);
  }
};

// Close together, one bit apart, and anywhere at all: each makes a trie of another shape.
std::vector<uint64_t> make_keys(tests::Random& random) {
  std::vector<uint64_t> keys = {0, ~uint64_t{0}, uint64_t{1} << 63};
  while (keys.size() < 40) {
    keys.push_back(random.below(16));
    keys.push_back(keys[random.below(keys.size())] ^ uint64_t{1} << random.below(64));
    keys.push_back(random.bits());
  }
  return keys;
}

// Every clock is compared after each step, since a join must not change those that share its nodes.
TEST(Knowledge, AgreesWithAMapOfLatestTimes) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    tests::Random random(seed);
    const std::vector<uint64_t> keys = make_keys(random);
    std::vector<Clock> clocks(5);
    for (int step = 0; step < 200; ++step) {
      Clock& changed = clocks[random.below(clocks.size())];
      const uint64_t key = keys[random.below(keys.size())], choice = random.below(10);
      const uint32_t time = 1 + random.below(50);
      if (choice < 5) changed.join({Knowledge(key, time), {{key, time}}});
      if (choice >= 5 && choice < 9) changed.join(clocks[random.below(clocks.size())]);
      if (choice == 9) changed = {};

      for (const Clock& clock : clocks) {
        ASSERT_EQ(clock.knowledge.empty(), clock.model.empty()) << "seed " << seed << ", step " << step;
        for (uint64_t asked : keys) {
          ASSERT_EQ(clock.knowledge.time_of(asked), clock.model.contains(asked) ? clock.model.at(asked) : 0)
              << "seed " << seed << ", step " << step << ", key " << asked;
        }
      }
    }
  }
}

}  // namespace
}  // namespace warpwise::checks
