// Arrays, textures and surfaces
#include <cstring>

#include "front/cudart/array.hpp"
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

struct Format {
  CUarray_format name;
  cudaChannelFormatKind kind;
  int bits;
};
constexpr std::array kFormats = {Format{CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
                                 Format{CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
                                 Format{CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
                                 Format{CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
                                 Format{CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
                                 Format{CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
                                 Format{CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
                                 Format{CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32}};

// Every other format is compressed or packed, and is given a kind that the runtime refuses as such.
cudaChannelFormatDesc channels_of(CUarray_format name, unsigned count) {
  if (name == 0) return {.f = cudaChannelFormatKindNone};
  const auto* format = std::ranges::find(kFormats, name, &Format::name);
  if (format == kFormats.end()) return {.f = cudaChannelFormatKindNV12};
  const auto bits = [&](unsigned channel) { return channel < count && count <= 4 ? format->bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), format->kind};
}

std::pair<CUarray_format, unsigned> format_and_count(const cudaChannelFormatDesc& channels) {
  const auto* format = std::ranges::find_if(
      kFormats, [&](const Format& known) { return known.kind == channels.f && known.bits == channels.x; });
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): zero stands for no format.
  return {format != kFormats.end() ? format->name : CUarray_format{},
          (channels.x + channels.y + channels.z + channels.w) / channels.x};
}

cudaResourceDesc runtime_resource(const CUDA_RESOURCE_DESC& resource) {
  cudaResourceDesc result{static_cast<cudaResourceType>(resource.resType)};
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [address, format, count, bytes] = resource.res.linear;
    result.res.linear = {pointer_to(address), channels_of(format, count), bytes};
  } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [address, format, count, width, height, pitch] = resource.res.pitch2D;
    result.res.pitch2D = {pointer_to(address), channels_of(format, count), width, height, pitch};
  } else {
    result.res.array.array = reinterpret_cast<cudaArray_t>(resource.res.array.hArray);  // Or a mipmapped one.
  }
  return result;
}

CUDA_RESOURCE_DESC driver_resource(const cudaResourceDesc& resource) {
  CUDA_RESOURCE_DESC result{static_cast<CUresourcetype>(resource.resType)};
  if (resource.resType == cudaResourceTypeLinear) {
    const auto [format, count] = format_and_count(resource.res.linear.desc);
    result.res.linear = {address_of(resource.res.linear.devPtr), format, count, resource.res.linear.sizeInBytes};
  } else if (resource.resType == cudaResourceTypePitch2D) {
    const auto& [pointer, channels, width, height, pitch] = resource.res.pitch2D;
    const auto [format, count] = format_and_count(channels);
    result.res.pitch2D = {address_of(pointer), format, count, width, height, pitch};
  } else {
    result.res.array.hArray = reinterpret_cast<CUarray>(resource.res.array.array);
  }
  return result;
}

cudaTextureDesc runtime_sampling(const CUDA_TEXTURE_DESC& wanted) {
  const auto has = [&](unsigned flag) { return (wanted.flags & flag) != 0 ? 1 : 0; };
  cudaTextureDesc sampling{
      .filterMode = static_cast<cudaTextureFilterMode>(wanted.filterMode),
      .readMode = has(CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType : cudaReadModeNormalizedFloat,
      .sRGB = has(CU_TRSF_SRGB),
      .normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES),
      .maxAnisotropy = wanted.maxAnisotropy,
      .mipmapFilterMode = static_cast<cudaTextureFilterMode>(wanted.mipmapFilterMode),
      .mipmapLevelBias = wanted.mipmapLevelBias,
      .minMipmapLevelClamp = wanted.minMipmapLevelClamp,
      .maxMipmapLevelClamp = wanted.maxMipmapLevelClamp,
      .seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP)};
  std::memcpy(sampling.addressMode, wanted.addressMode, sizeof sampling.addressMode);
  std::memcpy(sampling.borderColor, wanted.borderColor, sizeof sampling.borderColor);
  return sampling;
}

// `allocate` is given the format, the extent and the flags.
CUresult create_array(const CUDA_ARRAY3D_DESCRIPTOR* wanted, auto allocate, const char* name = __builtin_FUNCTION()) {
  Translated<cudaChannelFormatDesc> format(
      wanted, [](const auto& given) { return channels_of(given.Format, given.NumChannels); });
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the runtime refuses that shape.
  const CUDA_ARRAY3D_DESCRIPTOR shape = wanted != nullptr ? *wanted : CUDA_ARRAY3D_DESCRIPTOR{};
  return through_runtime(
      [&] {
        return allocate(format, cudaExtent{shape.Width, shape.Height, shape.Depth}, shape.Flags);
      },
      name);
}

auto plain_array(CUarray* array) {
  return [array](const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags) {
    return cudaMalloc3DArray(reinterpret_cast<cudaArray_t*>(array), format, extent, flags);
  };
}

CUresult describe_resource(CUDA_RESOURCE_DESC* resource, unsigned long long object,
                           const char* name = __builtin_FUNCTION()) {
  cudaResourceDesc found{};
  const CUresult status = through_runtime(
      [&] { return cudaGetTextureObjectResourceDesc(resource != nullptr ? &found : nullptr, object); }, name);
  if (status == CUDA_SUCCESS) *resource = driver_resource(found);
  return status;
}

}  // namespace

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* wanted) {
  return create_array(wanted, plain_array(array));
}

CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* wanted) {
  Translated<CUDA_ARRAY3D_DESCRIPTOR> flat(wanted, [](const auto& given) {
    return CUDA_ARRAY3D_DESCRIPTOR{given.Width, given.Height, 0, given.Format, given.NumChannels};
  });
  return create_array(flat, plain_array(array));
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* wanted, unsigned levels) {
  return create_array(wanted, [&](const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags) {
    return cudaMallocMipmappedArray(reinterpret_cast<cudaMipmappedArray_t*>(array), format, extent, levels, flags);
  });
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray handle) {
  return serve([&](Call& call) {
    const auto array = call.find<cudart::Array>(handle);
    const auto [format, count] = format_and_count(array->format);
    given(descriptor) = {array->extent.width, array->extent.height, array->extent.depth, format, count, array->flags};
  });
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray handle) {
  return serve([&](Call& call) {
    const auto array = call.find<cudart::Array>(handle);
    const auto [format, count] = format_and_count(array->format);
    given(descriptor) = {array->extent.width, array->extent.height, format, count};
  });
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampling,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return through_runtime([&] {
    return cudaCreateTextureObject(texture, Translated<cudaResourceDesc>(resource, runtime_resource),
                                   Translated<cudaTextureDesc>(sampling, runtime_sampling),
                                   reinterpret_cast<const cudaResourceViewDesc*>(view));
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return through_runtime(
      [&] { return cudaCreateSurfaceObject(surface, Translated<cudaResourceDesc>(resource, runtime_resource)); });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject texture) {
  return describe_resource(resource, texture);
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject surface) {
  return describe_resource(resource, surface);
}
