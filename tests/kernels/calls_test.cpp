// What all calls promise: checked arguments, stream order, graph capture and a reusable workspace.
#include "support.hpp"
#include "warpwise/warpwise.hpp"

namespace warpwise::testing {
namespace {

class Calls : public KernelTest {
 protected:
  static constexpr size_t kN = 20000;

  void SetUp() override { check(cudaStreamCreate(&stream_)); }
  void TearDown() override { check(cudaStreamDestroy(stream_)); }

  // Adds one to x_, then passes it through each kind of kernel, each reading what the one before wrote.
  void queue_pipeline(warpwise_workspace* workspace) {
    const float identity[9] = {0, 0, 0, 0, 1, 0, 0, 0, 0};
    check(warpwise_add_f32(x_.get(), ones_.get(), x_.get(), kN, stream_));
    check(convolve(x_.get(), 800, y_.get(), 800, 200, 100, identity, 1, WARPWISE_BORDER_ZERO, stream_));
    check(warpwise_inclusive_scan_f32(y_.get(), y_.get(), kN, workspace, stream_));
    check(warpwise_compact_flagged_f32(y_.get(), odd_.get(), z_.get(), kept_.get(), kN, workspace, stream_));
    check(warpwise_max_f32(z_.get(), greatest_.get(), kN / 2, workspace, stream_));
    check(sum(z_.get(), total_.get(), kN / 2, workspace, stream_));
  }

  void expect_results_of_round(int round) {
    check(cudaStreamSynchronize(stream_));
    EXPECT_EQ(kept_.value(), kN / 2);
    EXPECT_EQ(greatest_.value(), round * kN);
    EXPECT_EQ(total_.value(), round * (kN / 2) * (kN / 2 + 1));
  }

  template <class T>
  static void poke(T* device, const T& value) {
    check(cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice));
  }

  cudaStream_t stream_ = nullptr;
  DeviceArray<float> x_{std::vector<float>(kN, 0)}, ones_{std::vector<float>(kN, 1)}, y_{kN}, z_{kN / 2}, greatest_{1};
  DeviceArray<uint8_t> odd_{tabulate(kN, [](size_t i) { return uint8_t(i % 2); })};
  DeviceArray<size_t> kept_{1};
  DeviceArray<double> total_{1};
};

TEST_F(Calls, RunInStreamOrder) {
  for (int round = 0; round < 10; ++round) queue_pipeline(workspace_);
  expect_results_of_round(10);
}

TEST_F(Calls, CanBeCapturedAndReplayed) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  queue_pipeline(workspace_);
  check(cudaStreamEndCapture(stream_, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  for (int round = 1; round <= 3; ++round) {
    check(cudaGraphLaunch(executable, stream_));
    expect_results_of_round(round);
  }
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
}

TEST_F(Calls, WorkWithAWorkspaceInTheCallersMemory) {
  const size_t bytes = warpwise_workspace_bytes();
  const DeviceArray<char> memory(std::vector<char>(bytes + 1, 5));
  warpwise_workspace* placed = nullptr;
  EXPECT_EQ(warpwise_workspace_place(&placed, memory.get(), bytes - 1, stream_), cudaErrorInvalidValue);
  EXPECT_EQ(warpwise_workspace_place(&placed, memory.get() + 1, bytes, stream_), cudaErrorInvalidValue);
  check(warpwise_workspace_place(&placed, memory.get(), bytes, stream_));
  queue_pipeline(placed);
  expect_results_of_round(1);
}

TEST_F(Calls, SurviveTheEpochWrapping) {
  warpwise_workspace* const workspace = workspace_;
  int round = 0;
  for (const uint64_t epoch : {(1U << 30) - 2, ~0U - 7}) {
    poke(&workspace->epoch, epoch);
    for (int i = 0; i < 4; ++i) {
      queue_pipeline(workspace);
      expect_results_of_round(++round);
    }
  }
}

TEST_F(Calls, ClearIdleSlotsInTurn) {
  warpwise_workspace* const workspace = workspace_;
  detail::TileSlot slot{{1, 1}};
  poke(&workspace->slots[100], slot);
  poke(&workspace->epoch, uint64_t{detail::kMaxTiles} + 100);
  check(warpwise_inclusive_scan_f32(x_.get(), x_.get(), kN, workspace, nullptr));
  check(cudaMemcpy(&slot, &workspace->slots[100], sizeof slot, cudaMemcpyDeviceToHost));
  EXPECT_EQ(slot.words[0] | slot.words[1], 0U);
}

TEST_F(Calls, RefuseBadArgumentsAndQueueNothing) {
  float* const x = x_.get();
  float* const y = y_.get();
  auto* const misaligned = reinterpret_cast<float*>(reinterpret_cast<char*>(y) + 2);
  const std::vector<cudaError_t> statuses = {
      warpwise_add_f32(nullptr, x, x, 8, stream_),
      warpwise_add_f32(x, ones_.get(), nullptr, 8, stream_),
      warpwise_add_f32(x, misaligned, x, 8, stream_),
      warpwise_add_f32(x, ones_.get(), x + 7, 8, stream_),
      warpwise_scale_f32(2, x, x, -1, stream_),
      sum(x, y, 8, nullptr, stream_),
      sum(x, static_cast<float*>(nullptr), 0, workspace_, stream_),
      dot(x, nullptr, y, 8, workspace_, stream_),
      dot(x, x, misaligned, 8, workspace_, stream_),
      warpwise_min_f32(nullptr, y, 8, workspace_, stream_),
      warpwise_inclusive_scan_f32(x + 1, x, 8, workspace_, stream_),
      warpwise_exclusive_scan_f32(ones_.get(), x, 8, nullptr, stream_),
      warpwise_compact_flagged_f32(x, odd_.get(), x, kept_.get(), 8, workspace_, stream_),
      warpwise_compact_flagged_f32(x, nullptr, y, kept_.get(), 8, workspace_, stream_),
      warpwise_compact_flagged_f32(ones_.get(), odd_.get(), x, nullptr, 8, workspace_, stream_),
      warpwise_workspace_create(nullptr),
  };
  EXPECT_EQ(statuses, std::vector(statuses.size(), cudaErrorInvalidValue));
  EXPECT_EQ(x_.download(), std::vector<float>(kN, 0));
}

TEST_F(Calls, TakeNullArraysOfLengthZero) {
  EXPECT_EQ(warpwise_add_f32(nullptr, nullptr, nullptr, 0, stream_), cudaSuccess);
  EXPECT_EQ(warpwise_inclusive_scan_f32(nullptr, nullptr, 0, workspace_, stream_), cudaSuccess);
  check(warpwise_compact_flagged_f32(nullptr, nullptr, nullptr, kept_.get(), 0, workspace_, stream_));
  check(warpwise_sum_f64(nullptr, total_.get(), 0, workspace_, stream_));
  EXPECT_EQ(kept_.value(), 0U);
  EXPECT_EQ(total_.value(), 0);
}

}  // namespace
}  // namespace warpwise::testing
