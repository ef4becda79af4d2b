// What the programs here share. Their `main` waits for nothing, since a missing wait may be the mistake.
#pragma once

#include "../cases.cuh"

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

int main(int argc, char** argv) {
  run_case(Case::all->file, argc > 1 ? argv[1] : "");
  return status_of_case();
}
