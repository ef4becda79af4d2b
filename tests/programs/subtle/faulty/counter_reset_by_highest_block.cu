// Each block draws a ticket, and the counter is put back to zero for the next launch.
// Mistake: the block with the highest index resets it, although that block need not be the last to draw.
// options: --jobs 1
#include <cstdio>

constexpr int kBlocks = 8;

__global__ void draw_tickets(unsigned* counter, unsigned* tickets) {
  if (threadIdx.x != 0) return;
  const unsigned ticket = atomicAdd(counter, 1u);  // fault: race
  tickets[blockIdx.x] = ticket;
#ifdef FIXED
  if (ticket == gridDim.x - 1) *counter = 0;
#else
  if (blockIdx.x == gridDim.x - 1) *counter = 0;  // fault: race
#endif
}

int main() {
  unsigned counter, tickets[kBlocks], *d_counter, *d_tickets;
  cudaMalloc(&d_counter, sizeof counter);
  cudaMalloc(&d_tickets, sizeof tickets);
  cudaMemset(d_counter, 0, sizeof counter);
  draw_tickets<<<kBlocks, 32>>>(d_counter, d_tickets);
  cudaMemcpy(tickets, d_tickets, sizeof tickets, cudaMemcpyDeviceToHost);
  cudaMemcpy(&counter, d_counter, sizeof counter, cudaMemcpyDeviceToHost);
  unsigned sum = 0;
  for (unsigned ticket : tickets) sum += ticket;
  printf("tickets add up to %u, counter %u\n", sum, counter);
  cudaFree(d_counter);
  cudaFree(d_tickets);
  return sum != 28 || counter != 0;
}
