// Loads a kernel from a PTX string with the driver API, sets a module variable, and computes y = gain * x + y.
// run: -lcuda
#include <cuda.h>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                               \
  do {                                            \
    if (int e = (call)) {                         \
      printf("line %d: error %d\n", __LINE__, e); \
      exit(2);                                    \
    }                                             \
  } while (0)

static const char* source = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .global .align 4 .s32 gain;
.visible .entry scale_add(.param .u64 x, .param .u32 n, .param .u64 y) {
  .reg .pred %outside;
  .reg .b32 %block, %width, %i, %n, %gain, %a, %b;
  .reg .b64 %x, %y;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %i, %tid.x;
  mad.lo.u32 %i, %block, %width, %i;
  ld.param.u32 %n, [n];
  setp.ge.u32 %outside, %i, %n;
  @%outside bra done;
  ld.param.u64 %x, [x];
  ld.param.u64 %y, [y];
  mad.wide.u32 %x, %i, 4, %x;
  mad.wide.u32 %y, %i, 4, %y;
  ld.global.s32 %gain, [gain];
  ld.s32 %a, [%x];
  ld.s32 %b, [%y];
  mad.lo.s32 %b, %gain, %a, %b;
  st.s32 [%y], %b;
done:
  ret;
})";

int main() {
  int n = 1000, gain = 7;
  std::vector<int> x(n), y(n);
  for (int i = 0; i < n; ++i) x[i] = i % 37 - 11;

  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr d_x, d_y, d_gain;
  size_t gainBytes;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuCtxCreate(&context, nullptr, 0, device));
  CHECK(cuModuleLoadData(&module, source));
  CHECK(cuModuleGetFunction(&kernel, module, "scale_add"));
  CHECK(cuModuleGetGlobal(&d_gain, &gainBytes, module, "gain"));
  CHECK(cuMemAlloc(&d_x, n * sizeof(int)));
  CHECK(cuMemAlloc(&d_y, n * sizeof(int)));
  CHECK(cuMemcpyHtoD(d_gain, &gain, gainBytes));
  CHECK(cuMemcpyHtoD(d_x, x.data(), n * sizeof(int)));
  CHECK(cuMemsetD32(d_y, 5, n));
  void* arguments[] = {&d_x, &n, &d_y};
  CHECK(cuLaunchKernel(kernel, (n + 127) / 128, 1, 1, 128, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(cuCtxSynchronize());
  CHECK(cuMemcpyDtoH(y.data(), d_y, n * sizeof(int)));

  int wrong = 0, checksum = 0;
  for (int i = 0; i < n; ++i) {
    wrong += y[i] != gain * x[i] + 5;
    checksum += y[i] * (i % 13 + 1);
  }
  printf("wrong %d, checksum %d\n", wrong, checksum);
  CHECK(cuMemFree(d_x));
  CHECK(cuMemFree(d_y));
  CHECK(cuModuleUnload(module));
  CHECK(cuCtxDestroy(context));
  return wrong != 0;
}
