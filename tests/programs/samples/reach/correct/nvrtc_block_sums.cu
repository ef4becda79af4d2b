// Compiles a templated block sum at run time with NVRTC, and launches it through the driver API.
// run: -lnvrtc -lcuda
#include <cuda.h>
#include <nvrtc.h>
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
template <typename T> __global__ void blockSums(const T* values, T* sums) {
  __shared__ T partial[WIDTH];
  partial[threadIdx.x] = values[blockIdx.x * WIDTH + threadIdx.x];
  for (int step = WIDTH / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
})";

int main() {
  const int blocks = 12, width = 128;
  std::vector<int> values(blocks * width), sums(blocks), expected(blocks, 0);
  for (int i = 0; i < blocks * width; ++i) expected[i / width] += values[i] = i * 7 % 53;

  nvrtcProgram program;
  const char* options[] = {"--gpu-architecture=compute_75", "-DWIDTH=128"};
  const char* mangled;
  size_t ptxBytes;
  CHECK(nvrtcCreateProgram(&program, source, "block_sums.cu", 0, nullptr, nullptr));
  CHECK(nvrtcAddNameExpression(program, "blockSums<int>"));
  CHECK(nvrtcCompileProgram(program, 2, options));
  CHECK(nvrtcGetLoweredName(program, "blockSums<int>", &mangled));
  CHECK(nvrtcGetPTXSize(program, &ptxBytes));
  std::vector<char> ptx(ptxBytes);
  CHECK(nvrtcGetPTX(program, ptx.data()));

  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  CUstream stream;
  CUdeviceptr d_values, d_sums;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuModuleLoadDataEx(&module, ptx.data(), 0, nullptr, nullptr));
  CHECK(cuModuleGetFunction(&kernel, module, mangled));
  CHECK(nvrtcDestroyProgram(&program));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuMemAlloc(&d_values, values.size() * sizeof(int)));
  CHECK(cuMemAlloc(&d_sums, blocks * sizeof(int)));
  CHECK(cuMemcpyHtoDAsync(d_values, values.data(), values.size() * sizeof(int), stream));
  void* arguments[] = {&d_values, &d_sums};
  CHECK(cuLaunchKernel(kernel, blocks, 1, 1, width, 1, 1, 0, stream, arguments, nullptr));
  CHECK(cuMemcpyDtoHAsync(sums.data(), d_sums, blocks * sizeof(int), stream));
  CHECK(cuStreamSynchronize(stream));

  int wrong = 0, checksum = 0;
  for (int b = 0; b < blocks; ++b) {
    wrong += sums[b] != expected[b];
    checksum += sums[b] * (b + 1);
  }
  printf("wrong %d, checksum %d\n", wrong, checksum);
  CHECK(cuMemFree(d_values));
  CHECK(cuMemFree(d_sums));
  CHECK(cuStreamDestroy(stream));
  CHECK(cuModuleUnload(module));
  CHECK(cuDevicePrimaryCtxRelease(device));
  return wrong != 0;
}
