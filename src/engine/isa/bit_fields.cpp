// Instructions that pick, count and rearrange the bits and bytes of a register.
#include <algorithm>
#include <bit>

#include "engine/isa/mode.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>;
constexpr uint64_t kNotFound = 0xFFFFFFFF;

// Of a field's position and length, the 32-bit forms read only the low byte.
uint64_t field_amount(uint64_t amount, uint64_t width) { return width == 32 ? amount & 0xFF : amount; }

uint64_t extract_field(const uint64_t* in, IntegerFormat format) {
  const uint64_t width = format.bits, start = field_amount(in[1], width), length = field_amount(in[2], width);
  const uint64_t kept = start < width ? std::min(length, width - start) : 0;
  const uint64_t field = kept != 0 ? in[0] >> start & low_ones(kept) : 0;
  const bool negative = format.is_signed && length != 0 && (in[0] >> std::min(start + length - 1, width - 1) & 1) != 0;
  return negative ? field | ~low_ones(kept) : field;
}

uint64_t insert_field(const uint64_t* in, uint32_t width) {
  const uint64_t start = field_amount(in[2], width);
  if (start >= width) return in[1];
  const uint64_t field = low_ones(field_amount(in[3], width)) << start;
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

// Each mode of prmt stands for four selectors, of which c chooses one.
uint64_t selector_for_mode(const uint64_t* in, uint32_t mode) {
  constexpr uint16_t kSelectors[][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return kSelectors[mode][in[0] % 4];
}

struct FindMode {
  IntegerFormat format;
  bool gives_shift;
};
// The highest bit that is not a copy of the sign.
uint64_t find_highest(const uint64_t* in, FindMode mode) {
  const __int128 value = mode.format.value(in[0]);
  const uint64_t width = std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value));
  return width == 0 ? kNotFound : mode.gives_shift ? mode.format.bits - width : width - 1;
}

// The nth set bit of a mask, counting up or down from a base. The zeroth is the base itself.
uint64_t find_nth(const uint64_t* in, uint32_t) {
  const int64_t n = static_cast<int32_t>(in[2]);
  if (n == 0) return in[1] < 32 && (in[0] >> in[1] & 1) != 0 ? in[1] : kNotFound;
  int64_t left = std::abs(n);
  for (uint64_t position = in[1]; position<32; position += n> 0 ? 1 : -1) {
    if ((in[0] >> position & 1) != 0 && --left == 0) return position;
  }
  return kNotFound;
}

// Takes .clamp or .wrap, which say what a position or width of 32 or more means.
uint32_t take_wraps(Decoder& d) {
  const auto index = d.take_any({"clamp", "wrap"});
  if (!index) d.refuse();
  return *index;
}
uint64_t limited(uint64_t amount, bool wraps) { return wraps ? amount % 32 : std::min<uint64_t>(amount, 32); }

struct ExtendMode {
  bool is_signed, wraps;
};
uint64_t extend_low_bits(const uint64_t* in, ExtendMode mode) {
  const auto width = static_cast<uint8_t>(limited(in[1], mode.wraps));
  return width == 0 ? 0 : IntegerFormat{width, mode.is_signed}.element(in[0], 0);
}

uint64_t field_mask(const uint64_t* in, uint32_t wraps) {
  return low_ones(limited(in[1], wraps != 0)) << limited(in[0], wraps != 0);
}

void bfe(Decoder& d) {
  const Type type = d.take_type();
  const std::vector<Reg> inputs = {d.input(1, type), d.input(2, kWord), d.input(3, kWord)};
  scalar<extract_field>(d, IntegerFormat::of(type), d.output(0, type), inputs, Flow::kMoveBits).steering = 2 | 4;
}

void bfi(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(insert_field, d.output(0, type), {d.input(1, type), d.input(2, type), d.input(3, kWord), d.input(4, kWord)},
           type.bits, Flow::kMoveBits)
      .steering = 4 | 8;
}

void brev(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(reverse_bits, d.output(0, type), {d.input(1, type)}, type.bits, Flow::kMoveBits);
}

template <Scalar Count>
void count(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(Count, d.output(0, kWord), {d.input(1, type)}, type.bits);
}

void prmt(Decoder& d) {
  const Type type = d.take_type();
  Reg selector = d.input(3, type);
  if (const auto mode = d.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    const Reg choice = std::exchange(selector, d.temporary(32));
    d.scalar(selector_for_mode, selector, {choice}, *mode);
  }
  d.scalar(permute_bytes, d.output(0, type), {d.input(1, type), d.input(2, type), selector}, 0, Flow::kMoveBits)
      .steering = 4;
}

void bfind(Decoder& d) {
  const Type type = d.take_type();
  scalar<find_highest>(d, FindMode{IntegerFormat::of(type), d.take("shiftamt")}, d.output(0, kWord),
                       {d.input(1, type)});
}

void fns(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(find_nth, d.output(0, type), {d.input(1, type), d.input(2, type), d.input(3, type)});
}

void szext(Decoder& d) {
  const Type type = d.take_type();
  const ExtendMode mode{type.kind == Type::Class::kSigned, take_wraps(d) != 0};
  scalar<extend_low_bits>(d, mode, d.output(0, type), {d.input(1, type), d.input(2, kWord)}, Flow::kMoveBits).steering =
      2;
}

void bmsk(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(field_mask, d.output(0, type), {d.input(1, type), d.input(2, type)}, take_wraps(d));
}

constexpr Opcode kOpcodes[] = {
    {"bfe", Operation::kBitField, Cost::kInteger, bfe},
    {"bfi", Operation::kBitField, Cost::kInteger, bfi},
    {"brev", Operation::kPermuteBits, Cost::kSpecialFunction, brev},
    {"popc", Operation::kCountBits, Cost::kSpecialFunction, count<count_ones>},
    {"clz", Operation::kCountBits, Cost::kSpecialFunction, count<count_leading_zeros>},
    {"prmt", Operation::kPermuteBits, Cost::kInteger, prmt},
    {"bfind", Operation::kCountBits, Cost::kSpecialFunction, bfind},
    {"fns", Operation::kCountBits, Cost::kInteger, fns},
    {"szext", Operation::kBitField, Cost::kInteger, szext},
    {"bmsk", Operation::kBitField, Cost::kInteger, bmsk},
};

}  // namespace

std::span<const Opcode> bit_field_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
