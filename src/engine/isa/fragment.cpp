#include "engine/isa/fragment.hpp"

#include <charconv>

#include "engine/isa/floating.hpp"

namespace warpwise::engine {

Type MatrixElement::register_type() const {
  return format && field.bits >= 32 ? floating::register_type({*format}) : kTypeOf<uint32_t>;
}

MatrixElement take_element(Decoder& d) {
  using enum FloatFormat;
  constexpr MatrixElement kElements[] = {{kF16, {16}}, {kBf16, {16}},   {kTf32, {32}},    {kF32, {32}}, {kF64, {64}},
                                         {kE4m3, {8}}, {kE5m2, {8}},    {{}, {32, true}}, {{}, {8}},    {{}, {8, true}},
                                         {{}, {4}},    {{}, {4, true}}, {{}, {1}}};
  const auto index =
      d.take_any({"f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "s32", "u8", "s8", "u4", "s4", "b1"});
  if (!index) d.refuse();
  return kElements[*index];
}

MatrixShape take_shape(Decoder& d) {
  const std::initializer_list<std::string_view> names = {"m8n8k4",    "m8n8k16",  "m8n8k32",   "m8n8k128", "m16n8k4",
                                                         "m16n8k8",   "m16n8k16", "m16n8k32",  "m16n8k64", "m16n8k128",
                                                         "m16n8k256", "m16n16k8", "m16n16k16", "m8n32k16", "m32n8k16"};
  const auto index = d.take_any(names);
  if (!index) d.refuse();
  const std::string_view name = names.begin()[*index];
  const auto size_after = [&](char letter) {
    unsigned size = 0;
    std::from_chars(name.data() + name.find(letter) + 1, name.data() + name.size(), size);
    return size;
  };
  return {size_after('m'), size_after('n'), size_after('k')};
}

bool take_row_major(Decoder& d) {
  const auto layout = d.take_any({"row", "col"});
  if (!layout) d.refuse();
  return *layout == 0;
}

// The hardware computes a product that is wider than tall as its transpose, in which A and B change places.
Fragment::Fragment(MatrixShape shape, MatrixRole role, MatrixElement element) : element(element) {
  const bool transposed = shape.n > shape.m, accumulates = role == MatrixRole::kAccumulator;
  lines_are_rows = accumulates ? !transposed : role == MatrixRole::kA;
  lines = lines_are_rows ? shape.m : shape.n;
  length = !accumulates ? shape.k : transposed ? shape.m : shape.n;
  run = accumulates ? 2 : element.per_register();
  stacked_tiles = lines >= 16 && lines_are_rows != transposed ? 2 : 1;
}

Fragment::Place Fragment::place(unsigned lane, unsigned index) const {
  const unsigned tile = index / run, stack = tile / stacked_tiles, stacks_per_line = length / (4 * run);
  return {(stack / stacks_per_line * stacked_tiles + tile % stacked_tiles) * 8 + lane / 4,
          (stack % stacks_per_line * 4 + lane % 4) * run + index % run};
}

}  // namespace warpwise::engine
