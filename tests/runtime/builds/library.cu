// A kernel and a variable in a shared library, linked with a device function of another file.
extern __device__ int scaled(int value);
__device__ int offset = 100;

__global__ void apply(int* values) { values[threadIdx.x] = scaled(threadIdx.x) + offset; }

extern "C" int last_result(int threads) {
  int *values = nullptr, last = 0;
  cudaMalloc(&values, 4 * sizeof(int));
  apply<<<1, threads>>>(values);
  cudaMemcpy(&last, values + 3, sizeof last, cudaMemcpyDeviceToHost);
  cudaFree(values);
  return last;
}

#ifdef WITH_MAIN
int main() { return last_result(4); }
#endif
