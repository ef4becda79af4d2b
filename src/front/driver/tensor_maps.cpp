// Tensor maps
#include <fmt/core.h>

#include <cstring>

#include "engine/memory/tensor_map.hpp"
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

using engine::TensorMap;

// A value that does not fit its field must not pass for one that does.
uint8_t in_a_byte(uint64_t value) { return std::min<uint64_t>(value, UINT8_MAX); }

uint8_t type_of(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64:
      return TensorMap::kF64;
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16:
      return TensorMap::kBf16;
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ:
      return TensorMap::kF32Ftz;
    default:
      return in_a_byte(type);
  }
}

void publish(const TensorMap& map, CUtensorMap* to) {
  if (const char* flaw = map.flaw()) misuse(Status::kInvalidValue, fmt::format("is given a bad tensor: {}", flaw));
  std::memset(to, 0, sizeof *to);
  std::memcpy(to, &map, sizeof map);
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return serve_despite_errors([&](Call&) {
    require(result != nullptr && extents != nullptr && box != nullptr && steps != nullptr, "is given a null pointer");
    require(strides != nullptr, "is given a null pointer for the strides, which it needs even for one dimension");
    require(in_a_byte(promotion) <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B, "is given an unknown L2 promotion");
    TensorMap map{.address = address_of(address),
                  .last_dimension = in_a_byte(rank - 1),
                  .type = type_of(type),
                  .interleave = in_a_byte(interleave),
                  .swizzle = in_a_byte(swizzle),
                  .fills_with_nan = in_a_byte(fill)};
    for (unsigned at = 0; at < rank && rank <= TensorMap::kMostDimensions; ++at) {
      require(extents[at] - 1 <= UINT32_MAX, "is given a bad tensor: each extent must be from 1 to 2^32");
      map.last_index[at] = extents[at] - 1;
      map.box[at] = box[at];
      map.steps[at] = in_a_byte(steps[at]);
      if (at > 0) map.strides[at - 1] = strides[at - 1];
    }
    publish(map, result);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* result, void* address) {
  return serve_despite_errors([&](Call&) {
    require(result != nullptr && address != nullptr, "is given a null pointer");
    TensorMap map;
    std::memcpy(static_cast<void*>(&map), result, sizeof map);
    map.address = address_of(address);
    publish(map, result);
  });
}
