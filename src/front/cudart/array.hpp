// CUDA arrays. Their layout is opaque, so ours is the plainest: rows and then slices, without padding.
#pragma once

#include "front/cudart/api.hpp"

namespace warpwise::cudart {

struct Array : Handled {
  static constexpr const char* kNoun = "an array";

  using Handled::Handled;

  uint64_t element_bytes() const { return (format.x + format.y + format.z + format.w) / 8; }
  Extent whole() const {
    return {extent.width * element_bytes(), std::max<uint64_t>(extent.height, 1), std::max<uint64_t>(extent.depth, 1)};
  }
  // `at.x` counts bytes. Throws unless all of `part` lies inside the array.
  Pitched place(const cudaPos& at, const Extent& part) const;

  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // As given: an unused dimension is 0, and layers and faces count as depth.
  unsigned flags = 0;
  engine::Allocation* allocation = nullptr;
};

struct MipmappedArray : Handled {
  static constexpr const char* kNoun = "a mipmapped array";

  using Handled::Handled;

  std::vector<std::shared_ptr<Array>> levels;
};

// Throws unless it is one, two or four equal channels of a kind that a texture can hold.
void require_format(const cudaChannelFormatDesc& format);

}  // namespace warpwise::cudart
