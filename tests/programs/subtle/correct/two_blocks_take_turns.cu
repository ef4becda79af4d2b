// Two resident blocks take turns for five rounds, each spinning on the other's volatile counter.
// The spins change no state of their own, so an alarm bounds them instead of a count.
// options: --jobs 1
#include <unistd.h>
#include <cstdio>

__global__ void take_turns(volatile int* counters, int rounds) {
  if (blockIdx.x == 0) {
    for (int round = 1; round <= rounds; ++round) {
      while (counters[0] != round) {
      }
      counters[1] = round;
      __threadfence();
    }
  } else {
    for (int round = 1; round <= rounds; ++round) {
      counters[0] = round;
      __threadfence();
      while (counters[1] != round) {
      }
    }
  }
}

int main() {
  alarm(30);
  int counters[2] = {}, *d_counters;
  cudaMalloc(&d_counters, sizeof counters);
  cudaMemset(d_counters, 0, sizeof counters);
  take_turns<<<2, 1>>>(d_counters, 5);
  cudaMemcpy(counters, d_counters, sizeof counters, cudaMemcpyDeviceToHost);
  printf("asked %d, answered %d\n", counters[0], counters[1]);
  cudaFree(d_counters);
}
