// Each case is a program of its own, chosen by the first argument. Its mistake is absent with -DFIXED.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif

inline void (*chosen_case)() = nullptr;

// glibc hands the program's arguments to every constructor.
#define CASE(name)                                                               \
  static void name();                                                            \
  __attribute__((constructor)) static void offer_##name(int, char** words) {     \
    if (words[1] != nullptr && strcmp(words[1], #name) == 0) chosen_case = name; \
  }                                                                              \
  static void name()

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: not %s\n", __LINE__, #condition), exit(1)))

constexpr int kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);

__global__ void fill(int* out, int value, int stride = 1) { out[threadIdx.x * stride] = value; }

inline int* zeros(size_t bytes = kBytes) {
  int* pointer = nullptr;
  cudaMalloc(&pointer, bytes);
  cudaMemset(pointer, 0, bytes);
  cudaDeviceSynchronize();
  return pointer;
}

inline int first_of(const int* device) {
  int value = -1;
  cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

int main() {
  EXPECT(chosen_case != nullptr);
  chosen_case();
  EXPECT(cudaGetLastError() == cudaSuccess);
}
