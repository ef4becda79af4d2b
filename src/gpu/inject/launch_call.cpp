#include "gpu/inject/launch_call.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "gpu/driver.hpp"

namespace warpwise::gpu {
namespace {

// The others tie a launch to its neighbours in the stream, which a replay does not have.
constexpr std::array kReplayedAttributes = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                            CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                            CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
                                            CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                            CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                            CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};

template <class Parameters>
report::Shape shape_in(const Parameters& p) {
  return {{p.gridDimX, p.gridDimY, p.gridDimZ}, {p.blockDimX, p.blockDimY, p.blockDimZ}, p.sharedMemBytes};
}

LaunchCall read(const cuLaunchKernel_params& p) {
  return {.function = p.f, .shape = shape_in(p), .stream = p.hStream, .arguments = p.kernelParams, .extra = p.extra};
}

LaunchCall read(const cuLaunchCooperativeKernel_params& p) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  return {.function = p.f,
          .shape = shape_in(p),
          .stream = p.hStream,
          .arguments = p.kernelParams,
          .attributes = {cooperative}};
}

std::optional<LaunchCall> read(const cuLaunchKernelEx_params& p) {
  if (p.config == nullptr) return std::nullopt;
  LaunchCall launch{.function = p.f,
                    .shape = shape_in(*p.config),
                    .stream = p.config->hStream,
                    .arguments = p.kernelParams,
                    .extra = p.extra};
  for (const CUlaunchAttribute& attribute : std::span(p.config->attrs, p.config->numAttrs)) {
    if (std::ranges::count(kReplayedAttributes, attribute.id) > 0) {
      launch.attributes.push_back(attribute);
    }
  }
  return launch;
}

// The calls for per-thread default streams have the same parameters as their namesakes.
std::optional<LaunchCall> read(CUpti_CallbackId id, const void* parameters) {
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
      return read(*static_cast<const cuLaunchKernel_params*>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
      return read(*static_cast<const cuLaunchKernelEx_params*>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return read(*static_cast<const cuLaunchCooperativeKernel_params*>(parameters));
    default:
      return std::nullopt;
  }
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return stream != nullptr && driver().cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

template <class Plain>
uint64_t hash_bytes(const Plain& value) {
  static_assert(std::has_unique_object_representations_v<Plain>);
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(&value), sizeof value});
}

}  // namespace

std::optional<LaunchCall> launch_call_of(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  std::optional<LaunchCall> launch = read(id, call.functionParams);
  if (!launch) return std::nullopt;
  if (launch->stream == nullptr && std::string_view(call.functionName).ends_with("_ptsz")) {
    launch->stream = CU_STREAM_PER_THREAD;
  }
  if (call.symbolName != nullptr) launch->symbol = call.symbolName;
  return is_capturing(launch->stream) ? std::nullopt : launch;
}

void adopt_stream_policy(LaunchCall& launch) {
  CUlaunchAttribute window{.id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
  if (std::ranges::count(launch.attributes, window.id, &CUlaunchAttribute::id) == 0 &&
      driver().cuStreamGetAttribute(launch.stream, window.id, &window.value) == CUDA_SUCCESS &&
      window.value.accessPolicyWindow.num_bytes > 0) {
    launch.attributes.push_back(window);
  }
}

uint64_t LaunchKeys::next(const LaunchCall& launch) {
  const uint64_t kind = std::hash<std::string_view>()(launch.symbol) ^ hash_bytes(launch.shape);
  return hash_bytes(std::array{kind, counts_[kind]++});
}

}  // namespace warpwise::gpu
