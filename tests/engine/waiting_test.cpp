// Generated relays: the host, the blocks of two launches, and the warps and lanes of a block pass a baton in a random
// order, and each waits for it in a way of its own. The baton is a counter that the holder of turn k raises to k + 1.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>

#include "harness.hpp"
#include "ptx/parser.hpp"

namespace warpwise::engine::test {
namespace {

struct Style {
  // Leaves the loop that starts at the label {0} once the baton, at %rd0, is {1}.
  const char* code;
  bool repeats = true;  // Whether it comes back to one state, or follows from memory alone, so that a hang is provable.
  bool whole_block = false;
};

#define TEST_BATON "setp.ne.u32 %p0, %r0, {1}; @%p0 bra {0};"
constexpr Style kStyles[] = {
    {"{0}: ld.volatile.global.u32 %r0, [%rd0];" TEST_BATON},
    {"{0}: atom.global.add.u32 %r0, [%rd0], 0;" TEST_BATON},
    {"{0}: fence.sc.gpu; ld.global.u32 %r0, [%rd0];" TEST_BATON},
    {"{0}: add.u32 %r1, %r1, 1; nanosleep.u32 %r1; ld.acquire.gpu.global.u32 %r0, [%rd0];" TEST_BATON},
    {"{0}: {{ .param .u64 a; .param .u32 b; st.param.u64 [a], %rd0; call (b), peek, (a); ld.param.u32 %r0, [b]; "
     "}}" TEST_BATON},
    // It looks only on every fourth trip.
    {"{0}: add.u32 %r1, %r1, 1; and.b32 %r1, %r1, 3; setp.ne.u32 %p0, %r1, 0; @%p0 bra {0};"
     "ld.volatile.global.u32 %r0, [%rd0];" TEST_BATON},
    // A wait at the very head of a counted loop, so that the two loops are one.
    {"mov.u32 %r1, 0; {0}: ld.volatile.global.u32 %r0, [%rd0];" TEST_BATON
     "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 1; @%p0 bra {0};"},
    // It gives up after 2^22 tries, and then spoils the relay.
    {"mov.u32 %r1, 0; {0}: add.u32 %r1, %r1, 1; setp.eq.u32 %p0, %r1, 4194304; @%p0 trap;"
     "ld.volatile.global.u32 %r0, [%rd0];" TEST_BATON,
     false},
    // It shows that it is alive.
    {"{0}: add.u32 %r1, %r1, 1; st.volatile.global.u32 [%rd0+4], %r1; ld.volatile.global.u32 %r0, [%rd0];" TEST_BATON,
     false},
    {"{0}: ld.volatile.global.u32 %r0, [%rd0]; setp.eq.u32 %p0, %r0, {1}; bar.red.or.pred %p0, 0, %p0; @!%p0 bra {0};",
     true, true},
    {"{0}: setp.eq.u32 %p0, %r3, 0; @%p0 ld.volatile.global.u32 %r0, [%rd0]; @%p0 st.shared.u32 [seen], %r0; bar.sync "
     "0;"
     "ld.shared.u32 %r0, [seen]; bar.sync 0;" TEST_BATON,
     false, true},
};
#undef TEST_BATON

constexpr unsigned kTurns = 12, kRelayThreads = 64;
constexpr unsigned kRunnersOfABlock[] = {0, 1, 2, 32};  // Three lanes of one warp, and another warp.

struct Relay {
  struct Options {
    unsigned launches = 1;
    bool host_runs = false;
    std::optional<unsigned> dropped_turn;  // Its holder does not pass the baton on.
    bool only_repeating = false;
  };

  Relay(uint64_t seed, const Options& options) : blocks(options.launches) {
    std::mt19937_64 random(seed);
    for (unsigned& count : blocks) count = 1 + random() % 5;
    const uint64_t acts_as_one = random();  // A bit for each block.
    std::map<std::tuple<unsigned, unsigned, unsigned>, std::string> parts;
    for (unsigned turn = 0; turn < kTurns; ++turn) {
      const bool passes = turn != options.dropped_turn;
      // After a dropped turn, a kernel must be left waiting.
      if (options.host_runs && passes && turn + 1 < kTurns && random() % 4 == 0) {
        host_turns.push_back(turn);
        continue;
      }
      const unsigned launch = random() % blocks.size(), block = random() % blocks[launch];
      const bool whole = (acts_as_one >> (8 * launch + block) & 1) != 0;
      const Style* style = nullptr;
      while (style == nullptr || (style->whole_block && !whole) || (options.only_repeating && !style->repeats) ||
             (whole && !style->whole_block && random() % 2 == 0))
        style = &kStyles[random() % std::size(kStyles)];
      std::string& part = parts[{launch, block, whole ? kRelayThreads : kRunnersOfABlock[random() % 4]}];
      part += fmt::format(fmt::runtime(style->code), fmt::format("wait{}", turn), turn) + "\n";
      if (whole) part += "bar.sync 0; setp.eq.u32 %p1, %r3, 0;";
      if (passes) part += fmt::format("{} st.volatile.global.u32 [%rd0], {};\n", whole ? "@%p1" : "", turn + 1);
    }
    ptx =
        ".version 8.0\n.target sm_90\n.address_size 64\n.func (.param .u32 value) peek(.param .u64 at) {"
        ".reg .b32 %r; .reg .b64 %rd; ld.param.u64 %rd, [at]; ld.volatile.global.u32 %r, [%rd];"
        "st.param.u32 [value], %r; ret; }\n";
    for (unsigned launch = 0; launch < blocks.size(); ++launch) {
      ptx += fmt::format(
          ".visible .entry relay{}(.param .u64 baton) {{ .reg .pred %p<2>; .reg .b32 %r<4>; .reg .b64 %rd0;"
          ".shared .u32 seen; ld.param.u64 %rd0, [baton]; mov.u32 %r0, 0; mov.u32 %r1, 0; mov.u32 %r2, %ctaid.x;"
          "mov.u32 %r3, %tid.x;\n",
          launch);
      for (const auto& [runner, part] : parts) {
        const auto [its_launch, block, thread] = runner;
        if (its_launch != launch) continue;
        const std::string past = fmt::format("past{}_{}", block, thread);
        ptx += fmt::format("setp.ne.u32 %p0, %r2, {}; @%p0 bra {};", block, past);
        if (thread != kRelayThreads) ptx += fmt::format("setp.ne.u32 %p0, %r3, {}; @%p0 bra {};", thread, past);
        ptx += fmt::format("\n{}ret; {}:\n", part, past);
      }
      ptx += "ret; }\n";
    }
  }

  // Takes the launches and the host in turn, as the scheduler of streams does. Returns where the baton got to.
  unsigned run(unsigned jobs) const {
    Harness harness(ptx::parse(ptx), {.jobs = jobs});
    const Allocation& buffer = harness.upload(std::vector{0U, 0U});
    const std::atomic_ref baton(*reinterpret_cast<unsigned*>(buffer.storage.bytes()));
    std::vector<std::unique_ptr<Launch>> launches;
    for (unsigned at = 0; at < blocks.size(); ++at) {
      LaunchConfig config{
          .grid = {blocks[at], 1, 1}, .block = {kRelayThreads, 1, 1}, .parameters = std::vector<uint8_t>(8)};
      std::memcpy(config.parameters.data(), &buffer.address, 8);
      const Kernel& kernel = harness.kernel(fmt::format("relay{}", at));
      launches.push_back(std::make_unique<Launch>(harness.machine(), kernel, config, std::vector<Observer*>{}));
    }
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::unique_ptr<Launch>& launch : launches) {
        const uint64_t epoch = launch->epoch();
        const Outcome outcome = launch->run();
        moved |= outcome != Outcome::kStalled || launch->epoch() != epoch;
        EXPECT_EQ(launch->error(), DeviceError::kNone);
        if (outcome == Outcome::kFinished) launch.reset();
      }
      std::erase(launches, nullptr);
      for (; std::ranges::count(host_turns, baton.load()) != 0; moved = true) ++baton;
    }
    EXPECT_EQ(launches.empty(), baton == kTurns);
    for (const std::unique_ptr<Launch>& launch : launches) launch->give_up();
    return baton;
  }

  std::vector<unsigned> blocks, host_turns;
  std::string ptx;
};

TEST(Waiting, EveryLaneWarpAndBlockGetsItsTurn) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const Relay relay(seed, {});
    ASSERT_EQ(relay.run(1 + seed % 3), kTurns) << "seed " << seed << "\n" << relay.ptx;
  }
}

TEST(Waiting, EveryLaunchAndTheHostGetTheirTurn) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    // A launch that stores while it waits keeps its first turn for a second, so few of those are tried.
    const Relay relay(seed, {.launches = 2, .host_runs = true, .only_repeating = seed != 0});
    ASSERT_EQ(relay.run(1 + seed % 3), kTurns) << "seed " << seed << "\n" << relay.ptx;
  }
}

TEST(Waiting, ADroppedBatonIsAHangOnlyOnceItHasGotThatFar) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const unsigned dropped = seed % (kTurns - 1);
    const Relay relay(seed, {.launches = 2, .host_runs = true, .dropped_turn = dropped, .only_repeating = true});
    ASSERT_EQ(relay.run(1 + seed % 3), dropped) << "seed " << seed << "\n" << relay.ptx;
  }
}

}  // namespace
}  // namespace warpwise::engine::test
