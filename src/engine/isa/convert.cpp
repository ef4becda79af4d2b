// Conversions between number types. The common ones have vector handlers, and the others round in software.
#include <cmath>
#include <limits>

#include "engine/isa/floating.hpp"
#include "engine/isa/halves.hpp"
#include "engine/isa/mode.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

using enum FloatFormat;
using floating::register_type;

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

// Saturates. NaN gives 0 from a float to a type of up to 32 bits, and otherwise the type's top bit.
template <class To, class From>
To truncated(From a) {
  constexpr To kLeast = std::numeric_limits<To>::min(), kMost = std::numeric_limits<To>::max();
  constexpr From kBeyond = static_cast<From>((kMost >> 1) + 1) * 2;
  constexpr To kForNan = sizeof(From) == 4 && sizeof(To) < 8 ? 0 : static_cast<To>(uint64_t{1} << (8 * sizeof(To) - 1));
  const To inside = static_cast<To>(a > static_cast<From>(kLeast) && a < kBeyond ? a : 0);
  return std::isnan(a) ? kForNan : a >= kBeyond ? kMost : a <= static_cast<From>(kLeast) ? kLeast : inside;
}

template <Rounding Direction, class T>
T integral(T a) {
  const T whole = Direction == Rounding::kNearest ? std::nearbyint(a)
                  : Direction == Rounding::kZero  ? std::trunc(a)
                  : Direction == Rounding::kDown  ? std::floor(a)
                                                  : std::ceil(a);
  return std::isnan(a) ? floating::canonical(a + a) : whole;
}

template <class T>
Handler integral_handler(Decoder& d, size_t direction) {
  using enum Rounding;
  const Handler handlers[] = {
      d.handler<Lanewise<integral<kNearest, T>>::run>(), d.handler<Lanewise<integral<kZero, T>>::run>(),
      d.handler<Lanewise<integral<kDown, T>>::run>(), d.handler<Lanewise<integral<kUp, T>>::run>()};
  return handlers[direction];
}

// `direction` is the index of a Rounding.
Reg round_to_integral(Decoder& d, size_t direction, FloatFormat format, Reg from) {
  const Reg to = d.temporary(format == kF64 ? 64 : 32);
  const Handler run = format == kF64 ? integral_handler<double>(d, direction) : integral_handler<float>(d, direction);
  d.emit(run, {to}, {from}, Flow::kArithmetic).error = ErrorRule::kOpaque;
  return to;
}

std::optional<size_t> take_direction(Decoder& d) { return d.take_any({"rni", "rzi", "rmi", "rpi"}); }

// Returns a register that holds the value, extended to its whole cell.
Reg extended(Decoder& d, Reg from, Type type) {
  if (type.bits >= 32) return from;
  const Reg to = d.temporary(32);
  d.dispatch<int8_t, uint8_t, int16_t, uint16_t>(
      type, [&]<class T>() { d.lanewise<cast<uint32_t, T>>(to, {from}, Flow::kMoveBits); });
  return to;
}

struct IntegerToInteger {
  IntegerFormat to, from;
};
uint64_t saturate_integer(const uint64_t* in, IntegerToInteger mode) {
  return mode.to.saturate(mode.from.value(in[0]));
}

void between_integers(Decoder& d, Type to, Type from) {
  d.site().cost = to.bits > from.bits || d.has("sat") ? Cost::kInteger : Cost::kFree;
  if (d.take("sat")) {
    const IntegerToInteger mode{IntegerFormat::of(to), IntegerFormat::of(from)};
    scalar<saturate_integer>(d, mode, d.output(0, to), {d.input(1, from)});
    return;
  }
  const Type kept = to.bits <= from.bits ? to : from;
  const Reg value = extended(d, d.input(1, kept), kept), output = d.output(0, to);
  if (to.bits == 64 && kept.bits < 64) return change_cell_size(d, output, value, kept.kind == Type::Class::kSigned);
  // A register that is wider than the result is filled as the result's own type says.
  d.copy(output, to.bits > kept.bits && to.bits < d.bits(output) ? extended(d, value, to) : value);
}

// a and b, saturated, in the low bits, and the low bits of c above them.
uint64_t pack_integers(const uint64_t* in, IntegerFormat format) {
  const auto field = [&](uint64_t word) { return format.saturate(static_cast<int32_t>(word)) & low_ones(format.bits); };
  return (in[2] << format.bits | field(in[0])) << format.bits | field(in[1]);
}

void pack(Decoder& d) {
  const auto index = d.take_any({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  if (!index || !d.take("sat") || !d.take("s32")) d.refuse();
  const Type word = kTypeOf<uint32_t>;
  const Reg rest = d.take("b32") ? d.input(3, word) : d.constant(0, 32);
  const IntegerFormat format{static_cast<uint8_t>(2 << *index / 2), *index % 2 == 1};
  scalar<pack_integers>(d, format, d.output(0, word), {d.input(1, word), d.input(2, word), rest});
}

void saturate_in_place(Decoder& d, FloatFormat format, Reg value) {
  narrow(d, format, value, floating::saturate(d, widen(d, format, value)));
}

struct IntegerToFloat {
  FloatFormat to;
  IntegerFormat from;
  Rounding rounding;
};
uint64_t round_from_integer(const uint64_t* in, IntegerToFloat mode) {
  return round_integer(mode.to, mode.from.value(in[0]), mode.rounding);
}

void from_integer(Decoder& d, FloatType to, Type from) {
  const auto rounding = floating::take_rounding(d);
  if (!rounding || to.elements != 1) d.refuse();
  d.take("ftz");
  const Reg value = extended(d, d.input(1, from), from), output = d.output(0, register_type(to));
  Node* node = nullptr;
  if (rounding == Rounding::kNearest && !to.is_half()) {
    d.dispatch<int32_t, uint32_t, int64_t, uint64_t>({from.kind, std::max<uint16_t>(from.bits, 32)}, [&]<class T>() {
      node = to.format == kF64 ? &d.lanewise<cast<double, T>>(output, {value})
                               : &d.lanewise<cast<float, T>>(output, {value});
    });
  } else {
    node =
        &scalar<round_from_integer>(d, IntegerToFloat{to.format, IntegerFormat::of(from), *rounding}, output, {value});
  }
  if (!to.is_half())
    node->error = from.kind == Type::Class::kSigned ? ErrorRule::kConvertSigned : ErrorRule::kConvertUnsigned;
  if (d.take("sat")) saturate_in_place(d, to.format, output);
}

template <class From>
Handler truncation_handler(Decoder& d, Type to) {
  Handler run = nullptr;
  d.dispatch<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(to, [&]<class T>() {
    run = Lanewise<truncated<T, From>>::run;
    if constexpr (sizeof(T) == 4) run = d.handler<Lanewise<truncated<T, From>>::run>();
  });
  return run;
}

void to_integer(Decoder& d, Type to, FloatType from) {
  const auto direction = take_direction(d);
  if (!direction || from.elements != 1) d.refuse();
  d.take("sat");
  Reg value = widen(d, from.format, d.input(1, register_type(from)));
  if (d.take("ftz")) value = flush_subnormals(d, from.format == kF64 ? kF64 : kF32, value);
  if (static_cast<Rounding>(*direction) != Rounding::kZero)
    value = round_to_integral(d, *direction, from.format, value);
  const Handler run = from.format == kF64 ? truncation_handler<double>(d, to) : truncation_handler<float>(d, to);
  d.emit(run, {d.output(0, to)}, {value}, Flow::kArithmetic);
}

struct FloatToFloat {
  FloatFormat to, from;
  Rounding rounding;
  bool keeps_finite : 1, rectifies : 1;
};
uint64_t round_from_float(const uint64_t* in, FloatToFloat mode) {
  const double value = to_double(mode.from, in[0]);
  if (mode.to == kF64) return std::bit_cast<uint64_t>(value);
  const FloatLayout layout = layout_of(mode.to);
  if (mode.from == kF64 && std::isnan(value)) {  // Only a double's NaN keeps its sign and the top of its payload.
    const uint64_t payload = std::bit_cast<uint64_t>(value) >> (layout_of(kF64).fraction_bits - layout.fraction_bits);
    return (std::signbit(value) ? layout.sign() : 0) | (payload & layout.nan());
  }
  const uint64_t bits =
      round_double(mode.to, mode.rectifies && value <= 0 ? 0 : value, {mode.rounding, mode.keeps_finite});
  return mode.to == kTf32 ? bits << kTf32Shift : bits;
}

// As in arithmetic, .ftz judges the result as if the exponent had no lower limit.
uint64_t narrow_and_flush(const uint64_t* in, Rounding rounding) {
  constexpr FloatLayout kSingle = layout_of(kF32);
  const uint64_t doubled = round_double(kF32, 2 * std::bit_cast<double>(in[0]), {rounding});
  if ((doubled & ~kSingle.sign()) < 2 * kSingle.least_normal()) return doubled & kSingle.sign();
  return round_from_float(in, {kF32, kF64, rounding});
}

// .rna, to nearest with ties away from zero, is integer arithmetic on the hardware, even for a NaN.
uint64_t round_away_to_tf32(const uint64_t* in, uint32_t keeps_finite) {
  constexpr uint64_t kUnit = 1 << kTf32Shift, kInfinity = layout_of(kF32).infinity();
  const auto is_finite = [](uint64_t bits) { return (bits & kInfinity) != kInfinity; };
  const uint64_t rounded = (in[0] + (is_finite(in[0]) ? kUnit / 2 : 0)) / kUnit * kUnit;
  return keeps_finite != 0 && !is_finite(rounded) ? rounded - kUnit : rounded;
}

void convert_element(Decoder& d, FloatToFloat mode, Reg to, Reg from) {
  const bool plain = mode.rounding == Rounding::kNearest && !mode.keeps_finite && !mode.rectifies;
  if (plain && mode.from == kF32 && FloatType{mode.to}.is_half()) return narrow(d, mode.to, to, from);
  if (plain && mode.to == kF32 && FloatType{mode.from}.is_half()) {
    const Reg wide = widen(d, mode.from, from);
    // A bfloat16 is only shifted, so its NaNs stay as they are.
    mode.from == kF16 ? d.lanewise<floating::canonical<float>>(to, {wide}) : d.copy(to, wide);
    return;
  }
  const bool widens = mode.from == kF32 && mode.to == kF64, narrows = mode.from == kF64 && mode.to == kF32;
  Node& node = widens             ? d.lanewise<cast<double, float>>(to, {from})
               : narrows && plain ? d.lanewise<cast<float, double>>(to, {from})
                                  : scalar<round_from_float>(d, mode, to, {from});
  if (widens || narrows) node.error = ErrorRule::kConvert;
}

// The first operand, or the upper part of a packed one, goes to the upper part of the result.
void convert_pair(Decoder& d, FloatToFloat mode, FloatType from, Reg to) {
  const Reg first = d.input(1, register_type(from));
  const unsigned from_bits = layout_of(mode.from).bits(), to_bits = layout_of(mode.to).bits();
  const std::vector<Reg> sources =
      from.elements == 1 ? std::vector{d.input(2, register_type(from)), first} : split_bits(d, first, from_bits, 2);
  const std::vector<Reg> results = {d.temporary(to_bits), d.temporary(to_bits)};
  for (size_t at = 0; at < 2; ++at) convert_element(d, mode, results[at], sources[at]);
  join_bits(d, to, results, to_bits);
}

// Here .ftz concerns only single precision, and not on its way to f16. It makes a NaN canonical, as arithmetic does.
Reg flush_single(Decoder& d, Reg from) {
  const Reg to = flush_subnormals(d, kF32, from);
  d.lanewise<floating::canonical<float>>(to, {to}).error = ErrorRule::kSelect;
  return to;
}

void between_floats(Decoder& d, FloatType to, FloatType from) {
  const Reg output = d.output(0, register_type(to));
  if (to.format == kTf32 && d.take("rna")) {
    d.scalar(round_away_to_tf32, output, {d.input(1, kTypeOf<float>)}, d.take("satfinite") ? 1 : 0);
    return;
  }
  const FloatToFloat mode{to.format, from.format, floating::take_rounding(d).value_or(Rounding::kNearest),
                          d.take("satfinite"), d.take("relu")};
  if (to.elements == 2) return convert_pair(d, mode, from, output);
  const bool flushes = d.take("ftz");
  Reg value = d.input(1, register_type(from));
  if (flushes && from.format == kF32 && to.format != kF16) value = flush_single(d, value);
  if (to.format == from.format) {
    value = widen(d, from.format, value);
    if (const auto direction = take_direction(d)) value = round_to_integral(d, *direction, from.format, value);
    narrow(d, to.format, output, value);
  } else if (flushes && from.format == kF64 && to.format == kF32) {
    scalar<narrow_and_flush>(d, mode.rounding, output, {value}).error = ErrorRule::kConvert;
  } else {
    convert_element(d, mode, output, value);
    if (flushes && to.format == kF32) d.copy(output, flush_single(d, output));
  }
  if (d.take("sat")) saturate_in_place(d, to.format, output);
}

void cvt(Decoder& d) {
  if (d.take("pack")) return pack(d);
  const auto to_float = float_type(d.type_word());
  const Type to = d.take_type();
  const auto from_float = float_type(d.type_word());
  const Type from = d.take_type();
  if (to_float && from_float) return between_floats(d, *to_float, *from_float);
  if (to_float) return from_integer(d, *to_float, from);
  if (from_float) return to_integer(d, to, *from_float);
  between_integers(d, to, from);
}

constexpr Opcode kOpcodes[] = {{"cvt", Operation::kConvert, Cost::kConvert, cvt}};

}  // namespace

void change_cell_size(Decoder& d, Reg to, Reg from, bool is_signed) {
  const Handler run = d.bits(to) <= 32 ? d.handler<Lanewise<cast<uint32_t, uint64_t>>::run>()
                      : is_signed      ? d.handler<Lanewise<cast<uint64_t, int32_t>>::run>()
                                       : d.handler<Lanewise<cast<uint64_t, uint32_t>>::run>();
  d.emit(run, {to}, {from}, Flow::kMoveBits);
}

std::span<const Opcode> convert_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
