// Mistakes in calls of the runtime, and in what the host does with the pointers that they return.
// clang-format off
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <vector>

#include "host_case.cuh"

int host[4 * kCount];
__constant__ int weights[16];

// case: empty_grid
CASE(empty_grid) {
  int *out = zeros(), count = 100;
  fill<<<kFixed ? (count + 255) / 256 : count / 256, 256>>>(out, 1);  // fault: invalid-launch
  EXPECT(first_of(out) == 1);
}

// case: swapped_shape
// says: 4096 threads
CASE(swapped_shape) {
  int* out;
  cudaMalloc(&out, kBytes);
  if (kFixed) fill<<<1, 256>>>(out, 1); else fill<<<256, 4096>>>(out, 1);  // fault: invalid-launch
  EXPECT(first_of(out) == 1);
}

// case: past_launch_bounds
__global__ void __launch_bounds__(64) small(int* out) { out[threadIdx.x] = 1; }
CASE(past_launch_bounds) {
  small<<<1, kFixed ? 64 : 128>>>(zeros());  // fault: invalid-launch
}

// case: cooperative_grid_too_large
__global__ void nothing() {}
CASE(cooperative_grid_too_large) {
  cudaLaunchCooperativeKernel((void*)nothing, kFixed ? 4 : 100000, 32, nullptr);  // fault: invalid-launch
}

// case: address_of_pointer
// says: gets host memory
CASE(address_of_pointer) {
  int* device = zeros();
  cudaMemcpy(kFixed ? (void*)device : &device, host, kBytes, cudaMemcpyHostToDevice);  // fault: api-misuse
}

// case: address_of_symbol
CASE(address_of_symbol) {
  if (kFixed) cudaMemcpyToSymbol(weights, host, 64); else cudaMemcpyToSymbol(&weights, host, 64);  // fault: api-misuse
}

// case: wrong_direction_that_works
// says: warning[api-misuse]
CASE(wrong_direction_that_works) {
  cudaMemcpy(zeros(), zeros(), kBytes, kFixed ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice);  // fault: api-misuse
}

// case: shift_in_place
// says: overlap by 1016
CASE(shift_in_place) {
  int* values = zeros();
  cudaMemcpy(kFixed ? zeros() : values, values + 1, kBytes - 4, cudaMemcpyDeviceToDevice);  // fault: api-misuse
}

// case: pinned_freed_as_device
CASE(pinned_freed_as_device) {
  int* pinned;
  cudaMallocHost(&pinned, kBytes);
  (kFixed ? cudaFreeHost : cudaFree)(pinned);  // fault: api-misuse
}

// case: free_after_advancing
// says: offset 64
CASE(free_after_advancing) {
  cudaFree(zeros() + (kFixed ? 0 : 16));  // fault: api-misuse
}

// case: destroyed_stream
CASE(destroyed_stream) {
  cudaStream_t stream = new_stream();
  if (!kFixed) cudaStreamDestroy(stream);
  fill<<<1, 1, 0, stream>>>(zeros(), 1);  // fault: api-misuse
}

// case: allocation_during_capture
CASE(allocation_during_capture) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  int* scratch;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  if (kFixed) cudaMallocAsync(&scratch, kBytes, stream); else cudaMalloc(&scratch, kBytes);  // fault: api-misuse
  cudaStreamEndCapture(stream, &graph);
}

// case: call_from_host_function
CASE(call_from_host_function) {
  const auto release = [](void* pointer) {
    if (!kFixed) cudaFree(pointer);  // fault: api-misuse
  };
  cudaLaunchHostFunc(nullptr, release, zeros());
  cudaDeviceSynchronize();
}

// case: allocated_without_sizeof
// says: 4 times the buffer
CASE(allocated_without_sizeof) {
  cudaMemcpy(zeros(kFixed ? kBytes : kCount), host, kBytes, cudaMemcpyHostToDevice);  // fault: out-of-bounds
}

// case: offset_in_bytes
CASE(offset_in_bytes) {
  cudaMemset(zeros() + (kFixed ? kCount : kBytes) / 2, 0, kBytes / 2);  // fault: out-of-bounds
}

// case: symbol_too_small
// says: `weights`
CASE(symbol_too_small) {
  cudaMemcpyToSymbol(weights, host, kFixed ? sizeof weights : kBytes);  // fault: out-of-bounds
}

// case: rows_and_columns_swapped
CASE(rows_and_columns_swapped) {
  void* image;
  size_t pitch;
  cudaMallocPitch(&image, &pitch, 100, 10);
  cudaMemcpy2D(image, pitch, host, kFixed ? 100 : 10, kFixed ? 100 : 10, kFixed ? 10 : 100, cudaMemcpyDefault);  // fault: out-of-bounds
}

// case: download_after_free
// says: freed at
CASE(download_after_free) {
  int* values = zeros();
  if (!kFixed) cudaFree(values);
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // fault: use-after-free
}

// case: copied_owner
// says: a second time
struct Owner {
  int* values = zeros();
  ~Owner() { cudaFree(values); }  // fault: use-after-free
};
CASE(copied_owner) {
  Owner owner;
  [](std::conditional_t<kFixed, Owner&, Owner> same) { EXPECT(first_of(same.values) == 0); }(owner);
}

// case: managed_read_after_free
CASE(managed_read_after_free) {
  int* managed;
  cudaMallocManaged(&managed, kBytes);
  managed[3] = 0;
  if (!kFixed) cudaFree(managed);
  EXPECT(managed[3] == 0);  // fault: use-after-free
}

// case: graph_outlives_buffer
CASE(graph_outlives_buffer) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  int* values = zeros();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(values, 1, kBytes, stream);  // fault: use-after-free
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  if (!kFixed) cudaFree(values);
  cudaGraphLaunch(executable, stream);
}

// case: filled_by_the_host
// says: the host writes
CASE(filled_by_the_host) {
  int* values;
  if (kFixed) cudaMallocManaged(&values, kBytes); else cudaMalloc(&values, kBytes);
  std::fill(values, values + kCount, 7);  // fault: device-pointer
}

// case: member_of_device_struct
CASE(member_of_device_struct) {
  struct List { int* items; } local, *device = (List*)zeros();
  cudaMalloc(kFixed ? &local.items : &device->items, kBytes);  // fault: device-pointer
}

// case: vector_from_device_range
CASE(vector_from_device_range) {
  const int* values = kFixed ? host : zeros();
  EXPECT(std::vector<int>(values, values + kCount).back() == 0);  // fault: device-pointer
}

// case: device_memory_written_to_file
CASE(device_memory_written_to_file) {
  EXPECT(write(fileno(tmpfile()), kFixed ? host : zeros(), kBytes) == kBytes);  // fault: device-pointer
}

// case: leak_in_loop
// says: 3 buffers, 3072 bytes
CASE(leak_in_loop) {
  for (int turn = 0; turn < 3; ++turn) {
    int* scratch;
    cudaMalloc(&scratch, kBytes);  // note: leak
  }
}

// case: leak_of_pinned_memory
// says: cudaFreeHost
CASE(leak_of_pinned_memory) {
  int* pinned;
  cudaMallocHost(&pinned, kBytes);  // note: leak
}

// case: leak_of_array
CASE(leak_of_array) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  cudaMallocArray(&array, &format, 16, 16);  // note: leak
}

// case: absurd_allocation
// says: so an allocation of 1125899906842624 bytes failed at
CASE(absurd_allocation) {
  int* pointer;
  cudaMalloc(&pointer, size_t{1} << 50);
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
}

// case: failed_assertion
// says: the assertion `values[threadIdx.x] > 0` fails
__global__ void insist(const int* values) {
  if (!kFixed) assert(values[threadIdx.x] > 0);  // fault: assert
}
CASE(failed_assertion) {
  insist<<<1, 2>>>(zeros());
  EXPECT(cudaDeviceSynchronize() == (kFixed ? cudaSuccess : cudaErrorAssert));
  exit(0);
}

// case: trap
// says: a thread traps
__global__ void give_up() {
  if (!kFixed) __trap();  // fault: assert
}
CASE(trap) {
  give_up<<<1, 1>>>();
  EXPECT(cudaDeviceSynchronize() == (kFixed ? cudaSuccess : cudaErrorLaunchFailure));
  exit(0);
}
