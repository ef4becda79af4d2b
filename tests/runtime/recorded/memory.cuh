#pragma once

#include <numeric>

#include "scenario.cuh"

SCENARIO(allocation) {
  int on_stack = 0;
  void* p = &on_stack;
  size_t pitch = 0;
  SHOW(cudaMalloc(&p, 0));
  VALUE(p == nullptr);
  p = &on_stack;
  SHOW(cudaMalloc(&p, size_t{1} << 50));
  VALUE(p == nullptr);
  SHOW(cudaMalloc(&p, ~size_t{0}));
  SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaMallocManaged(&p, 0));
  SHOW(cudaMallocManaged(&p, 4, 0));
  SHOW(cudaMallocHost(&p, 0));
  SHOW(cudaHostAlloc(&p, 4, 0x100));
  for (const size_t width : {1, 512, 513}) {
    SHOW(cudaMallocPitch(&p, &pitch, width, 3));
    VALUE(pitch);
  }
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(&on_stack));
  SHOW(cudaFree(static_cast<char*>(p) + 4));
  SHOW(cudaFreeHost(p));
  SHOW(cudaFree(p));
  SHOW(cudaFree(p));
  SHOW(cudaMallocHost(&p, 64));
  SHOW(cudaFree(p));
  SHOW(cudaFreeHost(p));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaFreeHost(&on_stack));
  SHOW(cudaMallocManaged(&p, 64));
  SHOW(cudaFreeHost(p));
  SHOW(cudaFree(p));
}

SCENARIO(pointer_attributes) {
  alignas(4096) static int registered[2048];
  int pageable = 0, *pinned = nullptr, *managed = nullptr, *mapped = nullptr;
  unsigned flags = 0;
  cudaHostAlloc(&pinned, 64, cudaHostAllocWriteCombined);
  cudaMallocManaged(&managed, 64);
  SHOW(cudaHostRegister(registered, sizeof registered, cudaHostRegisterDefault));
  SHOW(cudaHostRegister(registered + 4, 16, cudaHostRegisterDefault));
  SHOW(cudaHostRegister(pinned, 16, cudaHostRegisterDefault));
  for (int* pointer : {on_device(16) + 1, pinned + 1, managed + 1, registered + 1, &pageable}) {
    cudaPointerAttributes a;
    SHOW(cudaPointerGetAttributes(&a, pointer));
    print<int>("attributes", {a.type, a.device, a.devicePointer != nullptr, a.hostPointer == pointer});
    SHOW(cudaHostGetDevicePointer(&mapped, pointer, 0));
  }
  SHOW(cudaHostGetFlags(&flags, pinned));
  VALUE(flags);
  cudaHostGetDevicePointer(&mapped, registered, 0);
  add<<<1, 2>>>(mapped, 7);
  cudaDeviceSynchronize();
  VALUE(registered[1]);
  SHOW(cudaHostUnregister(registered));
  SHOW(cudaHostUnregister(registered));
}

SCENARIO(copy_directions) {
  int pageable[2] = {}, *pinned = nullptr, *managed = nullptr;
  cudaMallocHost(&pinned, 8);
  cudaMallocManaged(&managed, 8);
  const std::map<std::string, int*> places = {
      {"device", on_device(2)}, {"managed", managed}, {"pageable", pageable}, {"pinned", pinned}};
  for (const auto& [from_name, from] : places) {
    for (const auto& [to_name, to] : places) {
      std::vector<int> results;
      for (int kind = 0; kind <= 5; ++kind) results.push_back(cudaMemcpy(to + 1, from, 4, cudaMemcpyKind(kind)));
      print((from_name + " to " + to_name).c_str(), results);
    }
    print("memset", std::vector<int>{cudaMemset(from, 0, 4)});
  }
}

SCENARIO(copy_bounds) {
  std::vector<char> host(1 << 16);
  char *device = on_device<char>(1000), *pinned = nullptr;
  cudaMallocHost(&pinned, 100);
  SHOW(cudaMemcpy(device, host.data(), 1001, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host.data(), device + 1, 1000, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(pinned, device, 200, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(device, 0, 1001));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, host.data(), 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device + 4, device, 100, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy2D(device, 10, host.data(), 20, 20, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 10, host.data(), 20, 20, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 100, host.data(), 20, 20, 11, cudaMemcpyHostToDevice));
  SHOW(cudaMemset2D(device, 10, 0, 20, 2));
  cudaFree(device);
  SHOW(cudaMemcpy(device, host.data(), 4, cudaMemcpyHostToDevice));
}

__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int tally = 40;
__global__ void add_table() { atomicAdd(&tally, table[threadIdx.x]); }

SCENARIO(symbols) {
  int host[8] = {10, 20}, *address = nullptr;
  size_t size = 0;
  SHOW(cudaMemcpyToSymbol(table, host, 8, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 16, 4));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemcpyToSymbol("table", host, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyFromSymbol(host, table, 4, 0, cudaMemcpyHostToDevice));
  SHOW(cudaGetSymbolSize(&size, table));
  VALUE(size);
  SHOW(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), table));
  print("table", download(address, 4));
  SHOW(cudaFree(address));
  tally += 2;
  add_table<<<1, 4>>>();
  SHOW(cudaMemcpyFromSymbol(host, tally, 4));
  print<int>("tally", {host[0], tally});
}

SCENARIO(copy_3d) {
  std::vector<char> host(4 * 3 * 2), back(host.size());
  std::iota(host.begin(), host.end(), 1);
  cudaPitchedPtr volume;
  SHOW(cudaMalloc3D(&volume, make_cudaExtent(4, 3, 2)));
  print<size_t>("volume", {volume.pitch, volume.xsize, volume.ysize});
  SHOW(cudaMemset3D(volume, 99, make_cudaExtent(4, 3, 2)));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(host.data(), 4, 4, 3);
  copy.srcPos = make_cudaPos(1, 1, 0);
  copy.dstPtr = volume;
  copy.dstPos = make_cudaPos(2, 0, 0);
  copy.extent = make_cudaExtent(2, 2, 2);
  copy.kind = cudaMemcpyHostToDevice;
  SHOW(cudaMemcpy3D(&copy));
  copy.extent.depth = 3;
  SHOW(cudaMemcpy3D(&copy));
  copy.extent = make_cudaExtent(5, 2, 2);
  SHOW(cudaMemcpy3D(&copy));
  copy = {};
  SHOW(cudaMemcpy3D(&copy));
  copy.srcPtr = volume;
  copy.dstPtr = make_cudaPitchedPtr(back.data(), 4, 4, 3);
  copy.extent = make_cudaExtent(4, 3, 2);
  copy.kind = cudaMemcpyDefault;
  SHOW(cudaMemcpy3D(&copy));
  print("back", back);
}

SCENARIO(pools) {
  const cudaStream_t stream = new_stream();
  cudaMemPool_t pool = nullptr, own = nullptr;
  unsigned long long bytes = 0;
  int *first = nullptr, *second = nullptr;
  SHOW(cudaDeviceGetDefaultMemPool(&pool, 0));
  SHOW(cudaMallocAsync(&first, 1000, stream));
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  SHOW(cudaMemPoolCreate(&own, &properties));
  SHOW(cudaMallocFromPoolAsync(&second, 64, own, stream));
  cudaMemsetAsync(first, 0, 1000, stream);
  add<<<1, 2, 0, stream>>>(first, 4);
  cudaMemcpyAsync(second, first, 8, cudaMemcpyDefault, stream);
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
  VALUE(bytes);
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
  VALUE(bytes);
  SHOW(cudaFreeAsync(first, stream));
  cudaStreamSynchronize(stream);
  print("second", download(second, 2));
  for (const auto kind : {cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReleaseThreshold}) {
    cudaMemPoolGetAttribute(pool, kind, &bytes);
    VALUE(bytes);
  }
  SHOW(cudaFreeAsync(first, stream));
  SHOW(cudaFreeAsync(nullptr, stream));
  SHOW(cudaFreeAsync(on_device(1), stream));
  SHOW(cudaFree(second));
  SHOW(cudaMemPoolDestroy(own));
  SHOW(cudaMemPoolDestroy(pool));
}
