// Missing order between streams and between host and device, and right programs that come close to it.
// clang-format off
#include <signal.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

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

// case: idle_stream_waited_for
CASE(idle_stream_waited_for) {
  int* values = managed(kBytes);
  cudaStream_t idle = new_stream();
  fill<<<1, kCount>>>(values, 1);
  cudaStreamSynchronize(kFixed ? nullptr : idle);
  EXPECT(values[0] == 1);  // fault: missing-sync
}

// case: streams_of_successive_threads
CASE(streams_of_successive_threads) {
  int* values = zeros();
  std::thread([=] {
    fill<<<1, kCount, 0, cudaStreamPerThread>>>(values, 1);
    if (kFixed) cudaStreamSynchronize(cudaStreamPerThread);
  }).join();
  std::thread([=] { cudaMemsetAsync(values, 0, kBytes, cudaStreamPerThread); }).join();  // fault: missing-sync
}

template <class... Parameters>
void launch_with(cudaLaunchAttribute attribute, cudaStream_t stream, void (*kernel)(Parameters...), std::decay_t<Parameters>... arguments) {
  const cudaLaunchConfig_t config{1, kCount, 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

// case: event_says_only_that_blocks_started
// says: stream 1, the stream created at
// says: stream 2, the stream created at
CASE(event_says_only_that_blocks_started) {
  cudaStream_t first = new_stream(), second = new_stream();
  int* values = zeros();
  cudaLaunchAttribute started{cudaLaunchAttributeLaunchCompletionEvent};
  cudaEventCreateWithFlags(&started.val.launchCompletionEvent.event, cudaEventDisableTiming);
  launch_with(started, first, fill, values, 1, 1);
  cudaStreamWaitEvent(second, kFixed ? recorded(first) : started.val.launchCompletionEvent.event);
  cudaMemsetAsync(values, 0, kBytes, second);  // fault: missing-sync
}

// case: dependent_launch_reads_before_its_wait
// says: cudaGridDependencySynchronize
__global__ void scale(const int* factors, const int* in, int* out) {
  const int factor = factors[threadIdx.x];  // fault: missing-sync
  if (threadIdx.x == 0) cudaGridDependencySynchronize();
  __syncthreads();
  out[threadIdx.x] = factor * in[threadIdx.x];
}
CASE(dependent_launch_reads_before_its_wait) {
  cudaStream_t stream = new_stream();
  int *factors = zeros(), *in = zeros(), *out = zeros();
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  fill<<<1, kCount, 0, stream>>>(kFixed ? factors : in, 2);
  fill<<<1, kCount, 0, stream>>>(kFixed ? in : factors, 3);
  launch_with(early, stream, scale, factors, in, out);
  EXPECT(first_of(out) == 6);
}

// case: small_upload_before_another_stream
CASE(small_upload_before_another_stream) {
  int *values = zeros(), *copy = zeros();
  const std::vector<int> source(kCount, 1);
  cudaMemcpy(values, source.data(), kBytes, cudaMemcpyHostToDevice);  // note: missing-sync
  cudaMemcpyAsync(copy, values, kBytes, cudaMemcpyDeviceToDevice, new_stream(cudaStreamNonBlocking));
}

// case: equal_values_from_two_streams
// says: write the same values
CASE(equal_values_from_two_streams) {
  int* values = zeros();
  fill<<<1, kCount, 0, new_stream()>>>(values, -1);
  cudaMemsetAsync(values + 8, 0xFF, 64, new_stream());  // note: missing-sync
}

// case: pool_memory_freed_after_its_use
CASE(pool_memory_freed_after_its_use) {
  cudaStream_t stream = new_stream();
  int *used, *unused;
  cudaMallocAsync(&used, kBytes, stream);
  fill<<<1, kCount, 0, stream>>>(used, 1);
  cudaStreamSynchronize(stream);
  cudaMallocAsync(&unused, kBytes, stream);
  for (int* memory : {used, unused}) EXPECT(cudaFree(memory) == cudaSuccess);
}

// case: system_calls_on_the_free_half
CASE(system_calls_on_the_free_half) {
  int *values = zeros(), *halves = pinned(2 * kBytes), file = fileno(tmpfile()), ends[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  iovec half{halves + kCount, kBytes};
  mmsghdr list{{nullptr, 0, &half, 1}};
  const auto download = [&] { return cudaMemcpyAsync(halves, values, kBytes, cudaMemcpyDeviceToHost) == cudaSuccess; };
  EXPECT(download() && pwritev(file, &half, 1, 0) == kBytes);
  EXPECT(download() && preadv(file, &half, 1, 0) == kBytes);
  EXPECT(download() && pwritev2(file, &half, 1, 0, 0) == kBytes);
  EXPECT(download() && preadv2(file, &half, 1, 0, 0) == kBytes);
  EXPECT(download() && sendmsg(ends[0], &list.msg_hdr, 0) == kBytes);
  EXPECT(download() && recvmsg(ends[1], &list.msg_hdr, MSG_DONTWAIT) == kBytes);
  EXPECT(download() && sendmmsg(ends[0], &list, 1, 0) == 1);
  EXPECT(download() && recvmmsg(ends[1], &list, 1, MSG_DONTWAIT, nullptr) == 1);
}

// case: handler_writes_to_the_free_half
CASE(handler_writes_to_the_free_half) {
  static int* halves = pinned(2 * kBytes);
  struct sigaction action {};
  action.sa_handler = [](int) { halves[kCount] = 1; };
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, nullptr);
  cudaMemcpyAsync(halves, zeros(), kBytes, cudaMemcpyDeviceToHost);
  raise(SIGUSR1);
  EXPECT(halves[kCount] == 1);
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
