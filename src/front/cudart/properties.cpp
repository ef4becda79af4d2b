#include "front/cudart/properties.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <map>

#include "device/occupancy.hpp"

namespace warpwise::cudart {
namespace {

using Values = std::map<cudaDeviceAttr, int64_t>;

constexpr auto kVirtualMemoryManagement = static_cast<cudaDeviceAttr>(102);  // Only the driver API has a name for it.

// What warpwise offers on every profile. An attribute that is named nowhere is 0, so a program that asks before it uses
// interprocess memory or graphics learns that there is none.
constexpr std::array kFeatures = {cudaDevAttrGpuOverlap,
                                  cudaDevAttrCanMapHostMemory,
                                  cudaDevAttrConcurrentKernels,
                                  cudaDevAttrUnifiedAddressing,
                                  cudaDevAttrStreamPrioritiesSupported,
                                  cudaDevAttrGlobalL1CacheSupported,
                                  cudaDevAttrLocalL1CacheSupported,
                                  cudaDevAttrManagedMemory,
                                  cudaDevAttrConcurrentManagedAccess,
                                  cudaDevAttrComputePreemptionSupported,
                                  cudaDevAttrCanUseHostPointerForRegisteredMem,
                                  cudaDevAttrCooperativeLaunch,
                                  cudaDevAttrHostRegisterSupported,
                                  cudaDevAttrHostRegisterReadOnlySupported,
                                  cudaDevAttrMemoryPoolsSupported,
                                  kVirtualMemoryManagement};

constexpr std::array kLayeredSides = {cudaDevAttrMaxTexture1DLayeredWidth,
                                      cudaDevAttrMaxTexture2DLayeredWidth,
                                      cudaDevAttrMaxTexture2DLayeredHeight,
                                      cudaDevAttrMaxTexture2DGatherWidth,
                                      cudaDevAttrMaxTexture2DGatherHeight,
                                      cudaDevAttrMaxTextureCubemapWidth,
                                      cudaDevAttrMaxTextureCubemapLayeredWidth,
                                      cudaDevAttrMaxTexture1DMipmappedWidth,
                                      cudaDevAttrMaxTexture2DMipmappedWidth,
                                      cudaDevAttrMaxTexture2DMipmappedHeight,
                                      cudaDevAttrMaxSurface1DWidth,
                                      cudaDevAttrMaxSurface1DLayeredWidth,
                                      cudaDevAttrMaxSurface2DLayeredWidth,
                                      cudaDevAttrMaxSurface2DLayeredHeight,
                                      cudaDevAttrMaxSurfaceCubemapWidth,
                                      cudaDevAttrMaxSurfaceCubemapLayeredWidth};

Values chip_values(const device::Profile& profile) {
  const device::Architecture& chip = profile.architecture;
  return {
      {cudaDevAttrMaxThreadsPerBlock, chip.max_threads_per_block},
      {cudaDevAttrMaxBlockDimX, chip.max_block.x},
      {cudaDevAttrMaxBlockDimY, chip.max_block.y},
      {cudaDevAttrMaxBlockDimZ, chip.max_block.z},
      {cudaDevAttrMaxGridDimX, chip.max_grid.x},
      {cudaDevAttrMaxGridDimY, chip.max_grid.y},
      {cudaDevAttrMaxGridDimZ, chip.max_grid.z},
      {cudaDevAttrWarpSize, device::kWarpSize},
      {cudaDevAttrMaxSharedMemoryPerBlock, chip.shared_bytes_per_block},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin,
       std::max(chip.shared_bytes_per_block, chip.shared_bytes_per_block_opt_in)},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, chip.shared_bytes_per_multiprocessor},
      {cudaDevAttrReservedSharedMemoryPerBlock, chip.reserved_shared_bytes},
      {cudaDevAttrTotalConstantMemory, chip.constant_bytes},
      {cudaDevAttrMaxRegistersPerBlock, chip.registers_per_block},
      {cudaDevAttrMaxRegistersPerMultiprocessor, chip.registers_per_multiprocessor},
      {cudaDevAttrMaxThreadsPerMultiProcessor, chip.max_threads_per_multiprocessor()},
      {cudaDevAttrMaxBlocksPerMultiprocessor, chip.max_blocks_per_multiprocessor},
      {cudaDevAttrComputeCapabilityMajor, chip.major},
      {cudaDevAttrComputeCapabilityMinor, chip.minor},
      {cudaDevAttrMultiProcessorCount, profile.multiprocessors},
      {cudaDevAttrClockRate, profile.clock_mhz * 1000},
      {cudaDevAttrMemoryClockRate, profile.memory_clock_mhz * 1000},
      {cudaDevAttrGlobalMemoryBusWidth, profile.memory_bus_bits},
      {cudaDevAttrL2CacheSize, profile.l2_bytes},
      {cudaDevAttrMaxPersistingL2CacheSize, chip.major >= 8 ? profile.l2_bytes / 8 * 5 : 0},
      {cudaDevAttrMaxAccessPolicyWindowSize, chip.major >= 8 ? 128 << 20 : 0},
      {cudaDevAttrEccEnabled, profile.ecc},
      {cudaDevAttrKernelExecTimeout, profile.watchdog},
      {cudaDevAttrClusterLaunch, chip.major >= 9},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio,
       profile.architecture.cores_per_multiprocessor / profile.architecture.doubles_per_cycle},
      {cudaDevAttrMaxPitch, INT32_MAX},
      {cudaDevAttrAsyncEngineCount, 3},
      {cudaDevAttrMemSyncDomainCount, chip.major >= 9 ? 4 : 1},
      {cudaDevAttrNumaId, -1},
  };
}

Values texture_values(const device::TextureLimits& limits) {
  Values values = {
      {cudaDevAttrTextureAlignment, limits.alignment},
      {cudaDevAttrSurfaceAlignment, limits.alignment},
      {cudaDevAttrTexturePitchAlignment, limits.pitch_alignment},
      {cudaDevAttrMaxTexture1DWidth, limits.width_1d},
      {cudaDevAttrMaxTexture1DLinearWidth, limits.linear_1d},
      {cudaDevAttrMaxTexture2DWidth, limits.extent_2d[0]},
      {cudaDevAttrMaxTexture2DLinearWidth, limits.extent_2d[0]},
      {cudaDevAttrMaxSurface2DWidth, limits.extent_2d[0]},
      {cudaDevAttrMaxTexture2DHeight, limits.extent_2d[1]},
      {cudaDevAttrMaxSurface2DHeight, limits.extent_2d[1]},
      {cudaDevAttrMaxTexture2DLinearHeight, std::min(limits.extent_2d[1], 65000U)},
      {cudaDevAttrMaxTexture2DLinearPitch, limits.extent_2d[0] * 16 - limits.pitch_alignment},
      {cudaDevAttrMaxTexture3DWidth, limits.extent_3d[0]},
      {cudaDevAttrMaxSurface3DWidth, limits.extent_3d[0]},
      {cudaDevAttrMaxTexture3DHeight, limits.extent_3d[1]},
      {cudaDevAttrMaxSurface3DHeight, limits.extent_3d[1]},
      {cudaDevAttrMaxTexture3DDepth, limits.extent_3d[2]},
      {cudaDevAttrMaxSurface3DDepth, limits.extent_3d[2]},
      {cudaDevAttrMaxTexture3DWidthAlt, limits.extent_3d[0] / 2},
      {cudaDevAttrMaxTexture3DHeightAlt, limits.extent_3d[0] / 2},
      {cudaDevAttrMaxTexture3DDepthAlt, limits.extent_3d[2] * 2},
      {cudaDevAttrMaxTexture1DLayeredLayers, limits.layers},
      {cudaDevAttrMaxTexture2DLayeredLayers, limits.layers},
      {cudaDevAttrMaxSurface1DLayeredLayers, limits.layers},
      {cudaDevAttrMaxSurface2DLayeredLayers, limits.layers},
      {cudaDevAttrMaxTextureCubemapLayeredLayers, limits.layers / 6 * 6},
      {cudaDevAttrMaxSurfaceCubemapLayeredLayers, limits.layers / 6 * 6},
  };
  for (const cudaDeviceAttr side : kLayeredSides) values[side] = limits.layered;
  return values;
}

// The members of cudaDeviceProp after totalGlobalMem, in order.
enum Form : uint8_t { kInt, kSize, kOnlyIn12 };
struct Member {
  cudaDeviceAttr attribute;
  Form form = kInt;
};
constexpr Member kMembers[] = {{cudaDevAttrMaxSharedMemoryPerBlock, kSize},
                               {cudaDevAttrMaxRegistersPerBlock},
                               {cudaDevAttrWarpSize},
                               {cudaDevAttrMaxPitch, kSize},
                               {cudaDevAttrMaxThreadsPerBlock},
                               {cudaDevAttrMaxBlockDimX},
                               {cudaDevAttrMaxBlockDimY},
                               {cudaDevAttrMaxBlockDimZ},
                               {cudaDevAttrMaxGridDimX},
                               {cudaDevAttrMaxGridDimY},
                               {cudaDevAttrMaxGridDimZ},
                               {cudaDevAttrClockRate, kOnlyIn12},
                               {cudaDevAttrTotalConstantMemory, kSize},
                               {cudaDevAttrComputeCapabilityMajor},
                               {cudaDevAttrComputeCapabilityMinor},
                               {cudaDevAttrTextureAlignment, kSize},
                               {cudaDevAttrTexturePitchAlignment, kSize},
                               {cudaDevAttrGpuOverlap, kOnlyIn12},
                               {cudaDevAttrMultiProcessorCount},
                               {cudaDevAttrKernelExecTimeout, kOnlyIn12},
                               {cudaDevAttrIntegrated},
                               {cudaDevAttrCanMapHostMemory},
                               {cudaDevAttrComputeMode, kOnlyIn12},
                               {cudaDevAttrMaxTexture1DWidth},
                               {cudaDevAttrMaxTexture1DMipmappedWidth},
                               {cudaDevAttrMaxTexture1DLinearWidth, kOnlyIn12},
                               {cudaDevAttrMaxTexture2DWidth},
                               {cudaDevAttrMaxTexture2DHeight},
                               {cudaDevAttrMaxTexture2DMipmappedWidth},
                               {cudaDevAttrMaxTexture2DMipmappedHeight},
                               {cudaDevAttrMaxTexture2DLinearWidth},
                               {cudaDevAttrMaxTexture2DLinearHeight},
                               {cudaDevAttrMaxTexture2DLinearPitch},
                               {cudaDevAttrMaxTexture2DGatherWidth},
                               {cudaDevAttrMaxTexture2DGatherHeight},
                               {cudaDevAttrMaxTexture3DWidth},
                               {cudaDevAttrMaxTexture3DHeight},
                               {cudaDevAttrMaxTexture3DDepth},
                               {cudaDevAttrMaxTexture3DWidthAlt},
                               {cudaDevAttrMaxTexture3DHeightAlt},
                               {cudaDevAttrMaxTexture3DDepthAlt},
                               {cudaDevAttrMaxTextureCubemapWidth},
                               {cudaDevAttrMaxTexture1DLayeredWidth},
                               {cudaDevAttrMaxTexture1DLayeredLayers},
                               {cudaDevAttrMaxTexture2DLayeredWidth},
                               {cudaDevAttrMaxTexture2DLayeredHeight},
                               {cudaDevAttrMaxTexture2DLayeredLayers},
                               {cudaDevAttrMaxTextureCubemapLayeredWidth},
                               {cudaDevAttrMaxTextureCubemapLayeredLayers},
                               {cudaDevAttrMaxSurface1DWidth},
                               {cudaDevAttrMaxSurface2DWidth},
                               {cudaDevAttrMaxSurface2DHeight},
                               {cudaDevAttrMaxSurface3DWidth},
                               {cudaDevAttrMaxSurface3DHeight},
                               {cudaDevAttrMaxSurface3DDepth},
                               {cudaDevAttrMaxSurface1DLayeredWidth},
                               {cudaDevAttrMaxSurface1DLayeredLayers},
                               {cudaDevAttrMaxSurface2DLayeredWidth},
                               {cudaDevAttrMaxSurface2DLayeredHeight},
                               {cudaDevAttrMaxSurface2DLayeredLayers},
                               {cudaDevAttrMaxSurfaceCubemapWidth},
                               {cudaDevAttrMaxSurfaceCubemapLayeredWidth},
                               {cudaDevAttrMaxSurfaceCubemapLayeredLayers},
                               {cudaDevAttrSurfaceAlignment, kSize},
                               {cudaDevAttrConcurrentKernels},
                               {cudaDevAttrEccEnabled},
                               {cudaDevAttrPciBusId},
                               {cudaDevAttrPciDeviceId},
                               {cudaDevAttrPciDomainId},
                               {cudaDevAttrTccDriver},
                               {cudaDevAttrAsyncEngineCount},
                               {cudaDevAttrUnifiedAddressing},
                               {cudaDevAttrMemoryClockRate, kOnlyIn12},
                               {cudaDevAttrGlobalMemoryBusWidth},
                               {cudaDevAttrL2CacheSize},
                               {cudaDevAttrMaxPersistingL2CacheSize},
                               {cudaDevAttrMaxThreadsPerMultiProcessor},
                               {cudaDevAttrStreamPrioritiesSupported},
                               {cudaDevAttrGlobalL1CacheSupported},
                               {cudaDevAttrLocalL1CacheSupported},
                               {cudaDevAttrMaxSharedMemoryPerMultiprocessor, kSize},
                               {cudaDevAttrMaxRegistersPerMultiprocessor},
                               {cudaDevAttrManagedMemory},
                               {cudaDevAttrIsMultiGpuBoard},
                               {cudaDevAttrMultiGpuBoardGroupID},
                               {cudaDevAttrHostNativeAtomicSupported},
                               {cudaDevAttrSingleToDoublePrecisionPerfRatio, kOnlyIn12},
                               {cudaDevAttrPageableMemoryAccess},
                               {cudaDevAttrConcurrentManagedAccess},
                               {cudaDevAttrComputePreemptionSupported},
                               {cudaDevAttrCanUseHostPointerForRegisteredMem},
                               {cudaDevAttrCooperativeLaunch},
                               {cudaDevAttrReserved96, kOnlyIn12},
                               {cudaDevAttrMaxSharedMemoryPerBlockOptin, kSize},
                               {cudaDevAttrPageableMemoryAccessUsesHostPageTables},
                               {cudaDevAttrDirectManagedMemAccessFromHost},
                               {cudaDevAttrMaxBlocksPerMultiprocessor},
                               {cudaDevAttrMaxAccessPolicyWindowSize},
                               {cudaDevAttrReservedSharedMemoryPerBlock, kSize},
                               {cudaDevAttrHostRegisterSupported},
                               {cudaDevAttrSparseCudaArraySupported},
                               {cudaDevAttrHostRegisterReadOnlySupported},
                               {cudaDevAttrTimelineSemaphoreInteropSupported},
                               {cudaDevAttrMemoryPoolsSupported},
                               {cudaDevAttrGPUDirectRDMASupported},
                               {cudaDevAttrGPUDirectRDMAFlushWritesOptions},
                               {cudaDevAttrGPUDirectRDMAWritesOrdering},
                               {cudaDevAttrMemoryPoolSupportedHandleTypes},
                               {cudaDevAttrDeferredMappingCudaArraySupported},
                               {cudaDevAttrIpcEventSupport},
                               {cudaDevAttrClusterLaunch}};
constexpr size_t kBytesIn12 = 1032;

}  // namespace

// A process has only one profile.
int64_t attribute_of(const Device& device, cudaDeviceAttr attribute) {
  if (attribute == cudaDevAttrPciBusId) return device.ordinal + 1;
  const device::Profile& profile = device.profile;
  static const Values& values = *[&] {
    auto* all = new Values(chip_values(profile));
    all->merge(texture_values(profile.architecture.textures));
    for (const cudaDeviceAttr feature : kFeatures) all->emplace(feature, 1);
    return all;
  }();
  const auto found = values.find(attribute);
  return found != values.end() ? found->second : 0;
}

cudaUUID_t uuid_of(const Device& device) {
  cudaUUID_t uuid{"warpwise device"};
  uuid.bytes[sizeof uuid.bytes - 1] = static_cast<char>(device.ordinal);
  return uuid;
}

void write_properties(const Device& device, void* properties, bool cuda12) {
  const device::Profile& profile = device.profile;
  const cudaUUID_t uuid = uuid_of(device);
  auto* bytes = static_cast<char*>(properties);
  std::memset(bytes, 0, cuda12 ? kBytesIn12 : sizeof(cudaDeviceProp));
  profile.title.copy(bytes, sizeof(cudaDeviceProp::name) - 1);
  std::memcpy(bytes + offsetof(cudaDeviceProp, uuid), &uuid, sizeof uuid);
  std::memcpy(bytes + offsetof(cudaDeviceProp, totalGlobalMem), &profile.memory_bytes, sizeof(size_t));
  size_t offset = offsetof(cudaDeviceProp, sharedMemPerBlock);
  for (const auto& [attribute, form] : kMembers) {
    if (form == kOnlyIn12 && !cuda12) continue;
    const size_t size = form == kSize ? sizeof(size_t) : sizeof(int);
    const int64_t value = attribute_of(device, attribute);
    offset = device::round_up(offset, size);
    std::memcpy(bytes + offset, &value, size);
    offset += size;
  }
}

}  // namespace warpwise::cudart
