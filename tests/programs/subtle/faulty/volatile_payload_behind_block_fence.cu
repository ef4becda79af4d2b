// One block writes a volatile message and raises an atomic flag; another block waits for the flag and reads it.
// Mistake: the fence before the flag is __threadfence_block(), which orders nothing for another block.
#include <cstdio>

constexpr int kMaxPolls = 1 << 22;

__global__ void hand_over(volatile int* message, int* ready, int* received) {
  if (blockIdx.x == 0) {
    *message = 42;  // fault: race
#ifdef FIXED
    __threadfence();
#else
    __threadfence_block();
#endif
    atomicExch(ready, 1);
    return;
  }
  for (int polls = 0; atomicAdd(ready, 0) == 0; ++polls)
    if (polls == kMaxPolls) return;
  __threadfence();
  *received = *message;  // fault: race
}

int main() {
  int received, *d_message, *d_ready, *d_received;
  for (int** word : {&d_message, &d_ready, &d_received}) {
    cudaMalloc(word, sizeof(int));
    cudaMemset(*word, 0, sizeof(int));
  }
  hand_over<<<2, 1>>>(d_message, d_ready, d_received);
  cudaMemcpy(&received, d_received, sizeof received, cudaMemcpyDeviceToHost);
  printf("received %d\n", received);
  for (int* word : {d_message, d_ready, d_received}) cudaFree(word);
  return received != 42;
}
