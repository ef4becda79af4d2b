#include "engine/isa/floating.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

// Single precision has one NaN for every result.
template <class T>
T canonical(T value) {
  if constexpr (sizeof(T) == 4) return std::isnan(value) ? std::bit_cast<float>(0x7FFFFFFF) : value;
  return value;
}

template <class T>
T sum(T a, T b) {
  return canonical(a + b);
}
template <class T>
T difference(T a, T b) {
  return canonical(a - b);
}
template <class T>
T product(T a, T b) {
  return canonical(a * b);
}
template <class T>
T fused(T a, T b, T c) {
  return canonical(std::fma(a, b, c));
}
template <class T>
T quotient(T a, T b) {
  return canonical(a / b);
}
template <class T>
T magnitude(T a) {
  return canonical(std::abs(a));
}
template <class T>
T negation(T a) {
  return canonical(-a);
}
// A NaN loses to a number, and -0 is less than +0.
template <class T>
T least(T a, T b) {
  const T equal = std::copysign(T{1}, a) < 0 ? a : b;
  return canonical(a == b ? equal : (a < b) | std::isnan(b) ? a : b);
}
template <class T>
T greatest(T a, T b) {
  const T equal = std::copysign(T{1}, a) < 0 ? b : a;
  return canonical(a == b ? equal : (a > b) | std::isnan(b) ? a : b);
}
template <class T>
T with_sign_of(T sign, T a) {
  return std::copysign(a, sign);
}
template <class T>
T reciprocal(T a) {
  return canonical(1 / a);
}
template <class T>
T root(T a) {
  return canonical(std::sqrt(a));
}
template <class T>
T reciprocal_root(T a) {
  return canonical(1 / std::sqrt(a));
}
template <class T>
T saturated(T a) {
  return a > 1 ? 1 : a > 0 ? a : 0;
}
float flushed(float a) { return std::abs(a) < std::numeric_limits<float>::min() ? std::copysign(0.0F, a) : a; }

float sine(float a) { return canonical(std::sin(a)); }
float cosine(float a) { return canonical(std::cos(a)); }
float logarithm(float a) { return canonical(std::log2(a)); }
float power_of_two(float a) { return canonical(std::exp2(a)); }
float hyperbolic_tangent(float a) { return canonical(std::tanh(a)); }

// Emits the operation between the nodes that .ftz and .sat call for.
void compute(Decoder& d, Type type, Handler run, ErrorRule rule) {
  const bool flushes = d.take("ftz") && type.bits == 32, saturates = d.take("sat");
  const bool approximate = d.take_any({"approx", "full"}).has_value();
  d.take("rn");
  const bool divides = rule == ErrorRule::kDivide || rule == ErrorRule::kReciprocal || rule == ErrorRule::kRoot;
  d.site().cost = approximate       ? Cost::kSpecialFunction
                  : type.bits == 64 ? (divides ? Cost::kDoubleDivide : Cost::kDouble)
                                    : (divides ? Cost::kFloatDivide : Cost::kFloat);
  std::vector<Reg> inputs;
  for (size_t at = 1; at < d.operand_count(); ++at) {
    const Reg input = d.input(at, type);
    inputs.push_back(flushes ? flush_subnormals(d, input) : input);
  }
  const Reg output = d.output(0, type);
  Reg result = flushes || saturates ? d.temporary(type.bits) : output;
  d.emit(run, {result}, std::move(inputs), Flow::kArithmetic).error = rule;
  if (flushes) d.lanewise<flushed>(saturates ? result : output, {result}).error = ErrorRule::kSelect;
  if (saturates) floating::saturate(d, output, result);
}

template <auto ForFloat, auto ForDouble>
void either(Decoder& d, Type type, ErrorRule rule) {
  if (d.operand_count() != 1 + std::tuple_size_v<typename Lanewise<ForFloat>::Inputs>) d.refuse();
  compute(d, type, type.bits == 64 ? d.handler<Lanewise<ForDouble>::run>() : d.handler<Lanewise<ForFloat>::run>(),
          rule);
}

// These call the C library, so no vector path would be faster.
template <auto Meaning>
void single(Decoder& d, Type type, ErrorRule rule) {
  if (type.bits != 32 || d.operand_count() != 2) d.refuse();
  compute(d, type, Lanewise<Meaning>::run, rule);
}

}  // namespace

Reg flush_subnormals(Decoder& d, Reg from) {
  const Reg to = d.temporary(32);
  d.lanewise<flushed>(to, {from}).error = ErrorRule::kSelect;
  return to;
}

namespace floating {

void saturate(Decoder& d, Reg to, Reg from) {
  Node& node = d.bits(to) == 64 ? d.lanewise<saturated<double>>(to, {from}) : d.lanewise<saturated<float>>(to, {from});
  node.error = ErrorRule::kSelect;
}

void add(Decoder& d, Type type) { either<sum<float>, sum<double>>(d, type, ErrorRule::kAdd); }
void sub(Decoder& d, Type type) { either<difference<float>, difference<double>>(d, type, ErrorRule::kSubtract); }
void mul(Decoder& d, Type type) { either<product<float>, product<double>>(d, type, ErrorRule::kMultiply); }
void fma(Decoder& d, Type type) { either<fused<float>, fused<double>>(d, type, ErrorRule::kFusedMultiplyAdd); }
void div(Decoder& d, Type type) { either<quotient<float>, quotient<double>>(d, type, ErrorRule::kDivide); }
void abs(Decoder& d, Type type) { either<magnitude<float>, magnitude<double>>(d, type, ErrorRule::kSelect); }
void neg(Decoder& d, Type type) { either<negation<float>, negation<double>>(d, type, ErrorRule::kNegate); }
void min(Decoder& d, Type type) { either<least<float>, least<double>>(d, type, ErrorRule::kSelect); }
void max(Decoder& d, Type type) { either<greatest<float>, greatest<double>>(d, type, ErrorRule::kSelect); }
void copysign(Decoder& d, Type type) { either<with_sign_of<float>, with_sign_of<double>>(d, type, ErrorRule::kNone); }
void rcp(Decoder& d, Type type) { either<reciprocal<float>, reciprocal<double>>(d, type, ErrorRule::kReciprocal); }
void sqrt(Decoder& d, Type type) { either<root<float>, root<double>>(d, type, ErrorRule::kRoot); }
void rsqrt(Decoder& d, Type type) {
  either<reciprocal_root<float>, reciprocal_root<double>>(d, type, ErrorRule::kReciprocalRoot);
}
void sin(Decoder& d, Type type) { single<sine>(d, type, ErrorRule::kOpaque); }
void cos(Decoder& d, Type type) { single<cosine>(d, type, ErrorRule::kOpaque); }
void lg2(Decoder& d, Type type) { single<logarithm>(d, type, ErrorRule::kLogarithm); }
void ex2(Decoder& d, Type type) { single<power_of_two>(d, type, ErrorRule::kPowerOfTwo); }
void tanh(Decoder& d, Type type) { single<hyperbolic_tangent>(d, type, ErrorRule::kOpaque); }

}  // namespace floating
}  // namespace warpwise::engine
