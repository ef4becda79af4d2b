// How a reduction walks its input: in vectors, several at a time, in no particular order.
#pragma once

#include "warpwise/detail/launch.cuh"
#include "warpwise/detail/memory.cuh"
#include "warpwise/range.cuh"

namespace warpwise::detail {

// An exact sum of floats on an H100, at 2^28 and at 10^5: 256 threads 342 and 3.1 us, 512 threads 338 and 2.8, 1024
// threads 337 and 3.0. Two vectors at a time took 340 us, and eight, which spill, 364.
inline constexpr int kReduceThreads = 512;
inline constexpr int kReduceVectors = 4;
inline constexpr int kReduceBlocksPerMultiprocessor = 2;

// Elements that one thread loads before it uses any: kPacks packs, a block's width apart.
template <int kPacks, int kWidth>
struct Batch {
  static constexpr int kSize = kPacks * kWidth;

  template <class T>
  struct Items {
    Pack<T, kWidth> packs[kPacks];

    __device__ T operator[](int i) const { return packs[i / kWidth][i % kWidth]; }
  };

  template <class T>
  __device__ Items<T> load(const T* array) const {
    constexpr int kStride = kReduceThreads * kWidth;
    Items<T> items;
    if (is_pack_aligned<kWidth>(array + first)) {
#pragma unroll
      for (int i = 0; i < kPacks; ++i) items.packs[i] = load_aligned<kWidth>(array + first + i * kStride);
    } else {
#pragma unroll
      for (int i = 0; i < kPacks; ++i) items.packs[i] = load_unaligned<kWidth>(array + first + i * kStride);
    }
    return items;
  }

  size_t first;
};

// Calls visit(batch) so that the grid covers the indices 0 to n - 1 once. Batches are aligned for `array`.
template <int kVectors = kReduceVectors, class T, class Visit>
__device__ void for_each_batch(const T* array, size_t n, Visit visit) {
  constexpr int kWidth = kVectorWidth<T>;
  constexpr size_t kChunk = kReduceThreads * kVectors * kWidth;
  const size_t head = ::min(n, (kCacheLineBytes / sizeof(T) - line_offset(array)) % (kCacheLineBytes / sizeof(T)));

  // With fewer chunks than blocks, single vectors spread the work better.
  const size_t chunks = (n - head) / kChunk >= gridDim.x ? (n - head) / kChunk : 0;
  for (size_t chunk = blockIdx.x; chunk < chunks; chunk += gridDim.x) {
    visit(Batch<kVectors, kWidth>{head + chunk * kChunk + threadIdx.x * kWidth});
  }

  const size_t rest = head + chunks * kChunk;
  const size_t vectors = (n - rest) / kWidth;
#pragma unroll 1
  for (const size_t i : grid_stride(vectors)) visit(Batch<1, kWidth>{rest + i * kWidth});

  const size_t tail = rest + vectors * kWidth;
  if (blockIdx.x == 0 && threadIdx.x < head + (n - tail)) {
    visit(Batch<1, 1>{threadIdx.x < head ? threadIdx.x : tail + (threadIdx.x - head)});
  }
}

// Enough blocks to give each thread a vector, up to what the GPU runs at once.
template <class T>
cudaError_t plan_reduction(size_t n, size_t* blocks) {
  int multiprocessors = 0;
  if (const cudaError_t status = count_multiprocessors(&multiprocessors); status != cudaSuccess) return status;
  const size_t wave = multiprocessors * kReduceBlocksPerMultiprocessor;
  const size_t useful = divide_up<size_t>(n, kReduceThreads * kVectorWidth<T>);
  *blocks = std::max<size_t>(std::min(useful, wave), 1);
  return cudaSuccess;
}

}  // namespace warpwise::detail
