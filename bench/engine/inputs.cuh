// Device buffers for the benchmarks to work on.
#pragma once

#include <vector>

template <class T>
T* allocate(size_t count) {
  T* device = nullptr;
  cudaMalloc(&device, count * sizeof(T));
  return device;
}

template <class T>
T* zeros(size_t count) {
  T* device = allocate<T>(count);
  cudaMemset(device, 0, count * sizeof(T));
  return device;
}

template <class T>
T* upload(const std::vector<T>& host) {
  T* device = allocate<T>(host.size());
  cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

// Integers of 24 bits, or floats in [0, 1).
template <class T>
T* noise(size_t count) {
  std::vector<T> host(count);
  unsigned state = 1;
  for (T& value : host) value = T((state = state * 1664525U + 1013904223U) >> 8) / T(T(0.5) != 0 ? 1 << 24 : 1);
  return upload(host);
}
