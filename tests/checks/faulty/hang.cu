#include "../case.cuh"

// case: flag_that_nobody_raises
__global__ void await(volatile int* flags) {
  if (blockIdx.x == 0) flags[kFixed ? 1 : 0] = 1;
  while (blockIdx.x == 1 && flags[1] == 0) continue;  // fault: hang
}
CASE(flag_that_nobody_raises) { await<<<2, 1>>>(zeros<int>(2)); }

// case: lock_kept_on_an_early_return
__global__ void add_if_room(int* lock, volatile int* used) {
  while (atomicCAS(lock, 0, 1) != 0) continue;  // fault: hang
  __threadfence();
  if (*used < 3) {
    *used = *used + 1;
  } else if (!kFixed) {
    return;
  }
  __threadfence();
  atomicExch(lock, 0);
}
CASE(lock_kept_on_an_early_return) {
  const auto used = zeros<int>(1);
  add_if_room<<<4, 32>>>(zeros<int>(1), used);
  EXPECT(used.first() == 3);
}

// case: flag_raised_after_the_barrier_that_its_reader_never_reaches
__global__ void wait_then_meet() {
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (kFixed && threadIdx.x == 0) ready = 1;
  while (threadIdx.x >= 32 && ready == 0) continue;  // fault: hang
  __syncthreads();                                   // fault: hang
  if (threadIdx.x == 0) ready = 1;
}
CASE(flag_raised_after_the_barrier_that_its_reader_never_reaches) { wait_then_meet<<<1, 64>>>(); }

// case: grid_barrier_counts_threads_for_blocks
__global__ void meet_all(unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < (kFixed ? gridDim.x : thread_count())) continue;  // fault: hang
  }
  __syncthreads();
}
CASE(grid_barrier_counts_threads_for_blocks) { meet_all<<<6, 64>>>(zeros<unsigned>(1)); }

// case: grid_barrier_of_more_blocks_than_fit
__global__ void meet_resident(volatile unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(const_cast<unsigned*>(arrived), 1);
    while (*arrived < gridDim.x) continue;  // fault: hang
  }
  __syncthreads();
}
CASE(grid_barrier_of_more_blocks_than_fit) { meet_resident<<<kFixed ? 132 : 300, 1024>>>(zeros<unsigned>(1)); }

// case: named_barrier_expects_too_many
__global__ void meet_by_name(int expected) {
  if (threadIdx.x < 64) asm volatile("bar.sync 1, %0;" ::"r"(expected));  // fault: hang|barrier-divergence
  __syncthreads();
}
CASE(named_barrier_expects_too_many) { meet_by_name<<<1, 128>>>(kFixed ? 64 : 96); }

// case: locks_taken_in_opposite_orders
__global__ void take_both(int* locks, volatile int* holding) {
  const int first = kFixed ? 0 : blockIdx.x;
  while (atomicCAS(&locks[first], 0, 1) != 0) continue;
  holding[blockIdx.x] = 1;
  while (!kFixed && holding[1 - blockIdx.x] == 0) continue;
  while (atomicCAS(&locks[1 - first], 0, 1) != 0) continue;  // fault: hang
  atomicExch(&locks[0], 0);
  atomicExch(&locks[1], 0);
}
CASE(locks_taken_in_opposite_orders) { take_both<<<2, 1>>>(zeros<int>(2), zeros<int>(2)); }

// case: bisection_that_stops_narrowing
__global__ void bisect(const int* sorted, int n, int key, int* out) {
  int low = 0, high = n;
  while (low < high) {                              // fault: hang
    const int middle = (low + high) / 2;            // fault: hang
    const bool below = sorted[middle] < key;        // fault: hang
    below ? low = middle + kFixed : high = middle;  // fault: hang
  }
  *out = low;
}
CASE(bisection_that_stops_narrowing) {
  Array<int> sorted(100, AT_I(i)), out(1);
  bisect<<<1, 1>>>(sorted, 100, 37, out);
  EXPECT(out.first() == 37);
}

// case: probing_a_full_table
__global__ void insert(int* table, int slots) {
  int slot = threadIdx.x % slots;
  while (atomicCAS(&table[slot], 0, threadIdx.x + 1) != 0) slot = (slot + 1) % slots;  // fault: hang
}
CASE(probing_a_full_table) { insert<<<1, 32>>>(zeros<int>(32), kFixed ? 32 : 24); }

// case: waiting_with_a_growing_pause
__global__ void await_politely(volatile int* flag) {
  for (unsigned pause = 8; *flag == 0; pause = min(2 * pause, 256u)) __nanosleep(pause);  // fault: hang
}
CASE(waiting_with_a_growing_pause) { await_politely<<<1, 32>>>(Array<int>(1, AT_I(kFixed))); }

CASES_MAIN
