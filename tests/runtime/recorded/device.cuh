#pragma once

#include "scenario.cuh"

SCENARIO(device_properties) {
  cudaDeviceProp p;
  SHOW(cudaGetDeviceProperties(&p, 0));
  puts(p.name);
  print<size_t>("blocks",
                {p.sharedMemPerBlock, p.sharedMemPerBlockOptin, p.reservedSharedMemPerBlock, p.totalConstMem});
  print<int>("threads", {p.regsPerBlock, p.warpSize, p.maxThreadsPerBlock, p.maxThreadsDim[2], p.maxGridSize[1]});
  print<int>("chip", {p.major, p.minor, p.multiProcessorCount, p.maxThreadsPerMultiProcessor, p.regsPerMultiprocessor,
                      p.maxBlocksPerMultiProcessor, p.l2CacheSize, p.memoryBusWidth});
  print<size_t>("alignment", {p.memPitch, p.textureAlignment, p.texturePitchAlignment, p.surfaceAlignment});
  print<int>("textures", {p.maxTexture1D, p.maxTexture2D[1], p.maxTexture2DLinear[2], p.maxTexture3D[2],
                          p.maxTexture2DLayered[2], p.maxSurface2D[1], p.maxSurfaceCubemapLayered[1]});
  print<int>("features", {p.integrated, p.canMapHostMemory, p.concurrentKernels, p.unifiedAddressing, p.managedMemory,
                          p.concurrentManagedAccess, p.cooperativeLaunch, p.hostRegisterSupported,
                          p.memoryPoolsSupported, p.streamPrioritiesSupported});
}

SCENARIO(device_settings) {
  int number = 0, other = 0;
  unsigned flags = 0;
  size_t limit = 0;
  cudaDeviceProp properties;
  SHOW(cudaGetDeviceCount(&number));
  VALUE(number);
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaSetDevice(1));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDeviceProperties(&properties, 1));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 1));
  SHOW(cudaDeviceGetAttribute(&number, static_cast<cudaDeviceAttr>(9999), 0));
  SHOW(cudaDeviceCanAccessPeer(&number, 0, 0));
  VALUE(number);
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaDeviceGetStreamPriorityRange(&number, &other));
  print<int>("priorities", {number, other});
  for (const auto kind : {cudaLimitStackSize, cudaLimitMallocHeapSize, cudaLimitMaxL2FetchGranularity}) {
    SHOW(cudaDeviceGetLimit(&limit, kind));
    VALUE(limit);
  }
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  SHOW(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  VALUE(limit);
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
  SHOW(cudaDeviceGetLimit(&limit, static_cast<cudaLimit>(99)));
}

SCENARIO(last_error) {
  cudaSetDevice(7);
  VALUE(cudaPeekAtLastError());
  VALUE(cudaDeviceSynchronize());
  VALUE(cudaGetLastError());
  VALUE(cudaGetLastError());
}

__device__ int survivor = 5;

SCENARIO(device_reset) {
  int value = 9;
  int* old = on_device(1);
  SHOW(cudaMemcpyToSymbol(survivor, &value, sizeof value));
  SHOW(cudaDeviceReset());
  SHOW(cudaMemcpyFromSymbol(&value, survivor, sizeof value));
  VALUE(value);
  SHOW(cudaFree(old));
  int* fresh = on_device(1);
  add<<<1, 1>>>(fresh, 3);
  print("fresh", download(fresh, 1));
}
