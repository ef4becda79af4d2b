// The operands that forms are given: edge values, then seeded random ones. They are made with integer arithmetic alone,
// so every machine makes the same. A change here needs new recordings.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace warpwise::conformance {

enum class Mix : uint8_t {
  kFull,
  kSmall,  // Integers from 0 to 71: shift counts and field widths.
  kLane,   // Integers from 0 to 31.
  kTame,   // Floats within a factor of 32 of one.
  kTiny,   // Floats near underflow.
  kRare,   // Tame floats, or one same integer, with an edge value now and then.
};

// The type of an input or output.
struct Value {
  uint32_t element_bits = 0;
  uint32_t elements = 1;
  uint32_t exponent_bits = 0;  // 0 for an integer.
  Mix mix = Mix::kFull;

  bool is_predicate() const { return element_bits == 1; }
  uint32_t fraction_bits() const { return element_bits - exponent_bits - 1; }
  uint32_t register_bits() const { return element_bits * elements < 16 ? 16 : element_bits * elements; }
  auto operator<=>(const Value&) const = default;
};

// From "f16x2" or "u32:small".
Value value_named(const std::string& name);

// `cases` values for the first input, then for the second, and so on. The first two meet in all pairs of edge values.
std::vector<uint64_t> make_operands(std::span<const Value> inputs, uint32_t cases);

// What memory holds at the start.
std::vector<uint64_t> make_noise(size_t words);

}  // namespace warpwise::conformance
