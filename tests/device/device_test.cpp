#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "device/plan.hpp"

namespace warpwise::device {
namespace {

const Profile& h100() { return profile_named("h100"); }

TEST(Profiles, HoldThePublishedThreads) {
  EXPECT_EQ(profile_named("quadro-fx-1800").resident_threads(), 6144);
  EXPECT_EQ(profile_named("8600m-gt").resident_threads(), 3072);
  EXPECT_EQ(profile_named("gts-450").resident_threads(), 6144);
  EXPECT_EQ(h100().resident_threads(), 270336);
  EXPECT_THROW(profile_named("h1000"), std::invalid_argument);
}

TEST(Profiles, TheH100HasTheConstantsThatCalibrationPrinted) {
  const Speed& speed = h100().speed;
  std::map<std::string, double> constants = {{"launch_ns", speed.launch_ns},
                                             {"block_start_ns", speed.block_start_ns},
                                             {"block_turn_ns", speed.block_turn_ns},
                                             {"issue_cycles", speed.issue_cycles},
                                             {"l1_latency_ns", speed.l1_latency_ns},
                                             {"l2_latency_ns", speed.l2_latency_ns},
                                             {"memory_latency_ns", speed.memory_latency_ns},
                                             {"l1_line_cycles", speed.l1_line_cycles},
                                             {"multiprocessor_bytes_per_ns", speed.multiprocessor_bytes_per_ns},
                                             {"l2_bytes_per_ns", speed.l2_bytes_per_ns},
                                             {"l2_store_bytes_per_ns", speed.l2_store_bytes_per_ns},
                                             {"l2_lines_per_ns", speed.l2_lines_per_ns},
                                             {"l2_store_lines_per_ns", speed.l2_store_lines_per_ns},
                                             {"memory_bytes_per_ns", speed.memory_bytes_per_ns},
                                             {"memory_scattered_per_ns", speed.memory_scattered_per_ns},
                                             {"atomic_ns", speed.atomic_ns},
                                             {"float_atomic_ns", speed.float_atomic_ns},
                                             {"atomic_sectors_per_ns", speed.atomic_sectors_per_ns},
                                             {"host_bytes_per_ns", speed.host_bytes_per_ns}};
  const std::string units[] = {"integer", "single",   "double_precision", "special", "matrix",
                               "shuffle", "shared",   "constant",         "texture", "barrier",
                               "branch",  "multiply", "wide_conversion"};
  for (size_t unit = 0; unit < std::size(units); ++unit) {
    constants["busy." + units[unit]] = speed.busy.*kUnits[unit];
    constants["latency." + units[unit]] = speed.latency.*kUnits[unit];
  }
  constants.erase("busy.branch");  // A branch takes no more than its issue slot.

  std::ifstream file(PROJECT_DIR "/bench/calibrate/recorded/h100.txt");
  std::string name, equals;
  std::getline(file, name);
  std::map<std::string, double> printed;
  while (file >> name >> equals) file >> printed[name];
  EXPECT_EQ(constants, printed);
}

// Recorded by bench/calibrate/occupancy.cu.
TEST(Occupancy, EqualsTheRuntimesOnAnH100) {
  std::ifstream file(PROJECT_DIR "/tests/device/occupancy.h100.txt");
  int rows = 0;
  for (std::string line; std::getline(file, line); ++rows) {
    std::istringstream row(line);
    BlockUse use;
    row >> use.registers >> use.shared_bytes;
    std::map<uint32_t, uint32_t> blocks_from;
    for (char colon = 0; row >> use.threads >> colon;) row >> blocks_from[use.threads];
    for (use.threads = 1; use.threads <= 1024; ++use.threads) {
      ASSERT_EQ(occupancy(h100().architecture, use).blocks, std::prev(blocks_from.upper_bound(use.threads))->second)
          << use.threads << " threads in " << line;
    }
  }
  EXPECT_EQ(rows, 99);
}

uint32_t toolkit_blocks(const Architecture& architecture, const BlockUse& use) {
  cudaOccDeviceProp device;
  device.computeMajor = architecture.major;
  device.computeMinor = architecture.minor;
  device.maxThreadsPerBlock = architecture.max_threads_per_block;
  device.maxThreadsPerMultiprocessor = architecture.max_threads_per_multiprocessor();
  device.regsPerBlock = architecture.registers_per_block;
  device.regsPerMultiprocessor = architecture.registers_per_multiprocessor;
  device.warpSize = kWarpSize;
  device.sharedMemPerBlock = architecture.shared_bytes_per_block;
  device.sharedMemPerMultiprocessor = architecture.shared_bytes_per_multiprocessor;
  device.numSms = 1;
  device.sharedMemPerBlockOptin = architecture.shared_bytes_per_block_opt_in;
  device.reservedSharedMemPerBlock = architecture.reserved_shared_bytes;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = architecture.max_threads_per_block;
  kernel.numRegs = use.registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = architecture.shared_bytes_per_block_opt_in;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, use.threads, use.shared_bytes),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, EqualsTheToolkitsCalculatorForEveryCardThatItKnows) {
  std::mt19937 random(5);
  for (const Profile& profile : profiles()) {
    const Architecture& architecture = profile.architecture;
    for (int trial = 0; trial < 2000 && architecture.major >= 3; ++trial) {
      const BlockUse use{static_cast<uint32_t>(random() % 1024 + 1), static_cast<uint32_t>(random() % 256) >> trial % 3,
                         random() % architecture.shared_bytes_per_block_opt_in >> trial % 7};
      ASSERT_EQ(occupancy(architecture, use).blocks, toolkit_blocks(architecture, use))
          << profile.name << " " << use.threads << " " << use.registers << " " << use.shared_bytes;
    }
  }
}

TEST(Occupancy, EarlyCardsGiveRegistersToWholeBlocks) {
  const Architecture& tesla = profile_named("9800-gt").architecture;
  EXPECT_EQ(occupancy(tesla, {256, 10}).blocks, 3);
  EXPECT_EQ(occupancy(tesla, {256, 11}).blocks, 2);
  EXPECT_EQ(occupancy(tesla, {256, 11}).limited_by, Resource::kRegisters);
  EXPECT_EQ(occupancy(tesla, {512, 17}).blocks, 0);
}

TEST(Limits, NameTheOneThatIsBroken) {
  const std::tuple<LaunchRequest, Limit, std::string> cases[] = {
      {{.grid = {0}}, Limit::kEmpty, "no blocks"},
      {{.block = {4, 0}}, Limit::kEmpty, "no threads"},
      {{.block = {512, 512}}, Limit::kThreadsPerBlock, "262144 threads, but h100 allows 1024"},
      {{.block = {1U << 31, 1U << 31, 4}}, Limit::kThreadsPerBlock, "allows 1024"},
      {{.block = {1, 1, 65}}, Limit::kBlockExtent, "z extent is 65, but h100 allows 64"},
      {{.grid = {1, 65536}}, Limit::kGridExtent, "y extent is 65536"},
      {{.block = {256}, .launch_bound = 128}, Limit::kLaunchBound, "allow 128"},
      {{.static_shared_bytes = 1, .dynamic_shared_bytes = 49152}, Limit::kSharedMemory, "opts in"},
      {{.dynamic_shared_bytes = 60001, .max_dynamic_shared_bytes = 60000}, Limit::kSharedMemory, "limit is 60000"},
      {{.static_shared_bytes = 8, .dynamic_shared_bytes = ~uint64_t{0}}, Limit::kSharedMemory, "allows 232448"},
      {{.block = {1024}, .registers = 65}, Limit::kRegisters, "65536 registers"},
      {{.grid = {265}, .block = {1024}, .cooperative = true}, Limit::kCooperativeGrid, "only 264"},
  };
  for (const auto& [launch, limit, phrase] : cases) {
    const auto broken = check_launch(h100(), launch);
    ASSERT_TRUE(broken) << phrase;
    EXPECT_EQ(broken->limit, limit) << phrase;
    EXPECT_NE(broken->message.find(phrase), std::string::npos) << broken->message;
  }
}

TEST(Limits, AllowALaunchAtEveryLimit) {
  EXPECT_FALSE(check_launch(h100(), {.grid = {0x7fffffff, 65535, 65535},
                                     .block = {16, 1, 64},
                                     .registers = 64,
                                     .dynamic_shared_bytes = 232448,
                                     .max_dynamic_shared_bytes = 232448,
                                     .launch_bound = 1024}));
}

TEST(Plan, TakesTheBlockThatFillsAMultiprocessor) {
  EXPECT_EQ(choose_plan(h100(), {{100000, 1, 1}}).block, Dim3{256});
  EXPECT_EQ(choose_plan(h100(), {{1920, 1080, 1}}).block, (Dim3{32, 8}));
  EXPECT_EQ(choose_plan(h100(), {{1 << 24, 1, 1}, 40, 100000}).occupancy.warps, 44);
  EXPECT_TRUE(choose_plan(h100(), {{1000, 1, 1}, 32, 300000}).broken);
}

TEST(Plan, AlwaysLaunchesAndCoversTheProblemOrSaysThatThreadsMustLoop) {
  std::mt19937 random(7);
  for (const Profile& profile : profiles()) {
    for (int trial = 0; trial < 100; ++trial) {
      Problem problem{{1, 1, 1}, static_cast<uint32_t>(random() % 64), random() % 16384};
      const int dimensions = trial % 3 + 1;
      for (int axis = 0; axis < dimensions; ++axis)
        problem.extent[axis] += random() % (1ULL << random() % (48 / dimensions));
      const Plan plan = choose_plan(profile, problem);
      ASSERT_FALSE(plan.broken) << plan.broken->message;
      EXPECT_EQ(plan.block.volume() % kWarpSize, 0);
      EXPECT_NE(plan.grid_stride, uint64_t{plan.grid.x} * plan.block.x >= problem.extent[0] &&
                                      uint64_t{plan.grid.y} * plan.block.y >= problem.extent[1] &&
                                      uint64_t{plan.grid.z} * plan.block.z >= problem.extent[2]);
      EXPECT_LT(uint64_t{plan.grid.x - 1} * plan.block.x, problem.extent[0]);
      EXPECT_EQ(drawbacks_of(profile, problem, plan), std::vector<std::string>{});
    }
  }
}

}  // namespace
}  // namespace warpwise::device
