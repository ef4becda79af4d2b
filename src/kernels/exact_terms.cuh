// How each type of input reaches a block's exact sums.
//
// Doubles go one by one. Narrower types first try a shortcut: a thread adds its batch in a double, whose spare bits
// nearly always keep that exact, and hands over only the total.
#pragma once

#include <type_traits>

#include "kernels/block_sums.cuh"
#include "kernels/checked_sum.cuh"

namespace warpwise::kernels {

struct Half {
  uint16_t bits;
};

struct Bfloat16 {
  uint16_t bits;
};

__device__ inline double widen(double value) { return value; }
__device__ inline double widen(float value) { return value; }
__device__ inline double widen(Bfloat16 value) { return __uint_as_float(unsigned{value.bits} << 16); }
__device__ inline double widen(Half value) {
  double wide;
  asm("cvt.f64.f16 %0, %1;" : "=d"(wide) : "h"(value.bits));
  return wide;
}

}  // namespace warpwise::kernels

template <>
struct warpwise::detail::Format<warpwise::kernels::Half> {
  static constexpr int kPrecision = 11, kLowest = -24, kHighest = 16;
};

template <>
struct warpwise::detail::Format<warpwise::kernels::Bfloat16> {
  static constexpr int kPrecision = 8, kLowest = -133, kHighest = 128;
};

namespace warpwise::kernels {

template <class T>
inline constexpr bool kIsDouble = std::is_same_v<T, double>;

// The shortcut's total is of at most 2^kBatchBits terms.
inline constexpr int kBatchBits = 4;

// For products of kFactors numbers. A top digit of 20 bits cuts a double into four digits and not five.
template <class T, int kFactors, int kMaxSums>
using SumsFor =
    BlockSums<kFactors * Format<T>::kLowest, kFactors * Format<T>::kHighest + (kIsDouble<T> ? 0 : kBatchBits),
              kIsDouble<T> ? 20 : 16, kMaxSums>;

template <int kCount, class Term>
__device__ CheckedSum checked_sum(Term term) {
  static_assert(kCount <= 1 << kBatchBits);
  CheckedSum sum(term(0));
#pragma unroll
  for (int i = 1; i < kCount; ++i) sum.add(term(i));
  return sum;
}

// Adds term(0) to term(kCount - 1), which are doubles of at most kBits significant bits.
template <int kCount, int kBits, class Sums, class Term>
__device__ void add_batch(Sums& sums, Term term) {
  constexpr int kDoubleBits = Format<double>::kPrecision;
  if constexpr (kCount > 1 && kBits <= Format<float>::kPrecision) {
    const CheckedSum sum = checked_sum<kCount>(term);
    if (sum.is_exact()) return sums.template add<kDoubleBits>(sum.value());
  } else if constexpr (kCount > 1 && kBits < kDoubleBits) {
    // A product of floats leaves a double few spare bits. Its two halves leave many.
    const auto upper_half = [&](int i) { return __hiloint2double(__double2hiint(term(i)), 0); };
    const CheckedSum upper = checked_sum<kCount>(upper_half);
    const CheckedSum lower = checked_sum<kCount>([&](int i) { return __dsub_rn(term(i), upper_half(i)); });
    if (upper.is_exact() && lower.is_exact()) {
      sums.template add<kDoubleBits>(upper.value());
      if (lower.value() != 0) sums.template add<kDoubleBits>(lower.value());  // Its +0 would hide a -0.
      return;
    }
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) sums.template add<kBits>(term(i));
}

template <int kCount, class Sums, class Items>
__device__ void add_terms(Sums& sums, const Items& x) {
  using T = std::decay_t<decltype(x[0])>;
  add_batch<kCount, Format<T>::kPrecision>(sums, [&](int i) { return widen(x[i]); });
}

template <int kCount, class Sums, class Items>
__device__ void add_terms(Sums& sums, const Items& a, const Items& b) {
  using T = std::decay_t<decltype(a[0])>;
  if constexpr (kIsDouble<T>) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums.add_product(a[i], b[i]);
  } else {
    add_batch<kCount, 2 * Format<T>::kPrecision>(sums, [&](int i) { return __dmul_rn(widen(a[i]), widen(b[i])); });
  }
}

// Where rounded sums go. Only floats have a choice of type, which is made at run time to halve their kernels.
class Results {
 public:
  Results(float* first) : first_(first), are_doubles_(false) {}
  Results(double* first) : first_(first), are_doubles_(true) {}

  template <class T, class Sums>
  __device__ void store(size_t i, const Sums& sums) const {
    if (kIsDouble<T> || (std::is_same_v<T, float> && are_doubles_)) {
      static_cast<double*>(first_)[i] = sums.template rounded<double>();
    } else {
      static_cast<float*>(first_)[i] = sums.template rounded<float>();
    }
  }

 private:
  void* first_;
  bool are_doubles_;
};

}  // namespace warpwise::kernels

// The suffix of a C function, its input as C sees it and as the kernels do, and its result.
#define WARPWISE_FOR_EACH_EXACT_TYPE(F) \
  F(f32, float, float, float)           \
  F(f64, double, double, double)        \
  F(f32_to_f64, float, float, double)   \
  F(f16_to_f32, uint16_t, Half, float)  \
  F(bf16_to_f32, uint16_t, Bfloat16, float)
