// Adds floating-point numbers with no error at all, in a fixed-point integer as long as their whole range.
//
// The integer is written in base 2^16, with one row of shared memory for each digit. A term is cut into digits, which
// are added to their rows by atomics. Rows are 32-bit words, so carries can wait until the end, and each lane has its
// own column, so there are no bank conflicts whatever the data. Integer addition is associative: neither the launch
// shape nor the order of the input can change the result.
//
// Each block then adds its rows to the workspace's. Those count their contributions in their low bits, so the last
// block can tell without a fence when each is complete. It resolves the carries and rounds, once.
#pragma once

#include <type_traits>

#include "kernels/float_format.cuh"
#include "warpwise/collectives.cuh"
#include "warpwise/detail/batches.cuh"
#include "warpwise/detail/workspace_layout.hpp"

namespace warpwise::kernels {

inline constexpr int kDigitBits = 16;
inline constexpr int kDigitMask = (1 << kDigitBits) - 1;

// A word overflows after 2^15 digits, so a block's 32 columns hold 2^20 terms. Half of that allows for uneven shares.
inline constexpr size_t kTermsPerBlock = 1 << 19;

// Leaves 44 bits of a workspace row for its value, to which each block adds less than 2^22.
inline constexpr int kArrivalBits = 20;
static_assert(detail::kMaxElements / kTermsPerBlock * 2 <= 1 << kArrivalBits);

// Rounds the sum of digits[i] * 2^(kDigitBits * i + exponent), for i from `lowest` to `highest`. The digits have
// either sign and up to 43 bits. An exact zero gives `zero`.
template <class Real>
__device__ Real round_digits(const int64_t* digits, int lowest, int highest, int exponent, Real zero) {
  using Signed = std::conditional_t<sizeof(Real) == 4, int64_t, __int128>;
  using Unsigned = std::conditional_t<sizeof(Real) == 4, uint64_t, unsigned __int128>;
  constexpr Signed kFull = Signed{1} << (8 * sizeof(Signed) - kDigitBits - 2);

  // Take digits from the top until they amount to far more bits than Real has.
  Signed upper = 0;
  int split = highest + 1;
  while (split > lowest && -kFull < upper && upper < kFull) upper = upper * (1 << kDigitBits) + digits[--split];

  // The others matter only for their carry, and for whether they leave a fraction that would break a tie.
  int64_t carry = 0;
  int64_t fraction = 0;
  for (int i = lowest; i < split; ++i) {
    carry += digits[i];
    fraction |= carry;
    carry >>= kDigitBits;
  }
  upper = (upper + carry) | ((fraction & kDigitMask) != 0);

  if (upper == 0) return zero;
  return round_to<Real>(upper < 0, static_cast<Unsigned>(upper < 0 ? -upper : upper), exponent + kDigitBits * split);
}

// One thread's handle on its block's accumulator, for terms whose bits lie from 2^kLowest to below 2^kHighest. Every
// thread of the grid makes one and calls finish().
template <int kLowest, int kHighest>
class ExactAccumulator {
  // A term's last digit may lie just above its highest bit, and carries need one more.
  static constexpr int kDigits = detail::divide_up(kHighest - kLowest, kDigitBits) + 2;
  // Rows after the digits, which are not zero once such a term has been seen. A NaN counts as both infinities.
  enum Row { kPlusInfinity = kDigits, kMinusInfinity, kPlusSign, kRows };
  static_assert(kRows <= detail::kMaxDigitRows && kRows <= detail::kReduceThreads);

 public:
  struct Storage {
    int columns[kRows][kWarpSize];
    int64_t rows[kRows];
    int lowest_digit;
    int highest_digit;
  };

  // A sum that is exactly zero is -0 only if all its terms are, and it has some.
  __device__ ExactAccumulator(Storage& shared, bool has_terms) : shared_(shared), plus_sign_(!has_terms) {
    for_each_row_of_warp([&](int row) { shared_.columns[row][lane()] = 0; });
    if (threadIdx.x == 0) {
      shared_.lowest_digit = kDigits;
      shared_.highest_digit = -1;
    }
    __syncthreads();
  }

  // Adds a term of at most kBits significant bits. If that is under 53, it must not be subnormal.
  template <int kBits>
  __device__ void add(double term) {
    const Unpacked parts = unpack(term);
    if (!parts.finite) return add_special(term);
    constexpr int kUnused = Format<double>::kPrecision - kBits;
    using Integer = std::conditional_t<(kBits < 32), int32_t, int64_t>;
    add_integer<kBits>(parts.negative, static_cast<Integer>(parts.significand >> kUnused), parts.exponent + kUnused);
  }

  __device__ void add_product(double a, double b) {
    const Unpacked x = unpack(a);
    const Unpacked y = unpack(b);
    if (!x.finite || !y.finite) return add_special(a * b);
    const auto product = static_cast<__int128>(static_cast<unsigned __int128>(x.significand) * y.significand);
    add_integer<2 * Format<double>::kPrecision>(x.negative != y.negative, product, x.exponent + y.exponent);
  }

  // The last block stores the rounded sum of the whole grid's terms, and leaves `grid_rows` zero again.
  template <class Real>
  __device__ void finish(uint64_t* grid_rows, Real* result) {
    sum_columns();
    const int row = threadIdx.x;
    if (row < kRows) {
      const uint64_t contribution = static_cast<uint64_t>(shared_.rows[row]) << kArrivalBits | 1;
      atomicAdd(reinterpret_cast<unsigned long long*>(&grid_rows[row]), contribution);
    }
    if (blockIdx.x != gridDim.x - 1) return;

    if (row < kRows) collect(grid_rows, row);
    __syncthreads();
    if (threadIdx.x == 0) *result = rounded<Real>();
  }

 private:
  __device__ static int lane() { return threadIdx.x % kWarpSize; }

  template <class Visit>
  __device__ static void for_each_row_of_warp(Visit visit) {
    constexpr int kWarps = detail::kReduceThreads / kWarpSize;
#pragma unroll
    for (int first = 0; first < kRows; first += kWarps) {
      const int row = first + threadIdx.x / kWarpSize;
      if (row < kRows) visit(row);
    }
  }

  __device__ void mark(int row) { atomicOr(&shared_.columns[row][lane()], 1); }

  __device__ void add_special(double term) {
    if (!(term < 0)) mark(kPlusInfinity);
    if (!(term > 0)) mark(kMinusInfinity);
  }

  // Adds magnitude * 2^exponent. In two's complement all digits are positive but the last, which carries the sign.
  template <int kBits, class Integer>
  __device__ void add_integer(bool negative, Integer magnitude, int exponent) {
    plus_sign_ |= !negative;
    if (magnitude == 0) return;
    const unsigned position = exponent - kLowest;
    const unsigned shift = position % kDigitBits;
    int(*const rows)[kWarpSize] = shared_.columns + position / kDigitBits;

    Integer rest = negative ? -magnitude : magnitude;
    atomicAdd(&rows[0][lane()], static_cast<unsigned>(rest) << shift & kDigitMask);
    rest >>= kDigitBits - shift;
    constexpr int kLast = detail::divide_up(kBits - 1, kDigitBits);
#pragma unroll
    for (int i = 1; i < kLast; ++i) {
      atomicAdd(&rows[i][lane()], static_cast<int>(rest) & kDigitMask);
      rest >>= kDigitBits;
    }
    atomicAdd(&rows[kLast][lane()], static_cast<int>(rest));
  }

  // Each word's upper half moves up a row on the way, which keeps the sums small.
  __device__ void sum_columns() {
    if (plus_sign_) mark(kPlusSign);
    __syncthreads();
    for_each_row_of_warp([&](int row) {
      const int carry = row > 0 ? shared_.columns[row - 1][lane()] >> kDigitBits : 0;
      const int total = warp_reduce((shared_.columns[row][lane()] & kDigitMask) + carry);
      if (lane() == 0) shared_.rows[row] = total;
    });
    __syncthreads();
  }

  // No other block waits for anything, so this wait ends in whatever order blocks run.
  __device__ void collect(uint64_t* grid_rows, int row) {
    uint64_t word;
    do {
      word = detail::load_relaxed(&grid_rows[row]);
    } while (word % (1 << kArrivalBits) != gridDim.x);
    detail::store_relaxed(&grid_rows[row], 0);

    const int64_t total = static_cast<int64_t>(word) >> kArrivalBits;
    shared_.rows[row] = total;
    if (total != 0 && row < kDigits) {
      atomicMin(&shared_.lowest_digit, row);
      atomicMax(&shared_.highest_digit, row);
    }
  }

  template <class Real>
  __device__ Real rounded() const {
    using Result = Format<Real>;
    const bool plus_infinity = shared_.rows[kPlusInfinity] != 0;
    const bool minus_infinity = shared_.rows[kMinusInfinity] != 0;
    if (plus_infinity && minus_infinity) return Result::from_bits(false, Result::kNan);
    if (plus_infinity || minus_infinity) return Result::from_bits(minus_infinity, Result::kInfinity);
    const Real zero = Result::from_bits(shared_.rows[kPlusSign] == 0, 0);
    return round_digits(shared_.rows, shared_.lowest_digit, shared_.highest_digit, kLowest, zero);
  }

  Storage& shared_;
  bool plus_sign_;
};

}  // namespace warpwise::kernels
