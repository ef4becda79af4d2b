#include "../case.cuh"

// case: table_keeps_a_buffer_that_was_regrown
__global__ void fill_through(int* const* table) {
  table[0][threadIdx.x] = 1;  // fault: use-after-free
}
// says: freed
CASE(table_keeps_a_buffer_that_was_regrown) {
  int* buffer;
  cudaMalloc(&buffer, 32 * sizeof(int));
  Array<int*> table(1, AT_I(buffer));
  cudaFree(buffer);
  cudaMalloc(&buffer, 64 * sizeof(int));
  if (kFixed) cudaMemcpy(table, &buffer, sizeof(buffer), cudaMemcpyHostToDevice);
  fill_through<<<1, 32>>>(table);
  cudaFree(buffer);
}

// case: list_node_read_after_delete
struct Node {
  int value;
  Node* next;
};
__global__ void build_and_drain(int length, int* sum) {
  Node* head = nullptr;
  for (int k = 1; k <= length; ++k) head = new Node{k, head};
  while (head != nullptr) {
    volatile Node* done = head;
    *sum += head->value;
    if (kFixed) head = head->next;
    delete done;
    if (!kFixed) head = done->next;  // fault: use-after-free
  }
}
CASE(list_node_read_after_delete) {
  const auto sum = zeros<int>(1);
  build_and_drain<<<1, 1>>>(4, sum);
  EXPECT(sum.first() == 10);
}

// case: freed_earlier_in_the_stream
__global__ void count_into(int* counter) {
  atomicAdd(counter, 1);  // fault: use-after-free
}
CASE(freed_earlier_in_the_stream) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int* counter;
  cudaMallocAsync(&counter, sizeof(int), stream);
  cudaMemsetAsync(counter, 0, sizeof(int), stream);
  if (!kFixed) cudaFreeAsync(counter, stream);
  count_into<<<1, 32, 0, stream>>>(counter);
  if (kFixed) cudaFreeAsync(counter, stream);
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
}

// case: pinned_buffer_freed
__global__ void copy_in(const int* pinned, int* out) {
  out[threadIdx.x] = pinned[threadIdx.x];  // fault: use-after-free
}
CASE(pinned_buffer_freed) {
  int* pinned;
  cudaMallocHost(&pinned, 32 * sizeof(int));
  for (int i = 0; i < 32; ++i) pinned[i] = i;
  Array<int> out(32);
  if (!kFixed) cudaFreeHost(pinned);
  copy_in<<<1, 32>>>(pinned, out);
  EXPECT_EACH(out, value == i);
  if (kFixed) cudaFreeHost(pinned);
}

// case: every_thread_frees_the_blocks_scratch
__global__ void share_scratch(int* out) {
  __shared__ int* scratch;
  if (threadIdx.x == 0) scratch = static_cast<int*>(malloc(blockDim.x * sizeof(int)));
  __syncthreads();
  scratch[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = scratch[blockDim.x - 1 - threadIdx.x];
  __syncthreads();
  if (!kFixed || threadIdx.x == 0) free(scratch);  // fault: use-after-free|api-misuse
}
CASE(every_thread_frees_the_blocks_scratch) {
  Array<int> out(64);
  share_scratch<<<1, 64>>>(out);
  EXPECT_EACH(out, value == 63 - i);
}

CASES_MAIN
