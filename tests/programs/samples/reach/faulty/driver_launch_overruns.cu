// Fills an array with squares, using a PTX kernel launched through the driver API.
// Mistake: the kernel is given the size of the array in bytes, where it expects the number of elements.
// run: -lcuda
#include <cuda.h>
#include <cstdio>
#include <vector>

static const char* source = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry squares(.param .u64 out, .param .u32 count) {
  .reg .pred %inside;
  .reg .b32 %block, %width, %i, %count, %square;
  .reg .b64 %out;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %i, %tid.x;
  mad.lo.u32 %i, %block, %width, %i;
  ld.param.u32 %count, [count];
  ld.param.u64 %out, [out];
  cvta.to.global.u64 %out, %out;
  mad.wide.u32 %out, %i, 4, %out;
  mul.lo.u32 %square, %i, %i;
  setp.lt.u32 %inside, %i, %count;
  @%inside st.global.u32 [%out], %square;
  ret;
})";

int main() {
  unsigned n = 300, bytes = n * sizeof(unsigned);
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr d_out;
  cuInit(0);
  cuDeviceGet(&device, 0);
  cuDevicePrimaryCtxRetain(&context, device);
  cuCtxSetCurrent(context);
  cuModuleLoadData(&module, source);
  cuModuleGetFunction(&kernel, module, "squares");
  cuMemAlloc(&d_out, bytes);

#ifdef FIXED
  void* arguments[] = {&d_out, &n};
#else
  void* arguments[] = {&d_out, &bytes};
#endif
  cuLaunchKernel(kernel, (n + 127) / 128, 1, 1, 128, 1, 1, 0, nullptr, arguments, nullptr);  // fault: out-of-bounds
  std::vector<unsigned> out(n);
  cuMemcpyDtoH(out.data(), d_out, bytes);

  unsigned wrong = 0, checksum = 0;
  for (unsigned i = 0; i < n; ++i) {
    wrong += out[i] != i * i;
    checksum += out[i] * (i % 13 + 1);
  }
  printf("wrong %u, checksum %u\n", wrong, checksum);
  cuMemFree(d_out);
  cuModuleUnload(module);
  cuDevicePrimaryCtxRelease(device);
  return wrong != 0;
}
