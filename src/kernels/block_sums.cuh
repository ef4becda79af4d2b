// A block's exact sums, each in a fixed-point integer as long as the whole range of its terms.
//
// The integers are written in base 2^16, with one row of shared memory for each digit. A term is cut into digits, which
// are added to their rows by atomics. Rows are 32-bit words, so carries can wait, and each lane has its own column, so
// there are no bank conflicts whatever the data. Integer addition is associative: neither the launch shape nor the
// order of the input can change the result. The 32 columns make one sum, or are shared out evenly among several.
//
// Where blocks work on the same sums, all but the last add their rows to the workspace's. Those count their
// contributions in their low bits, so the last block can tell without a fence when each is complete. It rounds, once.
#pragma once

#include "warpwise/collectives.cuh"
#include "warpwise/detail/launch.cuh"
#include "warpwise/detail/rounding.cuh"

namespace warpwise::kernels {

using detail::Format;
using detail::kDigitBase;
using detail::kDigitBits;

// A block's total for a row is at most 2^21, and the totals of this many blocks must fit in an int.
inline constexpr int kMaxParts = 512;

// A block's place in the work.
struct Share {
  int warps;
  int lanes_per_sum;    // A power of two. Neighbouring lanes work on the same sum.
  int parts;            // How many blocks work on the same sums.
  bool is_last;         // Whether this one rounds them.
  uint64_t* grid_rows;  // Where they meet: zeros, BlockSums::kRows for each sum, which are left as zeros.
};

// Doubles fall into bins of 16 exponents each.
inline constexpr int kBinShift = 24;  // Where the bin starts in the upper word of a double.
inline constexpr int kLastBin = 127;
inline constexpr int kScaledHighest = 9;  // So that scaling both factors moves a product by whole bins.

constexpr int bin_of_exponent(int exponent) { return (exponent + 1023) / kDigitBits; }
constexpr int exponent_above_bin(int bin) { return kDigitBits * (bin + 1) - 1023; }

// Left where it is in the upper word, which saves a shift for each term.
__device__ inline int bin_field(double value) { return __double2hiint(value) & kLastBin << kBinShift; }

// The power of two that takes the upper end of a bin to 2^kScaledHighest.
__device__ inline double bin_scale(int field) { return __hiloint2double(0x7F700000 - field, 0); }

// One thread's handle on its block's sums, whose terms are multiples of 2^kLowest and smaller than 2^kHighest. Every
// thread of the block makes one and calls finish().
template <int kLowest, int kHighest, int kTopBits, int kMaxSums>
class BlockSums {
  // A term's top digit goes to the row of its bin, and has up to kTopBits bits.
  static constexpr int row_exponent(int bin) { return exponent_above_bin(bin) - kTopBits; }
  // The last whose row reaches down to 2^kLowest. Counting from far below makes the division round down.
  static constexpr int kFirstBin = (kLowest - row_exponent(-256)) / kDigitBits - 256;
  static constexpr int kExponent = row_exponent(kFirstBin);
  static constexpr int kHighestBin = bin_of_exponent(kHighest - 1);
  // The carries of 2^38 terms need three more.
  static constexpr int kDigits = kHighestBin - kFirstBin + 1 + 3;
  // Enough for a term anywhere in its bin, but no more than there are rows.
  template <int kBits>
  static constexpr int kDigitsFor = 1 + std::min(detail::divide_up(kBits + kDigitBits - 1 - kTopBits, kDigitBits),
                                                 kHighestBin - kFirstBin);
  // Rows after the digits, which are not zero once such a term has been seen.
  enum Row { kPlusInfinity = kDigits, kMinusInfinity, kPlusSign };

 public:
  static constexpr int kRows = kPlusSign + 1;
  // How many terms a column has room for between carries.
  static constexpr int kCapacity = (1 << (31 - kTopBits)) - 2;

  struct Storage {
    int columns[kRows][kWarpSize];
    int totals[kRows * kMaxSums];
    int lowest_digit[kMaxSums];
    int highest_digit[kMaxSums];
  };

  // A sum that is exactly zero is -0 only if all its terms are, and it has some.
  __device__ BlockSums(Storage& shared, const Share& share, bool has_terms)
      : shared_(shared), share_(share), signs_(has_terms ? -1 : 0) {
    for_each_row_of_warp([&](int row) { shared_.columns[row][lane()] = 0; });
    if (threadIdx.x < kMaxSums) {
      shared_.lowest_digit[threadIdx.x] = kDigits;
      shared_.highest_digit[threadIdx.x] = -1;
    }
    __syncthreads();
  }

  // Adds a term of at most kBits significant bits.
  template <int kBits>
  __device__ void add(double term) {
    note(term);
    constexpr int kCount = kDigitsFor<kBits>;
    int field = bin_field(term);
    // Zero and infinity lie outside the bins of a narrower type.
    if constexpr (kFirstBin + kCount - 1 > 0) field = ::max(field, (kFirstBin + kCount - 1) << kBinShift);
    if constexpr (kHighestBin < kLastBin) field = ::min(field, kHighestBin << kBinShift);
    add_digits<kCount>(term, field, 0);
  }

  // Adds a product of doubles as two terms: the rounded product and its error. The factors are scaled first, so that
  // neither term can overflow or underflow.
  __device__ void add_product(double a, double b) {
    const double x = __dmul_rn(a, bin_scale(bin_field(a)));
    const double y = __dmul_rn(b, bin_scale(bin_field(b)));
    const double product = __dmul_rn(x, y);
    note(product);
    const int bins = (bin_field(a) >> kBinShift) + (bin_field(b) >> kBinShift) - kLastBin;
    constexpr int kCount = kDigitsFor<Format<double>::kPrecision>;
    const auto add_scaled = [&](double term) {
      const int bin = ::min(::max((bin_field(term) >> kBinShift) + bins, kFirstBin + kCount - 1), kHighestBin);
      add_digits<kCount>(term, (bin - bins) << kBinShift, bins);
    };
    add_scaled(product);
    add_scaled(__fma_rn(x, y, -product));
  }

  // Makes room for kCapacity more terms in each column. Every thread of the block must call it.
  __device__ void carry() {
    __syncthreads();
#pragma unroll 1
    for (int row = warp(); row < kDigits - 1; row += share_.warps) {
      int* const word = &shared_.columns[row][lane()];
      const int value = atomicExch(word, 0);
      if (value == 0) continue;
      atomicAdd(word, lower_half(value));
      atomicAdd(word + kWarpSize, upper_half(value));
    }
    __syncthreads();
  }

  // Whether this thread may now call rounded(), for the sum with its number.
  __device__ bool finish() {
    sum_columns();
    const int sums = kMaxSums == 1 ? 1 : kWarpSize / share_.lanes_per_sum;
#pragma unroll 1
    for (int cell = threadIdx.x; cell < kRows * sums; cell += share_.warps * kWarpSize) {
      if (share_.is_last) {
        collect(cell, cell >> (__ffs(sums) - 1), cell & (sums - 1));
      } else {
        const uint64_t contribution = static_cast<uint64_t>(shared_.totals[cell]) << 32 | 1;
        atomicAdd(reinterpret_cast<unsigned long long*>(&share_.grid_rows[cell]), contribution);
      }
    }
    if (!share_.is_last) return false;
    __syncthreads();
    return threadIdx.x < sums;
  }

  template <class Real>
  __device__ Real rounded() const {
    const int sums = kMaxSums == 1 ? 1 : kWarpSize / share_.lanes_per_sum;
    const auto total = [&](int row) { return shared_.totals[row * sums + threadIdx.x]; };
    const bool plus_infinity = total(kPlusInfinity) != 0;
    const bool minus_infinity = total(kMinusInfinity) != 0;
    const int highest = shared_.highest_digit[threadIdx.x];
    if constexpr (std::is_same_v<Real, float>) {
      float result;
      if (top_digits_settle(total, highest, result) && !plus_infinity && !minus_infinity) return result;
    }
    if (plus_infinity || minus_infinity) return Format<Real>::from_infinities(plus_infinity, minus_infinity);
    return detail::round_digits(total, shared_.lowest_digit[threadIdx.x], highest, kExponent,
                                Format<Real>::from_bits(total(kPlusSign) == 0, 0));
  }

 private:
  __device__ static int lane() { return threadIdx.x % kWarpSize; }
  __device__ static int warp() { return threadIdx.x / kWarpSize; }

  template <class Visit>
  __device__ void for_each_row_of_warp(Visit visit) const {
    constexpr int kUnroll = kMaxSums == 1 ? kRows : 2;
#pragma unroll kUnroll
    for (int first = 0; first < kRows; first += share_.warps) {
      if (first + warp() < kRows) visit(first + warp());
    }
  }

  // The halves have signs of their own, so that a small negative word carries nothing.
  __device__ static int lower_half(int word) { return static_cast<int16_t>(word); }
  __device__ static int upper_half(int word) { return (word >> kDigitBits) + (lower_half(word) < 0); }

  // Finite terms, scaled down, cannot add up to infinity. The digits of the others are nonsense, but never reach the
  // result.
  __device__ void note(double term) {
    signs_ &= __double2hiint(term);
    infinities_ = __fma_rn(term, 0x1p-64, infinities_);
  }

  // Adding 1.5 * 2^52 units to a double rounds it to whole units, and leaves their number in its lower word. That
  // takes a third of the instructions that shifts and masks do. It works on up to 50 bits, so the lower digits of a
  // long term come from what the upper ones leave.
  template <int kCount>
  __device__ void add_digits(double term, int field, int bins) {
    constexpr int kFirstRun = (50 - kTopBits) / kDigitBits + 1;
    int* const top = &shared_.columns[(field >> kBinShift) + bins - kFirstBin][lane()];
    double scale = bin_scale(field);
    double rounder = 0x1.8p52 / (1 << (kTopBits - kScaledHighest));
    unsigned above = 0;
#pragma unroll
    for (int i = 0; i < kCount; ++i, rounder /= kDigitBase) {
      const double sum = __fma_rn(term, scale, rounder);
      const unsigned units = __double2loint(sum);
      atomicAdd(top - i * kWarpSize, static_cast<int>(units - above * kDigitBase));
      above = units;
      if (i + 1 == kFirstRun) {
        term = __fma_rn(term, scale, __dsub_rn(rounder, sum));
        scale = 1;
        above = 0;
      }
    }
  }

  // Four digits nearly always decide a float, whatever the lower ones add or a double loses. That saves 0.2 us of the
  // 2.6 that a sum of 10^5 takes on an H100.
  template <class Digit>
  __device__ static bool top_digits_settle(Digit digit, int highest, float& result) {
    constexpr int kTaken = 4;
    const int lowest = ::max(highest + 1 - kTaken, 0);
    double top = 0;
#pragma unroll
    for (int i = kTaken - 1; i >= 0; --i) top = fma(top, double{kDigitBase}, double(digit(lowest + i)));
    const double doubt = fma(fabs(top), 0x1p-50, 0x1p15);
    const double unit = __hiloint2double((kExponent + kDigitBits * lowest + 1023) << 20, 0);
    const int least = __float_as_int(float((top - doubt) * unit)), most = __float_as_int(float((top + doubt) * unit));
    result = __int_as_float(least & most);
    return least == most;
  }

  __device__ void mark(int row) { atomicOr(&shared_.columns[row][lane()], 1); }

  // Each word's upper half moves up a row on the way, which keeps the totals small.
  __device__ void sum_columns() {
    if (signs_ >= 0) mark(kPlusSign);
    if (!isfinite(infinities_)) {
      if (!(infinities_ < 0)) mark(kPlusInfinity);
      if (!(infinities_ > 0)) mark(kMinusInfinity);
    }
    __syncthreads();
    for_each_row_of_warp([&](int row) {
      int total = lower_half(shared_.columns[row][lane()]);
      if (row > 0) total += upper_half(shared_.columns[row - 1][lane()]);
      const int lanes = share_.lanes_per_sum;
      if (lanes == kWarpSize) {
        total = warp_reduce(total);
      } else {
#pragma unroll 1
        for (int distance = 1; distance < lanes; distance *= 2) total += __shfl_xor_sync(~0U, total, distance);
      }
      if ((lane() & (lanes - 1)) == 0) shared_.totals[(row * kWarpSize + lane()) >> (__ffs(lanes) - 1)] = total;
    });
    __syncthreads();
  }

  // The blocks that are waited for wait for nothing, and there are too few last blocks to keep them off the GPU.
  __device__ void collect(int cell, int row, int sum) {
    int total = shared_.totals[cell];
    if (share_.parts > 1) {
      uint64_t word;
      do {
        word = detail::load_relaxed(&share_.grid_rows[cell]);
      } while (static_cast<int>(word) != share_.parts - 1);
      total += static_cast<int>(word >> 32);
      shared_.totals[cell] = total;
      detail::store_relaxed(&share_.grid_rows[cell], 0);
    }
    if (total != 0 && row < kDigits) {
      atomicMin(&shared_.lowest_digit[sum], row);
      atomicMax(&shared_.highest_digit[sum], row);
    }
  }

  Storage& shared_;
  const Share share_;
  int signs_;  // Negative while every term has been.
  double infinities_ = 0;
};

}  // namespace warpwise::kernels
