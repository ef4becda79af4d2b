// Textures and surfaces
#include <bit>
#include <cstring>

#include "core/transfer.hpp"
#include "front/cudart/array.hpp"

using namespace warpwise;
using namespace warpwise::cudart;
using engine::TexelFormat;
using engine::Texture;

namespace {

// What CUDA 12 and 13 both have of each structure.
constexpr size_t kResourceBytes = offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc{}.res.pitch2D);
constexpr size_t kViewBytes = offsetof(cudaResourceViewDesc, reserved);

TexelFormat format_of(const cudaChannelFormatDesc& format) {
  require_format(format);
  const bool is_signed =
      format.f == cudaChannelFormatKindSigned || format.f >= cudaChannelFormatKindSignedNormalized8X1;
  const auto kind = format.f == cudaChannelFormatKindFloat ? TexelFormat::Kind::kFloat
                    : is_signed                            ? TexelFormat::Kind::kSigned
                                                           : TexelFormat::Kind::kUnsigned;
  return {kind, static_cast<uint32_t>(format.x / 8),
          static_cast<uint32_t>((format.x + format.y + format.z + format.w) / format.x)};
}

engine::Image image_of(const Array& array) {
  const Extent whole = array.whole();
  return {array.allocation->address,
          {uint32_t(array.extent.width), uint32_t(whole.rows), uint32_t(whole.slices)},
          whole.row_bytes};
}

// Like the real runtime this accepts a size that runs past the allocation, so only a fetch from there is a fault.
engine::Image image_in_memory(Call& call, void* pointer, size_t width, size_t height, size_t pitch) {
  const device::TextureLimits& limits = call.process.profile.architecture.textures;
  const uint64_t address = address_of(pointer);
  validate_range(call, address, 0);
  require(address % limits.alignment == 0,
          "is given an address that is not a multiple of the device's textureAlignment");
  if (pitch % limits.pitch_alignment != 0) {
    misuse(Status::kInvalidValue, "is given a pitch that is not a multiple of the device's texturePitchAlignment",
           "allocate the image with cudaMallocPitch");
  }
  require(height != 0 && width <= limits.linear_1d && height <= limits.extent_2d[1],
          "is given an extent that no texture can have");
  return {address, {uint32_t(width), uint32_t(height), 1}, pitch};
}

// Also gives the format as the program stated it.
Texture texture_of(Call& call, const cudaResourceDesc& resource, cudaChannelFormatDesc& format) {
  std::vector<engine::Image> levels;
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& [pointer, linear_format, bytes] = resource.res.linear;
    format = linear_format;
    levels = {image_in_memory(call, pointer, bytes / format_of(format).bytes(), 1, 0)};
  } else if (resource.resType == cudaResourceTypePitch2D) {
    const auto& [pointer, pitched_format, width, height, pitch] = resource.res.pitch2D;
    format = pitched_format;
    require(width != 0 && width * format_of(format).bytes() <= pitch,
            "is given rows that are empty, or longer than their pitch");
    levels = {image_in_memory(call, pointer, width, height, pitch)};
  } else {
    const auto arrays = resource.resType == cudaResourceTypeArray
                            ? std::vector{call.find<Array>(resource.res.array.array)}
                            : call.find<MipmappedArray>(resource.res.mipmap.mipmap)->levels;
    format = arrays.front()->format;
    for (const auto& array : arrays) levels.push_back(image_of(*array));
  }
  return {std::move(levels), format_of(format)};
}

engine::Sampler sampler_of(Api api, const cudaTextureDesc& wanted, const cudaChannelFormatDesc& format,
                           bool in_linear_memory) {
  // The driver scales unless it is told not to, and leaves wider elements as they are.
  const bool asked_to_scale = wanted.readMode == cudaReadModeNormalizedFloat && (api == Api::kRuntime || format.x < 32);
  const bool scales = asked_to_scale || format.f > cudaChannelFormatKindNV12;
  const bool is_float = format.f == cudaChannelFormatKindFloat;
  const bool filters = wanted.filterMode == cudaFilterModeLinear && !in_linear_memory;
  if (filters && !is_float && (!scales || format.x == 32)) {
    misuse(Status::kInvalidFilterSetting, "is asked to filter integers linearly",
           "store floats, or read integers of 8 or 16 bits with cudaReadModeNormalizedFloat");
  }
  require(!scales || format.x < 32, "can normalize only integers of 8 or 16 bits", Status::kInvalidNormSetting);
  if (wanted.seamlessCubemap != 0) unsupported("a seamless cube map");
  if (wanted.maxAnisotropy > 1) unsupported("anisotropic filtering");
  engine::Sampler sampler{.normalized_coordinates = wanted.normalizedCoords != 0,
                          .filters = filters,
                          .scales_integers = scales && !is_float,
                          .srgb = wanted.sRGB != 0,
                          .border = std::bit_cast<std::array<uint32_t, 4>>(wanted.borderColor),
                          .filters_levels = wanted.mipmapFilterMode == cudaFilterModeLinear && (scales || is_float),
                          .level_bias = wanted.mipmapLevelBias,
                          .first_level = wanted.minMipmapLevelClamp,
                          .last_level = wanted.maxMipmapLevelClamp};
  for (size_t axis = 0; axis < sampler.address_modes.size(); ++axis) {
    sampler.address_modes[axis] = static_cast<engine::AddressMode>(wanted.addressMode[axis] & 3);
  }
  return sampler;
}

// The view's formats come in threes, with 1, 2 and 4 channels.
void apply_view(const cudaResourceViewDesc& view, Texture& texture, cudaChannelFormatDesc& format) {
  if (view.format > cudaResViewFormatFloat4 || view.firstLayer != 0) unsupported("a compressed or layered view");
  require(view.firstMipmapLevel <= view.lastMipmapLevel && view.lastMipmapLevel < texture.levels.size(),
          "is given a view of levels that do not exist");
  texture.levels = {texture.levels.begin() + view.firstMipmapLevel, texture.levels.begin() + view.lastMipmapLevel + 1};
  if (view.format == cudaResViewFormatNone) return;
  const int group = (view.format - 1) / 3, channels = 1 << (view.format - 1) % 3;
  const int bits = std::array{8, 8, 16, 16, 32, 32, 16, 32}[group];
  const auto kind = group >= 6       ? cudaChannelFormatKindFloat
                    : group % 2 != 0 ? cudaChannelFormatKindSigned
                                     : cudaChannelFormatKindUnsigned;
  format = {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
  require(format_of(format).bytes() == texture.format.bytes(), "is given a view whose elements have another size");
  texture.format = format_of(format);
}

// What the program said when it created the object.
struct Description {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
  cudaResourceViewDesc view{};
};

const Description& description_of(Call& call, uint64_t handle) {
  return std::any_cast<const Description&>(call.device().describe_texture(handle));
}

void add(Call& call, unsigned long long* handle, Texture texture, const cudaResourceDesc& resource,
         Description description = {}) {
  std::memcpy(&description.resource, &resource, kResourceBytes);
  given(handle) = call.device().add_texture(std::move(texture), call.context(), description);
}

void destroy(Call& call, uint64_t handle) {
  if (handle != 0) call.device().remove_texture(handle);
}

}  // namespace

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return serve([&](Call& call) {
    cudaChannelFormatDesc format{};
    Texture texture = texture_of(call, given(resource), format);
    if (view != nullptr) apply_view(*view, texture, format);
    texture.sampler = sampler_of(call.api, given(sampling), format, resource->resType == cudaResourceTypeLinear);
    texture.sampler.normalized_coordinates |= resource->resType == cudaResourceTypeMipmappedArray;
    Description description{.sampling = *sampling};
    if (view != nullptr) std::memcpy(&description.view, view, kViewBytes);
    add(call, handle, std::move(texture), *resource, description);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  return serve([&](Call& call) {
    require(given(resource).resType == cudaResourceTypeArray, "is given something other than an array");
    cudaChannelFormatDesc format{};
    Texture surface = texture_of(call, *resource, format);
    surface.is_surface = true;
    add(call, handle, std::move(surface), *resource);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  return serve([&](Call& call) { destroy(call, handle); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) {
  return serve([&](Call& call) { destroy(call, handle); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t handle) {
  return serve(
      [&](Call& call) { std::memcpy(&given(resource), &description_of(call, handle).resource, kResourceBytes); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t handle) {
  return serve(
      [&](Call& call) { std::memcpy(&given(resource), &description_of(call, handle).resource, kResourceBytes); });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t handle) {
  return serve([&](Call& call) { given(sampling) = description_of(call, handle).sampling; });
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view, cudaTextureObject_t handle) {
  return serve([&](Call& call) { std::memcpy(&given(view), &description_of(call, handle).view, kViewBytes); });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* format, int device) {
  return serve_despite_errors([&](Call& call) {
    call.device(device);
    require_format(given(format));
    given(width) = call.process.profile.architecture.textures.linear_1d;
  });
}
