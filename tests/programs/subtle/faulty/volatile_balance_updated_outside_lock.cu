// One block pays into a volatile balance and another takes a fee from it; a spin lock guards the balance.
// Mistake: the fee is taken without the lock, so either update can be lost.
#include <cstdio>

constexpr int kMaxTries = 1 << 22;

__device__ bool acquire(int* lock) {
  for (int tries = 0; atomicCAS(lock, 0, 1) != 0; ++tries)
    if (tries == kMaxTries) return false;
  __threadfence();
  return true;
}

__device__ void release(int* lock) {
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void settle(volatile int* balance, int* lock) {
  if (blockIdx.x == 0) {
    if (!acquire(lock)) return;
    *balance = *balance + 100;  // fault: race
    release(lock);
  } else {
#ifdef FIXED
    if (!acquire(lock)) return;
    *balance = *balance - 30;
    release(lock);
#else
    *balance = *balance - 30;  // fault: race
#endif
  }
}

int main() {
  int balance, *d_balance, *d_lock;
  cudaMalloc(&d_balance, sizeof(int));
  cudaMalloc(&d_lock, sizeof(int));
  cudaMemset(d_balance, 0, sizeof(int));
  cudaMemset(d_lock, 0, sizeof(int));
  settle<<<2, 1>>>(d_balance, d_lock);
  cudaMemcpy(&balance, d_balance, sizeof balance, cudaMemcpyDeviceToHost);
  printf("balance %d\n", balance);
  cudaFree(d_balance);
  cudaFree(d_lock);
  return balance != 70;
}
