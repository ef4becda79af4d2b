// Copies and memsets
#include "front/cudart/array.hpp"
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

using InStream = std::optional<Handle>;

CUresult copy_bytes(uint64_t to, uint64_t from, size_t count, Direction direction, InStream stream,
                    const char* name = __builtin_FUNCTION()) {
  return serve([&](Call& call) { transfer(call, Copy{{to}, {from}, {count}, direction}, stream); }, name);
}

// The calls that name one array each, and an offset in bytes.
struct End {
  uint64_t address = 0;
  CUarray array = nullptr;
};

CUresult copy_with_array(End to, End from, size_t count, Direction direction, InStream stream,
                         const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Call& call) {
    const auto place = [&](const End& end) {
      return end.array != nullptr ? call.find<cudart::Array>(end.array)->place({end.address, 0, 0}, {count})
                                  : Pitched{end.address};
    };
    transfer(call, Copy{place(to), place(from), {count}, direction}, stream);
  };
  return serve(body, name);
}

CUresult set_rows(CUdeviceptr to, size_t pitch, auto value, size_t width, size_t height, InStream stream,
                  const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Call& call) {
    require((to | (height > 1 ? pitch : 0)) % sizeof value == 0,
            "is given an address or a pitch that is not aligned to its elements");
    size_t row_bytes = 0;
    if (__builtin_mul_overflow(width, sizeof value, &row_bytes)) row_bytes = SIZE_MAX;
    transfer(call, Fill{{to, pitch}, {row_bytes, height}, value, sizeof value}, stream);
  };
  return serve(body, name);
}

// The driver counts bytes in an array, and the runtime elements.
size_t element_bytes(const void* handle) {
  Process& process = front::process();
  const std::scoped_lock lock(process.lock);
  const auto* array = process.handles.look_up<cudart::Array>(handle);
  return array != nullptr ? array->element_bytes() : 1;
}

struct RuntimeEnd {
  RuntimeEnd(CUmemorytype type, const void* host, CUdeviceptr device, CUarray handle, cudaPos position, size_t pitch,
             size_t height)
      : at(position) {
    if (type == CU_MEMORYTYPE_ARRAY) {
      array = reinterpret_cast<cudaArray_t>(handle);
      unit = element_bytes(handle);
      at.x /= unit;
    } else {
      pointer = {type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_to(device), pitch, pitch, height};
    }
  }

  cudaArray_t array = nullptr;
  cudaPos at;
  cudaPitchedPtr pointer{};
  size_t unit = 1;
};

// Three structures have these members.
cudaMemcpy3DParms three_dimensions(const auto& copy) {
  const RuntimeEnd from(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                        {copy.srcXInBytes, copy.srcY, copy.srcZ}, copy.srcPitch, copy.srcHeight);
  const RuntimeEnd to(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                      {copy.dstXInBytes, copy.dstY, copy.dstZ}, copy.dstPitch, copy.dstHeight);
  const bool unified = copy.srcMemoryType == CU_MEMORYTYPE_UNIFIED || copy.dstMemoryType == CU_MEMORYTYPE_UNIFIED;
  const int kind =
      (copy.srcMemoryType != CU_MEMORYTYPE_HOST ? 2 : 0) + (copy.dstMemoryType != CU_MEMORYTYPE_HOST ? 1 : 0);
  return {from.array,
          from.at,
          from.pointer,
          to.array,
          to.at,
          to.pointer,
          {copy.WidthInBytes / (from.array != nullptr ? from.unit : to.unit), copy.Height, copy.Depth},
          unified ? cudaMemcpyDefault : static_cast<cudaMemcpyKind>(kind)};
}

cudaMemcpy3DParms three_dimensions(const CUDA_MEMCPY2D& copy) {
  return three_dimensions(CUDA_MEMCPY3D{.srcXInBytes = copy.srcXInBytes,
                                        .srcY = copy.srcY,
                                        .srcMemoryType = copy.srcMemoryType,
                                        .srcHost = copy.srcHost,
                                        .srcDevice = copy.srcDevice,
                                        .srcArray = copy.srcArray,
                                        .srcPitch = copy.srcPitch,
                                        .dstXInBytes = copy.dstXInBytes,
                                        .dstY = copy.dstY,
                                        .dstMemoryType = copy.dstMemoryType,
                                        .dstHost = copy.dstHost,
                                        .dstDevice = copy.dstDevice,
                                        .dstArray = copy.dstArray,
                                        .dstPitch = copy.dstPitch,
                                        .WidthInBytes = copy.WidthInBytes,
                                        .Height = copy.Height,
                                        .Depth = 1});
}

CUresult copy_box(const auto* copy, InStream stream, const char* name = __builtin_FUNCTION()) {
  Translated<cudaMemcpy3DParms> parameters(copy, [](const auto& given) { return three_dimensions(given); });
  return through_runtime([&] { return stream ? cudaMemcpy3DAsync(parameters, *stream) : cudaMemcpy3D(parameters); },
                         name);
}

}  // namespace

cudaMemcpy3DParms driver::to_runtime(const CUDA_MEMCPY3D& copy) { return three_dimensions(copy); }

CUDA_MEMCPY3D driver::to_driver(const cudaMemcpy3DParms& copy) {
  const auto type = [&](cudaArray_t array, cudaMemcpyKind to_or_from_host) {
    if (array != nullptr) return CU_MEMORYTYPE_ARRAY;
    if (copy.kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
    return copy.kind == cudaMemcpyHostToHost || copy.kind == to_or_from_host ? CU_MEMORYTYPE_HOST
                                                                             : CU_MEMORYTYPE_DEVICE;
  };
  const auto& [from_array, from_at, from, to_array, to_at, to, extent, kind] = copy;
  return {from_at.x * element_bytes(from_array),
          from_at.y,
          from_at.z,
          0,
          type(from_array, cudaMemcpyHostToDevice),
          from.ptr,
          address_of(from.ptr),
          reinterpret_cast<CUarray>(from_array),
          nullptr,
          from.pitch,
          from.ysize,
          to_at.x * element_bytes(to_array),
          to_at.y,
          to_at.z,
          0,
          type(to_array, cudaMemcpyDeviceToHost),
          to.ptr,
          address_of(to.ptr),
          reinterpret_cast<CUarray>(to_array),
          nullptr,
          to.pitch,
          to.ysize,
          extent.width * element_bytes(from_array != nullptr ? from_array : to_array),
          extent.height,
          extent.depth};
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t count) {
  return copy_bytes(to, from, count, Direction::kInferred, std::nullopt);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream stream) {
  return copy_bytes(to, from, count, Direction::kInferred, stream);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t count) {
  return copy_bytes(to, address_of(from), count, Direction::kHostToDevice, std::nullopt);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t count, CUstream stream) {
  return copy_bytes(to, address_of(from), count, Direction::kHostToDevice, stream);
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t count) {
  return copy_bytes(address_of(to), from, count, Direction::kDeviceToHost, std::nullopt);
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t count, CUstream stream) {
  return copy_bytes(address_of(to), from, count, Direction::kDeviceToHost, stream);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t count) {
  return copy_bytes(to, from, count, Direction::kDeviceToDevice, std::nullopt);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream stream) {
  return copy_bytes(to, from, count, Direction::kDeviceToDevice, stream);
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from, CUcontext /*from_context*/,
                      size_t count) {
  return copy_bytes(to, from, count, Direction::kDeviceToDevice, std::nullopt);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from, CUcontext /*from_context*/,
                           size_t count, CUstream stream) {
  return copy_bytes(to, from, count, Direction::kDeviceToDevice, stream);
}

CUresult cuMemcpyHtoA_v2(CUarray to, size_t offset, const void* from, size_t count) {
  return copy_with_array({offset, to}, {address_of(from)}, count, Direction::kHostToDevice, std::nullopt);
}

CUresult cuMemcpyHtoAAsync_v2(CUarray to, size_t offset, const void* from, size_t count, CUstream stream) {
  return copy_with_array({offset, to}, {address_of(from)}, count, Direction::kHostToDevice, stream);
}

CUresult cuMemcpyAtoH_v2(void* to, CUarray from, size_t offset, size_t count) {
  return copy_with_array({address_of(to)}, {offset, from}, count, Direction::kDeviceToHost, std::nullopt);
}

CUresult cuMemcpyAtoHAsync_v2(void* to, CUarray from, size_t offset, size_t count, CUstream stream) {
  return copy_with_array({address_of(to)}, {offset, from}, count, Direction::kDeviceToHost, stream);
}

CUresult cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t count) {
  return copy_with_array({offset, to}, {from}, count, Direction::kDeviceToDevice, std::nullopt);
}

CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t count) {
  return copy_with_array({to}, {offset, from}, count, Direction::kDeviceToDevice, std::nullopt);
}

CUresult cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t count) {
  return copy_with_array({to_offset, to}, {from_offset, from}, count, Direction::kDeviceToDevice, std::nullopt);
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) { return copy_box(copy, std::nullopt); }

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, CUstream stream) { return copy_box(copy, stream); }

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* copy) { return copy_box(copy, std::nullopt); }

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D* copy) { return copy_box(copy, std::nullopt); }

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) { return copy_box(copy, stream); }

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* copy) { return copy_box(copy, std::nullopt); }

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* copy, CUstream stream) { return copy_box(copy, stream); }

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  return set_rows(to, 0, value, count, 1, std::nullopt);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return set_rows(to, 0, value, count, 1, stream);
}

CUresult cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) {
  return set_rows(to, 0, value, count, 1, std::nullopt);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return set_rows(to, 0, value, count, 1, stream);
}

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
  return set_rows(to, 0, value, count, 1, std::nullopt);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return set_rows(to, 0, value, count, 1, stream);
}

CUresult cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height) {
  return set_rows(to, pitch, value, width, height, std::nullopt);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  return set_rows(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height) {
  return set_rows(to, pitch, value, width, height, std::nullopt);
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                            CUstream stream) {
  return set_rows(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height) {
  return set_rows(to, pitch, value, width, height, std::nullopt);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return set_rows(to, pitch, value, width, height, stream);
}
