// Conversions between number types.
#include <cmath>
#include <limits>

#include "engine/isa/floating.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

// Saturates. NaN gives 0 from a float to a type of up to 32 bits, and otherwise the type's top bit.
template <class To, class From>
To truncated(From a) {
  constexpr To kLeast = std::numeric_limits<To>::min(), kMost = std::numeric_limits<To>::max();
  constexpr From kBeyond = static_cast<From>(kMost / 2 + 1) * 2;
  constexpr To kForNan = sizeof(From) == 4 && sizeof(To) < 8 ? 0 : static_cast<To>(uint64_t{1} << (8 * sizeof(To) - 1));
  const To inside = static_cast<To>((a > static_cast<From>(kLeast)) & (a < kBeyond) ? a : 0);
  return std::isnan(a) ? kForNan : a >= kBeyond ? kMost : a <= static_cast<From>(kLeast) ? kLeast : inside;
}

template <size_t Direction, class T>
T integral(T a) {
  return Direction == 0   ? std::nearbyint(a)
         : Direction == 1 ? std::trunc(a)
         : Direction == 2 ? std::floor(a)
                          : std::ceil(a);
}

template <class T>
void round_to_integral(Decoder& d, size_t direction, Reg to, Reg from) {
  const Handler handlers[] = {d.handler<Lanewise<integral<0, T>>::run>(), d.handler<Lanewise<integral<1, T>>::run>(),
                              d.handler<Lanewise<integral<2, T>>::run>(), d.handler<Lanewise<integral<3, T>>::run>()};
  d.emit(handlers[direction], {to}, {from}, Flow::kArithmetic).error = ErrorRule::kOpaque;
}

// Returns a register that holds the operand, extended to its whole cell.
Reg extended(Decoder& d, Type type) {
  const Reg from = d.input(1, type);
  if (type.bits >= 32) return from;
  const Reg to = d.temporary(32);
  d.dispatch<int8_t, uint8_t, int16_t, uint16_t>(
      type, [&]<class T>() { d.lanewise<cast<uint32_t, T>>(to, {from}, Flow::kMoveBits); });
  return to;
}

void between_integers(Decoder& d, Type to, Type from) {
  d.site().cost = to.bits > from.bits ? Cost::kInteger : Cost::kFree;
  const Type kept = to.bits <= from.bits ? to : from;
  const Reg value = extended(d, kept);
  if (to.bits == 64 && kept.bits < 64)
    return change_cell_size(d, d.output(0, to), value, kept.kind == Type::Class::kSigned);
  d.copy(d.output(0, to), value);
}

template <class To>
void from_integer(Decoder& d, Type from) {
  if (!d.take("rn")) d.refuse();
  d.take("ftz");
  const Reg value = extended(d, from), to = d.output(0, kTypeOf<To>);
  d.dispatch<int32_t, uint32_t, int64_t, uint64_t>({from.kind, std::max<uint16_t>(from.bits, 32)}, [&]<class T>() {
    d.lanewise<cast<To, T>>(to, {value}).error =
        std::is_signed_v<T> ? ErrorRule::kConvertSigned : ErrorRule::kConvertUnsigned;
  });
  if (d.take("sat")) floating::saturate(d, to, to);
}

template <class From>
void from_float(Decoder& d, Type to) {
  using Other = std::conditional_t<sizeof(From) == 4, double, float>;
  const bool flushes = d.take("ftz"), saturates = d.take("sat"), to_float = to.kind == Type::Class::kFloat;
  Reg value = d.input(1, kTypeOf<From>);
  if (flushes && sizeof(From) == 4) value = flush_subnormals(d, value);
  if (const auto direction = d.take_any({"rni", "rzi", "rmi", "rpi"}); direction && (to_float || direction != 1)) {
    const Reg whole = d.temporary(8 * sizeof(From));
    round_to_integral<From>(d, *direction, whole, value);
    value = whole;
  }
  const Reg output = d.output(0, to);
  if (to == kTypeOf<int32_t>) {
    d.lanewise<truncated<int32_t, From>>(output, {value});
  } else if (!to_float) {
    d.dispatch<int8_t, uint8_t, int16_t, uint16_t, uint32_t, int64_t, uint64_t>(
        to, [&]<class T>() { d.emit(Lanewise<truncated<T, From>>::run, {output}, {value}, Flow::kArithmetic); });
  } else if (to == kTypeOf<From>) {
    d.copy(output, value);
  } else {
    d.take("rn");
    d.lanewise<cast<Other, From>>(output, {value}).error = ErrorRule::kConvert;
    if (flushes && to.bits == 32) d.copy(output, flush_subnormals(d, output));
  }
  if (saturates && to_float) floating::saturate(d, output, output);
}

Type take_plain_type(Decoder& d) {
  const std::string_view word = d.type_word();
  const Type type = d.take_type();
  if (type.kind == Type::Class::kFloat && word != "f32" && word != "f64") d.refuse();
  return type;
}

void cvt(Decoder& d) {
  const Type to = take_plain_type(d), from = take_plain_type(d);
  if (from.kind == Type::Class::kFloat)
    return d.dispatch<float, double>(from, [&]<class T>() { from_float<T>(d, to); });
  if (to.kind == Type::Class::kFloat)
    return d.dispatch<float, double>(to, [&]<class T>() { from_integer<T>(d, from); });
  between_integers(d, to, from);
}

constexpr Opcode kOpcodes[] = {{"cvt", Cost::kConvert, cvt}};

}  // namespace

void change_cell_size(Decoder& d, Reg to, Reg from, bool is_signed) {
  const Handler run = d.bits(to) <= 32 ? d.handler<Lanewise<cast<uint32_t, uint64_t>>::run>()
                      : is_signed      ? d.handler<Lanewise<cast<uint64_t, int32_t>>::run>()
                                       : d.handler<Lanewise<cast<uint64_t, uint32_t>>::run>();
  d.emit(run, {to}, {from}, Flow::kMoveBits);
}

std::span<const Opcode> convert_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
