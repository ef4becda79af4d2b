// Exact sums of each row or each column of a matrix. Either is a line: elements that are a fixed step apart.
//
// A block sums a group of neighbouring lines. Its warps take turns along them, and the lanes of a warp are shared out
// among them, so that a warp reads along one long row, or across 32 columns. A few long lines are split among blocks.
//
// Lines that one warp can sum alone would spend most of their time on the digits, so they first try to do without.
#include "kernels/exact_terms.cuh"
#include "warpwise/detail/batches.cuh"
#include "warpwise/warpwise.h"

namespace warpwise::kernels {
namespace {

using detail::divide_up;

constexpr int kMaxWarps = 16;
constexpr int kWarpsPerMultiprocessor = 32;
constexpr int kBatch = 16;
// What is worth a thread's share of starting and finishing a sum. Rows of 16384 floats on an H100, uniform and of wide
// range: 128 bytes take 343 and 428 us, 256 bytes 343 and 367, 512 bytes 348 and 358, 1024 bytes 352 and 361.
constexpr size_t kThreadBytes = 512;
constexpr size_t kSplitShare = 64;      // The least elements for each thread of a line that is split.
constexpr size_t kMaxBlocks = 1 << 16;  // More would be too short-lived for the GPU to start them in time.

struct Lines {
  size_t count;
  size_t length;
  size_t spacing;  // Elements from one line to the next.
  size_t step;     // Elements from one of a line's terms to the next.
};

struct Plan {
  int lanes_per_line = 1;
  int warps = 1;
  int parts = 1;  // Blocks for each group.
  size_t lines_per_launch = 0;

  __host__ __device__ int lines_per_group() const { return kWarpSize / lanes_per_line; }
  __host__ __device__ int threads_per_line() const { return lanes_per_line * warps * parts; }
};

template <class T>
using LineSums = SumsFor<T, 1, kWarpSize>;

template <class T>
constexpr size_t kSplitLineBytes = LineSums<T>::kRows * sizeof(uint64_t);

// Adding -0 changes no sum.
template <class T>
__device__ T minus_zero() {
  if constexpr (std::is_floating_point_v<T>) {
    return -0.0;
  } else {
    return {0x8000};
  }
}

// One thread's share of a line in a group.
template <class T>
class LineReader {
 public:
  __device__ LineReader(const T* in, const Lines& lines, const Plan& plan, size_t first_line, unsigned part)
      : length_(lines.length), step_(lines.step), threads_(plan.threads_per_line()) {
    const unsigned lane = threadIdx.x % kWarpSize, warp = threadIdx.x / kWarpSize;
    const size_t line = first_line + (lane >> (__ffs(plan.lanes_per_line) - 1));
    rank_ = (part * plan.warps + warp) * plan.lanes_per_line + (lane & (plan.lanes_per_line - 1));
    first_ = line < lines.count ? in + line * lines.spacing : nullptr;
  }

  // Every thread of the block visits the same number of batches, which are padded with -0.
  template <class Visit>
  __device__ void for_each_batch(Visit visit) const {
    constexpr int kWidth = detail::kVectorWidth<T>;
    const int tile = threads_ * kBatch;
    const bool has_vectors = step_ == 1 && detail::is_pack_aligned<kWidth>(first_);
    for (size_t done = 0; done < length_; done += tile) {
      const int count = first_ != nullptr ? ::min(length_ - done, size_t(tile)) : 0;
      typename detail::Batch<kBatch / kWidth, kWidth>::template Items<T> terms;
      if (has_vectors && count == tile) {
#pragma unroll
        for (int i = 0; i < kBatch / kWidth; ++i)
          terms.packs[i] = detail::load_aligned<kWidth>(first_ + done + (i * threads_ + rank_) * kWidth);
      } else {
        const T* next = first_ + (done + rank_) * step_;
#pragma unroll
        for (int i = 0; i < kBatch; ++i, next += threads_ * step_) {
          terms.packs[i / kWidth][i % kWidth] = i * threads_ < count - rank_ ? *next : minus_zero<T>();
        }
      }
      visit(terms);
    }
  }

 private:
  const T* first_;  // Null beyond the last line.
  size_t length_;
  size_t step_;
  int threads_;
  int rank_;
};

// For a block of one warp. Stores nothing unless every sum of the group turns out exact.
template <class T>
__device__ bool sum_in_registers(const LineReader<T>& reader, int lanes_per_line, Results out, size_t first_line,
                                 size_t lines) {
  std::conditional_t<kIsDouble<T>, CheckedPair, CheckedSum> sum(-0.0);
  reader.for_each_batch([&](const auto& terms) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) sum.add(widen(terms[i]));
  });
#pragma unroll 1
  for (int distance = 1; distance < lanes_per_line; distance *= 2) {
    sum.add(
        detail::shuffle_words(sum, [&](unsigned word) { return __shfl_xor_sync(detail::kAllLanes, word, distance); }));
  }
  if (!__all_sync(detail::kAllLanes, sum.is_exact())) return false;
  const size_t line = first_line + (threadIdx.x >> (__ffs(lanes_per_line) - 1));
  if ((threadIdx.x & (lanes_per_line - 1)) == 0 && line < lines) out.store<T>(line, sum);
  return true;
}

template <class T>
__global__ void __launch_bounds__(kMaxWarps* kWarpSize, kWarpsPerMultiprocessor / kMaxWarps)
    lines_kernel(const T* in, Results out, Lines lines, Plan plan, uint64_t* grid_rows) {
  using Sums = LineSums<T>;
  constexpr int kBatchesPerCarry = Sums::kCapacity / kMaxWarps / kBatch;
  __shared__ typename Sums::Storage storage;
  const int part = blockIdx.y, group_size = plan.lines_per_group();
  detail::wait_for_previous_kernel();

  for (size_t first = size_t{blockIdx.x} * group_size; first < lines.count; first += gridDim.x * group_size) {
    const LineReader<T> reader(in, lines, plan, first, part);
    const bool is_short = plan.warps * plan.parts == 1 && lines.length > 0;
    if (is_short && sum_in_registers(reader, plan.lanes_per_line, out, first, lines.count)) continue;

    const Share share{plan.warps, plan.lanes_per_line, plan.parts, part == plan.parts - 1,
                      grid_rows + first * Sums::kRows};
    Sums sums(storage, share, lines.length > 0);
    int batches = 0;
    reader.for_each_batch([&](const auto& terms) {
      add_terms<kBatch>(sums, terms);
      if (++batches % kBatchesPerCarry == 0) sums.carry();
    });
    if (sums.finish() && first + threadIdx.x < lines.count) out.store<T>(first + threadIdx.x, sums);
    __syncthreads();
  }
}

template <class T>
Plan plan_lines(const Lines& lines, int multiprocessors) {
  Plan plan;
  plan.lines_per_launch = lines.count;
  const size_t gpu_warps = multiprocessors * kWarpsPerMultiprocessor;
  const auto busy_warps = [&] { return divide_up<size_t>(plan.lines_per_launch, plan.lines_per_group()) * plan.warps; };
  const auto could_share = [&](size_t elements) { return lines.length >= 2 * elements * plan.threads_per_line(); };
  const auto has_idle_lanes = [&] { return lines.count <= size_t(plan.lines_per_group() / 2); };

  while (plan.lanes_per_line < kWarpSize && (has_idle_lanes() || (lines.step < lines.spacing && could_share(kBatch)))) {
    plan.lanes_per_line *= 2;
  }
  while (plan.warps < kMaxWarps && could_share(busy_warps() < gpu_warps ? kBatch : kThreadBytes / sizeof(T)))
    plan.warps *= 2;
  if (2 * busy_warps() <= gpu_warps && could_share(kSplitShare)) {
    constexpr size_t kRoom = sizeof(warpwise_workspace::slots) / kSplitLineBytes<T> / kWarpSize * kWarpSize;
    const size_t launches = divide_up(lines.count, kRoom);
    plan.lines_per_launch =
        divide_up<size_t>(divide_up(lines.count, launches), plan.lines_per_group()) * plan.lines_per_group();
    const size_t useful = lines.length / (kSplitShare * plan.threads_per_line());
    plan.parts = std::min<size_t>({useful, gpu_warps / busy_warps(), kMaxParts});
  }
  return plan;
}

enum class Along { kRows, kColumns };

template <class T, class Result>
cudaError_t sum_lines(Along along, const T* in, size_t pitch, Result* out, size_t width, size_t height,
                      warpwise_workspace* workspace, cudaStream_t stream) {
  using namespace detail;
  const size_t row = pitch / sizeof(T);
  const Lines lines = along == Along::kRows ? Lines{height, width, row, 1} : Lines{width, height, 1, row};
  if (std::max({width, height, row}) > kMaxElements || pitch % sizeof(T) != 0 || row < width ||
      (height > 1 && row > kMaxElements / (height - 1))) {
    return cudaErrorInvalidValue;
  }
  const size_t extent = width == 0 || height == 0 ? 0 : (height - 1) * row + width;
  if (!is_array(in, extent) || !is_array(out, lines.count) || !are_disjoint(in, extent, out, lines.count) ||
      !is_object(workspace)) {
    return cudaErrorInvalidValue;
  }
  if (lines.count == 0) return cudaSuccess;

  int multiprocessors = 0;
  cudaError_t status = count_multiprocessors(&multiprocessors);
  if (status != cudaSuccess) return status;
  const Plan plan = plan_lines<T>(lines, multiprocessors);

  // Split lines borrow the slots of scans, which are as good as new when they are zero.
  auto* const grid_rows = reinterpret_cast<uint64_t*>(workspace->slots);
  if (plan.parts > 1) status = cudaMemsetAsync(grid_rows, 0, plan.lines_per_launch * kSplitLineBytes<T>, stream);
  for (size_t first = 0; first < lines.count && status == cudaSuccess; first += plan.lines_per_launch) {
    Lines some = lines;
    some.count = std::min(lines.count - first, plan.lines_per_launch);
    const size_t groups = divide_up<size_t>(some.count, plan.lines_per_group());
    status = launch(lines_kernel<T>, dim3(std::min(groups, kMaxBlocks), plan.parts), plan.warps * kWarpSize, stream,
                    in + first * lines.spacing, Results(out + first), some, plan, grid_rows);
  }
  return status;
}

}  // namespace
}  // namespace warpwise::kernels

#define WARPWISE_DEFINE_LINES(name, along, In, T, Result)                                                         \
  cudaError_t name(const In* in, size_t pitch, Result* out, size_t width, size_t height,                          \
                   warpwise_workspace* workspace, cudaStream_t stream) {                                          \
    using namespace warpwise::kernels;                                                                            \
    return sum_lines(Along::along, reinterpret_cast<const T*>(in), pitch, out, width, height, workspace, stream); \
  }
#define WARPWISE_DEFINE_ROWS_AND_COLUMNS(suffix, In, T, Result)           \
  WARPWISE_DEFINE_LINES(warpwise_sum_rows_##suffix, kRows, In, T, Result) \
  WARPWISE_DEFINE_LINES(warpwise_sum_columns_##suffix, kColumns, In, T, Result)

WARPWISE_FOR_EACH_EXACT_TYPE(WARPWISE_DEFINE_ROWS_AND_COLUMNS)
