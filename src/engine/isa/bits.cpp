// Logic, shifts and bit fields.
#include <algorithm>
#include <bit>
#include <functional>

#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

template <class Operation, class T>
T logic(T a, T b) {
  return Operation{}(a, b);
}

template <class Operation>
void predicate_logic(const Op& op, Warp& warp, LaneMask lanes) {
  write_predicate(warp, op.at[0], lanes, Operation{}(warp.predicate(op.at[1]), warp.predicate(op.at[2])));
}

template <class Operation>
void emit_logic(Decoder& d, Flow flow, Reg to, Reg a, Reg b) {
  const Handler run = d.bits(to) == 1   ? predicate_logic<Operation>
                      : d.bits(to) > 32 ? d.handler<Lanewise<logic<Operation, uint64_t>>::run>()
                                        : d.handler<Lanewise<logic<Operation, uint32_t>>::run>();
  d.emit(run, {to}, {a, b}, flow);
}

template <size_t Operation>
void binary_logic(Decoder& d) {
  const Type type = d.take_type();
  combine_bits(d, Operation, d.output(0, type), d.input(1, type), d.input(2, type));
}

void complement(Decoder& d) {
  const Type type = d.take_type();
  invert_bits(d, d.output(0, type), d.input(1, type));
}

// Amounts past the width are clamped to it.
template <class T>
T shifted_left(T a, uint32_t amount) {
  return amount < 8 * sizeof(T) ? a << (amount & (8 * sizeof(T) - 1)) : 0;
}
template <class T>
T shifted_right(T a, uint32_t amount) {
  constexpr uint32_t kLast = 8 * sizeof(T) - 1;
  const T shifted = a >> std::min(amount, kLast);
  return std::is_signed_v<T> || amount <= kLast ? shifted : 0;
}

void shl(Decoder& d) {
  const Type type = d.take_type();
  Node& node = type.bits == 64 ? d.lanewise<shifted_left<uint64_t>>(Flow::kMoveBits)
                               : d.lanewise<shifted_left<uint32_t>>(Flow::kMoveBits);
  node.controls = 2;
  node.role = Role::kScale;
}

void shr(Decoder& d) {
  d.dispatch<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(
      d.take_type(), [&]<class T>() { d.lanewise<shifted_right<T>>(Flow::kMoveBits).controls = 2; });
}

template <bool Left>
uint32_t funnel(uint32_t low, uint32_t high, uint32_t amount, uint32_t wrap) {
  const uint32_t left = Left ? std::min(amount & wrap, 32U) : 32 - std::min(amount & wrap, 32U);
  return shifted_left(high, left) | shifted_right(low, 32 - left);
}

void shf(Decoder& d) {
  const Type type = d.take_type();
  const bool left = d.take_any({"l", "r"}) == 0, wraps = d.take_any({"wrap", "clamp"}) == 0;
  const Handler run = left ? d.handler<Lanewise<funnel<true>>::run>() : d.handler<Lanewise<funnel<false>>::run>();
  const std::vector<Reg> inputs = {d.input(1, type), d.input(2, type), d.input(3, type),
                                   d.constant(wraps ? 31 : ~0U, 32)};
  d.emit(run, {d.output(0, type)}, inputs, Flow::kMoveBits).controls = 4 | 8;
}

uint64_t low_ones(uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// For the scalar forms below, the mode is the width in bits, plus one if the type is signed.
uint64_t extract_field(const uint64_t* in, uint32_t mode) {
  const uint64_t width = mode & ~1U, start = in[1] & 0xFF, length = in[2] & 0xFF;
  const uint64_t kept = start < width ? std::min(length, width - start) : 0;
  const uint64_t field = kept != 0 ? in[0] >> start & low_ones(kept) : 0;
  const bool negative = (mode & 1) != 0 && length != 0 && (in[0] >> std::min(start + length - 1, width - 1) & 1) != 0;
  return negative ? field | ~low_ones(kept) : field;
}

uint64_t insert_field(const uint64_t* in, uint32_t width) {
  const uint64_t start = in[2] & 0xFF;
  if (start >= width) return in[1];
  const uint64_t field = low_ones(in[3] & 0xFF) << start;
  return (in[1] & ~field) | (in[0] << start & field);
}

uint64_t reverse_bits(const uint64_t* in, uint32_t width) {
  uint64_t bits = __builtin_bswap64(in[0]);
  bits = (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return bits >> (64 - width);
}

uint64_t count_ones(const uint64_t* in, uint32_t) { return std::popcount(in[0]); }
uint64_t count_leading_zeros(const uint64_t* in, uint32_t width) { return std::countl_zero(in[0]) - (64 - width); }

uint64_t permute_bytes(const uint64_t* in, uint32_t) {
  const uint64_t bytes = in[1] << 32 | in[0];
  uint64_t result = 0;
  for (unsigned at = 0; at < 4; ++at) {
    const uint64_t selector = in[2] >> 4 * at, byte = bytes >> 8 * (selector & 7) & 0xFF;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * at;
  }
  return result;
}

void bfe(Decoder& d) {
  const Type type = d.take_type(), word = kTypeOf<uint32_t>;
  d.scalar(extract_field, d.output(0, type), {d.input(1, type), d.input(2, word), d.input(3, word)},
           type.bits + (type.kind == Type::Class::kSigned ? 1 : 0), Flow::kMoveBits)
      .controls = 2 | 4;
}

void bfi(Decoder& d) {
  const Type type = d.take_type(), word = kTypeOf<uint32_t>;
  d.scalar(insert_field, d.output(0, type), {d.input(1, type), d.input(2, type), d.input(3, word), d.input(4, word)},
           type.bits, Flow::kMoveBits)
      .controls = 4 | 8;
}

void brev(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(reverse_bits, d.output(0, type), {d.input(1, type)}, type.bits, Flow::kMoveBits);
}

template <Scalar Count>
void count(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(Count, d.output(0, kTypeOf<uint32_t>), {d.input(1, type)}, type.bits);
}

void prmt(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(permute_bytes, d.output(0, type), {d.input(1, type), d.input(2, type), d.input(3, type)}, 0, Flow::kMoveBits)
      .controls = 4;
}

constexpr Opcode kOpcodes[] = {
    {"and", Cost::kInteger, binary_logic<0>},
    {"or", Cost::kInteger, binary_logic<1>},
    {"xor", Cost::kInteger, binary_logic<2>},
    {"not", Cost::kInteger, complement},
    {"shl", Cost::kInteger, shl},
    {"shr", Cost::kInteger, shr},
    {"shf", Cost::kInteger, shf},
    {"bfe", Cost::kInteger, bfe},
    {"bfi", Cost::kInteger, bfi},
    {"brev", Cost::kSpecialFunction, brev},
    {"popc", Cost::kSpecialFunction, count<count_ones>},
    {"clz", Cost::kSpecialFunction, count<count_leading_zeros>},
    {"prmt", Cost::kInteger, prmt},
};

}  // namespace

void combine_bits(Decoder& d, size_t operation, Reg to, Reg a, Reg b) {
  if (operation == 0) return emit_logic<std::bit_and<>>(d, Flow::kAnd, to, a, b);
  if (operation == 1) return emit_logic<std::bit_or<>>(d, Flow::kOr, to, a, b);
  emit_logic<std::bit_xor<>>(d, Flow::kXor, to, a, b);
}

void invert_bits(Decoder& d, Reg to, Reg from) { combine_bits(d, 2, to, from, d.constant(~uint64_t{0}, d.bits(to))); }

std::span<const Opcode> bit_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
