#include "front/python/wording.hpp"

#include <gtest/gtest.h>

namespace warpwise::python {
namespace {

using report::Finding;
using report::Kind;

class WordingTest : public testing::Test {
 protected:
  WordingTest() {
    wording.speak(Stack::kTorch);
    wording.speak(Stack::kNumba);
    wording.describe("blend", {"blend", Stack::kTriton});
    wording.describe("cudapy::transpose[abi:v1]", {"transpose", Stack::kNumba});
    wording.describe("cupy_sum", {"cupy_sum", Stack::kCupy, true});
  }
  bool is_kept(Kind kind, const char* kernel, const char* message = "") const {
    Finding finding{.kind = kind, .message = message, .kernel = kernel};
    return wording.translate(finding, std::nullopt);
  }

  Wording wording;
};

TEST_F(WordingTest, TritonGetsItsOwnAdviceAndTheLaunch) {
  Finding finding{.kind = Kind::kRace, .message = "unordered write by different blocks", .kernel = "blend"};
  ASSERT_TRUE(wording.translate(finding, report::Location{"train.py", 7}));
  EXPECT_EQ(finding.message, "unordered write by different programs");
  EXPECT_NE(finding.help.find("tl.atomic_add"), std::string::npos);
  ASSERT_EQ(finding.notes.size(), 1);
  EXPECT_EQ(finding.notes[0].location.value_or(report::Location{}).line, 7);
}

TEST_F(WordingTest, NumbaGetsItsOwnNames) {
  Finding finding{.kind = Kind::kRace,
                  .message = "write of shared variable `_cudapy_smem_0` (64 bytes)",
                  .kernel = "cudapy::transpose[abi:v1]",
                  .help = "put __syncthreads() between"};
  ASSERT_TRUE(wording.translate(finding, std::nullopt));
  EXPECT_EQ(finding.kernel, "transpose");
  EXPECT_EQ(finding.message, "write of a shared array (64 bytes)");
  EXPECT_EQ(finding.help, "put cuda.syncthreads() between");
}

TEST_F(WordingTest, TheKernelInANoteChoosesTheAdvice) {
  Finding finding{.kind = Kind::kUninitialized, .notes = {{"`blend` was launched with grid 5 and block 128 at"}}};
  ASSERT_TRUE(wording.translate(finding, std::nullopt));
  EXPECT_NE(finding.help.find("triton.cdiv"), std::string::npos);
}

TEST_F(WordingTest, OnlyWhatTheUserCanChangeIsKept) {
  EXPECT_TRUE(is_kept(Kind::kOutOfBounds, "cupy_sum"));
  EXPECT_FALSE(is_kept(Kind::kRace, "cupy_sum"));
  EXPECT_FALSE(is_kept(Kind::kBankConflict, "blend"));
  EXPECT_TRUE(is_kept(Kind::kBankConflict, "of_an_extension"));
  EXPECT_FALSE(is_kept(Kind::kLeak, "of_an_extension"));
  EXPECT_FALSE(is_kept(Kind::kRace, "blend", "lanes store equal values to one place in dynamic shared memory"));
  EXPECT_FALSE(is_kept(Kind::kRace, "blend", "unordered write and write of dynamic shared memory (8 bytes)"));
  EXPECT_TRUE(is_kept(Kind::kRace, "blend", "unordered write and read of dynamic shared memory (8 bytes)"));
  EXPECT_TRUE(is_kept(Kind::kRace, "blend", "lanes store equal values to one place in a 64-byte buffer"));
}

TEST_F(WordingTest, AnExtensionWithoutPtxGetsTheCommandThatRebuildsIt) {
  report::Failure failure{.message = "the kernels in ops.so hold no PTX", .unsupported = true};
  wording.translate(failure);
  EXPECT_NE(failure.help.find("TORCH_CUDA_ARCH_LIST"), std::string::npos);
}

}  // namespace
}  // namespace warpwise::python
