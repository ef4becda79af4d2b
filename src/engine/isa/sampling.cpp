// The programming guide gives the formulas and says that weights have 8 fractional bits. How those are rounded, the
// precision of results and the level chosen for a gradient are fitted to 2048 lookups of each kind on an H100.
#include "engine/isa/sampling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace warpwise::engine {
namespace {

constexpr int64_t kOne = 256;
constexpr unsigned kCubeFaces = 6;
constexpr uint32_t kOffEdge = ~0U;

// The two texels around a position along one axis, and the weight of the second.
struct Span {
  std::array<uint32_t, 2> texels{};
  uint32_t weight = 0;
};

int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

uint32_t place(int64_t index, int64_t size, AddressMode mode) {
  if (index >= 0 && index < size) return index;
  switch (mode) {
    case AddressMode::kWrap:
      return modulo(index, size);
    case AddressMode::kMirror:
      return std::min(modulo(index, 2 * size), modulo(-1 - index, 2 * size));
    case AddressMode::kClamp:
      return index < 0 ? 0 : size - 1;
    default:
      return kOffEdge;
  }
}

double in_texels(const Sampler& sampler, float coordinate, uint32_t size) {
  constexpr double kFar = 0x1p32, kNormalizedUnits = 0x1p21;
  const double bounded = std::isnan(coordinate) ? 0 : std::clamp<double>(coordinate, -kFar, kFar);
  if (!sampler.normalized_coordinates) return bounded;
  // Hardware holds a normalized coordinate in fixed point.
  return (size * kOne <= kNormalizedUnits ? std::floor(bounded * kNormalizedUnits) / kNormalizedUnits : bounded) * size;
}

// A call would pass the result through memory, at more than the cost of computing it.
[[gnu::always_inline]] inline Span span_along(const Sampler& sampler, const Image& image, const Lookup& lookup,
                                              unsigned axis, bool filters) {
  const uint32_t size = image.size[axis];
  if (axis == 2 && lookup.dimensions < 3) return {{std::min(lookup.layer, size - 1)}};
  // A 1D texture is a 2D one read at y = 0, so filtering blends it half and half with a border above it.
  if (axis >= lookup.dimensions && sampler.address_modes[axis] != AddressMode::kBorder) return {};
  AddressMode mode = sampler.address_modes[axis];
  if (!sampler.normalized_coordinates && mode != AddressMode::kBorder) mode = AddressMode::kClamp;
  const double position = in_texels(sampler, lookup.position[axis], size) + lookup.offset[axis];
  if (!filters) return {{place(static_cast<int64_t>(std::floor(position)), size, mode)}};
  const auto fixed = static_cast<int64_t>(std::floor((position - 0.5) * kOne + 0.5));
  const int64_t first = fixed >> 8;
  const std::array texels = {place(first, size, mode), place(first + 1, size, mode)};
  const bool clamped = mode == AddressMode::kClamp && texels[0] == texels[1];
  return {texels, clamped ? 0 : static_cast<uint32_t>(fixed & (kOne - 1))};
}

uint64_t address_of(const Texture& texture, const Image& image, uint32_t x, uint32_t y, uint32_t z) {
  if (x == kOffEdge || y == kOffEdge || z == kOffEdge) return Tap::kBorder;
  return image.row(y, z) + uint64_t{x} * texture.format.bytes();
}

uint32_t share(uint32_t total, uint32_t weight) { return (total * weight + kOne / 2) / kOne; }

// The total is split along z, then x, then y, so the weights always add up to it.
void sample_image(const Texture& texture, const Image& image, const Lookup& lookup, uint32_t total, Taps& taps) {
  const auto along = [&](unsigned axis) {
    return span_along(texture.sampler, image, lookup, axis, texture.sampler.filters);
  };
  const Span x = along(0), y = along(1), z = along(2);
  if (!texture.sampler.filters)
    return taps.add({address_of(texture, image, x.texels[0], y.texels[0], z.texels[0]), total});
  const uint32_t back = share(total, z.weight);
  for (const unsigned slice : {0, 1}) {
    const uint32_t plane = slice == 0 ? total - back : back;
    if (plane == 0) continue;
    const uint32_t right = share(plane, x.weight), left = plane - right;
    const uint32_t first = share(left, kOne - y.weight), last = share(right, y.weight);
    const std::array weights = {first, right - last, left - first, last};
    for (unsigned corner = 0; corner < weights.size(); ++corner) {
      if (weights[corner] == 0) continue;
      taps.add(
          {address_of(texture, image, x.texels[corner % 2], y.texels[corner / 2], z.texels[slice]), weights[corner]});
    }
  }
}

// The hardware's estimate of a vector's length.
float rough_length(Vector3 v) {
  for (float& component : v) component = std::abs(component);
  std::ranges::sort(v);
  return v[2] + 11.0F / 32 * v[1] + 0.25F * v[0];
}

// To nearest, and ties away from zero.
double round_to_bits(double value, int bits) {
  const uint64_t half = uint64_t{1} << (52 - bits);
  return std::isfinite(value) ? std::bit_cast<double>((std::bit_cast<uint64_t>(value) + half) & ~(2 * half - 1))
                              : value;
}

uint32_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }

// Extended to 32 bits.
uint32_t raw_channel(const TexelFormat& format, const TexelBytes& texel, unsigned channel) {
  const auto read = [&]<class T>(T value) {
    std::memcpy(&value, texel.data() + channel * sizeof value, sizeof value);
    return value;
  };
  const bool is_signed = format.kind == TexelFormat::Kind::kSigned;
  if (format.channel_bytes == 4) return read(uint32_t{});
  if (format.kind == TexelFormat::Kind::kFloat) return bits_of(static_cast<double>(read(_Float16{})));
  if (format.channel_bytes == 2) return is_signed ? int32_t{read(int16_t{})} : int32_t{read(uint16_t{})};
  return is_signed ? int32_t{read(int8_t{})} : int32_t{read(uint8_t{})};
}

double largest_integer(const TexelFormat& format, unsigned bytes) {
  return (1 << (8 * bytes - (format.kind == TexelFormat::Kind::kSigned ? 1 : 0))) - 1;
}

// Scaled integers are filtered exactly, and the result is then rounded to a 16-bit integer.
double in_16_bits(const TexelFormat& format, double value) {
  const double unit = largest_integer(format, format.channel_bytes), wide_unit = largest_integer(format, 2);
  const double exact = std::round(value * unit * kOne);
  if (format.kind != TexelFormat::Kind::kSigned || format.channel_bytes != 1) {
    return std::floor(exact * (wide_unit / unit) / kOne + 0.5) / wide_unit;
  }
  return (exact + std::floor(std::floor(exact / 16) * 257 / 2048 + 0.5)) / wide_unit;
}

bool is_srgb(const Texture& texture, unsigned channel) {
  return texture.sampler.srgb && channel < 3 && texture.format.kind == TexelFormat::Kind::kUnsigned &&
         texture.format.channel_bytes == 1;
}

double linear_light(double srgb) {
  return round_to_bits(srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4), 8);
}

double scaled_channel(const Texture& texture, const TexelBytes& texel, unsigned channel) {
  const TexelFormat& format = texture.format;
  const auto integer = static_cast<int32_t>(raw_channel(format, texel, channel));
  const double scaled = std::max(integer / largest_integer(format, format.channel_bytes), -1.0);
  return is_srgb(texture, channel) ? linear_light(scaled) : scaled;
}

}  // namespace

void project_on_cube(const Texture& texture, Lookup& lookup) {
  const auto [x, y, z] = lookup.position;
  const unsigned axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x) ? 1 : 0;
  const unsigned face = 2 * axis + (std::signbit(lookup.position[axis]) ? 1 : 0);
  const std::array<std::array<float, 2>, kCubeFaces> on_face = {
      {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}}};
  const float major = std::abs(lookup.position[axis]);
  const auto side = static_cast<float>(texture.sampler.normalized_coordinates ? 1 : texture.levels[0].size[0]);
  lookup.position = {(on_face[face][0] / major + 1) / 2 * side, (on_face[face][1] / major + 1) / 2 * side};
  lookup.layer = std::min(lookup.layer, texture.levels[0].size[2] / kCubeFaces - 1) * kCubeFaces + face;
  lookup.dimensions = 2;
}

float level_for_gradients(const Texture& texture, unsigned dimensions, const Vector3& along_x, const Vector3& along_y) {
  const auto length = [&](float of_x, float of_y) {
    Vector3 step{};
    for (unsigned axis = 0; axis < dimensions; ++axis) {
      step[axis] = (of_x * along_x[axis] + of_y * along_y[axis]) * static_cast<float>(texture.levels[0].size[axis]);
    }
    return rough_length(step);
  };
  constexpr float kDiagonal = 11.0F / 16;
  return std::log2(std::max({length(1, 0), length(0, 1), length(kDiagonal, kDiagonal), length(kDiagonal, -kDiagonal)}));
}

void sample(const Texture& texture, const Lookup& lookup, Taps& taps) {
  const Sampler& sampler = texture.sampler;
  if (texture.levels.size() == 1) return sample_image(texture, texture.levels[0], lookup, kOne, taps);
  const float wanted = std::fmin(std::fmax(lookup.level + sampler.level_bias, sampler.first_level), sampler.last_level);
  const float level = std::fmin(std::fmax(wanted, 0.0F), static_cast<float>(texture.levels.size() - 1));
  const auto fixed = static_cast<uint32_t>(level * kOne);
  const uint32_t finer = sampler.filters_levels ? fixed / kOne : (fixed + kOne / 2) / kOne;
  const uint32_t coarser_weight = sampler.filters_levels ? fixed % kOne : 0;
  sample_image(texture, texture.levels[finer], lookup, kOne - coarser_weight, taps);
  if (coarser_weight != 0) sample_image(texture, texture.levels[finer + 1], lookup, coarser_weight, taps);
}

void gather(const Texture& texture, const Lookup& lookup, Taps& taps) {
  const Image& image = texture.levels[0];
  const auto along = [&](unsigned axis) { return span_along(texture.sampler, image, lookup, axis, true).texels; };
  const auto x = along(0), y = along(1), z = along(2);
  for (const auto& [column, row] : {std::pair(0, 1), {1, 1}, {1, 0}, {0, 0}}) {
    taps.add({address_of(texture, image, x[column], y[row], z[0]), kOne});
  }
}

void fetch(const Texture& texture, const Lookup& lookup, Taps& taps) {
  const Image& image = texture.levels[0];
  const auto along = [&](unsigned axis) { return place(lookup.offset[axis], image.size[axis], AddressMode::kBorder); };
  const uint32_t z = lookup.dimensions == 3 ? along(2) : std::min(lookup.layer, image.size[2] - 1);
  const uint64_t address = address_of(texture, image, along(0), along(1), z);
  taps.add({address == Tap::kBorder ? Tap::kOutside : address, kOne});
}

uint32_t read_channel(const Texture& texture, const Tap& tap, const TexelBytes& texel, unsigned channel) {
  if (channel >= texture.format.channels || tap.address == Tap::kOutside) return 0;
  if (tap.address == Tap::kBorder) return texture.sampler.border[channel];
  return texture.sampler.scales_integers ? bits_of(scaled_channel(texture, texel, channel))
                                         : raw_channel(texture.format, texel, channel);
}

uint32_t blend_channel(const Texture& texture, const Taps& taps, std::span<const TexelBytes> texels, unsigned channel) {
  const TexelFormat& format = texture.format;
  const Sampler& sampler = texture.sampler;
  if (taps.size() == 1 && !(sampler.filters && sampler.scales_integers))
    return read_channel(texture, taps[0], texels[0], channel);
  double sum = 0;
  for (size_t i = 0; i < taps.size(); ++i) {
    const double value = sampler.scales_integers && taps[i].address > Tap::kOutside
                             ? scaled_channel(texture, texels[i], channel)
                             : std::bit_cast<float>(read_channel(texture, taps[i], texels[i], channel));
    sum += value * taps[i].weight / kOne;
  }
  if (sampler.scales_integers && !is_srgb(texture, channel)) return bits_of(in_16_bits(format, sum));
  return bits_of(round_to_bits(sum, format.channel_bytes == 4 ? 24 : 11));
}

}  // namespace warpwise::engine
