#include "engine/isa/integer.hpp"

#include <algorithm>
#include <limits>

#include "engine/isa/halves.hpp"
#include "engine/isa/mode.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

template <class T>
using Unsigned = std::make_unsigned_t<T>;
template <class T>
using Doubled = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, int32_t, std::conditional_t<sizeof(T) == 4, int64_t, __int128>>,
    std::conditional_t<sizeof(T) == 2, uint32_t, std::conditional_t<sizeof(T) == 4, uint64_t, unsigned __int128>>>;

template <class T>
T sum(T a, T b) {
  return a + b;
}
template <class T>
T difference(T a, T b) {
  return a - b;
}
template <class T>
T low_product(T a, T b) {
  return a * b;
}
template <class T>
T low_product_plus(T a, T b, T c) {
  return a * b + c;
}
template <class T>
T negation(T a) {
  return 0 - a;
}
template <class T>
Doubled<T> wide_product(T a, T b) {
  return Doubled<T>{a} * b;
}
template <class T>
T high_product(T a, T b) {
  return static_cast<T>(wide_product(a, b) >> 8 * sizeof(T));
}
template <class T>
T magnitude(T a) {
  return static_cast<T>(a < 0 ? 0 - static_cast<Unsigned<T>>(a) : a);
}
template <class T>
T least(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T greatest(T a, T b) {
  return a < b ? b : a;
}

// PTX leaves division by zero to the machine, which gives all ones. Narrow types divide exactly in double, and that
// vectorises.
template <class T>
T quotient(T a, T b) {
  const bool negates = std::is_signed_v<T> && b == T(-1);
  const T divisor = b == 0 || negates ? 1 : b;
  T exact;
  if constexpr (sizeof(T) == 8) {
    exact = a / divisor;
  } else {
    exact = static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor));
  }
  return b == 0 ? T(-1) : negates ? static_cast<T>(0 - static_cast<Unsigned<T>>(a)) : exact;
}
template <class T>
T remainder(T a, T b) {
  using Bits = Cell<T>;
  return b == 0 ? T(-1)
                : static_cast<T>(static_cast<Bits>(a) - static_cast<Bits>(quotient(a, b)) * static_cast<Bits>(b));
}

uint64_t saturated_sum(const uint64_t* in, uint32_t subtracts) {
  constexpr IntegerFormat kSigned{32, true};
  return kSigned.saturate(kSigned.value(in[0]) + (subtracts != 0 ? -1 : 1) * kSigned.value(in[1]));
}

uint64_t distance_plus(const uint64_t* in, IntegerFormat format) {
  return in[2] + (format.value(in[0]) < format.value(in[1]) ? in[1] - in[0] : in[0] - in[1]);
}

// The low or the high 32 bits of a 48-bit product.
template <class T, unsigned Shift>
uint32_t product_of_24_bits(uint32_t a, uint32_t b) {
  const auto low_24_bits = [](uint32_t bits) { return static_cast<T>(bits << 8) >> 8; };
  return static_cast<uint32_t>(wide_product(low_24_bits(a), low_24_bits(b)) >> Shift);
}

// Where neither sign nor width matters to the bits that are kept, 16-bit forms use the 32-bit handler.
template <class Visit>
void by_cell(Decoder& d, Type type, Visit visit) {
  if (type.bits == 64) d.site().cost = Cost::kIntegerWide;
  d.dispatch<uint32_t, uint64_t>({Type::Class::kUnsigned, std::max<uint16_t>(type.bits, 32)}, visit);
}

template <class Visit>
void by_type(Decoder& d, Type type, Visit visit) {
  if (type.bits == 64 && d.site().cost == Cost::kInteger) d.site().cost = Cost::kIntegerWide;
  d.dispatch<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(type, visit);
}

// The high half or the whole of a product, as the modifier says.
void multiply(Decoder& d, Type type, bool wide, Reg to) {
  const std::vector<Reg> factors = {d.input(1, type), d.input(2, type)};
  if (!wide) return by_type(d, type, [&]<class T>() { d.lanewise<high_product<T>>(to, factors); });
  d.dispatch<int16_t, uint16_t, int32_t, uint32_t>(
      type, [&]<class T>() { d.lanewise<wide_product<T>>(to, factors, Flow::kProduct); });
}

Type doubled(Type type) { return {type.kind, static_cast<uint16_t>(2 * type.bits)}; }

// Writes a + b or a - b to the first operand, with the carry or the saturation that the instruction asks for.
void finish_sum(Decoder& d, Type type, Reg a, Reg b, bool subtracts = false) {
  if (integer::uses_carry(d)) return integer::add_with_carry(d, type, a, b, subtracts);
  const Reg to = d.output(0, type);
  if (type == kTypeOf<int32_t> && d.take("sat")) {
    d.scalar(saturated_sum, to, {a, b}, subtracts ? 1 : 0);
    return;
  }
  by_cell(d, type, [&]<class T>() {
    const Handler run = subtracts ? d.handler<Lanewise<difference<T>>::run>() : d.handler<Lanewise<sum<T>>::run>();
    d.emit(run, {to}, {a, b}, Flow::kUpward);
  });
}

void multiply_24_bits(Decoder& d, Type type, Reg to) {
  const auto half = d.take_any({"lo", "hi"});
  if (!half) d.refuse();
  d.dispatch<int32_t, uint32_t>(type, [&]<class T>() {
    const Handler run =
        *half == 0 ? d.handler<Lanewise<product_of_24_bits<T, 0>>::run>() : Lanewise<product_of_24_bits<T, 16>>::run;
    d.emit(run, {to}, {d.input(1, type), d.input(2, type)}, Flow::kArithmetic);
  });
}

template <bool Least>
void min_or_max(Decoder& d, Type element, unsigned elements) {
  const Type whole{element.kind, static_cast<uint16_t>(element.bits * elements)};
  const bool rectifies = d.take("relu");
  const std::vector<Reg> operands = {d.input(1, whole), d.input(2, whole)};
  for_each_element(d, elements, d.output(0, whole), operands, [&](Reg to, const std::vector<Reg>& inputs) {
    by_type(d, element, [&]<class T>() {
      d.lanewise<Least ? least<T> : greatest<T>>(to, inputs);
      if (rectifies) d.lanewise<greatest<T>>(to, {to, d.constant(0, element.bits)});
    });
  });
}

}  // namespace

void add_wide(Decoder& d, Reg to, Reg a, Reg b) { d.lanewise<sum<uint64_t>>(to, {a, b}, Flow::kUpward); }

namespace integer {

void add(Decoder& d, Type type) { finish_sum(d, type, d.input(1, type), d.input(2, type)); }
void sub(Decoder& d, Type type) { finish_sum(d, type, d.input(1, type), d.input(2, type), true); }

void add_pairs(Decoder& d, Type) {
  const Type word = kTypeOf<uint32_t>;
  for_each_element(d, 2, d.output(0, word), {d.input(1, word), d.input(2, word)}, [&](Reg to, std::vector<Reg> inputs) {
    d.lanewise<sum<uint32_t>>(to, std::move(inputs), Flow::kUpward);
  });
}

void mul(Decoder& d, Type type) {
  if (d.take("lo"))
    return by_cell(d, type, [&]<class T>() { d.lanewise<low_product<T>>(Flow::kProduct).role = Role::kScale; });
  const bool wide = d.take("wide");
  if (!wide && !d.take("hi")) d.refuse();
  multiply(d, type, wide, d.output(0, wide ? doubled(type) : type));
}

void mad(Decoder& d, Type type) {
  const auto part = d.take_any({"lo", "hi", "wide"});
  if (!part) d.refuse();
  const bool low = *part == 0, wide = *part == 2;
  if (low && !uses_carry(d)) {
    return by_cell(d, type, [&]<class T>() { d.lanewise<low_product_plus<T>>(Flow::kProduct); });
  }
  const Type result = wide ? doubled(type) : type;
  const Reg product = d.temporary(result.bits);
  if (low) {
    by_cell(d, type, [&]<class T>() {
      d.lanewise<low_product<T>>(product, {d.input(1, type), d.input(2, type)}, Flow::kProduct);
    });
  } else {
    multiply(d, type, wide, product);
  }
  finish_sum(d, result, product, d.input(3, result));
}

void mul24(Decoder& d, Type type) { multiply_24_bits(d, type, d.output(0, type)); }

void mad24(Decoder& d, Type type) {
  const Reg product = d.temporary(32);
  multiply_24_bits(d, type, product);
  finish_sum(d, type, product, d.input(3, type));
}

void sad(Decoder& d, Type type) {
  const std::vector<Reg> inputs = {d.input(1, type), d.input(2, type), d.input(3, type)};
  scalar<distance_plus>(d, IntegerFormat::of(type), d.output(0, type), inputs);
}

void div(Decoder& d, Type type) {
  d.site().cost = Cost::kIntegerDivide;
  by_type(d, type, [&]<class T>() { d.lanewise<quotient<T>>(); });
}

void rem(Decoder& d, Type type) {
  by_type(d, type, [&]<class T>() { d.lanewise<remainder<T>>(); });
}

void abs(Decoder& d, Type type) {
  d.dispatch<int16_t, int32_t, int64_t>(type, [&]<class T>() { d.lanewise<magnitude<T>>(); });
}

void neg(Decoder& d, Type type) {
  by_cell(d, type, [&]<class T>() { d.lanewise<negation<T>>(Flow::kUpward); });
}

void min(Decoder& d, Type type) { min_or_max<true>(d, type, 1); }
void max(Decoder& d, Type type) { min_or_max<false>(d, type, 1); }
void min_pairs(Decoder& d, Type element) { min_or_max<true>(d, element, 2); }
void max_pairs(Decoder& d, Type element) { min_or_max<false>(d, element, 2); }

}  // namespace integer
}  // namespace warpwise::engine
