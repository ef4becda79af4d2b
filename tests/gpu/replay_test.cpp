// Whole searches, with real verification, links and restarts, on kernels that a simulated GPU runs.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "simulated_gpu.hpp"

namespace warpwise::gpu {
namespace {

using device::Dim3;
using report::TriedShape;
using report::Tuning;

constexpr uint64_t kN = 1000;

Shape flat(uint32_t blocks, uint32_t threads) { return {{blocks}, {threads}}; }

std::optional<Verdict> verdict_on(const Tuning& tuning, const Shape& shape) {
  const auto tried = std::ranges::find(tuning.shapes, shape, &TriedShape::shape);
  return tried == tuning.shapes.end() ? std::nullopt : std::optional(tried->verdict);
}

class Replay : public testing::Test {
 protected:
  // out[i] = in[i] + 2, for i below `guard`.
  Kernel add_two(Shape shape, uint64_t guard = kN) {
    return {shape, {pointer("int const*", in), pointer("int*", out)}, for_each_thread([=, this](uint64_t i, uint64_t) {
              if (i < guard) heap.at(out, i) = heap.at(in, i) + 2;
            })};
  }

  // Adds up the input, block by block, in an order that depends on the shape.
  template <class Real>
  Kernel sum_of_thirds(const std::string& type) {
    Real* total = heap.allocate<Real>(1);
    return {flat(125, 8), {pointer(type, total)}, [total](const Shape& shape, Dim3 block) {
              Real partial = 0;
              const uint64_t first = block.x * shape.block.x;
              for (uint64_t i = first; i < std::min(kN, first + shape.block.x); ++i) partial += Real(i) / 3 + Real(0.1);
              *total += partial;
            }};
  }

  Tuning tune_one(const Kernel& kernel, double tolerance = 0) {
    tuned = tune(heap, {kernel}, tolerance);
    EXPECT_TRUE(tuned.ended_right);
    return tuned.tunings.front();
  }

  Heap heap;
  int* in = heap.allocate<int>(kN, 1);
  int* out = heap.allocate<int>(kN);
  Tuned tuned;
};

TEST_F(Replay, FindsTheFastestCoveringShapeInOneRun) {
  const Tuning tuning = tune_one(add_two(flat(125, 8)));
  EXPECT_EQ(tuning.advised().shape, flat(8, 128));
  EXPECT_EQ(tuning.advised().rule, GridRule::kCovering);
  EXPECT_FALSE(tuning.shortfall);
  EXPECT_EQ(tuned.starts, 1);
}

TEST_F(Replay, KeepsTheBestShape) { EXPECT_EQ(tune_one(add_two(flat(8, 128))).best, 0); }

TEST_F(Replay, AnAnswerLeftInMemoryDoesNotMakeASmallerGridLookRight) {
  std::fill_n(out, kN, 3);
  EXPECT_EQ(tune_one(add_two(flat(125, 8))).advised().shape, flat(8, 128));
}

TEST_F(Replay, AKernelThatWritesZerosOverZerosIsStillVerified) {
  std::fill_n(in, kN, -2);
  EXPECT_EQ(tune_one(add_two(flat(125, 8))).advised().shape, flat(8, 128));
}

TEST_F(Replay, OneThreadLooksIncompleteEvenOverAStaleAnswer) {
  std::fill_n(out, kN, 3);
  const Tuning tuning = tune_one(add_two(flat(1, 1)));
  ASSERT_TRUE(tuning.shortfall);
  EXPECT_EQ(tuning.shortfall->elements, kN - 1);
  EXPECT_GE(tuning.shortfall->grid.x, kN);
}

TEST_F(Replay, AKernelWithoutAGuardIsNeitherIncompleteNorGivenSurplusThreads) {
  const Tuning tuning = tune_one(add_two(flat(25, 8), UINT64_MAX));
  EXPECT_FALSE(tuning.shortfall);
  for (const TriedShape& tried : tuning.shapes) EXPECT_EQ(tried.shape.grid.x * tried.shape.block.x, 200);
}

TEST_F(Replay, ZerosWrittenIntoPaddingAreNoticed) {
  std::fill_n(out, kN, 7);
  const Kernel clear{
      flat(125, 8), {pointer("int*", out)}, for_each_thread([this](uint64_t i, uint64_t) { heap.at(out, i) = 0; })};
  const Tuning tuning = tune_one(clear);
  EXPECT_EQ(tuning.advised().shape.grid.x * tuning.advised().shape.block.x, kN);
}

TEST_F(Replay, AnUpdateInPlaceStartsFromTheSameMemoryEachTime) {
  const Kernel twice{flat(125, 8), {pointer("int*", in)}, for_each_thread([this](uint64_t i, uint64_t) {
                       if (i < kN && i % 3 == 0) in[i] *= 2;
                     })};
  EXPECT_EQ(tune_one(twice).advised().shape, flat(8, 128));
}

TEST_F(Replay, AGridStrideLoopGetsAGridOfItsOwn) {
  Kernel kernel = add_two(flat(125, 8));
  kernel.run_block = [this](const Shape& shape, Dim3 block) {
    for (uint64_t first = block.x * shape.block.x; first < kN; first += shape.grid.x * shape.block.x) {
      std::fill(out + first, out + std::min(kN, first + shape.block.x), 5);
    }
  };
  const Tuning tuning = tune_one(kernel);
  EXPECT_EQ(tuning.advised().shape, flat(1, 128));
  EXPECT_EQ(tuning.advised().rule, GridRule::kGridStride);
}

TEST_F(Replay, ABlockForEachRowKeepsItsGrid) {
  Kernel kernel = add_two(flat(10, 32));
  kernel.run_block = [this](const Shape&, Dim3 row) {
    for (uint64_t column = 0; column < 100; ++column) heap.at(out, row.x * 100 + column) = 5;
  };
  EXPECT_EQ(tune_one(kernel).advised().shape, flat(10, 128));
}

TEST_F(Replay, AnImageIsCoveredInBothDirections) {
  Kernel kernel = add_two({{20, 13}, {2, 2}});
  kernel.run_block = for_each_thread([this](uint64_t x, uint64_t y) {
    if (x < 40 && y < 25) out[y * 40 + x] = 5;
  });
  const Shape best = tune_one(kernel).advised().shape;
  EXPECT_EQ(best.block.volume(), 128);
  EXPECT_GE(best.grid.x * best.block.x, 40);
  EXPECT_GE(best.grid.y * best.block.y, 25);
}

TEST_F(Replay, GoesOnAfterFaultsWithAFixedSharedArray) {
  int* total = heap.allocate<int>(1);
  const Kernel reduce{flat(32, 32), {pointer("int*", total)}, [=, this](const Shape& shape, Dim3 block) {
                        if (shape.block.x > 64) throw Fault();
                        for_each_thread([=, this](uint64_t i, uint64_t) { *total += i < kN ? in[i] : 0; })(shape,
                                                                                                           block);
                      }};
  const Tuning tuning = tune_one(reduce);
  EXPECT_EQ(tuning.advised().shape, flat(16, 64));
  EXPECT_EQ(verdict_on(tuning, flat(8, 128)), Verdict::kFaults);
  EXPECT_EQ(verdict_on(tuning, flat(1, 1024)), std::nullopt) << "a larger block than one that faulted";
  EXPECT_GT(tuned.starts, 1);
}

TEST_F(Replay, GoesOnAfterAHang) {
  Kernel kernel = add_two(flat(125, 8));
  kernel.run_block = [run_block = kernel.run_block](const Shape& shape, Dim3 block) {
    if (shape.block.x == 1024) pause();
    run_block(shape, block);
  };
  const Tuning tuning = tune_one(kernel);
  EXPECT_EQ(verdict_on(tuning, flat(1, 1024)), Verdict::kTimesOut);
  EXPECT_EQ(tuning.advised().shape, flat(8, 128));
}

TEST_F(Replay, PoisonThatMakesTheKernelFaultIsGivenUp) {
  Kernel kernel = add_two(flat(125, 8));
  kernel.arguments.front().type = "int*";
  kernel.run_block = [this, run_block = kernel.run_block](const Shape& shape, Dim3 block) {
    if (in[0] != 1) throw Fault();
    run_block(shape, block);
  };
  EXPECT_EQ(tune_one(kernel).advised().shape, flat(8, 128));
  EXPECT_EQ(tuned.starts, 2);
}

TEST_F(Replay, ShapesThatChangeTheResultAreListedAndNotAdvised) {
  Kernel kernel = add_two(flat(125, 8));
  kernel.run_block = [this](const Shape& shape, Dim3 block) {
    for_each_thread([&](uint64_t i, uint64_t) { i < kN ? out[i] = static_cast<int>(i % shape.block.x) : 0; })(shape,
                                                                                                              block);
  };
  const Tuning tuning = tune_one(kernel);
  EXPECT_EQ(tuning.best, 0);
  EXPECT_EQ(verdict_on(tuning, flat(8, 128)), Verdict::kDiffers);
}

TEST_F(Replay, AFloatSumNeedsATolerance) {
  const Kernel kernel = sum_of_thirds<float>("float*");
  EXPECT_EQ(verdict_on(tune_one(kernel), flat(500, 2)), Verdict::kDiffers);
  EXPECT_EQ(verdict_on(tune_one(kernel, 1e-4), flat(500, 2)), Verdict::kSame);
}

TEST_F(Replay, DoublesAreComparedAsDoubles) {
  const Kernel kernel = sum_of_thirds<double>("double*");
  EXPECT_EQ(verdict_on(tune_one(kernel), flat(500, 2)), Verdict::kDiffers);
  EXPECT_EQ(verdict_on(tune_one(kernel, 1e-12), flat(500, 2)), Verdict::kSame);
}

TEST_F(Replay, LaunchesThatCannotBeVerifiedSayWhyAndLeaveTheOthersAlone) {
  const Kernel idle{flat(1, 32), {}, [](const Shape&, Dim3) {}};
  const Kernel random{flat(1, 32), {}, [this, runs = 0](const Shape&, Dim3) mutable { out[0] = 10 + ++runs; }};
  tuned = tune(heap, {idle, random, add_two(flat(125, 8))});
  EXPECT_TRUE(tuned.tunings[0].obstacle.starts_with("it changes no memory"));
  EXPECT_TRUE(tuned.tunings[1].obstacle.starts_with("its result changes from run to run"));
  EXPECT_EQ(tuned.tunings[2].advised().shape, flat(8, 128));
  EXPECT_TRUE(tuned.ended_right);
}

template <class Value>
bool passes_for(Value actual, Value expected, Element element) {
  Value start{};
  const auto bytes = [](Value& value) { return reinterpret_cast<char*>(&value); };
  const Span span{bytes(actual), bytes(start), bytes(start), bytes(expected), sizeof start, element};
  const Tally tally = apply_pass(Pass::kCompare, span, 1e-3, 0, 1);
  return tally.wrong + tally.extra == 0;
}

TEST(Tolerance, CoversOnlyNearbyFiniteFloats) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity(), kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(passes_for(1000.5F, 1000.0F, Element::kFloat));
  EXPECT_TRUE(passes_for(kNan, kNan, Element::kFloat));
  EXPECT_FALSE(passes_for(1002.0F, 1000.0F, Element::kFloat));
  EXPECT_FALSE(passes_for(kInfinity, 1000.0F, Element::kFloat));
  EXPECT_FALSE(passes_for(kNan, 1000.0F, Element::kFloat));
  EXPECT_FALSE(passes_for(1000001, 1000000, Element::kFloat)) << "integers of an unknown type";
  EXPECT_FALSE(passes_for(1000000001, 1000000000, Element::kWord));
}

}  // namespace
}  // namespace warpwise::gpu
