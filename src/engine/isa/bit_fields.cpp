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
uint32_t field_amount(uint32_t amount, uint32_t width) { return width == 32 ? amount & 0xFF : amount; }

template <class T>
T ones(uint32_t count) {
  return count >= 8 * sizeof(T) ? ~T{0} : (T{1} << count % (8 * sizeof(T))) - 1;
}

template <class T, bool Signed>
T extract_field(T a, uint32_t position, uint32_t size) {
  constexpr uint32_t kWidth = 8 * sizeof(T);
  const uint32_t start = std::min(field_amount(position, kWidth), kWidth),
                 length = std::min(field_amount(size, kWidth), kWidth);
  const T kept = ones<T>(std::min(length, kWidth - start)), field = a >> start % kWidth & kept;
  const T sign = Signed && length != 0 ? a >> std::min(start + length - 1, kWidth - 1) & 1 : 0;
  return field | ((0 - sign) & ~kept);
}

template <class T>
T insert_field(T a, T b, uint32_t position, uint32_t size) {
  constexpr uint32_t kWidth = 8 * sizeof(T);
  const uint32_t start = field_amount(position, kWidth);
  const T field = start < kWidth ? ones<T>(field_amount(size, kWidth)) << start % kWidth : 0;
  return (b & ~field) | (a << start % kWidth & field);
}

template <class T>
T reverse_bits(T bits) {
  constexpr T kAll = ~T{0};
  bits = sizeof(T) == 8 ? __builtin_bswap64(bits) : __builtin_bswap32(bits);
  bits = (bits & kAll / 17) << 4 | (bits >> 4 & kAll / 17);
  bits = (bits & kAll / 5) << 2 | (bits >> 2 & kAll / 5);
  return (bits & kAll / 3) << 1 | (bits >> 1 & kAll / 3);
}

template <class T>
uint32_t count_ones(T a) {
  return std::popcount(a);
}
template <class T>
uint32_t count_leading_zeros(T a) {
  return std::countl_zero(a);
}

uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selectors) {
  const auto chosen = [=](unsigned at) {
    const uint32_t selector = selectors >> 4 * at,
                   byte = ((selector & 4) != 0 ? high : low) >> 8 * (selector & 3) & 0xFF;
    return ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * at;
  };
  return chosen(0) | chosen(1) | chosen(2) | chosen(3);
}

// Each mode of prmt stands for four selectors, of which c chooses one.
uint64_t selector_for_mode(const uint64_t* in, uint32_t mode) {
  constexpr uint16_t kSelectors[][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return kSelectors[mode][in[0] % 4];
}

// The highest bit that is not a copy of the sign.
template <class T, bool GivesShift>
uint32_t find_highest(T a) {
  const uint32_t width = std::bit_width(static_cast<std::make_unsigned_t<T>>(a < 0 ? ~a : a));
  return width == 0 ? kNotFound : GivesShift ? 8 * sizeof(T) - width : width - 1;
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
  d.dispatch<int32_t, uint32_t, int64_t, uint64_t>(d.take_type(), [&]<class T>() {
    d.lanewise<extract_field<std::make_unsigned_t<T>, std::is_signed_v<T>>>(Flow::kMoveBits).steering = 2 | 4;
  });
}

void bfi(Decoder& d) {
  d.dispatch<uint32_t, uint64_t>(d.take_type(),
                                 [&]<class T>() { d.lanewise<insert_field<T>>(Flow::kMoveBits).steering = 4 | 8; });
}

void brev(Decoder& d) {
  d.dispatch<uint32_t, uint64_t>(d.take_type(), [&]<class T>() { d.lanewise<reverse_bits<T>>(Flow::kMoveBits); });
}

void popc(Decoder& d) {
  d.dispatch<uint32_t, uint64_t>(d.take_type(), [&]<class T>() { d.lanewise<count_ones<T>>(); });
}

void clz(Decoder& d) {
  d.dispatch<uint32_t, uint64_t>(d.take_type(), [&]<class T>() { d.lanewise<count_leading_zeros<T>>(); });
}

void prmt(Decoder& d) {
  const Type type = d.take_type();
  Reg selector = d.input(3, type);
  if (const auto mode = d.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    const Reg choice = std::exchange(selector, d.temporary(32));
    d.scalar(selector_for_mode, selector, {choice}, *mode);
  }
  d.lanewise<permute_bytes>(d.output(0, type), {d.input(1, type), d.input(2, type), selector}, Flow::kMoveBits)
      .steering = 4;
}

void bfind(Decoder& d) {
  d.dispatch<int32_t, uint32_t, int64_t, uint64_t>(d.take_type(), [&]<class T>() {
    d.take("shiftamt") ? d.lanewise<find_highest<T, true>>() : d.lanewise<find_highest<T, false>>();
  });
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
    {"popc", Operation::kCountBits, Cost::kSpecialFunction, popc},
    {"clz", Operation::kCountBits, Cost::kSpecialFunction, clz},
    {"prmt", Operation::kPermuteBits, Cost::kInteger, prmt},
    {"bfind", Operation::kCountBits, Cost::kSpecialFunction, bfind},
    {"fns", Operation::kCountBits, Cost::kInteger, fns},
    {"szext", Operation::kBitField, Cost::kInteger, szext},
    {"bmsk", Operation::kBitField, Cost::kInteger, bmsk},
};

}  // namespace

std::span<const Opcode> bit_field_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
