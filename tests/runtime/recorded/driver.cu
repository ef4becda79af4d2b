// Scenarios of the driver API. The tests build this with the static runtime, which it also uses.
#include <cuda.h>
#include <nvrtc.h>

#include <cstring>
#include <thread>

#include "scenario.cuh"

#define DRIVER(...) printf("%s: %s\n", #__VA_ARGS__, name_of(__VA_ARGS__))

namespace {

const char* name_of(CUresult status) {
  const char* name = "no name";
  cuGetErrorName(status, &name);
  return name;
}

constexpr const char* kSource = R"(
extern __device__ int twice(int);
__device__ int gain = 3;
extern "C" __global__ void scale(char offset, int* values) { values[threadIdx.x] = values[threadIdx.x] * gain + offset; }
extern "C" __global__ void sample(cudaTextureObject_t texture, float* out) { *out = tex2D<float>(texture, 1.0f, 0.5f); }
#ifdef CALLS
extern "C" __global__ void call(int* values) { values[threadIdx.x] = twice(values[threadIdx.x]); }
#endif
)";

enum class Output { kPtx, kCubin };

std::string compile(Output output, const char* source = kSource, std::vector<const char*> options = {}) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source, "loaded.cu", 0, nullptr, nullptr);
  options.push_back(output == Output::kPtx ? "-arch=compute_90" : "-arch=sm_90");
  nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  size_t size = 0;
  (output == Output::kPtx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &size);
  std::string code(size, 0);
  (output == Output::kPtx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, code.data());
  nvrtcDestroyProgram(&program);
  return code;
}

CUcontext use_primary() {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  return context;
}

CUfunction load(const std::string& code, const char* name) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  cuModuleLoadData(&module, code.data());
  cuModuleGetFunction(&function, module, name);
  return function;
}

CUdeviceptr filled(unsigned value, size_t count = 4) {
  CUdeviceptr address = 0;
  cuMemAlloc(&address, count * sizeof value);
  cuMemsetD32(address, value, count);
  return address;
}

template <class T = int>
void show(CUdeviceptr address, size_t count = 4) {
  std::vector<T> values(count);
  cuMemcpyDtoH(values.data(), address, count * sizeof(T));
  print("values", values);
}

// The arguments of `scale`.
struct Scale {
  char offset;
  CUdeviceptr values;
  void* pointers[2] = {&offset, &values};
};

}  // namespace

SCENARIO(contexts) {
  CUcontext first = nullptr, second = nullptr, current = nullptr;
  CUdevice device = 0;
  CUdeviceptr memory = 0;
  unsigned number = 0;
  int active = 0;
  DRIVER(cuDeviceGet(&device, 0));
  DRIVER(cuInit(0));
  DRIVER(cuDeviceGet(&device, 1));
  DRIVER(cuCtxGetDevice(&device));
  DRIVER(cuMemAlloc(&memory, 4));
  DRIVER(cuCtxPopCurrent(&current));
  DRIVER(cuCtxCreate(&first, nullptr, CU_CTX_SCHED_YIELD, 0));
  DRIVER(cuCtxCreate(&second, nullptr, 0, 0));
  DRIVER(cuMemAlloc(&memory, 4));
  DRIVER(cuPointerGetAttribute(&current, CU_POINTER_ATTRIBUTE_CONTEXT, memory));
  VALUE(current == second);
  std::thread([&] { DRIVER(cuCtxSynchronize()); }).join();
  DRIVER(cuCtxDestroy(second));
  DRIVER(cuCtxGetCurrent(&current));
  VALUE(current == first);
  DRIVER(cuMemFree(memory));
  DRIVER(cuCtxGetFlags(&number));
  VALUE(number & CU_CTX_SCHED_MASK);
  DRIVER(cuCtxGetApiVersion(first, &number));
  VALUE(number);
  DRIVER(cuDevicePrimaryCtxGetState(0, &number, &active));
  VALUE(active);
  DRIVER(cuDevicePrimaryCtxRelease(0));
  DRIVER(cuDevicePrimaryCtxRetain(&second, 0));
  DRIVER(cuCtxSetCurrent(second));
  DRIVER(cuCtxDestroy(second));
  DRIVER(cuDevicePrimaryCtxRelease(0));
  DRIVER(cuMemAlloc(&memory, 4));
}

SCENARIO(with_the_runtime) {
  int* values = on_device(4);
  CUcontext current = nullptr, primary = nullptr;
  DRIVER(cuCtxGetCurrent(&current));
  DRIVER(cuDevicePrimaryCtxRetain(&primary, 0));
  VALUE(current == primary);
  DRIVER(cuDevicePrimaryCtxRelease(0));
  cudaFunction_t function = nullptr;
  SHOW(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(add)));
  int amount = 5;
  void* arguments[] = {&values, &amount};
  cudaStream_t stream = new_stream();
  DRIVER(cuLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, stream, arguments, nullptr));
  DRIVER(cuStreamDestroy(stream));
  DRIVER(cuMemFree(4));
  SHOW(cudaGetLastError());

  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  unsigned count = 0;
  Scale scale{1, reinterpret_cast<CUdeviceptr>(values)};
  SHOW(cudaLibraryLoadData(&library, compile(Output::kPtx).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cudaLibraryGetKernelCount(&count, library));
  VALUE(count);
  SHOW(cudaLibraryGetKernel(&kernel, library, "missing"));
  SHOW(cudaLibraryGetKernel(&kernel, library, "scale"));
  SHOW(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 2, scale.pointers, 0, nullptr));
  DRIVER(cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), 1, 1, 1, 1, 1, 1, 0, nullptr, scale.pointers, nullptr));
  print("values", download(values, 4));
  SHOW(cudaLibraryUnload(library));
}

SCENARIO(entry_points) {
  void* function = nullptr;
  CUdriverProcAddressQueryResult found{};
  const char* text = nullptr;
  cuInit(0);
  DRIVER(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, &found));
  CUdeviceptr memory = 0;
  use_primary();
  DRIVER(reinterpret_cast<decltype(cuMemAlloc)*>(function)(&memory, 4));
  DRIVER(cuGetProcAddress("cuNothing", &function, 12000, 0, &found));
  VALUE(found);
  DRIVER(cuGetProcAddress("cuLibraryUnload", &function, 11000, 0, &found));
  VALUE(found);
  cudaDriverEntryPointQueryResult result{};
  SHOW(cudaGetDriverEntryPointByVersion("cuCtxCreate", &function, 11000, cudaEnableDefault, &result));
  CUcontext context = nullptr;
  DRIVER(reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(function)(&context, 0, 0));
  for (const int code : {0, 1, 2, 3, 101, 200, 201, 218, 301, 400, 500, 600, 700, 701, 709, 716, 719, 801, 900}) {
    cuGetErrorString(static_cast<CUresult>(code), &text);
    printf("%s: %s\n", name_of(static_cast<CUresult>(code)), text);
  }
  DRIVER(cuGetErrorName(static_cast<CUresult>(12345), &text));
}

SCENARIO(modules) {
  use_primary();
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUdeviceptr gain = 0;
  size_t size = 0;
  int number = 0, threads = 0;
  DRIVER(cuModuleLoad(&module, "/no/such/file.ptx"));
  DRIVER(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\nnonsense"));
  DRIVER(cuModuleLoadData(&module, "nonsense"));
  DRIVER(cuModuleLoadData(&module, compile(Output::kCubin).data()));
  DRIVER(cuModuleGetFunction(&function, module, "missing"));
  DRIVER(cuModuleGetGlobal(&gain, &size, module, "missing"));
  DRIVER(cuModuleGetGlobal(&gain, &size, module, "gain"));
  show(gain, size / sizeof(int));
  DRIVER(cuModuleGetFunction(&function, module, "scale"));
  DRIVER(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
  VALUE(number);
  DRIVER(cuOccupancyMaxPotentialBlockSize(&number, &threads, function, nullptr, 0, 200));
  print<int>("grid and block", {number, threads});

  Scale scale{2, filled(7)};
  size = offsetof(Scale, pointers);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &scale, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  DRIVER(cuLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, nullptr, nullptr, extra));
  DRIVER(cuLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, nullptr, scale.pointers, extra));
  DRIVER(cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, nullptr, scale.pointers, nullptr));
  DRIVER(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  DRIVER(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, scale.pointers, nullptr));
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1};
  DRIVER(cuLaunchKernelEx(&config, function, scale.pointers, nullptr));
  show(scale.values);
  DRIVER(cuModuleUnload(module));
}

SCENARIO(linking) {
  use_primary();
  CUlinkState state = nullptr;
  DRIVER(cuLinkCreate(0, nullptr, nullptr, &state));
  for (const char* source : {kSource, "__device__ int twice(int x) { return 2 * x; }"}) {
    std::string ptx = compile(Output::kPtx, source, {"-rdc=true", "-DCALLS"});
    DRIVER(cuLinkAddData(state, CU_JIT_INPUT_PTX, ptx.data(), ptx.size(), "unit", 0, nullptr, nullptr));
  }
  void* image = nullptr;
  size_t size = 0;
  DRIVER(cuLinkComplete(state, &image, &size));
  CUfunction function = load({static_cast<const char*>(image), size}, "call");
  DRIVER(cuLinkDestroy(state));
  CUdeviceptr values = filled(21);
  void* argument = &values;
  DRIVER(cuLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, &argument, nullptr));
  show(values);
}

SCENARIO(copies) {
  use_primary();
  CUdeviceptr memory = filled(0, 8), base = 0;
  size_t size = 0;
  unsigned type = 0;
  DRIVER(cuMemAlloc(&base, 0));
  DRIVER(cuMemAllocPitch(&base, &size, 16, 2, 2));
  DRIVER(cuMemGetAddressRange(&base, &size, memory + 4));
  VALUE(base == memory);
  VALUE(size);
  DRIVER(cuMemGetAddressRange(&base, &size, reinterpret_cast<CUdeviceptr>(&size)));
  DRIVER(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, reinterpret_cast<CUdeviceptr>(&size)));
  DRIVER(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
  VALUE(type);
  DRIVER(cuMemsetD32(memory + 2, 1, 1));
  DRIVER(cuMemsetD32(memory, 1, 9));
  DRIVER(cuMemsetD2D16(memory, 16, 0x102, 3, 2));
  DRIVER(cuMemcpyDtoD(memory + 12, memory + 4, 4));
  show(memory, 8);

  const int host[] = {1, 2, 3, 4, 5, 6};
  CUDA_MEMCPY2D copy{.srcXInBytes = 4,
                     .srcMemoryType = CU_MEMORYTYPE_HOST,
                     .srcHost = host,
                     .srcPitch = 12,
                     .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                     .dstDevice = memory,
                     .dstPitch = 16,
                     .WidthInBytes = 8,
                     .Height = 2};
  DRIVER(cuMemcpy2D(&copy));
  show(memory, 8);
  copy.dstPitch = 4;
  DRIVER(cuMemcpy2D(&copy));
}

SCENARIO(textures) {
  use_primary();
  const unsigned char texels[] = {51, 153};
  CUarray array = nullptr;
  CUDA_ARRAY_DESCRIPTOR shape{2, 1, CU_AD_FORMAT_UNSIGNED_INT8, 3};
  DRIVER(cuArrayCreate(&array, &shape));
  shape.NumChannels = 1;
  DRIVER(cuArrayCreate(&array, &shape));
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = texels,
                           .srcPitch = 2,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = array,
                           .WidthInBytes = 2,
                           .Height = 1};
  DRIVER(cuMemcpy2D(&copy));
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {{array}}};
  const CUDA_TEXTURE_DESC sampling{.filterMode = CU_TR_FILTER_MODE_LINEAR};
  CUtexObject texture = 0;
  DRIVER(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  CUdeviceptr out = filled(0, 1);
  void* arguments[] = {&texture, &out};
  DRIVER(cuLaunchKernel(load(compile(Output::kPtx), "sample"), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  show<float>(out, 1);
  resource = {};
  DRIVER(cuTexObjectGetResourceDesc(&resource, texture));
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the call fills it in.
  DRIVER(cuArrayGetDescriptor(&(shape = {}), resource.res.array.hArray));
  print<size_t>("shape", {shape.Width, shape.Height, size_t(shape.Format), shape.NumChannels});
  DRIVER(cuTexObjectDestroy(texture));
  DRIVER(cuArrayDestroy(array));
}

SCENARIO(graphs) {
  CUcontext context = use_primary();
  Scale scale{1, filled(0)};
  int host[4] = {};
  CUgraph graph = nullptr;
  CUgraphNode set = nullptr, run = nullptr, fetch = nullptr;
  CUgraphExec executable = nullptr;
  const CUDA_MEMSET_NODE_PARAMS fill{scale.values, 0, 2, 4, 4, 1};
  CUDA_KERNEL_NODE_PARAMS kernel{load(compile(Output::kPtx), "scale"), 1, 1, 1, 2, 1, 1, 0, scale.pointers};
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                     .srcDevice = scale.values,
                     .dstMemoryType = CU_MEMORYTYPE_HOST,
                     .dstHost = host,
                     .WidthInBytes = sizeof host,
                     .Height = 1,
                     .Depth = 1};
  DRIVER(cuGraphCreate(&graph, 0));
  DRIVER(cuGraphAddMemsetNode(&set, graph, nullptr, 0, &fill, context));
  DRIVER(cuGraphAddKernelNode(&run, graph, &set, 1, &kernel));
  DRIVER(cuGraphAddMemcpyNode(&fetch, graph, &run, 1, &copy, context));
  DRIVER(cuGraphInstantiate(&executable, graph, 0));
  DRIVER(cuGraphKernelNodeGetParams(run, &(kernel = {})));
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the call fills it in.
  DRIVER(cuGraphMemcpyNodeGetParams(fetch, &(copy = {})));
  print<size_t>("copy", {size_t(copy.srcMemoryType), size_t(copy.dstMemoryType), copy.WidthInBytes});
  ++kernel.blockDimX;
  DRIVER(cuGraphExecKernelNodeSetParams(executable, run, &kernel));
  DRIVER(cuGraphLaunch(executable, nullptr));
  DRIVER(cuStreamSynchronize(nullptr));
  print("host", std::vector<int>(host, host + 4));
}

SCENARIO(virtual_memory) {
  use_primary();
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t granule = 0;
  CUdeviceptr range = 0;
  CUmemGenericAllocationHandle memory = 0;
  unsigned long long flags = 0;
  DRIVER(cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  VALUE(granule);
  DRIVER(cuMemCreate(&memory, 4096, &properties, 0));
  DRIVER(cuMemCreate(&memory, granule, &properties, 0));
  DRIVER(cuMemAddressReserve(&range, 2 * granule, 16 * granule, 0, 0));
  VALUE(range % (16 * granule));
  DRIVER(cuMemSetAccess(range, granule, &access, 1));
  DRIVER(cuMemMap(range, granule, 0, memory, 0));
  DRIVER(cuMemMap(range, granule, 0, memory, 0));
  DRIVER(cuMemGetAccess(&flags, &access.location, range));
  VALUE(flags);
  DRIVER(cuMemSetAccess(range, granule, &access, 1));
  DRIVER(cuMemsetD32(range, 6, 4));
  DRIVER(cuMemsetD32(range + granule, 6, 4));
  DRIVER(cuCtxSynchronize());
  DRIVER(cuMemUnmap(range, granule));
  DRIVER(cuMemMap(range + granule, granule, 0, memory, 0));
  DRIVER(cuMemRelease(memory));
  DRIVER(cuMemSetAccess(range + granule, granule, &access, 1));
  show(range + granule);
  DRIVER(cuMemAddressFree(range, 2 * granule));
  DRIVER(cuMemUnmap(range + granule, granule));
  DRIVER(cuMemAddressFree(range, 2 * granule));
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
