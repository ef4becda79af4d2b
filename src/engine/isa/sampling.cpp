// The programming guide gives the formulas and says that weights have 8 fractional bits. How those are rounded, the
// precision of results and the level chosen for a gradient are fitted to 2048 lookups of each kind on an H100.
#include "engine/isa/sampling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/code/simd.hpp"
#include "engine/isa/half_bits.hpp"

namespace warpwise::engine {
namespace {

constexpr int32_t kOne = 256;
constexpr unsigned kCubeFaces = 6;
constexpr int32_t kOffEdge = -1;

// The two texels around each position along one axis, and the weight of the second.
struct Spans {
  std::array<PerLane<int32_t>, 2> texels{};
  PerLane<uint32_t> weights{};
};

// Indices are whole numbers that may need more than 32 bits.
void place(const PerLane<double>& indices, double further, double size, AddressMode mode, PerLane<int32_t>& texels) {
  const auto for_each_index = [&](auto rule) {
    for_all_lanes([&](unsigned lane) { texels[lane] = static_cast<int32_t>(rule(indices[lane] + further)); });
  };
  const auto modulo = [](double value, double period) { return value - std::floor(value / period) * period; };
  switch (mode) {
    case AddressMode::kWrap:
      return for_each_index([=](double index) { return modulo(index, size); });
    case AddressMode::kMirror:
      return for_each_index(
          [=](double index) { return size - 0.5 - std::abs(modulo(index, 2 * size) - (size - 0.5)); });
    case AddressMode::kClamp:
      return for_each_index([=](double index) { return index < 0 ? 0 : index < size ? index : size - 1; });
    default:
      return for_each_index([=](double index) { return (index >= 0) & (index < size) ? index : kOffEdge; });
  }
}

void to_texels(const Sampler& sampler, const PerLane<float>& coordinates, uint32_t size, PerLane<double>& to) {
  constexpr float kFar = 0x1p32F;
  constexpr double kNormalizedUnits = 0x1p21;
  for_all_lanes([&](unsigned lane) {
    const float given = coordinates[lane], number = std::isnan(given) ? 0 : given, low = number < kFar ? number : kFar;
    to[lane] = low > -kFar ? low : -kFar;
  });
  if (!sampler.normalized_coordinates) return;
  // Hardware holds a normalized coordinate in fixed point.
  if (static_cast<double>(size) * kOne <= kNormalizedUnits)
    for_all_lanes([&](unsigned lane) { to[lane] = std::floor(to[lane] * kNormalizedUnits) / kNormalizedUnits; });
  for_all_lanes([&](unsigned lane) { to[lane] *= size; });
}

void find_spans(const Sampler& sampler, const Image& image, const Lookups& lookups, unsigned axis, Spans& spans) {
  const uint32_t size = image.size[axis];
  if (axis == 2 && lookups.dimensions < 3) {
    return for_all_lanes([&](unsigned lane) { spans.texels[0][lane] = std::min(lookups.layer[lane], size - 1); });
  }
  if (lookups.kind == Lookups::Kind::kFetch) {
    return for_all_lanes([&](unsigned lane) {
      const int32_t index = lookups.offset[axis][lane];
      spans.texels[0][lane] = static_cast<uint32_t>(index) < size ? index : kOffEdge;
    });
  }
  AddressMode mode = sampler.address_modes[axis];
  // A 1D texture is a 2D one read at y = 0, so filtering blends it half and half with a border above it.
  if (axis >= lookups.dimensions && mode != AddressMode::kBorder) return;
  if (!sampler.normalized_coordinates && mode != AddressMode::kBorder) mode = AddressMode::kClamp;
  PerLane<double> indices;
  to_texels(sampler, lookups.position[axis], size, indices);
  if (!sampler.filters && lookups.kind == Lookups::Kind::kSample) {
    for_all_lanes([&](unsigned lane) { indices[lane] = std::floor(indices[lane] + lookups.offset[axis][lane]); });
    return place(indices, 0, size, mode, spans.texels[0]);
  }
  for_all_lanes([&](unsigned lane) {
    const double fixed = std::floor((indices[lane] + lookups.offset[axis][lane] - 0.5) * kOne + 0.5);
    indices[lane] = std::floor(fixed / kOne);
    spans.weights[lane] = static_cast<int32_t>(fixed - indices[lane] * kOne);
  });
  for (const unsigned side : {0, 1}) place(indices, side, size, mode, spans.texels[side]);
  if (mode != AddressMode::kClamp) return;
  for_all_lanes(
      [&](unsigned lane) { spans.weights[lane] &= spans.texels[0][lane] == spans.texels[1][lane] ? 0 : ~0U; });
}

uint32_t share(uint32_t total, uint32_t weight) { return (total * weight + kOne / 2) / kOne; }

// Adds the taps that some lanes take from one level.
class TapFinder {
 public:
  TapFinder(const Texture& texture, const Image& image, const Lookups& lookups, LaneMask lanes, Taps& taps)
      : texture_(texture), image_(image), kind_(lookups.kind), lanes_(lanes), taps_(taps) {
#pragma GCC unroll 1
    for (unsigned axis = 0; axis < spans_.size(); ++axis)
      find_spans(texture.sampler, image, lookups, axis, spans_[axis]);
  }

  // Each lane's total is split along z, then x, then y, so its weights always add up to it.
  void add_all(const PerLane<uint32_t>& totals) {
    constexpr unsigned kGathered[] = {0b10, 0b11, 0b01, 0b00};
    const bool gathers = kind_ == Lookups::Kind::kGather,
               blends = kind_ == Lookups::Kind::kSample && texture_.sampler.filters;
    for (unsigned slice = 0; slice < (blends ? 2 : 1); ++slice) {
      std::array<PerLane<uint32_t>, 4> weights;
      if (blends && !split(totals, slice, weights)) continue;
      const unsigned corners = blends || gathers ? 4 : 1;
#pragma GCC unroll 1
      for (unsigned corner = 0; corner < corners; ++corner)
        add(gathers ? kGathered[corner] : corner + 4 * slice, blends ? weights[corner] : totals);
    }
  }

 private:
  // Returns whether any lane has a share in that slice.
  bool split(const PerLane<uint32_t>& totals, unsigned slice, std::array<PerLane<uint32_t>, 4>& weights) const {
    uint32_t any = 0;
    for_all_lanes([&](unsigned lane) {
      const uint32_t back = share(totals[lane], spans_[2].weights[lane]),
                     plane = slice == 0 ? totals[lane] - back : back;
      const uint32_t right = share(plane, spans_[0].weights[lane]), left = plane - right,
                     down = spans_[1].weights[lane];
      weights[0][lane] = share(left, kOne - down);
      weights[3][lane] = share(right, down);
      weights[1][lane] = right - weights[3][lane];
      weights[2][lane] = left - weights[0][lane];
      any |= plane;
    });
    return any != 0;
  }

  // The corner has a bit for each axis.
  void add(unsigned corner, const PerLane<uint32_t>& weights) {
    LaneMask lanes = lanes_ & lanes_where<uint32_t>([&](unsigned lane) { return weights[lane] != 0; });
    if (lanes == 0) return;
    const auto &x = spans_[0].texels[corner % 2], &y = spans_[1].texels[corner / 2 % 2],
               &z = spans_[2].texels[corner / 4];
    const uint64_t nowhere = kind_ == Lookups::Kind::kFetch ? Tap::kOutside : Tap::kBorder;
    const Image image = image_;
    const uint32_t bytes = texture_.format.bytes();
    PerLane<uint64_t> addresses;
    for_all_lanes([&](unsigned lane) {
      const uint64_t address = image.row(y[lane], z[lane]) + uint64_t{static_cast<uint32_t>(x[lane])} * bytes;
      const auto off_edge = static_cast<uint64_t>(int64_t{(x[lane] | y[lane] | z[lane]) >> 31});
      addresses[lane] = (address & ~off_edge) | (nowhere & off_edge);
    });
    for (Tap& tap : taps_.used()) {
      const LaneMask vacant = lanes & ~tap.lanes;
      if (vacant == 0) continue;
      blend_lanes<uint64_t>(&tap.addresses, &addresses, vacant);
      blend_lanes<uint32_t>(&tap.weights, &weights, vacant);
      tap.lanes |= vacant;
      lanes &= ~vacant;
    }
    if (lanes == 0) return;
    Tap& tap = taps_.all[taps_.count++];
    tap.lanes = lanes;
    for_all_lanes([&](unsigned lane) {
      std::tie(tap.addresses[lane], tap.weights[lane]) = std::pair(addresses[lane], weights[lane]);
    });
  }

  const Texture& texture_;
  const Image& image_;
  const Lookups::Kind kind_;
  const LaneMask lanes_;
  Taps& taps_;
  std::array<Spans, 3> spans_;
};

// Gives each lane the finer of its two levels, and the weight of the coarser.
void choose_levels(const Texture& texture, const Lookups& lookups, PerLane<uint32_t>& levels,
                   PerLane<uint32_t>& weights) {
  const Sampler& sampler = texture.sampler;
  for (unsigned lane : EachLane(lookups.lanes)) {
    const float wanted =
        std::fmin(std::fmax(lookups.level[lane] + sampler.level_bias, sampler.first_level), sampler.last_level);
    const float level = std::fmin(std::fmax(wanted, 0.0F), static_cast<float>(texture.levels.size() - 1));
    const auto fixed = static_cast<uint32_t>(level * kOne);
    levels[lane] = sampler.filters_levels ? fixed / kOne : (fixed + kOne / 2) / kOne;
    weights[lane] = sampler.filters_levels ? fixed % kOne : 0;
  }
}

void run_find_taps(const Texture& texture, const Lookups& lookups, Taps& taps) {
  PerLane<uint32_t> finer{}, coarser_weights{}, totals;
  if (texture.levels.size() > 1 && lookups.kind == Lookups::Kind::kSample)
    choose_levels(texture, lookups, finer, coarser_weights);
  for (uint32_t level = 0; level < texture.levels.size(); ++level) {
    for_all_lanes([&](unsigned lane) {
      const uint32_t weight = coarser_weights[lane];
      totals[lane] = (finer[lane] == level ? kOne - weight : 0) | (finer[lane] + 1 == level ? weight : 0);
    });
    const LaneMask lanes = lookups.lanes & lanes_where<uint32_t>([&](unsigned lane) { return totals[lane] != 0; });
    if (lanes != 0) TapFinder(texture, texture.levels[level], lookups, lanes, taps).add_all(totals);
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
  const auto rounded = std::bit_cast<double>((std::bit_cast<uint64_t>(value) + half) & ~(2 * half - 1));
  return std::abs(value) < HUGE_VAL ? rounded : value;
}

uint32_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }

// Extended to 32 bits.
void raw_channel(const TexelFormat& format, const Tap& tap, unsigned channel, PerLane<uint32_t>& to) {
  const unsigned bits = 8 * format.channel_bytes, unused = 32 - bits, above = unused - channel * bits % 32;
  const PerLane<uint32_t>& words = tap.words[channel * bits / 32];
  const uint32_t kept = format.kind == TexelFormat::Kind::kSigned ? ~0U : ~0U >> unused;
  for_all_lanes([&](unsigned lane) { to[lane] = static_cast<int32_t>(words[lane] << above) >> unused & kept; });
  if (format.kind != TexelFormat::Kind::kFloat || bits == 32) return;
  constexpr uint32_t kQuiet = kSingleLayout.least_normal() / 2;
  for_all_lanes(
      [&](unsigned lane) { to[lane] = from_f16(to[lane]) | (to[lane] % kHalfSign > kHalfInfinity ? kQuiet : 0); });
}

double largest_integer(const TexelFormat& format, unsigned bytes) {
  return (1 << (8 * bytes - (format.kind == TexelFormat::Kind::kSigned ? 1 : 0))) - 1;
}

// Scaled integers are filtered exactly, and the result is then rounded to a 16-bit integer.
void round_to_16_bits(const TexelFormat& format, PerLane<double>& values) {
  const double unit = largest_integer(format, format.channel_bytes), wide_unit = largest_integer(format, 2);
  // As std::round, which does not vectorise.
  const auto exact = [=](double value) {
    return std::trunc(value * unit * kOne + std::copysign(0.5 - 0x1p-54, value));
  };
  if (format.kind != TexelFormat::Kind::kSigned || format.channel_bytes != 1) {
    return for_all_lanes([&](unsigned lane) {
      values[lane] = std::floor(exact(values[lane]) * (wide_unit / unit) / kOne + 0.5) / wide_unit;
    });
  }
  for_all_lanes([&](unsigned lane) {
    const double sum = exact(values[lane]);
    values[lane] = (sum + std::floor(std::floor(sum / 16) * 257 / 2048 + 0.5)) / wide_unit;
  });
}

bool is_srgb(const Texture& texture, unsigned channel) {
  return texture.sampler.srgb && channel < 3 && texture.format.kind == TexelFormat::Kind::kUnsigned &&
         texture.format.channel_bytes == 1;
}

double linear_light(double srgb) {
  return round_to_bits(srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4), 8);
}

void scale_channel(const Texture& texture, const PerLane<uint32_t>& raw, unsigned channel, PerLane<double>& to) {
  const double unit = largest_integer(texture.format, texture.format.channel_bytes);
  for_all_lanes([&](unsigned lane) {
    const double scaled = static_cast<int32_t>(raw[lane]) / unit;
    to[lane] = scaled < -1 ? -1 : scaled;
  });
  if (is_srgb(texture, channel)) std::ranges::transform(to, to.begin(), linear_light);
}

// Calls `visit(lane, bits)` for the lanes that have no texel.
template <class Visit>
void for_each_off_edge(const Texture& texture, const Tap& tap, unsigned channel, Visit visit) {
  for (unsigned lane :
       EachLane(tap.lanes & lanes_where<uint64_t>([&](unsigned at) { return tap.addresses[at] / 2 == 0; })))
    visit(lane, tap.addresses[lane] == Tap::kBorder ? texture.sampler.border[channel] : 0);
}

void run_read_channel(const Texture& texture, const Tap& tap, unsigned channel, PerLane<uint32_t>& to) {
  if (channel >= texture.format.channels) return simd::fill<sizeof to>(&to, 0);
  raw_channel(texture.format, tap, channel, to);
  if (texture.sampler.scales_integers) {
    PerLane<double> scaled;
    scale_channel(texture, to, channel, scaled);
    for_all_lanes([&](unsigned lane) { to[lane] = bits_of(scaled[lane]); });
  }
  for_each_off_edge(texture, tap, channel, [&](unsigned lane, uint32_t bits) { to[lane] = bits; });
}

void run_blend_channel(const Texture& texture, std::span<const Tap> taps, unsigned channel, LaneMask lanes,
                       PerLane<uint32_t>& to) {
  const bool scales = texture.sampler.scales_integers;
  PerLane<double> sums{}, values;
  PerLane<uint32_t> bits;
  for (const Tap& tap : taps) {
    raw_channel(texture.format, tap, channel, bits);
    if (scales) {
      scale_channel(texture, bits, channel, values);
    } else {
      for_all_lanes([&](unsigned lane) { values[lane] = std::bit_cast<float>(bits[lane]); });
    }
    for_each_off_edge(texture, tap, channel,
                      [&](unsigned lane, uint32_t own) { values[lane] = std::bit_cast<float>(own); });
    for_all_lanes([&, present = tap.lanes](unsigned lane) {
      const double term = values[lane] * static_cast<int32_t>(tap.weights[lane]) / kOne;
      sums[lane] += std::bit_cast<double>(std::bit_cast<uint64_t>(term) & lane_filter<uint64_t>(present, lane));
    });
  }
  if (scales && !is_srgb(texture, channel)) {
    round_to_16_bits(texture.format, sums);
  } else {
    const int digits = texture.format.channel_bytes == 4 ? 24 : 11;
    for_all_lanes([&](unsigned lane) { sums[lane] = round_to_bits(sums[lane], digits); });
  }
  for_all_lanes([&](unsigned lane) { bits[lane] = bits_of(sums[lane]); });
  blend_lanes<uint32_t>(&to, &bits, lanes);
}

}  // namespace

void project_on_cube(const Texture& texture, Lookups& lookups) {
  const auto side = static_cast<float>(texture.sampler.normalized_coordinates ? 1 : texture.levels[0].size[0]);
  for (unsigned lane : EachLane(lookups.lanes)) {
    const float x = lookups.position[0][lane], y = lookups.position[1][lane], z = lookups.position[2][lane];
    const unsigned axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x) ? 1 : 0;
    const float major = lookups.position[axis][lane];
    const unsigned face = 2 * axis + (std::signbit(major) ? 1 : 0);
    const std::array<std::array<float, 2>, kCubeFaces> on_face = {
        {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}}};
    for (const unsigned along : {0, 1})
      lookups.position[along][lane] = (on_face[face][along] / std::abs(major) + 1) / 2 * side;
    lookups.layer[lane] = std::min(lookups.layer[lane], texture.levels[0].size[2] / kCubeFaces - 1) * kCubeFaces + face;
  }
  lookups.dimensions = 2;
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

void find_taps(VectorPath path, const Texture& texture, const Lookups& lookups, Taps& taps) {
  vectorised<run_find_taps>(path)(texture, lookups, taps);
}

void read_channel(VectorPath path, const Texture& texture, const Tap& tap, unsigned channel, PerLane<uint32_t>& to) {
  vectorised<run_read_channel>(path)(texture, tap, channel, to);
}

// A lone texel is passed on as it is.
void blend_channel(VectorPath path, const Texture& texture, std::span<const Tap> taps, unsigned channel,
                   PerLane<uint32_t>& to) {
  const bool always = texture.sampler.filters && texture.sampler.scales_integers;
  const LaneMask blended = channel >= texture.format.channels ? 0
                           : always                           ? taps[0].lanes
                           : taps.size() > 1                  ? taps[1].lanes
                                                              : 0;
  if (blended != taps[0].lanes) read_channel(path, texture, taps[0], channel, to);
  if (blended != 0) vectorised<run_blend_channel>(path)(texture, taps, channel, blended, to);
}

}  // namespace warpwise::engine
