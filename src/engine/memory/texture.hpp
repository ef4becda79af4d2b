// What a texture or surface object stands for.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace warpwise::engine {

struct TexelFormat {
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloat };
  Kind kind = Kind::kFloat;
  uint32_t channel_bytes = 4, channels = 1;

  uint32_t bytes() const { return channel_bytes * channels; }
};

// One mipmap level. Layers, and the faces of a cube, count as depth.
struct Image {
  uint64_t address = 0;
  std::array<uint32_t, 3> size{1, 1, 1};
  uint64_t pitch = 0;

  uint64_t row(uint32_t y, uint32_t z) const { return address + (uint64_t{z} * size[1] + y) * pitch; }
};

enum class AddressMode : uint8_t { kWrap, kClamp, kMirror, kBorder };

struct Sampler {
  std::array<AddressMode, 3> address_modes{};
  bool normalized_coordinates = false, filters = false;
  bool scales_integers = false, srgb = false;
  std::array<uint32_t, 4> border{};  // As bits.
  bool filters_levels = false;
  float level_bias = 0, first_level = 0, last_level = 0;
};

struct Texture {
  std::vector<Image> levels;
  TexelFormat format;
  Sampler sampler;
  bool is_surface = false;
};

// Changed only while no launch is running. A handle is never 0 and never issued twice.
class Textures {
 public:
  uint64_t add(Texture texture) { return by_handle_.emplace(++last_handle_, std::move(texture)).first->first; }
  void remove(uint64_t handle) { by_handle_.erase(handle); }
  void clear() { by_handle_.clear(); }
  const Texture* find(uint64_t handle) const {
    const auto found = by_handle_.find(handle);
    return found != by_handle_.end() ? &found->second : nullptr;
  }

 private:
  std::unordered_map<uint64_t, Texture> by_handle_;
  uint64_t last_handle_ = 0;
};

}  // namespace warpwise::engine
