#include "../hopper.cuh"

// case: copy_never_committed
// says: commit the copy
__global__ void forget_commit(const int* in, int* out) {
  __shared__ int tile[32];
  COPY_WORD(tile + threadIdx.x, in + threadIdx.x);
  if (kFixed) COMMIT_COPIES();
  WAIT_FOR_COPIES(0);
  out[threadIdx.x] = tile[threadIdx.x];  // fault: race
}
CASE(copy_never_committed) {
  Array<int> in(32, AT_I(i)), out(32);
  forget_commit<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == i);
}

// case: wait_spares_one_group_too_many
// says: make the wait's count 1
// never: __syncthreads
__global__ void ring(const int* in, int* out) {
  __shared__ int stages[3][64];
  int sum = 0;
  for (int tile = -2; tile < 6; ++tile) {
    WAIT_FOR_COPIES(kFixed ? 1 : 2);
    __syncthreads();
    if (tile >= 0) sum += stages[tile % 3][63 - threadIdx.x];  // fault: race
    if (tile < 4) COPY_WORD(&stages[(tile + 2) % 3][threadIdx.x], in + (tile + 2) * 64 + threadIdx.x);
    COMMIT_COPIES();
  }
  out[threadIdx.x] = sum;
}
CASE(wait_spares_one_group_too_many) {
  Array<int> in(6 * 64, AT_I(1)), out(64);
  ring<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 6);
}

// case: barrier_before_the_wait
// says: put a barrier between the wait
__global__ void sync_too_soon(const int* in, int* out) {
  __shared__ int tile[64];
  COPY_WORD(tile + threadIdx.x, in + threadIdx.x);
  COMMIT_COPIES();
  __syncthreads();
  WAIT_FOR_COPIES(0);
  if (kFixed) __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // fault: race
}
CASE(barrier_before_the_wait) {
  Array<int> in(64, AT_I(i)), out(64);
  sync_too_soon<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 63 - i);
}

// case: only_one_lane_waits
__global__ void one_waits(const int* in, int* out) {
  __shared__ int tile[32];
  COPY_WORD(tile + threadIdx.x, in + threadIdx.x);
  COMMIT_COPIES();
  if (kFixed || threadIdx.x == 0) WAIT_FOR_COPIES(0);
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];  // fault: race
}
CASE(only_one_lane_waits) {
  Array<int> in(32, AT_I(i)), out(32);
  one_waits<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == 31 - i);
}

// case: bulk_copy_read_without_its_barrier
// says: mbarrier
__global__ void skip_barrier(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ uint64_t loaded;
  if (threadIdx.x == 0) {
    INIT(&loaded, 1);
    EXPECT_BYTES(&loaded, sizeof tile);
    BULK_LOAD(tile, in, sizeof tile, &loaded);
  }
  __syncthreads();
  if (kFixed || threadIdx.x < 32) WAIT(&loaded, 0);
  out[threadIdx.x] = tile[threadIdx.x];  // fault: race
}
CASE(bulk_copy_read_without_its_barrier) {
  Array<int> in(64, AT_I(i)), out(64);
  skip_barrier<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == i);
}

struct Attempt {
  int x = 0, y = 0, offset = 0, bytes = 128;
};
#define LOAD_ONE_BOX(map, attempt, out)                                    \
  __shared__ alignas(128) int tile[64];                                    \
  __shared__ uint64_t loaded;                                              \
  INIT(&loaded, 1);                                                        \
  EXPECT_BYTES(&loaded, attempt.bytes);                                    \
  TENSOR_LOAD(tile + attempt.offset, &map, attempt.x, attempt.y, &loaded); \
  WAIT(&loaded, 0);                                                        \
  *out = tile[attempt.offset]

template <class Kernel>
void load_box(Kernel kernel, Attempt attempt, int claimed_rows = 6) {
  Array<int> table(6 * 16, AT_I(i)), out(1);
  kernel<<<1, 1>>>(map_of(table, claimed_rows, 16), attempt, out);
  EXPECT_EACH(out, value == attempt.y * 16 + attempt.x);
}

// case: map_with_too_many_rows
// says: the tensor map reaches past its allocation
__global__ void past_end(const __grid_constant__ CUtensorMap map, Attempt attempt, int* out) {
  LOAD_ONE_BOX(map, attempt, out);  // fault: out-of-bounds
}
CASE(map_with_too_many_rows) { load_box(past_end, {0, 4}, kFixed ? 6 : 8); }

// case: box_at_an_odd_column
// says: no multiple of 16 bytes
__global__ void odd_column(const __grid_constant__ CUtensorMap map, Attempt attempt, int* out) {
  LOAD_ONE_BOX(map, attempt, out);  // fault: api-misuse
}
CASE(box_at_an_odd_column) { load_box(odd_column, {kFixed ? 4 : 3}); }

// case: tile_off_its_boundary
__global__ void odd_tile(const __grid_constant__ CUtensorMap map, Attempt attempt, int* out) {
  LOAD_ONE_BOX(map, attempt, out);  // fault: misaligned
}
CASE(tile_off_its_boundary) { load_box(odd_tile, {0, 0, kFixed ? 32 : 16}); }

// case: edge_box_counted_in_part
// says: expects 64 bytes and has received 128
__global__ void short_count(const __grid_constant__ CUtensorMap map, Attempt attempt, int* out) {
  LOAD_ONE_BOX(map, attempt, out);  // fault: hang
}
CASE(edge_box_counted_in_part) { load_box(short_count, {0, 4, 0, kFixed ? 128 : 64}); }

// case: map_copied_to_the_stack
// says: __grid_constant__
#ifdef FIXED
__global__ void plain_parameter(const __grid_constant__ CUtensorMap map, Attempt attempt, int* out) {
#else
__global__ void plain_parameter(CUtensorMap map, Attempt attempt, int* out) {
#endif
  LOAD_ONE_BOX(map, attempt, out);  // fault: api-misuse
}
CASE(map_copied_to_the_stack) { load_box(plain_parameter, {}); }

// case: block_barrier_for_a_cluster
// says: cluster.sync()
__global__ void __cluster_dims__(2, 1, 1) swap(int* out) {
  __shared__ int own[32];
  CLUSTER_SYNC();
  own[threadIdx.x] = blockIdx.x;
  __syncthreads();
  if (kFixed) CLUSTER_SYNC();
  out[thread_index()] = in_block(own, 1 - blockIdx.x % 2)[threadIdx.x];  // fault: race
  CLUSTER_SYNC();
}
CASE(block_barrier_for_a_cluster) {
  Array<int> out(128);
  swap<<<4, 32>>>(out);
  EXPECT_EACH(out, value == (i / 32 ^ 1));
}

// case: neighbour_may_not_have_started
// says: may not have started
__global__ void __cluster_dims__(2, 1, 1) greet(int* out) {
  __shared__ int word;
  if (kFixed) CLUSTER_SYNC();
  *in_block(&word, 1 - blockIdx.x) = 7;  // fault: race
  CLUSTER_SYNC();
  out[blockIdx.x] = word;
}
CASE(neighbour_may_not_have_started) {
  Array<int> out(2);
  greet<<<2, 1>>>(out);
  EXPECT_EACH(out, value == 7);
}

// case: neighbour_exits_too_soon
// says: may exit
__global__ void __cluster_dims__(2, 1, 1) collect(int* out) {
  __shared__ int word;
  word = 7;
  CLUSTER_SYNC();
  if (blockIdx.x == 0) *out = *in_block(&word, 1);  // fault: race
  if (kFixed) CLUSTER_SYNC();
}
CASE(neighbour_exits_too_soon) {
  Array<int> out(1);
  collect<<<2, 1>>>(out);
  EXPECT_EACH(out, value == 7);
}

// case: rank_beyond_the_cluster
// says: a block that the cluster does not have
__global__ void __cluster_dims__(2, 1, 1) next_rank(int* out) {
  __shared__ int word;
  word = 7;
  CLUSTER_SYNC();
  out[blockIdx.x] = *in_block(&word, kFixed ? (blockIdx.x + 1) % 2 : blockIdx.x + 1);  // fault: out-of-bounds
  CLUSTER_SYNC();
}
CASE(rank_beyond_the_cluster) {
  Array<int> out(2);
  next_rank<<<2, 1>>>(out);
  EXPECT_EACH(out, value == 7);
}

// case: cluster_scope_between_clusters
__global__ void __cluster_dims__(2, 1, 1) count_blocks(int* counts) {
  int* count = counts + (kFixed ? blockIdx.x / 2 : blockIdx.x % 2);
  PTX("red.relaxed.cluster.global.add.u32 [%0], 1;", "l"(count));  // fault: race
}
CASE(cluster_scope_between_clusters) {
  Array<int> counts(2, AT_I(0));
  count_blocks<<<4, 1>>>(counts);
  EXPECT_EACH(counts, value == 2);
}

// case: grid_that_clusters_do_not_divide
CASE(grid_that_clusters_do_not_divide) {
  Array<int> counts(2, AT_I(0));
  count_blocks<<<kFixed ? 2 : 3, 1>>>(counts);  // fault: invalid-launch
}

CASES_MAIN
