// Copies and memsets
#include "front/cudart/array.hpp"
#include "front/cudart/commands.hpp"

using namespace warpwise::cudart;

namespace {

Pitched pitched(const void* pointer, size_t pitch) { return {address_of(pointer), pitch}; }

Pitched in_array(Call& call, cudaArray_const_t array, size_t x, size_t y, const Extent& part) {
  return call.find<Array>(array)->place({x, y, 0}, part);
}

// The calls without a height go on from one row into the next.
void* in_array(Call& call, cudaArray_const_t handle, size_t x, size_t y) {
  return pointer_to(call.find<Array>(handle)->place({x, y, 0}, {0}).address);
}

Copy copy_2d(const Pitched& to, const Pitched& from, size_t width, size_t height, cudaMemcpyKind kind) {
  require(height != 1 || width <= std::min(to.pitch, from.pitch), "is given a row that is longer than its pitch");
  return {to, from, {width, height}, static_cast<Direction>(kind)};
}

Copy between_peers(Call& call, void* to, int to_device, const void* from, int from_device, size_t count) {
  call.device(to_device);
  call.device(from_device);
  return linear_copy(to, from, count, cudaMemcpyDeviceToDevice);
}

Copy between_peers(Call& call, const cudaMemcpy3DPeerParms& peers) {
  call.device(peers.dstDevice);
  call.device(peers.srcDevice);
  return copy_3d(call, {peers.srcArray, peers.srcPos, peers.srcPtr, peers.dstArray, peers.dstPos, peers.dstPtr,
                        peers.extent, cudaMemcpyDeviceToDevice});
}

Fill fill(const cudaPitchedPtr& to, int value, const cudaExtent& extent) {
  return {{address_of(to.ptr), to.pitch, to.pitch * to.ysize},
          {extent.width, extent.height, extent.depth},
          static_cast<uint8_t>(value)};
}

void require_symbol_direction(cudaMemcpyKind kind, cudaMemcpyKind one_way) {
  require(kind == cudaMemcpyDefault || kind == cudaMemcpyDeviceToDevice || kind == one_way,
          "is given a direction that puts the variable on the host", Status::kInvalidMemcpyDirection);
}

// One end of a cudaMemcpy3D, whose positions count elements in an array and bytes elsewhere.
Pitched end_3d(Call& call, cudaArray_t array, const cudaPitchedPtr& pitched, const cudaPos& at, const Extent& extent) {
  require(array == nullptr || pitched.ptr == nullptr, "is given both an array and a pointer for one end");
  if (array != nullptr) {
    const auto found = call.find<Array>(array);
    return found->place({at.x * found->element_bytes(), at.y, at.z}, extent);
  }
  require(extent.slices == 1 || at.y + extent.rows <= pitched.ysize, "copies more rows than a slice has");
  const uint64_t slice_pitch = pitched.pitch * pitched.ysize;
  return {address_of(pitched.ptr) + at.x + at.y * pitched.pitch + at.z * slice_pitch, pitched.pitch, slice_pitch};
}

}  // namespace

namespace warpwise::cudart {

Copy linear_copy(void* to, const void* from, size_t count, cudaMemcpyKind kind) {
  return {{address_of(to)}, {address_of(from)}, {count}, static_cast<Direction>(kind)};
}

Copy copy_to_symbol(Call& call, const void* symbol, const void* from, size_t count, size_t offset,
                    cudaMemcpyKind kind) {
  const uint64_t address = call.process.libraries.variable(symbol, call.device()).address;
  require_symbol_direction(kind, cudaMemcpyHostToDevice);
  return linear_copy(pointer_to(address + offset), from, count, kind);
}

Copy copy_from_symbol(Call& call, void* to, const void* symbol, size_t count, size_t offset, cudaMemcpyKind kind) {
  const uint64_t address = call.process.libraries.variable(symbol, call.device()).address;
  require_symbol_direction(kind, cudaMemcpyDeviceToHost);
  return linear_copy(to, pointer_to(address + offset), count, kind);
}

Copy copy_3d(Call& call, const cudaMemcpy3DParms& parameters) {
  const auto& [from_array, from_at, from_pointer, to_array, to_at, to_pointer, size, kind] = parameters;
  cudaArray_t array = from_array != nullptr ? from_array : to_array;
  const Extent extent{size.width * (array != nullptr ? call.find<Array>(array)->element_bytes() : 1), size.height,
                      size.depth};
  Copy copy{{}, {}, extent, static_cast<Direction>(kind), parameters};
  if (extent.empty()) return copy;
  copy.to = end_3d(call, to_array, to_pointer, to_at, extent);
  copy.from = end_3d(call, from_array, from_pointer, from_at, extent);
  return copy;
}

cudaMemcpy3DParms parameters_of(const Copy& copy) {
  if (const auto* given = std::any_cast<cudaMemcpy3DParms>(&copy.as_given)) return *given;
  const auto [width, height, depth] = copy.extent;
  return {.srcPtr = {pointer_to(copy.from.address), copy.from.pitch, width, height},
          .dstPtr = {pointer_to(copy.to.address), copy.to.pitch, width, height},
          .extent = {width, height, depth},
          .kind = static_cast<cudaMemcpyKind>(copy.direction)};
}

}  // namespace warpwise::cudart

cudaError_t cudaMemcpy(void* to, const void* from, size_t count, cudaMemcpyKind kind) {
  return serve([&](Call& call) { transfer(call, linear_copy(to, from, count, kind), std::nullopt); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, linear_copy(to, from, count, kind), stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    transfer(call, copy_2d(pitched(to, to_pitch), pitched(from, from_pitch), width, height, kind), std::nullopt);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    transfer(call, copy_2d(pitched(to, to_pitch), pitched(from, from_pitch), width, height, kind), stream);
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return serve([&](Call& call) { transfer(call, copy_3d(call, given(parameters)), std::nullopt); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, copy_3d(call, given(parameters)), stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t count, size_t offset, cudaMemcpyKind kind) {
  return serve(
      [&](Call& call) { transfer(call, copy_to_symbol(call, symbol, from, count, offset, kind), std::nullopt); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t count, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, copy_to_symbol(call, symbol, from, count, offset, kind), stream); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t count, size_t offset, cudaMemcpyKind kind) {
  return serve(
      [&](Call& call) { transfer(call, copy_from_symbol(call, to, symbol, count, offset, kind), std::nullopt); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t count, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, copy_from_symbol(call, to, symbol, count, offset, kind), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t count) {
  return serve(
      [&](Call& call) { transfer(call, between_peers(call, to, to_device, from, from_device, count), std::nullopt); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t count,
                                cudaStream_t stream) {
  return serve(
      [&](Call& call) { transfer(call, between_peers(call, to, to_device, from, from_device, count), stream); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) {
  return serve([&](Call& call) { transfer(call, between_peers(call, given(parameters)), std::nullopt); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, between_peers(call, given(parameters)), stream); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    transfer(call, copy_2d(in_array(call, to, x, y, {width, height}), pitched(from, pitch), width, height, kind),
             std::nullopt);
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    transfer(call, copy_2d(in_array(call, to, x, y, {width, height}), pitched(from, pitch), width, height, kind),
             stream);
  });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    transfer(call, copy_2d(pitched(to, pitch), in_array(call, from, x, y, {width, height}), width, height, kind),
             std::nullopt);
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    transfer(call, copy_2d(pitched(to, pitch), in_array(call, from, x, y, {width, height}), width, height, kind),
             stream);
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    transfer(call,
             Copy{in_array(call, to, to_x, to_y, {width, height}),
                  in_array(call, from, from_x, from_y, {width, height}),
                  {width, height},
                  static_cast<Direction>(kind)},
             std::nullopt);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t count, cudaMemcpyKind kind) {
  return serve(
      [&](Call& call) { transfer(call, linear_copy(in_array(call, to, x, y), from, count, kind), std::nullopt); });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t count,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, linear_copy(in_array(call, to, x, y), from, count, kind), stream); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                cudaMemcpyKind kind) {
  return serve(
      [&](Call& call) { transfer(call, linear_copy(to, in_array(call, from, x, y), count, kind), std::nullopt); });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, linear_copy(to, in_array(call, from, x, y), count, kind), stream); });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t count, cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    transfer(call, linear_copy(in_array(call, to, to_x, to_y), in_array(call, from, from_x, from_y), count, kind),
             std::nullopt);
  });
}

// Each set of attributes holds from its first use to that of the next.
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* attributes, size_t* first_uses, size_t attribute_count,
                                 cudaStream_t handle) {
  return serve([&](Call& call) {
    const auto stream = call.stream(handle);
    require(!stream->is_legacy(), "cannot use the default stream");
    require(!stream->capturing.capture, "cannot be captured into a graph", Status::kStreamCaptureUnsupported);
    require(attribute_count != 0 && given(first_uses) == 0, "is given no attributes for its first copy");
    for (const cudaMemcpyAttributes& set : std::span(&given(attributes), attribute_count))
      require(set.srcAccessOrder != cudaMemcpySrcAccessOrderInvalid, "is given attributes without a srcAccessOrder");
    for (size_t i = 0, set = 0; i < count; ++i) {
      while (set + 1 < attribute_count && first_uses[set + 1] <= i) ++set;
      Copy copy = linear_copy(to[i], from[i], sizes[i], cudaMemcpyDefault);
      copy.may_reuse_any_source = attributes[set].srcAccessOrder == cudaMemcpySrcAccessOrderDuringApiCall;
      transfer(call, copy, handle);
    }
  });
}

cudaError_t cudaMemset(void* to, int value, size_t count) {
  return serve([&](Call& call) { transfer(call, fill({to}, value, {count, 1, 1}), std::nullopt); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t count, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, fill({to}, value, {count, 1, 1}), stream); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return serve([&](Call& call) { transfer(call, fill({to, pitch}, value, {width, height, 1}), std::nullopt); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, fill({to, pitch}, value, {width, height, 1}), stream); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return serve([&](Call& call) { transfer(call, fill(to, value, extent), std::nullopt); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return serve([&](Call& call) { transfer(call, fill(to, value, extent), stream); });
}
