#include "gpu/inject/paused_call.hpp"

#include "gpu/driver.hpp"
#include "report/symbols.hpp"

namespace warpwise::gpu {
namespace {

constexpr uint64_t kWarmUpNs = 20'000'000;  // For an idle GPU to raise its clock.
constexpr uint64_t kClockSampleNs = 100'000;

// Where a caller of the driver has packed all arguments into one buffer.
const char* packed_arguments(void** extra) {
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) return static_cast<const char*>(extra[1]);
  }
  return nullptr;
}

}  // namespace

CUfunction load_function(const LaunchCall& call) {
  CUfunction function = call.function;
  if (CUmodule module = nullptr; driver().cuFuncGetModule(&module, function) != CUDA_SUCCESS) {
    check(driver().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(call.function)));
  }
  return function;
}

std::vector<Argument> arguments_of(const LaunchCall& call) {
  const std::vector<std::string> types = report::signature_of(call.symbol).parameters;
  std::vector<Argument> arguments;
  size_t offset = 0, size = 0;
  for (size_t index = 0; driver().cuFuncGetParamInfo(call.function, index, &offset, &size) == CUDA_SUCCESS; ++index) {
    const char* value = call.arguments != nullptr ? static_cast<const char*>(call.arguments[index])
                                                  : packed_arguments(call.extra) + offset;
    arguments.push_back({index < types.size() ? types[index] : "", {value, value + size}});
  }
  return arguments;
}

PausedCall::PausedCall(LaunchCall call, std::vector<Region> regions, Stopwatch stopwatch)
    : call_(std::move(call)), regions_(std::move(regions)), stopwatch_(std::move(stopwatch)) {
  workbench_.clock_ratio(kWarmUpNs);
}

ShapeLimits PausedCall::limits() const {
  const auto attribute = [this](CUfunction_attribute which) {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, call_.function));
    return static_cast<uint32_t>(value);
  };
  const Properties& gpu = workbench_.properties();
  ShapeLimits limits{.threads_per_block = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                     .block = gpu.max_block,
                     .grid = gpu.max_grid,
                     .shared_bytes = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)};
  for (uint32_t warps = 1; warps <= limits.resident_blocks.size(); ++warps) {
    int blocks = 0;  // Stays so for a block that is too large.
    driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, call_.function, warps * device::kWarpSize,
                                                         call_.shape.shared_bytes);
    limits.resident_blocks[warps - 1] = blocks * gpu.multiprocessors;
  }
  return limits;
}

Trial PausedCall::run(const Shape& shape) {
  const auto& [grid, block, shared_bytes] = shape;
  CUlaunchConfig config{grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, workbench_.stream()};
  config.attrs = call_.attributes.data();
  config.numAttrs = call_.attributes.size();
  const CUresult launched = driver().cuLaunchKernelEx(&config, call_.function, call_.arguments, call_.extra);
  if (driver().cuStreamSynchronize(workbench_.stream()) != CUDA_SUCCESS) return {Verdict::kFaults};
  return launched == CUDA_SUCCESS ? Trial{Verdict::kSame, stopwatch_()} : Trial{Verdict::kRefused};
}

double PausedCall::clock_ratio() { return workbench_.clock_ratio(kClockSampleNs); }

}  // namespace warpwise::gpu
