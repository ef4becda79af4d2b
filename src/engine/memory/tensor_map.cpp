#include "engine/memory/tensor_map.hpp"

namespace warpwise::engine {
namespace {

struct TensorType {
  std::string_view word;
  uint32_t bytes;
};
constexpr TensorType kTensorTypes[TensorMap::kTypes] = {{"u8", 1},   {"u16", 2}, {"u32", 4}, {"s32", 4}, {"u64", 8},
                                                        {"s64", 8},  {"f16", 2}, {"f32", 4}, {"f32", 4}, {"f64", 8},
                                                        {"bf16", 2}, {"f32", 4}, {"f32", 4}};

constexpr uint64_t kLargestBoxBytes = 228 << 10;

}  // namespace

uint32_t TensorMap::element_bytes() const { return kTensorTypes[type].bytes; }
std::string_view TensorMap::type_word() const { return kTensorTypes[type].word; }

// In an interleaved layout the H100 takes one index of the channels, the last dimension but one, whatever the box says.
uint32_t TensorMap::count(unsigned dimension) const {
  return dimension + 2 == dimensions() && interleave != 0 ? 1
                                                          : (box[dimension] + step(dimension) - 1) / step(dimension);
}

// Where the driver's manual and the driver differ, these are the driver's rules.
const char* TensorMap::flaw() const {
  if (last_dimension >= kMostDimensions) return "the rank must be from 1 to 5";
  if (type >= kTypes) return "this card has no such element type";
  if (interleave > 2) return "there is no such interleaved layout";
  if (swizzle > 3) return "this card has no such swizzle";
  if (fills_with_nan > 1) return "there is no such fill";
  if (fills_with_nan != 0 && type < kF16) return "only floating-point elements can be filled with NaN";
  if (interleave != 0 && dimensions() < 3) return "an interleaved layout needs a rank of at least 3";
  const uint32_t alignment = interleave == 2 ? 32 : 16;
  if (address % alignment != 0) return "the address must be a multiple of 16, or of 32 with a 32-byte interleave";
  if (address >> 57 != 0) return "the address is none of the device's";
  uint64_t box_bytes = element_bytes();
  for (unsigned at = 0; at < dimensions(); ++at) {
    if (box[at] == 0 || box[at] > 256) return "each side of the box must be from 1 to 256";
    if (steps[at] == 0 || steps[at] > 8) return "each element stride must be from 1 to 8";
    if (at > 0 && (strides[at - 1] % alignment != 0 || strides[at - 1] >> 40 != 0))
      return "each stride must be below 2^40 bytes and a multiple of 16, or of 32 with a 32-byte interleave";
    box_bytes *= count(at);
  }
  const uint32_t row_bytes = box[0] * element_bytes();
  if (row_bytes % 16 != 0) return "a row of the box must be a multiple of 16 bytes";
  if (interleave == 0 && swizzle != 0 && row_bytes > swizzle_bytes())
    return "a row of the box must be no wider than the swizzle";
  return box_bytes > kLargestBoxBytes ? "the box is larger than shared memory" : nullptr;
}

}  // namespace warpwise::engine
