// Arrays
#include <fmt/core.h>

#include <bit>

#include "front/cudart/array.hpp"

using namespace warpwise;
using namespace warpwise::cudart;

namespace {

constexpr size_t kCubeFaces = 6;

cudaExtent largest_extent(const device::TextureLimits& limits, const cudaExtent& extent, unsigned flags) {
  if ((flags & (cudaArrayLayered | cudaArrayCubemap)) != 0)
    return {limits.layered, limits.layered, limits.layers * kCubeFaces};
  if (extent.depth != 0) return {limits.extent_3d[0], limits.extent_3d[1], limits.extent_3d[2]};
  return {extent.height != 0 ? limits.extent_2d[0] : limits.width_1d, limits.extent_2d[1], 0};
}

void check_shape(const device::Profile& profile, const cudaExtent& extent, unsigned flags) {
  const bool layered = (flags & cudaArrayLayered) != 0;
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0) unsupported("a sparse array");
  require(extent.width != 0 && (layered ? extent.depth != 0 : extent.depth == 0 || extent.height != 0),
          "is given an extent with a dimension missing");
  require((flags & cudaArrayCubemap) == 0 || (extent.width == extent.height &&
                                              (layered ? extent.depth % kCubeFaces == 0 : extent.depth == kCubeFaces)),
          "is given a cube map that is not made of six square faces");
  const cudaExtent most = largest_extent(profile.architecture.textures, extent, flags);
  if (extent.width > most.width || extent.height > most.height || extent.depth > most.depth) {
    misuse(Status::kInvalidValue,
           fmt::format("asks for {} x {} x {} elements, but {} allows {} x {} x {}", extent.width, extent.height,
                       extent.depth, profile.name, most.width, most.height, most.depth),
           "an array's width counts elements, not bytes");
  }
}

std::shared_ptr<Array> allocate(Call& call, const cudaChannelFormatDesc& format, const cudaExtent& extent,
                                unsigned flags) {
  call.process.captures.forbid_unless_relaxed(call);
  require_format(format);
  check_shape(call.process.profile, extent, flags);
  auto array = call.make<Array>();
  array->format = format;
  array->extent = extent;
  array->flags = flags;
  array->allocation =
      &allocate_now(call, Family::kArray, engine::MemoryKind::kDevice, array->whole().bytes()).allocation;
  return array;
}

cudaExtent halved(const cudaExtent& extent, unsigned flags) {
  const auto half = [](size_t size) { return size > 1 ? size / 2 : size; };
  const bool has_layers = (flags & (cudaArrayLayered | cudaArrayCubemap)) != 0;
  return {half(extent.width), half(extent.height), has_layers ? extent.depth : half(extent.depth)};
}

}  // namespace

Pitched Array::place(const cudaPos& at, const Extent& part) const {
  const Extent all = whole();
  const auto fits = [](uint64_t first, uint64_t count, uint64_t size) {
    return first <= size && count <= size - first;
  };
  if (!fits(at.x, part.row_bytes, all.row_bytes) || !fits(at.y, part.rows, all.rows) ||
      !fits(at.z, part.slices, all.slices)) {
    report::Finding finding{.kind = report::Kind::kOutOfBounds};
    finding.message =
        fmt::format("copies {} bytes x {} x {} at ({}, {}, {}) of an array of {} bytes x {} x {}", part.row_bytes,
                    part.rows, part.slices, at.x, at.y, at.z, all.row_bytes, all.rows, all.slices);
    finding.help = "the 2D copies count a width in bytes, and cudaMemcpy3D counts an array's in elements";
    throw ApiError{Status::kInvalidValue, std::move(finding)};
  }
  return {allocation->address + at.x + (at.y + at.z * all.rows) * all.row_bytes, all.row_bytes,
          all.row_bytes * all.rows};
}

void warpwise::cudart::require_format(const cudaChannelFormatDesc& format) {
  const auto [x, y, z, w, kind] = format;
  if (kind > cudaChannelFormatKindSignedNormalized16X4 || kind == cudaChannelFormatKindNV12) {
    unsupported("a compressed or packed format");
  }
  const bool known_width = x == 16 || x == 32 || (x == 8 && kind != cudaChannelFormatKindFloat);
  require(known_width && kind != cudaChannelFormatKindNone && z == w && (z == 0 ? y == 0 || y == x : y == x && z == x),
          "is given a format that is not 1, 2 or 4 equal channels", Status::kInvalidChannelDescriptor);
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return serve([&](Call& call) {
    given(array) = call.hand_out(allocate(call, given(format), {width, height, 0}, flags));
  });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return serve([&](Call& call) { given(array) = call.hand_out(allocate(call, given(format), extent, flags)); });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* handle, const cudaChannelFormatDesc* format,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return serve([&](Call& call) {
    const auto chain = call.make<MipmappedArray>();
    const size_t most = std::bit_width(std::max({extent.width, extent.height, extent.depth}));
    do {
      chain->levels.push_back(allocate(call, given(format), extent, flags));
      extent = halved(extent, flags);
    } while (chain->levels.size() < std::min<size_t>(levels, most));
    given(handle) = call.hand_out(chain);
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t handle, unsigned level) {
  return serve([&](Call& call) {
    const auto chain = call.find<MipmappedArray>(handle);
    if (level >= chain->levels.size()) fail(Status::kInvalidValue);  // The only way to count them.
    given(array) = chain->levels[level]->handle();
  });
}

cudaError_t cudaFreeArray(cudaArray_t handle) {
  return serve([&](Call& call) {
    if (handle == nullptr) return;
    const auto array = call.find<Array>(handle);
    free_now(call, array->allocation->address, Family::kArray);
    array->destroy();
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t handle) {
  return serve([&](Call& call) {
    if (handle == nullptr) return;
    const auto chain = call.find<MipmappedArray>(handle);
    for (const auto& level : chain->levels) free_now(call, level->allocation->address, Family::kArray);
    chain->destroy();
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return serve([&](Call& call) {
    const auto array = call.find<Array>(handle);
    offer(format, array->format);
    offer(extent, array->extent);
    offer(flags, array->flags);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return serve([&](Call& call) { given(format) = call.find<Array>(array)->format; });
}
