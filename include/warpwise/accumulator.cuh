// An exact sum that any thread can add to, in place of a floating-point atomicAdd. It needs no linking.
//
// It is a fixed-point integer as long as the type's whole range, in which word i counts units of 2^(32 * i). A float
// fits in one signed 64-bit word wherever it lies, and a double in two. The thread that makes a word wrap round sees
// that from the old value, and passes the carry on, which leaves room for 2^41 terms of any size. The last
// word records infinities.
#pragma once

#include "warpwise/collectives.cuh"
#include "warpwise/detail/launch.cuh"
#include "warpwise/detail/rounding.cuh"
#include "warpwise/range.cuh"
#include "warpwise/warpwise.h"

namespace warpwise {
namespace detail {

template <class Accumulator>
struct TermOf;
template <>
struct TermOf<warpwise_accumulator_f32> : Identity<float> {};
template <>
struct TermOf<warpwise_accumulator_f64> : Identity<double> {};

inline constexpr int kWordStep = 32;
inline constexpr uint64_t kPlusInfinity = 1, kMinusInfinity = 2;

template <class Accumulator>
inline constexpr int kFlagWord = sizeof(Accumulator) / sizeof(uint64_t) - 1;

__device__ inline unsigned long long* atomic_word(uint64_t* word) {
  return reinterpret_cast<unsigned long long*>(word);
}

// The carry, in units of the next word, that adding `amount` to a word which held `old` has lost.
__device__ inline int64_t lost_carry(uint64_t old, int64_t amount) {
  const uint64_t sum = old + amount;
  const bool wrapped = static_cast<int64_t>((old ^ sum) & (amount ^ sum)) < 0;
  return wrapped ? (amount < 0 ? -1 : 1) * (int64_t{1} << (64 - kWordStep)) : 0;
}

template <class Accumulator>
__device__ void add_to_word(Accumulator* accumulator, int index, int64_t amount) {
#pragma unroll 1
  for (; amount != 0 && index < kFlagWord<Accumulator>; ++index) {
    amount = lost_carry(atomicAdd(atomic_word(&accumulator->words[index]), amount), amount);
  }
}

// Lanes that happen to be here together with the same `word` add up their amounts, so that memory sees one atomic for
// them all. The first of them gets the totals, and the others get zeros. No result depends on which lanes meet.
template <int kCount>
__device__ void pool_amounts(const uint64_t* word, int64_t (&amounts)[kCount]) {
  const unsigned present = __activemask();
  const unsigned peers = __match_any_sync(present, reinterpret_cast<uintptr_t>(word));
  const int lane = lane_rank();
  // Each round doubles both the run of peers that a lane has added up and the distance to `next`.
  for (int next = __ffs(peers & ~1U << lane) - 1; __any_sync(present, next >= 0);) {
    const int source = next >= 0 ? next : lane;
#pragma unroll
    for (int64_t& amount : amounts) {
      const int64_t theirs = __shfl_sync(present, amount, source);
      if (next >= 0) amount += theirs;
    }
    next = __shfl_sync(present, next, source);
  }
#pragma unroll
  for (int64_t& amount : amounts) {
    if (lane != __ffs(peers) - 1) amount = 0;
  }
}

}  // namespace detail

// Real is float or double. It lives in global or shared memory, and all zero bytes make an empty one.
template <class Real>
using Accumulator =
    std::enable_if_t<std::is_floating_point_v<Real>,
                     std::conditional_t<sizeof(Real) == 4, warpwise_accumulator_f32, warpwise_accumulator_f64>>;

// Adds with no rounding. Any threads may call it at any time, together or not.
template <class Sum, class Real = typename detail::TermOf<Sum>::Type>
__device__ void atomic_add(Sum* accumulator, detail::NotDeduced<Real> term) {
  using namespace detail;
  using Term = Format<Real>;
  typename Term::Bits bits;
  memcpy(&bits, &term, sizeof bits);
  const bool negative = bits >> (8 * sizeof bits - 1) != 0;
  const int field = bits >> Term::kFractionBits & Term::kSpecialField;
  constexpr int64_t kLeadingOne = int64_t{1} << Term::kFractionBits;
  const int64_t fraction = bits & (kLeadingOne - 1);
  if (field == Term::kSpecialField) {
    const uint64_t flags = fraction != 0 ? kPlusInfinity | kMinusInfinity : negative ? kMinusInfinity : kPlusInfinity;
    atomicOr(atomic_word(&accumulator->words[kFlagWord<Sum>]), flags);
    return;
  }

  const int64_t magnitude = field > 0 ? fraction | kLeadingOne : fraction;
  const int64_t significand = negative ? -magnitude : magnitude;
  const unsigned position = field > 0 ? field - 1 : 0;
  const int index = position / kWordStep, shift = position % kWordStep;
  constexpr int kCount = sizeof(Real) / sizeof(float);
  int64_t amounts[kCount] = {static_cast<int64_t>(static_cast<uint64_t>(significand) << shift)};
  if constexpr (kCount == 2) {
    amounts[0] = static_cast<uint32_t>(amounts[0]);
    amounts[1] = significand >> (kWordStep - shift);
  }
  pool_amounts(&accumulator->words[index], amounts);
#pragma unroll
  for (int i = 0; i < kCount; ++i) add_to_word(accumulator, index + i, amounts[i]);
}

// Adds the whole of another accumulator, such as a block's own in shared memory, to which nobody is still adding.
template <class Sum, class = typename detail::TermOf<Sum>::Type>
__device__ void atomic_add(Sum* accumulator, const Sum& other) {
  using namespace detail;
  constexpr int kFlags = kFlagWord<Sum>;
#pragma unroll 1
  for (int i = 0; i < kFlags; ++i) add_to_word(accumulator, i, other.words[i]);
  if (other.words[kFlags] != 0) atomicOr(atomic_word(&accumulator->words[kFlags]), other.words[kFlags]);
}

// The true sum, rounded once to nearest even, on the device or the host. Nobody may still be adding to it. Result is
// float or double, and by default the type of the terms.
template <class Result = void, class Sum, class Real = typename detail::TermOf<Sum>::Type>
__host__ __device__ auto rounded(const Sum& accumulator) {
  using namespace detail;
  using Target = std::conditional_t<std::is_void_v<Result>, Real, Result>;
  static_assert(std::is_same_v<Target, float> || std::is_same_v<Target, double>);
  constexpr int kWords = kFlagWord<Sum>;
  if (const uint64_t flags = accumulator.words[kWords]; flags != 0) {
    return Format<Target>::from_infinities(flags & kPlusInfinity, flags & kMinusInfinity);
  }
  // Every other digit is a word's lower half and the upper half of the word below.
  const auto digit = [&](int i) {
    const int word = i / 2;
    if (i % 2 == 1) return int64_t{0};
    const int64_t lower = word < kWords ? static_cast<uint32_t>(accumulator.words[word]) : 0;
    return lower + (word > 0 ? static_cast<int64_t>(accumulator.words[word - 1]) >> kWordStep : 0);
  };
  return round_digits(digit, 0, 2 * kWords, Format<Real>::kLowest, Target{0});
}

namespace detail {

template <class Sum, class Result>
__global__ void round_kernel(const Sum* accumulators, Result* out, size_t n) {
  wait_for_previous_kernel();
  for (const size_t i : grid_stride(n)) out[i] = rounded<Result>(accumulators[i]);
}

}  // namespace detail

// out[i] = rounded<Result>(accumulators[i])
template <class Sum, class Result, class = typename detail::TermOf<Sum>::Type>
cudaError_t round_accumulators(const Sum* accumulators, Result* out, size_t n, cudaStream_t stream = nullptr) {
  using namespace detail;
  if (!is_array(accumulators, n) || !is_array(out, n) || !are_disjoint(accumulators, n, out, n)) {
    return cudaErrorInvalidValue;
  }
  if (n == 0) return cudaSuccess;
  constexpr size_t kThreads = 128, kMostBlocks = 1 << 20;
  return launch(round_kernel<Sum, Result>, std::min(divide_up(n, kThreads), kMostBlocks), kThreads, stream,
                accumulators, out, n);
}

}  // namespace warpwise
