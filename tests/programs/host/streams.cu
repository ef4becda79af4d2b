// Missing order between streams and between host and device, and right programs that come close to it.
// clang-format off
#include <unistd.h>

#include <atomic>
#include <thread>

#include "host_case.cuh"

template <cudaError_t kAllocate(int**, size_t, unsigned), unsigned kFlags>
int* host_visible(size_t bytes = kBytes) {
  int* pointer = nullptr;
  kAllocate(&pointer, bytes, kFlags);
  memset(pointer, 0, bytes);
  return pointer;
}
constexpr auto managed = host_visible<cudaMallocManaged<int>, cudaMemAttachGlobal>;
constexpr auto pinned = host_visible<cudaHostAlloc<int>, cudaHostAllocMapped>;

cudaEvent_t recorded(cudaStream_t stream) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, stream);
  return event;
}

// case: consumer_overtakes_producer
// says: cudaStreamWaitEvent
__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }  // fault: missing-sync
CASE(consumer_overtakes_producer) {
  cudaStream_t producer = new_stream(), consumer = new_stream();
  int *between = zeros(), *out = zeros();
  fill<<<1, kCount, 0, producer>>>(between, 4);
  if (kFixed) cudaStreamWaitEvent(consumer, recorded(producer));
  twice<<<1, kCount, 0, consumer>>>(between, out);
  EXPECT(first_of(out) == 8);
}

// case: event_recorded_too_early
CASE(event_recorded_too_early) {
  cudaStream_t compute = new_stream(), copy = new_stream();
  int *values = zeros(), *result = pinned(kBytes);
  cudaEvent_t done = recorded(compute);
  fill<<<1, kCount, 0, compute>>>(values, 4);
  if (kFixed) cudaEventRecord(done, compute);
  cudaStreamWaitEvent(copy, done);
  cudaMemcpyAsync(result, values, kBytes, cudaMemcpyDeviceToHost, copy);  // fault: missing-sync
}

// case: stream_created_after_launch
// says: a non-blocking stream is not ordered with the default stream
CASE(stream_created_after_launch) {
  int* values = zeros();
  fill<<<1, kCount>>>(values, 4);
  cudaMemsetAsync(values, 0, 4, new_stream(kFixed ? cudaStreamDefault : cudaStreamNonBlocking));  // fault: missing-sync
}

// case: chunks_overlap_by_one
// says: byte 512
CASE(chunks_overlap_by_one) {
  int* values = zeros();
  fill<<<1, kCount / 2 + (kFixed ? 0 : 1), 0, new_stream()>>>(values, 1);
  cudaMemsetAsync(values + kCount / 2, 0, kBytes / 2, new_stream());  // fault: missing-sync
}

// case: freed_in_another_stream
CASE(freed_in_another_stream) {
  cudaStream_t user = new_stream(), other = new_stream();
  int* scratch;
  cudaMallocAsync(&scratch, kBytes, user);
  fill<<<1, kCount, 0, user>>>(scratch, 1);
  cudaFreeAsync(scratch, kFixed ? user : other);  // fault: missing-sync
}

// case: graph_lacks_an_edge
// says: depend on the other
CASE(graph_lacks_an_edge) {
  int *values = zeros(), *copy = zeros();
  cudaGraph_t graph;
  cudaGraphNode_t cleared, copied;
  cudaGraphExec_t executable;
  const cudaMemsetParams clear{values, 0, 5, 4, kCount, 1};
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemsetNode(&cleared, graph, nullptr, 0, &clear);
  cudaGraphAddMemcpyNode1D(&copied, graph, &cleared, kFixed ? 1 : 0, copy, values, kBytes, cudaMemcpyDefault);  // fault: missing-sync
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, nullptr);
  EXPECT(first_of(copy) == 5);
}

// case: download_read_too_soon
// says: cudaMemcpyAsync returns before its work is done
CASE(download_read_too_soon) {
  int *values = zeros(), *result = pinned(kBytes);
  cudaMemcpyAsync(result, values, kBytes, cudaMemcpyDeviceToHost);
  if (kFixed) cudaStreamSynchronize(nullptr);
  EXPECT(result[7] == 0);  // fault: missing-sync
}

// case: staging_buffer_refilled
// says: the host writes
CASE(staging_buffer_refilled) {
  cudaStream_t stream = new_stream();
  int *values = zeros(), *staging = pinned(kBytes);
  for (int batch = 0; batch < 4; ++batch) {
    staging[0] = batch;  // fault: missing-sync
    cudaMemcpyAsync(values + batch, staging, 4, cudaMemcpyHostToDevice, stream);
    if (kFixed) cudaEventSynchronize(recorded(stream));
  }
}

// case: waited_for_the_other_stream
CASE(waited_for_the_other_stream) {
  cudaStream_t streams[2] = {new_stream(), new_stream()};
  int* values = managed(kBytes);
  for (int half = 0; half < 2; ++half) fill<<<1, kCount / 2, 0, streams[half]>>>(values + half * kCount / 2, 1);
  cudaStreamSynchronize(streams[0]);
  int sum = 0;
  for (int i = 0; i < (kFixed ? kCount / 2 : kCount); ++i) sum += values[i];  // fault: missing-sync
  EXPECT(sum == kCount / 2);
}

// case: managed_counter_read_too_soon
__managed__ int hits;
__global__ void count() { atomicAdd(&hits, 1); }
CASE(managed_counter_read_too_soon) {
  count<<<2, 32>>>();
  if (kFixed) cudaDeviceSynchronize();
  EXPECT(hits == 64);  // fault: missing-sync
}

// case: saved_before_it_arrived
CASE(saved_before_it_arrived) {
  int* values = managed(1 << 16);
  fill<<<1, kCount>>>(values, 1, 64);
  while (kFixed && cudaStreamQuery(nullptr) == cudaErrorNotReady) continue;
  EXPECT(fwrite(values, 1 << 16, 1, tmpfile()) == 1);  // fault: missing-sync
}

// case: timer_read_too_soon
CASE(timer_read_too_soon) {
  int* values = zeros();
  cudaEvent_t start = recorded(nullptr);
  fill<<<1, kCount>>>(values, 1);
  cudaEvent_t stop = recorded(nullptr);
  if (kFixed) cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);  // fault: missing-sync
}

// case: output_never_waited_for
__global__ void greet() { printf("hello\n"); }
CASE(output_never_waited_for) {
  greet<<<1, 1>>>();  // fault: missing-sync
  if (kFixed) cudaDeviceSynchronize();
}

// case: flag_never_set
__global__ void await(const volatile int* flag, int* out) {
  while (*flag == 0) continue;  // fault: hang
  *out = *flag;
}
CASE(flag_never_set) {
  int *flag = pinned(4), *out = zeros();
  await<<<1, 1>>>(flag, out);
  if (kFixed) *flag = 3;
  EXPECT(first_of(out) == 3);
}

// case: interleaved_elements
CASE(interleaved_elements) {
  int* values = managed(3 * kBytes);
  for (int phase = 0; phase < 2; ++phase) fill<<<1, kCount, 0, new_stream()>>>(values + phase, 1, 3);
  for (int i = 0; i < kCount; ++i) values[3 * i + 2] = 1;
  cudaDeviceSynchronize();
  for (int i = 0; i < 3 * kCount; ++i) EXPECT(values[i] == 1);
}

// case: both_only_read
CASE(both_only_read) {
  int *shared = managed(kBytes), *first = zeros(), *second = zeros();
  for (int* out : {first, second}) twice<<<1, kCount, 0, new_stream()>>>(shared, out);
  EXPECT(shared[9] == 0);
}

// case: file_read_into_the_free_half
CASE(file_read_into_the_free_half) {
  int *values = zeros(), *halves = pinned(2 * kBytes), file = fileno(tmpfile());
  EXPECT(ftruncate(file, kBytes) == 0);
  cudaMemcpyAsync(halves, values, kBytes, cudaMemcpyDeviceToHost);
  EXPECT(read(file, halves + kCount, kBytes) == kBytes);
}

// case: atomics_from_two_streams
CASE(atomics_from_two_streams) {
  for (int turn = 0; turn < 2; ++turn) count<<<1, 32, 0, new_stream()>>>();
  cudaDeviceSynchronize();
  EXPECT(hits == 64);
}

// case: host_function_announces_result
CASE(host_function_announces_result) {
  static std::atomic<bool> done;
  int* values = managed(kBytes);
  fill<<<1, kCount>>>(values, 6);
  cudaLaunchHostFunc(nullptr, [](void*) { done = true; }, nullptr);
  while (!done) std::this_thread::yield();
  EXPECT(values[0] == 6);
}

// case: mailbox_in_mapped_memory
__global__ void serve(volatile int* turn, int* message) {
  for (int round = 0; round < 3; ++round) {
    while (*turn != 1) continue;
    *message *= 2;
    __threadfence_system();
    *turn = 0;
  }
}
CASE(mailbox_in_mapped_memory) {
  volatile int *turn = pinned(4), *message = pinned(4);
  serve<<<1, 1>>>(turn, const_cast<int*>(message));
  for (int round = 1; round <= 3; ++round) {
    *message = round;
    for (*turn = 1; *turn != 0;) std::this_thread::yield();
    EXPECT(*message == 2 * round);
  }
}

// case: kernels_take_turns
__global__ void volley(volatile int* turn, int player, int* score) {
  for (int round = 0; round < 20; ++round) {
    while (*turn != player) continue;
    __threadfence();
    ++*score;
    __threadfence();
    *turn = 1 - player;
  }
}
CASE(kernels_take_turns) {
  int *turn = zeros(), *score = zeros();
  for (int player : {1, 0}) volley<<<1, 1, 0, new_stream()>>>(turn, player, score);
  EXPECT(first_of(score) == 40);
}

// case: another_thread_sets_the_flag
CASE(another_thread_sets_the_flag) {
  int *flag = pinned(4), *out = zeros();
  await<<<1, 1>>>(flag, out);
  std::thread late([=] { usleep(50000), *flag = 5; });
  EXPECT(first_of(out) == 5);
  late.join();
}

// case: pageable_source_reused
CASE(pageable_source_reused) {
  int *flag = pinned(4), *out = zeros(), source = 1;
  await<<<1, 1>>>(flag, out);
  cudaMemcpyAsync(out, &source, 4, cudaMemcpyHostToDevice);
  source = *flag = 2;
  EXPECT(first_of(out) == 1);
}
