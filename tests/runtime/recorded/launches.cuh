#pragma once

#include <cassert>

#include "scenario.cuh"

__global__ void idle() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void staged(int* out) {
  __shared__ int stage[256];
  stage[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = stage[blockDim.x - 1 - threadIdx.x];
}

SCENARIO(launch_limits) {
  SHOW_LAUNCH(idle<<<0, 1>>>());
  SHOW_LAUNCH(idle<<<1, 0>>>());
  SHOW_LAUNCH(idle<<<1, 1025>>>());
  SHOW_LAUNCH(idle<<<1, dim3(512, 512)>>>());
  SHOW_LAUNCH(idle<<<1, dim3(1, 1, 65)>>>());
  SHOW_LAUNCH(idle<<<dim3(1, 65536), 1>>>());
  SHOW_LAUNCH(bounded<<<1, 256>>>());
  SHOW_LAUNCH(idle<<<1, 1, 49153>>>());
  SHOW(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
  SHOW(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
  SHOW_LAUNCH(idle<<<1, 1, 65536>>>());
  SHOW(cudaFuncSetAttribute(idle, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(idle), 1000, 1024, nullptr));
  SHOW(cudaLaunchKernel(reinterpret_cast<void*>(puts), 1, 1, nullptr));
  SHOW(cudaLaunchKernel(static_cast<void*>(nullptr), 1, 1, nullptr));
  SHOW(cudaDeviceSynchronize());
}

SCENARIO(function_attributes) {
  cudaFuncAttributes a;
  int blocks = 0, block = 0;
  size_t offset = 0, size = 0;
  SHOW(cudaFuncGetAttributes(&a, staged));
  print<size_t>("bytes", {a.sharedSizeBytes, a.localSizeBytes});
  print<int>("staged", {a.maxThreadsPerBlock, a.ptxVersion, a.binaryVersion, a.maxDynamicSharedSizeBytes,
                        a.preferredShmemCarveout});
  cudaFuncGetAttributes(&a, bounded);
  VALUE(a.maxThreadsPerBlock);
  SHOW(cudaFuncGetAttributes(&a, puts));
  for (const int threads : {0, 32, 96, 1024, 2048}) {
    for (const size_t shared : {0, 20000, 60000}) {
      blocks = -1;
      const int status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, staged, threads, shared);
      print<int>("occupancy", {threads, status, status == 0 ? blocks : 0});
    }
  }
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 256, 0));
  VALUE(blocks);
  SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &block, staged));
  print<int>("potential", {blocks, block});
  for (const int wanted : {1, 8}) {
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, staged, wanted, 128));
    VALUE(size);
  }
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(add), 1, &offset, &size));
  print<size_t>("parameter", {offset, size});
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(add), 2, &offset, &size));
  const char* name = "";
  SHOW(cudaFuncGetName(&name, reinterpret_cast<void*>(staged)));
  puts(name);
}

SCENARIO(sticky_error) {
  int *good = on_device(1), value = 77, count = 0;
  add<<<1, 1>>>(nullptr, 1);
  SHOW(cudaMemcpy(&value, good, 4, cudaMemcpyDeviceToHost));
  VALUE(value);
  VALUE(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMalloc(&good, 4));
  SHOW_LAUNCH(idle<<<1, 1>>>());
  SHOW(cudaGetDeviceCount(&count));
  SHOW(cudaDeviceGetAttribute(&count, cudaDevAttrWarpSize, 0));
  SHOW(cudaSetDevice(0));
  SHOW(cudaFree(good));
  SHOW(cudaDeviceReset());
}

__global__ void greet(int number) { printf("device %d\n", number); }

SCENARIO(device_output) {
  int* value = on_device(1);
  greet<<<1, 1>>>(1);
  puts("host 1");
  cudaDeviceSynchronize();
  greet<<<1, 1>>>(2);
  download(value, 1);
  puts("host 2");
  greet<<<1, 1>>>(3);
  cudaFree(value);
  puts("host 3");
  greet<<<1, 1>>>(4);
}
