// Times launches on a GPU as a program's stream sees them: back to back, with warm caches.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// Keeps the device busy while the host queues a batch, so that the host's own cost stays out of the time.
static __global__ void hold_stream(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// The median of 9 batches, in nanoseconds per call of `launch`.
template <class Launch>
double time_ns(Launch launch, int batch = 20) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  launch();
  std::array<float, 9> milliseconds{};
  for (float& elapsed : milliseconds) {
    hold_stream<<<1, 1>>>(40000LL * batch);
    check(cudaEventRecord(start));
    for (int call = 0; call < batch; ++call) launch();
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&elapsed, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(milliseconds.begin(), milliseconds.end());
  return milliseconds[4] * 1e6 / batch;
}

__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3bU;
  x = (x ^ x >> 16) * 0x45d9f3bU;
  return x ^ x >> 16;
}

// Device memory whose element i is make(i).
template <class T>
class Buffer {
 public:
  template <class Make>
  Buffer(size_t count, Make make) {
    std::vector<T> host(count);
    for (size_t i = 0; i < count; ++i) host[i] = make(static_cast<unsigned>(i));
    check(cudaMalloc(&data_, count * sizeof(T)));
    check(cudaMemcpy(data_, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit Buffer(size_t count) {
    check(cudaMalloc(&data_, count * sizeof(T)));
    check(cudaMemset(data_, 1, count * sizeof(T)));
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  operator T*() const { return data_; }

 private:
  T* data_ = nullptr;
};

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
