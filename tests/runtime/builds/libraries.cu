// Reaches what its argument names, or nothing of the kind. Built with per-thread default streams.
#include <cuda.h>

#include <cstdio>
#include <string>
#include <thread>

__global__ void set(int* value) { *value = 1; }

struct Scratch {
  int* value = nullptr;
  Scratch() { cudaMalloc(&value, sizeof(int)); }
  ~Scratch() { cudaFree(value); }
} scratch;

int main(int, char** words) {
  const std::string wanted = words[1];
  cudaIpcMemHandle_t handle;
  puts("started");
  if (wanted == "driver") cuIpcCloseMemHandle(0);
  if (wanted == "interprocess") cudaIpcGetMemHandle(&handle, scratch.value);
  set<<<1, 1>>>(scratch.value);
  if (wanted == "two_threads") std::thread([] { cudaMemsetAsync(scratch.value, 0, sizeof(int)); }).join();
}
