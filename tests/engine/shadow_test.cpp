#include <gtest/gtest.h>

#include "harness.hpp"

namespace warpwise::engine::test {
namespace {

TEST(Definedness, ABranchFaultsOnlyOnBitsThatAreUnset) {
  const auto faults_with = [](uint32_t mask) {
    Harness harness("shadow.ptx");
    Allocation& word = harness.allocate(sizeof(int));
    word.storage.fill(0, 0, 1);
    return harness.run("branch_on_bits", {}, {word.address, mask}).fault_kinds();
  };
  EXPECT_TRUE(faults_with(0xFF).empty());
  EXPECT_EQ(faults_with(0x100), std::vector{FaultKind::kUnsetBranch});
}

TEST(Definedness, UnsetBitsFollowAShuffleWithTheirOrigin) {
  Harness harness("shadow.ptx");
  Allocation &in = harness.allocate(32 * sizeof(int)), &out = harness.allocate(in.size);
  in.storage.fill(0, 0, 31 * sizeof(int));
  EXPECT_TRUE(harness.run("swap_neighbours", {.block = {32, 1, 1}}, {in.address, out.address}).faults.empty());
  const uint64_t unset = out.storage.find_unset(0, out.size);
  EXPECT_EQ(unset, 30 * sizeof(int));
  EXPECT_EQ(out.storage.find_set(unset, out.size), 31 * sizeof(int));
  EXPECT_EQ(harness.machine().origins()[out.storage.origin(unset)].serial, in.serial);
}

struct Cancellation {
  float value, error;
  bool blamed;
};

// (1e8 + 1) - 1e8 in single precision.
Cancellation cancel_under(const PrecisionPolicy& policy) {
  MachineOptions options = Harness::default_options();
  options.precision_policy = policy;
  Harness harness("shadow.ptx", options);
  const Allocation &in = harness.upload(std::vector{1e8F, 1.0F}), &out = harness.allocate(sizeof(float));
  harness.run("cancel", {}, {in.address, out.address});
  const auto* errors = reinterpret_cast<const float*>(out.storage.errors());
  return {download<float>(out)[0], errors != nullptr ? *errors : 0, out.storage.lossy_origin != 0};
}

TEST(RoundingErrors, TheEngineCarriesThemAndJudgesNone) {
  const Cancellation result = cancel_under({});
  EXPECT_EQ(result.value, 0);
  EXPECT_EQ(result.error, 1);
  EXPECT_FALSE(result.blamed);
}

TEST(RoundingErrors, ThePolicyDecidesWhichAreKeptAndBlamed) {
  EXPECT_EQ(cancel_under({.rounds_on_purpose = [](const Addition&) { return true; }}).error, 0);
  EXPECT_EQ(
      cancel_under({.judge = [](const AnyComputation&, VectorPath) { return Verdicts{.drop = kAllLanes}; }}).error, 0);
  EXPECT_TRUE(cancel_under({.has_lost_digits = [](const AnyTracked&) { return true; }}).blamed);
}

}  // namespace
}  // namespace warpwise::engine::test
