// Programs whose threads share memory through atomics, fences and flags, and wait for each other.
#include "../case.cuh"

__device__ void lock(int* mutex) {
  while (atomicCAS(mutex, 0, 1) != 0) continue;
  __threadfence();
}
__device__ void unlock(int* mutex) {
  __threadfence();
  atomicExch(mutex, 0);
}

// case: every_lane_takes_a_buckets_lock
__global__ void add_to_buckets(int* locks, int* buckets) {
  const int bucket = thread_index() % 5;
  lock(&locks[bucket]);
  buckets[bucket] += 1;
  unlock(&locks[bucket]);
}
CASE(every_lane_takes_a_buckets_lock) {
  const auto buckets = zeros<int>(5);
  add_to_buckets<<<5, 64>>>(zeros<int>(5), buckets);
  EXPECT_EACH(buckets, value == 64);
}

// case: one_thread_locks_for_its_block
__global__ void add_rows(int* mutex, int* row) {
  if (threadIdx.x == 0) lock(mutex);
  __syncthreads();
  row[(threadIdx.x + blockIdx.x) % 64] += 1;
  __syncthreads();
  if (threadIdx.x == 0) unlock(mutex);
}
CASE(one_thread_locks_for_its_block) {
  const auto row = zeros<int>(64);
  add_rows<<<12, 64>>>(zeros<int>(1), row);
  EXPECT_EACH(row, value == 12);
}

// case: ticket_lock
__global__ void add_in_turn(int* next, volatile int* serving, int* total) {
  const int ticket = atomicAdd(next, 1);
  while (*serving != ticket) continue;
  __threadfence();
  *total += 1;
  __threadfence();
  *serving = ticket + 1;
}
CASE(ticket_lock) {
  const auto total = zeros<int>(1);
  add_in_turn<<<4, 40>>>(zeros<int>(1), zeros<int>(1), total);
  EXPECT(total.first() == 160);
}

// case: lock_in_shared_memory_tried_in_a_loop
__global__ void add_in_block(int* out) {
  __shared__ int mutex, total;
  if (threadIdx.x == 0) mutex = total = 0;
  __syncthreads();
  for (bool done = false; !done;) {
    if (atomicExch(&mutex, 1) != 0) continue;
    __threadfence_block();
    total += 1;
    __threadfence_block();
    atomicExch(&mutex, 0);
    done = true;
  }
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}
CASE(lock_in_shared_memory_tried_in_a_loop) {
  Array<int> out(2);
  add_in_block<<<2, 96>>>(out);
  EXPECT_EACH(out, value == 96);
}

// case: two_locks_in_a_fixed_order
__global__ void transfer(int* locks, int* accounts) {
  const int from = thread_index() % 4, to = (from + 1) % 4;
  lock(&locks[min(from, to)]);
  lock(&locks[max(from, to)]);
  accounts[from] -= 1;
  accounts[to] += 1;
  unlock(&locks[from]);
  unlock(&locks[to]);
}
CASE(two_locks_in_a_fixed_order) {
  const auto accounts = zeros<int>(4);
  transfer<<<4, 16>>>(zeros<int>(4), accounts);
  EXPECT_EACH(accounts, value == 0);
}

// case: last_block_as_the_programming_guide_has_it
__device__ unsigned finished_blocks = 0;
__global__ void sum_with_volatile(volatile int* partial) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = 1;
    __threadfence();
    is_last = atomicInc(&finished_blocks, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  const int total = __reduce_add_sync(kAllLanes, threadIdx.x < gridDim.x ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0) partial[0] = total, finished_blocks = 0;
}
CASE(last_block_as_the_programming_guide_has_it) {
  Array<int> partial(20);
  for (int run = 0; run < 2; ++run) sum_with_volatile<<<20, 32>>>(partial);
  EXPECT(partial.first() == 20);
}

// case: last_block_reads_plainly_without_a_second_fence
__global__ void sum_plainly(int* partial, unsigned* tickets, int* total) {
  __shared__ bool is_last;
  partial[thread_index()] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
  __syncthreads();
  for (int i = threadIdx.x; is_last && i < thread_count(); i += blockDim.x) atomicAdd(total, partial[i]);
}
CASE(last_block_reads_plainly_without_a_second_fence) {
  const auto total = zeros<int>(1);
  sum_plainly<<<10, 64>>>(Array<int>(640), zeros<unsigned>(1), total);
  EXPECT(total.first() == 640);
}

// case: compare_and_swap_loop_starts_with_a_plain_read
__device__ void atomic_multiply(double* address, double factor) {
  auto* bits = reinterpret_cast<unsigned long long*>(address);
  unsigned long long old = *bits, assumed;
  do {
    assumed = old;
    old = atomicCAS(bits, assumed, __double_as_longlong(__longlong_as_double(assumed) * factor));
  } while (old != assumed);
}
__global__ void multiply_all(double* product) { atomic_multiply(product, threadIdx.x % 2 == 0 ? 2 : 0.5); }
CASE(compare_and_swap_loop_starts_with_a_plain_read) {
  Array<double> product(1, AT_I(3));
  multiply_all<<<4, 64>>>(product);
  EXPECT(product.first() == 3);
}

// case: float_maximum_by_compare_and_swap
__global__ void keep_largest(const float* in, float* largest) {
  const float value = in[thread_index()];
  int old = __float_as_int(*largest);
  while (value > __int_as_float(old)) {
    const int assumed = old;
    old = atomicCAS(reinterpret_cast<int*>(largest), assumed, __float_as_int(value));
    if (old == assumed) break;
  }
}
CASE(float_maximum_by_compare_and_swap) {
  Array<float> in(256, AT_I(i * 37 % 256)), largest(1, AT_I(-INFINITY));
  keep_largest<<<4, 64>>>(in, largest);
  EXPECT(largest.first() == 255);
}

// case: byte_updated_through_its_word
__global__ void bump_bytes(unsigned* words) {
  unsigned* word = words + thread_index() % 16 / 4;
  const int shift = thread_index() % 4 * 8;
  for (unsigned old = *word, seen;; old = seen) {
    seen = atomicCAS(word, old, old + (1u << shift));
    if (seen == old) break;
  }
}
CASE(byte_updated_through_its_word) {
  const auto words = zeros<unsigned>(4);
  bump_bytes<<<2, 64>>>(words);
  EXPECT_EACH(words, value == 0x08080808);
}

// case: hash_table_counts_its_keys
__global__ void count_words(const int* words, int* keys, int* counts) {
  const int word = words[thread_index()];
  for (int slot = word * 7 % 32;; slot = (slot + 1) % 32) {
    int key = *static_cast<volatile int*>(&keys[slot]);
    if (key == 0) key = atomicCAS(&keys[slot], 0, word);
    if (key != 0 && key != word) continue;
    atomicAdd(&counts[slot], 1);
    return;
  }
}
CASE(hash_table_counts_its_keys) {
  Array<int> words(256, AT_I(1 + i % 16 * 4));
  const auto counts = zeros<int>(32);
  count_words<<<4, 64>>>(words, zeros<int>(32), counts);
  EXPECT_EACH(counts, value == 0 || value == 16);
}

// case: list_pushed_by_exchange_and_walked_later
__global__ void push_all(int* head, int* next) { next[thread_index()] = atomicExch(head, thread_index()); }
__global__ void measure_list(const int* head, const int* next, int* length) {
  for (int node = *head; node >= 0; node = next[node]) ++*length;
}
CASE(list_pushed_by_exchange_and_walked_later) {
  Array<int> head(1, AT_I(-1)), next(128);
  const auto length = zeros<int>(1);
  push_all<<<2, 64>>>(head, next);
  measure_list<<<1, 1>>>(head, next, length);
  EXPECT(length.first() == 128);
}

// case: stack_nodes_published_by_compare_and_swap
__global__ void push_with_depth(int* top, int* depths) {
  for (int below = atomicAdd(top, 0), seen;; below = seen) {
    __threadfence();
    depths[thread_index()] = below < 0 ? 1 : depths[below] + 1;
    __threadfence();
    seen = atomicCAS(top, below, thread_index());
    if (seen == below) break;
  }
}
CASE(stack_nodes_published_by_compare_and_swap) {
  Array<int> top(1, AT_I(-1)), depths(64);
  push_with_depth<<<4, 16>>>(top, depths);
  EXPECT(depths.download()[top.first()] == 64);
}

// case: second_child_to_arrive_climbs_the_tree
__global__ void sum_tree(int leaves, int* arrivals, int* sums) {
  int node = leaves + thread_index();
  sums[node] = 1;
  while (node > 1) {
    node /= 2;
    __threadfence();
    if (atomicAdd(&arrivals[node], 1) == 0) return;
    __threadfence();
    sums[node] = sums[2 * node] + sums[2 * node + 1];
  }
}
CASE(second_child_to_arrive_climbs_the_tree) {
  const auto sums = zeros<int>(1024);
  sum_tree<<<8, 64>>>(512, zeros<int>(512), sums);
  EXPECT(sums.download()[1] == 512);
}

// case: look_back_with_flags_and_fences
__global__ void scan_tiles(int* tickets, volatile int* states, int* aggregates, int* prefixes) {
  const int tile = atomicAdd(tickets, 1);
  aggregates[tile] = 1;
  __threadfence();
  states[tile] = 1;
  int before = 0;
  for (int other = tile - 1, state = 0; other >= 0 && state != 2; --other) {
    while ((state = states[other]) == 0) continue;
    __threadfence();
    before += state == 2 ? prefixes[other] : aggregates[other];
  }
  prefixes[tile] = before + 1;
  __threadfence();
  states[tile] = 2;
}
CASE(look_back_with_flags_and_fences) {
  Array<int> prefixes(500);
  scan_tiles<<<500, 1>>>(zeros<int>(1), zeros<int>(500), Array<int>(500), prefixes);
  EXPECT_EACH(prefixes, value == i + 1);
}

// case: value_and_flag_in_one_word
__global__ void chain(volatile long long* links) {
  long long before = 0;
  while (blockIdx.x > 0 && (before = links[blockIdx.x - 1]) == 0) continue;
  links[blockIdx.x] = before + 1;
}
CASE(value_and_flag_in_one_word) {
  const auto links = zeros<long long>(3000);
  chain<<<3000, 1>>>(links);
  EXPECT_EACH(links, value == i + 1);
}

// case: grid_barrier_by_hand_used_again_and_again
__device__ void meet(unsigned* arrived, unsigned round) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1);
    while (*static_cast<volatile unsigned*>(arrived) < round * gridDim.x) continue;
    __threadfence();
  }
  __syncthreads();
}
__global__ void rotate_often(int* data, unsigned* arrived) {
  for (int round = 0; round < 6; ++round) {
    const int next = data[(thread_index() + 70) % thread_count()];
    meet(arrived, 2 * round + 1);
    data[thread_index()] = next;
    meet(arrived, 2 * round + 2);
  }
}
CASE(grid_barrier_by_hand_used_again_and_again) {
  Array<int> data(1024, AT_I(i));
  rotate_often<<<16, 64>>>(data, zeros<unsigned>(1));
  EXPECT_EACH(data, value == (i + 420) % 1024);
}

// case: first_block_waits_for_the_last
__global__ void wait_for_last(volatile int* flag, int* message, int* out) {
  if (blockIdx.x == gridDim.x - 1) {
    *message = 7;
    __threadfence();
    *flag = 1;
  } else if (blockIdx.x == 0) {
    while (*flag == 0) continue;
    __threadfence();
    *out = *message;
  }
}
CASE(first_block_waits_for_the_last) {
  Array<int> out(1);
  wait_for_last<<<10000, 1>>>(zeros<int>(1), Array<int>(1), out);
  EXPECT(out.first() == 7);
}

// case: ring_between_two_warps
__global__ void stream_through(int n, int* out) {
  __shared__ int ring[4];
  __shared__ volatile int written, taken;
  if (threadIdx.x == 0) written = taken = 0;
  __syncthreads();
  for (int k = 0; k < n && threadIdx.x == 0; ++k) {
    while (k - taken == 4) continue;
    __threadfence_block();
    ring[k % 4] = k;
    __threadfence_block();
    written = k + 1;
  }
  for (int k = 0; k < n && threadIdx.x == 32; ++k) {
    while (written == k) continue;
    __threadfence_block();
    out[k] = ring[k % 4];
    __threadfence_block();
    taken = k + 1;
  }
}
CASE(ring_between_two_warps) {
  Array<int> out(100);
  stream_through<<<1, 64>>>(100, out);
  EXPECT_EACH(out, value == i);
}

// case: blocks_take_work_until_none_is_left
__global__ void take_rows(int* next_row, int rows, int* out) {
  __shared__ int row;
  while (true) {
    if (threadIdx.x == 0) row = atomicAdd(next_row, 1);
    __syncthreads();
    const int mine = row;
    __syncthreads();
    if (mine >= rows) return;
    out[mine * 64 + threadIdx.x] = mine;
  }
}
CASE(blocks_take_work_until_none_is_left) {
  Array<int> out(50 * 64);
  take_rows<<<4, 64>>>(zeros<int>(1), 50, out);
  EXPECT_EACH(out, value == i / 64);
}

// case: neighbours_write_neighbouring_bytes
__global__ void fill_bytes(uint8_t* bytes, short* halves) {
  __shared__ bool flags[64];
  const int i = threadIdx.x * gridDim.x + blockIdx.x, own = threadIdx.x % 32 * 2 + threadIdx.x / 32;
  flags[own] = true;
  bytes[i] += flags[own];
  halves[i] = bytes[i];
}
CASE(neighbours_write_neighbouring_bytes) {
  Array<short> halves(192);
  fill_bytes<<<3, 64>>>(zeros<uint8_t>(192), halves);
  EXPECT_EACH(halves, value == 1);
}

// case: red_cells_read_only_black_ones
__global__ void relax_colour(float* grid, int colour) {
  const int x = threadIdx.x + 1, y = blockIdx.x + 1, i = y * 18 + x;
  if ((x + y) % 2 == colour) grid[i] = (grid[i - 1] + grid[i + 1] + grid[i - 18] + grid[i + 18]) / 4;
}
CASE(red_cells_read_only_black_ones) {
  Array<float> grid(18 * 18, AT_I(2));
  for (int step = 0; step < 6; ++step) relax_colour<<<16, 16>>>(grid, step % 2);
  EXPECT_EACH(grid, value == 2);
}

// case: asynchronous_copies_two_tiles_ahead
__global__ void sum_tiles(const int4* in, int tiles, int* out) {
  __shared__ int4 stages[3][64];
  int sum = 0;
  for (int tile = -2; tile < tiles; ++tile) {
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    if (const int ahead = tile + 2; ahead < tiles) {
      const unsigned to = __cvta_generic_to_shared(&stages[ahead % 3][threadIdx.x]);
      const int bytes = ahead == tiles - 1 && threadIdx.x >= 32 ? 0 : 16;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in + ahead * 64 + threadIdx.x),
                   "r"(bytes)
                   : "memory");
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
    if (tile >= 0) sum += stages[tile % 3][63 - threadIdx.x].w;
  }
  out[threadIdx.x] = sum;
}
CASE(asynchronous_copies_two_tiles_ahead) {
  Array<int4> in(7 * 64 - 32, AT_I(int4{0, 0, 0, 1}));
  Array<int> out(64);
  sum_tiles<<<1, 64>>>(in, 7, out);
  EXPECT_EACH(out, value == (i < 32 ? 6 : 7));
}

// case: waiting_for_the_clock
__global__ void pause_for(long long ticks) {
  for (const long long start = clock64(); clock64() - start < ticks;) continue;
}
CASE(waiting_for_the_clock) { pause_for<<<2, 32>>>(5000000); }

// case: waiting_gives_up_after_so_many_tries
__global__ void try_for_a_while(volatile int* flag, int* tries) {
  int count = 0;
  while (*flag == 0 && count < 1000000) ++count;
  *tries = count;
}
CASE(waiting_gives_up_after_so_many_tries) {
  Array<int> tries(1);
  try_for_a_while<<<1, 1>>>(zeros<int>(1), tries);
  EXPECT(tries.first() == 1000000);
}

// case: loop_whose_only_progress_is_in_memory
__global__ void count_up(int* counter, int limit) {
  while (atomicInc(reinterpret_cast<unsigned*>(counter), ~0u) < limit) continue;
  volatile int local[2] = {};
  while (local[limit % 2] < limit) local[limit % 2] = local[limit % 2] + 1;
}
CASE(loop_whose_only_progress_is_in_memory) {
  const auto counter = zeros<int>(1);
  count_up<<<1, 1>>>(counter, 300000);
  EXPECT(counter.first() == 300001);
}

// case: waiting_for_a_slow_producer
__global__ void slow_handover(int trips, volatile unsigned* result, unsigned* out) {
  if (blockIdx.x == 1) {
    unsigned x = 1;
    for (int k = 0; k < trips; ++k) x = x * x + 2 * k;
    *result = x;
  } else {
    while (*result == 0) continue;
    *out = *result % 2;
  }
}
CASE(waiting_for_a_slow_producer) {
  Array<unsigned> out(1);
  slow_handover<<<2, 1>>>(2000000, zeros<unsigned>(1), out);
  EXPECT(out.first() == 1);
}

CASES_MAIN
