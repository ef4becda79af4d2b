// The arithmetic of a texture unit, for one thread: which texels a lookup takes, and how it blends them.
#pragma once

#include <optional>
#include <span>

#include "engine/memory/texture.hpp"

namespace warpwise::engine {

using Vector3 = std::array<float, 3>;

struct Lookup {
  unsigned dimensions = 1;  // 2 for a cube, once `project_on_cube` has chosen its face.
  Vector3 position{};
  std::array<int32_t, 3> offset{};  // In texels.
  uint32_t layer = 0;
  float level = 0;
};

// Turns a direction into a position on one face. `layer` counts cubes before, and faces after.
void project_on_cube(const Texture& texture, Lookup& lookup);
float level_for_gradients(const Texture& texture, unsigned dimensions, const Vector3& along_x, const Vector3& along_y);

struct Tap {
  static constexpr uint64_t kBorder = 0, kOutside = 1;  // No addresses: the border's colour, and zeros.

  uint64_t address;
  uint32_t weight;  // In 256ths.
};

class Taps {
 public:
  static constexpr size_t kMost = 16;  // The corners of a cell in each of two levels.

  void clear() { count_ = 0; }
  void add(const Tap& tap) { taps_[count_++] = tap; }
  size_t size() const { return count_; }
  const Tap& operator[](size_t index) const { return taps_[index]; }

 private:
  std::array<Tap, kMost> taps_;
  size_t count_ = 0;
};

// Each adds to `taps`. `sample` leaves out texels that have no weight.
void sample(const Texture& texture, const Lookup& lookup, Taps& taps);
void gather(const Texture& texture, const Lookup& lookup, Taps& taps);  // The four that bilinear filtering would blend.
void fetch(const Texture& texture, const Lookup& lookup, Taps& taps);   // The texel at `offset`.

using TexelBytes = std::array<uint8_t, 16>;

// One channel of the result, as a register holds it. `texels[i]` is what lies at the address of `taps[i]`.
uint32_t read_channel(const Texture& texture, const Tap& tap, const TexelBytes& texel, unsigned channel);
uint32_t blend_channel(const Texture& texture, const Taps& taps, std::span<const TexelBytes> texels, unsigned channel);

}  // namespace warpwise::engine
