// Vector accesses, prefetching, and the words through which blocks talk.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace warpwise::detail {

inline constexpr size_t kVectorBytes = 16;
inline constexpr size_t kCacheLineBytes = 128;

constexpr bool is_power_of_two(size_t x) { return (x & (x - 1)) == 0; }

// How many elements one vector access moves.
template <class T>
inline constexpr int kVectorWidth = is_power_of_two(sizeof(T)) && sizeof(T) < kVectorBytes ? kVectorBytes / sizeof(T)
                                                                                           : 1;

// Neighbouring elements, aligned so that copying them is a single access.
template <class T, int kWidth>
struct alignas(kWidth > 1 ? sizeof(T) * kWidth : alignof(T)) Pack {
  T items[kWidth];

  __device__ T& operator[](int i) { return items[i]; }
  __device__ const T& operator[](int i) const { return items[i]; }
};

template <int kWidth, class T>
__host__ __device__ bool is_pack_aligned(const T* first) {
  return reinterpret_cast<uintptr_t>(first) % alignof(Pack<T, kWidth>) == 0;
}

template <int kWidth, class T>
__device__ Pack<T, kWidth> load_aligned(const T* first) {
  return *reinterpret_cast<const Pack<T, kWidth>*>(first);
}

// Uses an intrinsic, because nvcc merges a plain assignment with the scalar stores in a neighbouring branch and drops
// the vector. That took a scan of 2^28 from 716 to 1143 us on an H100.
template <int kWidth, class T>
__device__ void store_aligned(T* first, const Pack<T, kWidth>& pack) {
  if constexpr (kWidth > 1 && sizeof(pack) >= sizeof(uint2)) {
    using Words =
        std::conditional_t<sizeof(pack) == sizeof(uint2), uint2, std::conditional_t<sizeof(T) == 8, ulonglong2, uint4>>;
    Words words;
    memcpy(&words, &pack, sizeof words);
    __stwb(reinterpret_cast<Words*>(first), words);
  } else {
    *reinterpret_cast<Pack<T, kWidth>*>(first) = pack;
  }
}

template <int kWidth, class T>
__device__ Pack<T, kWidth> load_unaligned(const T* first) {
  Pack<T, kWidth> pack;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) pack[i] = first[i];
  return pack;
}

template <int kWidth, class T>
__device__ Pack<T, kWidth> load(const T* first) {
  if (is_pack_aligned<kWidth>(first)) return load_aligned<kWidth>(first);
  return load_unaligned<kWidth>(first);
}

template <int kWidth, class T>
__device__ void store(T* first, const Pack<T, kWidth>& pack) {
  if (is_pack_aligned<kWidth>(first)) return store_aligned(first, pack);
#pragma unroll
  for (int i = 0; i < kWidth; ++i) first[i] = pack[i];
}

// How many elements lie between the start of a cache line and `element`. A kernel that counts from that many before
// its output writes whole lines.
template <class T>
__host__ __device__ int line_offset(const T* element) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(element) % kCacheLineBytes / sizeof(T));
}

// Asks for the whole vectors of a range to be brought into L2. Does nothing before sm_90.
__device__ inline void prefetch([[maybe_unused]] const void* first, [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  const unsigned skip = -__cvta_generic_to_global(first) % kVectorBytes;
  const unsigned whole = (bytes - skip) / kVectorBytes * kVectorBytes;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(first) + skip), "r"(whole));
#endif
}

// Relaxed atomic accesses at the scope of the GPU. They order nothing else, so a word must carry its whole message.
__device__ inline uint64_t load_relaxed(const uint64_t* word) {
  uint64_t value;
  asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}

__device__ inline void store_relaxed(uint64_t* word, uint64_t value) {
  asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}

// One request for two words, each atomic by itself: the pair may tear.
__device__ inline void load_relaxed_pair(const uint64_t* words, uint64_t& first, uint64_t& second) {
  asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(first), "=l"(second) : "l"(words) : "memory");
}

__device__ inline void store_relaxed_pair(uint64_t* words, uint64_t first, uint64_t second) {
  asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(words), "l"(first), "l"(second) : "memory");
}

// Room in shared memory, where constructors are not allowed.
template <class T, int kCount>
struct SharedArray {
  alignas(T) unsigned char bytes[sizeof(T) * kCount];

  __device__ T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
};

}  // namespace warpwise::detail
