// The arithmetic of a texture unit, for a warp: which texels its lookups take, and how they are blended.
#pragma once

#include <span>

#include "engine/code/vector.hpp"
#include "engine/memory/texture.hpp"

namespace warpwise::engine {

template <class T>
using PerLane = std::array<T, kLanes>;
using Vector3 = std::array<float, 3>;

struct Lookups {
  enum class Kind : uint8_t {
    kSample,  // Leaves out texels that have no weight.
    kGather,  // The four that bilinear filtering would blend.
    kFetch,   // The texel at `offset`.
  };
  Kind kind = Kind::kSample;
  LaneMask lanes = 0;
  unsigned dimensions = 1;  // 2 for a cube, once `project_on_cube` has chosen its faces.
  std::array<PerLane<float>, 3> position{};
  std::array<PerLane<int32_t>, 3> offset{};  // In texels.
  PerLane<uint32_t> layer{};
  PerLane<float> level{};
};

// Turns directions into positions on faces. `layer` counts cubes before, and faces after.
void project_on_cube(const Texture& texture, Lookups& lookups);
float level_for_gradients(const Texture& texture, unsigned dimensions, const Vector3& along_x, const Vector3& along_y);

// One texel for each of some lanes.
struct Tap {
  static constexpr uint64_t kBorder = 0, kOutside = 1;  // No addresses: the border's colour, and zeros.

  LaneMask lanes;
  alignas(64) PerLane<uint64_t> addresses;
  PerLane<uint32_t> weights;               // In 256ths.
  std::array<PerLane<uint32_t>, 4> words;  // What lies at the addresses, which the caller fills in.
};

// Each lane's texels take the first taps, with no gap.
struct Taps {
  static constexpr size_t kMost = 16;  // The corners of a cell in each of two levels.

  std::span<Tap> used() { return {all.data(), count}; }

  std::array<Tap, kMost> all;
  size_t count = 0;
};

void find_taps(VectorPath path, const Texture& texture, const Lookups& lookups, Taps& taps);

// One channel of the results, as registers hold it: of one tap, or of all together.
void read_channel(VectorPath path, const Texture& texture, const Tap& tap, unsigned channel, PerLane<uint32_t>& to);
void blend_channel(VectorPath path, const Texture& texture, std::span<const Tap> taps, unsigned channel,
                   PerLane<uint32_t>& to);

}  // namespace warpwise::engine
