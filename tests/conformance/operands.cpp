#include "operands.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <random>

namespace warpwise::conformance {
namespace {

// The standard fixes this engine's sequence, but not those of the distributions.
using Random = std::mt19937_64;

constexpr uint64_t low_bits(uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

class Source {
 public:
  Source(Value value, uint64_t seed) : value_(value), random_(seed) {
    edges_ = value.exponent_bits == 0 ? integer_edges() : float_edges();
  }

  size_t edge_count() const { return value_.mix == Mix::kFull ? edges_.size() : 0; }

  // In a packed value only the first element is the chosen edge.
  uint64_t edge(size_t index) { return (draw() & ~low_bits(value_.element_bits)) | edges_[index]; }

  uint64_t draw() {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < value_.elements; ++i) {
      bits |= (draw_element() & low_bits(value_.element_bits)) << (i * value_.element_bits);
    }
    return bits;
  }

 private:
  uint64_t below(uint64_t bound) { return random_() % bound; }
  int64_t bias() const { return static_cast<int64_t>(low_bits(value_.exponent_bits - 1)); }

  std::vector<uint64_t> integer_edges() const {
    if (value_.is_predicate()) return {0, 1};
    const uint64_t all = low_bits(value_.element_bits), top = all / 2 + 1;
    std::vector<uint64_t> edges = {0,          1,       2,    7,       31,      32,     33,        64,
                                   0x7F,       0x80,    0xFF, 0x100,   0x8000,  0xFFFF, 0x800000,  0xFFFFFF,
                                   0xFFFFFFFF, top - 1, top,  top + 1, all - 1, all,    all - 128, all / 3};
    for (uint64_t& edge : edges) edge &= all;
    return edges;
  }

  std::vector<uint64_t> float_edges() const {
    const uint32_t fraction = value_.fraction_bits();
    const uint64_t unit = uint64_t{1} << fraction, one = bias() * unit, sign = uint64_t{1} << (value_.element_bits - 1);
    const uint64_t infinity = sign - unit;
    std::vector<uint64_t> edges = {one - 1, one + 1, one + unit + unit / 4, infinity + 1};
    for (const uint64_t magnitude : {uint64_t{0}, uint64_t{1}, unit - 1, unit, one - unit, one, one + unit / 2,
                                     infinity - 1, infinity, infinity + unit / 2 + (0x12345 & (unit / 2 - 1))}) {
      edges.push_back(magnitude);
      edges.push_back(magnitude | sign);
    }
    return edges;
  }

  uint64_t draw_element() {
    if (value_.mix == Mix::kSmall) return below(72);
    if (value_.mix == Mix::kLane) return below(32);
    if (value_.is_predicate()) return value_.mix == Mix::kRare ? static_cast<uint64_t>(below(48) == 0) : below(2);
    const bool is_float = value_.exponent_bits != 0;
    const uint64_t edge_period = value_.mix == Mix::kFull ? 6 : value_.mix == Mix::kRare ? 48 : 0;
    if (edge_period != 0 && below(edge_period) == 0) return edges_[below(edges_.size())];
    if (is_float) return draw_float();
    return value_.mix == Mix::kRare ? 0x5A5A5A5A5A5A5A5A : draw_integer();
  }

  uint64_t draw_integer() {
    const uint64_t bits = random_();
    if (below(2) == 0) return bits;
    const uint64_t magnitude = bits & low_bits(1 + below(value_.element_bits));
    const uint64_t sparse = below(4) == 0 ? with_tie(magnitude, value_.element_bits) : magnitude;
    return below(2) == 0 ? sparse : 0 - sparse;
  }

  // A run of zeros or ones at the end, to land on and beside the ties of narrower types.
  uint64_t with_tie(uint64_t bits, uint32_t width) {
    const uint64_t tail = low_bits(below(width + 1));
    return below(3) == 0 ? bits | tail : bits & ~tail;
  }

  int64_t draw_exponent() {
    if (value_.mix == Mix::kTiny) return static_cast<int64_t>(below(6)) - 2 - bias();
    if (value_.mix != Mix::kFull) return static_cast<int64_t>(below(10)) - 5;
    // Where integer types and narrower floats overflow and underflow.
    constexpr int64_t kBorders[] = {0, 0, 0, 3, 7, 15, 23, 31, 63, 127, -7, -15, -24, -63, -126, -149};
    switch (below(8)) {
      case 0:
        return static_cast<int64_t>(below(2 * bias())) - bias();
      case 1:
        return static_cast<int64_t>(below(3)) - bias();
      default:
        const int64_t border = kBorders[below(std::size(kBorders))];
        const int64_t exponent = border + static_cast<int64_t>(below(5)) - 2;
        return std::abs(border) > bias() ? exponent % 4 : exponent;
    }
  }

  uint64_t draw_float() {
    const uint32_t width = value_.fraction_bits();
    const uint64_t exponent = std::clamp<int64_t>(draw_exponent() + bias(), 0, 2 * bias());
    uint64_t fraction = random_();
    if (value_.mix == Mix::kFull && below(2) == 0) fraction = with_tie(fraction, width);
    return (below(2) << value_.exponent_bits | exponent) << width | (fraction & low_bits(width));
  }

  Value value_;
  Random random_;
  std::vector<uint64_t> edges_;
};

}  // namespace

Value value_named(const std::string& name) {
  static const std::map<std::string, Mix> kMixes = {
      {"small", Mix::kSmall}, {"lane", Mix::kLane}, {"tame", Mix::kTame}, {"tiny", Mix::kTiny}, {"rare", Mix::kRare}};
  static const std::map<std::string, Value> kTypes = {{"pred", {1}},       {"f16", {16, 1, 5}},  {"bf16", {16, 1, 8}},
                                                      {"f32", {32, 1, 8}}, {"f64", {64, 1, 11}}, {"e4m3", {8, 1, 4}},
                                                      {"e5m2", {8, 1, 5}}};
  const std::string element = name.substr(0, name.find_first_of("x:"));
  Value value = kTypes.contains(element) ? kTypes.at(element) : Value{static_cast<uint32_t>(std::stoi(name.substr(1)))};
  if (name[element.size()] == 'x') value.elements = std::stoi(name.substr(element.size() + 1));
  if (const size_t colon = name.find(':'); colon != std::string::npos) value.mix = kMixes.at(name.substr(colon + 1));
  return value;
}

std::vector<uint64_t> make_operands(std::span<const Value> inputs, uint32_t cases) {
  std::vector<Source> sources;
  for (const Value& input : inputs) sources.emplace_back(input, sources.size() + 1);
  size_t edge_cases = 1;
  for (size_t i = 0; i < std::min<size_t>(2, sources.size()); ++i) edge_cases *= sources[i].edge_count();
  if (edge_cases > cases) edge_cases = 0;

  std::vector<uint64_t> operands;
  operands.reserve(inputs.size() * cases);
  for (size_t i = 0; i < sources.size(); ++i) {
    Source& source = sources[i];
    for (size_t n = 0; n < cases; ++n) {
      if (i >= 2 || n >= edge_cases) {
        operands.push_back(source.draw());
      } else {
        operands.push_back(source.edge(i == 0 ? n % source.edge_count() : n / sources[0].edge_count()));
      }
    }
  }
  return operands;
}

std::vector<uint64_t> make_noise(size_t words) {
  std::vector<uint64_t> noise(words);
  std::ranges::generate(noise, Random(words));
  return noise;
}

}  // namespace warpwise::conformance
