// Uploads a batch on a copy stream and squares it on a compute stream.
// Mistake: the compute stream never waits for the event that marks the end of the upload.
#include <cstdio>

__global__ void square(const int* batch, int* squares, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) squares[i] = batch[i] * batch[i];  // fault: missing-sync|race
}

int main() {
  const int n = 65536;
  const size_t bytes = n * sizeof(int);
  int *h_batch, *h_squares, *d_batch, *d_squares;
  cudaMallocHost(&h_batch, bytes);
  cudaMallocHost(&h_squares, bytes);
  cudaMalloc(&d_batch, bytes);
  cudaMalloc(&d_squares, bytes);
  for (int i = 0; i < n; ++i) h_batch[i] = i % 100 + 1;
  cudaMemset(d_batch, 0, bytes);
  cudaDeviceSynchronize();

  cudaStream_t copy, compute;
  cudaEvent_t uploaded;
  cudaStreamCreateWithFlags(&copy, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming);

  cudaMemcpyAsync(d_batch, h_batch, bytes, cudaMemcpyHostToDevice, copy);  // fault: missing-sync|race
  cudaEventRecord(uploaded, copy);
#ifdef FIXED
  cudaStreamWaitEvent(compute, uploaded, 0);
#endif
  square<<<n / 256, 256, 0, compute>>>(d_batch, d_squares, n);  // fault: missing-sync|race
  cudaMemcpyAsync(h_squares, d_squares, bytes, cudaMemcpyDeviceToHost, compute);
  cudaDeviceSynchronize();

  long long sum = 0;
  int wrong = 0;
  for (int i = 0; i < n; ++i) {
    sum += h_squares[i];
    wrong += h_squares[i] != h_batch[i] * h_batch[i];
  }
  printf("sum %lld, wrong %d\n", sum, wrong);

  cudaEventDestroy(uploaded);
  cudaStreamDestroy(copy);
  cudaStreamDestroy(compute);
  cudaFree(d_batch);
  cudaFree(d_squares);
  cudaFreeHost(h_batch);
  cudaFreeHost(h_squares);
  return wrong != 0;
}
