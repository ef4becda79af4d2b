#include "gpu/inject/workbench.hpp"

#include "gpu/driver.hpp"
#include "gpu/search/axes.hpp"

// kernels.cu, compiled.
asm(".pushsection .rodata\n"
    ".balign 16\n"
    "warpwise_kernels: .incbin \"" WARPWISE_KERNELS_FATBIN
    "\"\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char warpwise_kernels[];

namespace warpwise::gpu {
namespace {

constexpr size_t kMoatBytes = size_t{16} << 30;  // The reach of a 32-bit index into 8-byte elements.
constexpr unsigned kPassThreads = 512;

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// Null if that memory is full.
Buffer allocate_in(CUmemLocation home, CUdevice user, uint64_t bytes) {
  const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = home};
  size_t page = 0;
  check(driver().cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  const size_t size = divide_up(bytes, page) * page;

  CUmemGenericAllocationHandle memory = 0;
  const CUresult created = driver().cuMemCreate(&memory, size, &kind, 0);
  if (created == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(created);

  CUdeviceptr reserved = 0;
  check(driver().cuMemAddressReserve(&reserved, size + 2 * kMoatBytes, 0, 0, 0));
  const CUdeviceptr start = reserved + kMoatBytes;
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, user}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(driver().cuMemMap(start, size, 0, memory, 0));
  check(driver().cuMemSetAccess(start, size, &access, 1));
  return {reinterpret_cast<char*>(start), [=](char*) {
            driver().cuMemUnmap(start, size);
            driver().cuMemRelease(memory);
            driver().cuMemAddressFree(reserved, size + 2 * kMoatBytes);
          }};
}

}  // namespace

Workbench::Workbench() {
  check(driver().cuCtxGetDevice(&device_));
  properties_ = properties_of(device_);
  CUstream stream = nullptr;
  check(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  stream_.reset(stream, driver().cuStreamDestroy);
  CUmodule module = nullptr;
  check(driver().cuModuleLoadData(&module, warpwise_kernels));
  module_.reset(module, driver().cuModuleUnload);
}

Buffer Workbench::allocate(uint64_t bytes) const {
  if (Buffer buffer = allocate_in({CU_MEM_LOCATION_TYPE_DEVICE, device_}, device_, bytes)) return buffer;
  if (Buffer buffer = allocate_in({CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}, device_, bytes)) return buffer;
  throw Obstacle("there is no room for a copy of the program's memory");
}

std::vector<Tally> Workbench::run_pass(Pass pass, const std::vector<Span>& spans, double tolerance) {
  std::vector<Tally> tallies(spans.size());
  const size_t span_bytes = spans.size() * sizeof(Span), tally_bytes = tallies.size() * sizeof(Tally);
  CUdeviceptr spans_there = scratch(span_bytes + tally_bytes);
  CUdeviceptr tallies_there = spans_there + span_bytes;
  copy(spans_there, address_of(spans.data()), span_bytes);
  launch("warpwise_run_pass", spans.size(), kPassThreads, {&pass, &spans_there, &tolerance, &tallies_there});
  copy(address_of(tallies.data()), tallies_there, tally_bytes);
  return tallies;
}

void Workbench::flush_cache() {
  const uint64_t bytes = uint64_t{2} * properties_.l2_bytes;
  check(driver().cuMemsetD8Async(scratch(bytes), 0, bytes, stream()));
}

double Workbench::clock_ratio(uint64_t duration_ns) {
  double kilohertz = 0;
  CUdeviceptr result = scratch(sizeof kilohertz);
  launch("warpwise_measure_clock", 1, 1, {&duration_ns, &result});
  copy(address_of(&kilohertz), result, sizeof kilohertz);
  int peak_kilohertz = 0;
  check(driver().cuDeviceGetAttribute(&peak_kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, device_));
  return kilohertz / peak_kilohertz;
}

CUdeviceptr Workbench::scratch(uint64_t bytes) {
  if (bytes > scratch_bytes_) {
    scratch_ = allocate(bytes);
    scratch_bytes_ = bytes;
  }
  return address_of(scratch_.get());
}

void Workbench::launch(const char* kernel, size_t blocks, unsigned threads, std::vector<void*> arguments) const {
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, module_.get(), kernel));
  const CUlaunchConfig shape{static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, 0, stream()};
  check(driver().cuLaunchKernelEx(&shape, function, arguments.data(), nullptr));
}

void Workbench::copy(CUdeviceptr to, CUdeviceptr from, size_t bytes) const {
  check(driver().cuMemcpyAsync(to, from, bytes, stream()));
  check(driver().cuStreamSynchronize(stream()));
}

}  // namespace warpwise::gpu
