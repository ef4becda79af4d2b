#include "engine/isa/integer.hpp"

#include <algorithm>
#include <limits>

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

}  // namespace

void add_wide(Decoder& d, Reg to, Reg a, Reg b) { d.lanewise<sum<uint64_t>>(to, {a, b}, Flow::kUpward); }

namespace integer {

void add(Decoder& d, Type type) {
  by_cell(d, type, [&]<class T>() { d.lanewise<sum<T>>(Flow::kUpward); });
}

void sub(Decoder& d, Type type) {
  by_cell(d, type, [&]<class T>() { d.lanewise<difference<T>>(Flow::kUpward); });
}

void mul(Decoder& d, Type type) {
  if (d.take("lo"))
    return by_cell(d, type, [&]<class T>() { d.lanewise<low_product<T>>(Flow::kProduct).role = Role::kScale; });
  const bool wide = d.take("wide");
  if (!wide && !d.take("hi")) d.refuse();
  multiply(d, type, wide, d.output(0, wide ? doubled(type) : type));
}

void mad(Decoder& d, Type type) {
  if (d.take("lo")) return by_cell(d, type, [&]<class T>() { d.lanewise<low_product_plus<T>>(Flow::kProduct); });
  const bool wide = d.take("wide");
  if (!wide && !d.take("hi")) d.refuse();
  const Type result = wide ? doubled(type) : type;
  const Reg product = d.temporary(result.bits);
  multiply(d, type, wide, product);
  by_cell(d, result, [&]<class T>() {
    d.lanewise<sum<T>>(d.output(0, result), {product, d.input(3, result)}, Flow::kUpward);
  });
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

void min(Decoder& d, Type type) {
  by_type(d, type, [&]<class T>() { d.lanewise<least<T>>(); });
}

void max(Decoder& d, Type type) {
  by_type(d, type, [&]<class T>() { d.lanewise<greatest<T>>(); });
}

}  // namespace integer
}  // namespace warpwise::engine
