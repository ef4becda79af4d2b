// Builds a table in stream-ordered scratch memory, reverses it into the result, and releases the scratch.
// Mistake: cudaFree does not wait for the kernels when the memory came from cudaMallocAsync.
#include <cstdio>

constexpr int kCount = 1024;

__global__ void count_down(int* scratch) {
  scratch[threadIdx.x] = kCount - 1 - threadIdx.x;  // fault: missing-sync|use-after-free
}

__global__ void reverse(const int* scratch, int* result) {
  result[threadIdx.x] = scratch[kCount - 1 - threadIdx.x];  // fault: missing-sync|use-after-free
}

int main() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  int *scratch, *d_result, result[kCount];
  cudaMalloc(&d_result, sizeof result);
  cudaMallocAsync(&scratch, sizeof result, stream);
  count_down<<<1, kCount, 0, stream>>>(scratch);         // fault: missing-sync|use-after-free
  reverse<<<1, kCount, 0, stream>>>(scratch, d_result);  // fault: missing-sync|use-after-free
#ifdef FIXED
  cudaFreeAsync(scratch, stream);
#else
  cudaFree(scratch);  // fault: missing-sync|use-after-free
#endif
  cudaMemcpyAsync(result, d_result, sizeof result, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  printf("last %d\n", result[kCount - 1]);
  cudaFree(d_result);
  cudaStreamDestroy(stream);
  return result[kCount - 1] != kCount - 1;
}
