// Two kernels on different streams take turns for five rounds through volatile counters in pinned memory.
// The spins change no state of their own, so an alarm bounds them instead of a count.
#include <unistd.h>
#include <cstdio>

__global__ void answer(volatile int* asked, volatile int* answered, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    while (*asked != round) {
    }
    *answered = round;
  }
}

__global__ void ask(volatile int* asked, volatile int* answered, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    *asked = round;
    while (*answered != round) {
    }
  }
}

int main() {
  alarm(30);
  // Load both kernels now: a load on first use could wait for the kernel that is already spinning.
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, answer);
  cudaFuncGetAttributes(&attributes, ask);

  int* counters;
  cudaMallocHost(&counters, 2 * sizeof(int));
  counters[0] = counters[1] = 0;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  answer<<<1, 1, 0, streams[0]>>>(counters, counters + 1, 5);
  ask<<<1, 1, 0, streams[1]>>>(counters, counters + 1, 5);
  cudaDeviceSynchronize();
  printf("asked %d, answered %d\n", counters[0], counters[1]);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  cudaFreeHost(counters);
}
