#include "../hopper.cuh"

// case: copies_that_arrive_at_a_barrier
__global__ void through_barrier(const int* in, int* out) {
  __shared__ int tile[64];
  __shared__ uint64_t loaded;
  if (threadIdx.x == 0) INIT(&loaded, 64);
  __syncthreads();
  COPY_WORD(tile + threadIdx.x, in + threadIdx.x);
  PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", SHARED(&loaded));
  WAIT(&loaded, 0);
  out[threadIdx.x] = tile[63 - threadIdx.x] + tile[threadIdx.x ^ 1];
}
CASE(copies_that_arrive_at_a_barrier) {
  Array<int> in(64, AT_I(i)), out(64);
  through_barrier<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 63 - i + (i ^ 1));
}

// case: lanes_with_their_own_numbers_of_groups
__global__ void ragged(const int* in, int* out) {
  __shared__ int tile[4][32];
  const int count = 1 + threadIdx.x % 4;
  for (int at = 0; at < count; ++at) {
    COPY_WORD(&tile[at][threadIdx.x], in + threadIdx.x);
    COMMIT_COPIES();
  }
  COMMIT_COPIES();
  WAIT_FOR_COPIES(1);
  out[threadIdx.x] = tile[count - 1][threadIdx.x];
}
CASE(lanes_with_their_own_numbers_of_groups) {
  Array<int> in(32, AT_I(i)), out(32);
  ragged<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == i);
}

// case: one_warp_waits_and_raises_a_flag
__global__ void relay(const int* in, int* out) {
  __shared__ alignas(16) int tile[32];
  __shared__ uint64_t loaded;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    INIT(&loaded, 1);
    EXPECT_BYTES(&loaded, sizeof tile);
    BULK_LOAD(tile, in, sizeof tile, &loaded);
    WAIT(&loaded, 0);
    __threadfence_block();
    ready = 1;
  }
  if (threadIdx.x >= 32) return;
  while (ready == 0) continue;
  __threadfence_block();
  out[threadIdx.x] = tile[threadIdx.x];
}
CASE(one_warp_waits_and_raises_a_flag) {
  Array<int> in(32, AT_I(i)), out(32);
  relay<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == i);
}

// case: buffer_doubled_in_place_by_bulk_copies
__global__ void in_place(int* values) {
  __shared__ alignas(16) int tile[256];
  __shared__ uint64_t loaded;
  int* own = values + blockIdx.x * 256;
  if (threadIdx.x == 0) {
    INIT(&loaded, 1);
    EXPECT_BYTES(&loaded, sizeof tile);
    BULK_LOAD(tile, own, sizeof tile, &loaded);
  }
  __syncthreads();
  WAIT(&loaded, 0);
  tile[threadIdx.x] *= 2;
  __syncthreads();
  if (threadIdx.x != 37) return;
  PTX("fence.proxy.async;");  // After the barrier it serves as well.
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;", "l"(own), SHARED(tile));
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  own[100] += 1;
}
CASE(buffer_doubled_in_place_by_bulk_copies) {
  Array<int> values(512, AT_I(i));
  in_place<<<2, 256>>>(values);
  EXPECT_EACH(values, value == 2 * i + (i % 256 == 100));
}

// case: global_memory_ordered_by_the_cluster
__global__ void __cluster_dims__(2, 2, 1) rotate(int* scratch, int* out) {
  const int block = blockIdx.y * gridDim.x + blockIdx.x, across = block ^ gridDim.x ^ 1;
  scratch[block * 64 + threadIdx.x] = block;
  CLUSTER_SYNC();
  out[block * 64 + threadIdx.x] = scratch[across * 64 + 63 - threadIdx.x];
}
CASE(global_memory_ordered_by_the_cluster) {
  Array<int> scratch(16 * 64), out(16 * 64);
  rotate<<<dim3(4, 4), 64>>>(scratch, out);
  EXPECT_EACH(out, value == (i / 64 ^ 5));
}

// case: flag_in_the_memory_of_a_neighbour
__global__ void __cluster_dims__(2, 1, 1) hand_over(int* scratch, int* out) {
  __shared__ int flag, payload;
  flag = 0;
  CLUSTER_SYNC();
  if (blockIdx.x == 1) {
    *scratch = 3;
    *in_block(&payload, 0) = 4;
    PTX("st.release.cluster.u32 [%0], 1;", "l"(in_block(&flag, 0)));
    return;
  }
  // NOLINTNEXTLINE(bugprone-infinite-loop): the instruction sets it.
  for (int seen = 0; seen == 0;) asm volatile("ld.acquire.cluster.u32 %0, [%1];" : "=r"(seen) : "l"(&flag) : "memory");
  *out = *scratch + payload;
}
CASE(flag_in_the_memory_of_a_neighbour) {
  Array<int> scratch(1), out(1);
  hand_over<<<2, 1>>>(scratch, out);
  EXPECT_EACH(out, value == 7);
}

// case: clusters_that_wait_for_each_other
__global__ void __cluster_dims__(2, 1, 1) chain(volatile int* turn) {
  if (blockIdx.x % 2 == 1 && threadIdx.x == 0) {
    while (*turn != (gridDim.x - 1 - blockIdx.x) / 2) continue;
  }
  CLUSTER_SYNC();
  if (blockIdx.x % 2 == 0 && threadIdx.x == 0) *turn = (gridDim.x - blockIdx.x) / 2;
}
CASE(clusters_that_wait_for_each_other) {
  Array<int> turn(1, AT_I(0));
  chain<<<12, 64>>>(turn);
  EXPECT_EACH(turn, value == 6);
}

CASES_MAIN
