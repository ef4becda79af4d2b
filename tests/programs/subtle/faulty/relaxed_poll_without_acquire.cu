// One block publishes a message with a release store; another polls the flag by adding zero to it.
// Mistake: the poll is relaxed, so nothing acquires the message before it is read.
#include <cstdio>
#include <cuda/atomic>

constexpr int kMaxPolls = 1 << 22;
#ifdef FIXED
constexpr auto kPollOrder = cuda::memory_order_acquire;
#else
constexpr auto kPollOrder = cuda::memory_order_relaxed;
#endif

struct Mailbox {
  int message, ready, received;
};

__global__ void hand_over(Mailbox* box) {
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(box->ready);
  if (blockIdx.x == 0) {
    box->message = 42;  // fault: race
    ready.store(1, cuda::memory_order_release);
    return;
  }
  for (int polls = 0; ready.fetch_add(0, kPollOrder) == 0; ++polls)
    if (polls == kMaxPolls) return;
  box->received = box->message;  // fault: race
}

int main() {
  Mailbox box, *d_box;
  cudaMalloc(&d_box, sizeof box);
  cudaMemset(d_box, 0, sizeof box);
  hand_over<<<2, 1>>>(d_box);
  cudaMemcpy(&box, d_box, sizeof box, cudaMemcpyDeviceToHost);
  printf("received %d\n", box.received);
  cudaFree(d_box);
  return box.received != 42;
}
