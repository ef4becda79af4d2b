// Writes squares in one kernel and adds one to them in a second, which is allowed to start early.
// Mistake: the second kernel reads the squares without calling cudaGridDependencySynchronize().
#include <cstdio>

constexpr int kCount = 256;

__global__ void write_squares(int* squares) {
  cudaTriggerProgrammaticLaunchCompletion();
  squares[threadIdx.x] = threadIdx.x * threadIdx.x;  // fault: missing-sync
}

__global__ void add_one(const int* squares, int* result) {
#ifdef FIXED
  cudaGridDependencySynchronize();
#endif
  result[threadIdx.x] = squares[threadIdx.x] + 1;  // fault: missing-sync
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int *d_squares, *d_result, result[kCount];
  cudaMalloc(&d_squares, sizeof result);
  cudaMalloc(&d_result, sizeof result);
  write_squares<<<1, kCount, 0, stream>>>(d_squares);  // fault: missing-sync

  cudaLaunchAttribute early_start{};
  early_start.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early_start.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = 1;
  config.blockDim = kCount;
  config.stream = stream;
  config.attrs = &early_start;
  config.numAttrs = 1;
  cudaLaunchKernelEx(&config, add_one, d_squares, d_result);  // fault: missing-sync

  cudaStreamSynchronize(stream);
  cudaMemcpy(result, d_result, sizeof result, cudaMemcpyDeviceToHost);
  printf("last %d\n", result[kCount - 1]);
  cudaFree(d_squares);
  cudaFree(d_result);
  cudaStreamDestroy(stream);
  return result[kCount - 1] != 65026;
}
