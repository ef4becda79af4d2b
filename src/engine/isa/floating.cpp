// Half and bfloat16 compute in single precision, which has more than twice their digits, so that rounding the result a
// second time is harmless. Only fma needs more care.
#include "engine/isa/floating.hpp"
#include "engine/isa/async.hpp"

#include <algorithm>
#include <limits>

#include "engine/isa/approximate.hpp"
#include "engine/isa/halves.hpp"
#include "engine/isa/mode.hpp"

namespace warpwise::engine::floating {
namespace {

using enum FloatFormat;

template <class T>
T sum(T a, T b) {
  return canonical(unless_nan(b, a) + b);
}
template <class T>
T difference(T a, T b) {
  return canonical(unless_nan(b, a) - b);
}
template <class T>
T product(T a, T b) {
  return canonical(unless_nan(b, a) * b);
}
template <class T>
T quotient(T a, T b) {
  return canonical(a / b);
}
template <class T>
T magnitude(T a) {
  return std::isnan(a) ? canonical(a + a) : std::abs(a);
}
template <class T>
T negation(T a) {
  return std::isnan(a) ? canonical(a + a) : -a;
}
// A NaN loses to a number, and -0 is less than +0.
template <bool Least, class T>
T extreme(T a, T b) {
  const bool first = a == b ? (std::copysign(T{1}, a) < 0) == Least : (Least ? a < b : a > b) | std::isnan(b);
  return std::isnan(a) && std::isnan(b) ? canonical(b + b) : first ? a : b;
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
float rectified(float a) { return a <= 0 ? 0 : a; }

// .ftz judges a result as if the exponent had no lower limit, so it also flushes some that would round up to the least
// normal number. `doubled` is the same result, computed at twice the size.
float flushed_result(float result, float doubled) {
  constexpr float kLeast = std::numeric_limits<float>::min();
  return std::abs(result) <= kLeast && std::abs(doubled) < 2 * kLeast ? std::copysign(0.0F, result) : result;
}
// The same for a float that is about to be rounded to f16.
float flushed_for_f16(float a) { return std::abs(a) < 0x1.FFEp-15F ? std::copysign(0.0F, a) : a; }

// --use_fast_math puts .ftz everywhere, so the common instructions do it in one handler.
template <float (*Meaning)(float, float)>
float flushing_sum(float a, float b) {
  return flushed(Meaning(flushed(a), flushed(b)));
}
template <float (*Meaning)(float, float)>
float flushing_product(float a, float b) {
  return flushed_result(Meaning(flushed(a), flushed(b)), Meaning(2 * flushed(a), flushed(b)));
}
float flushing_fused(float a, float b, float c) {
  return flushed_result(fused(flushed(a), flushed(b), flushed(c)),
                        std::fma(2 * flushed(a), flushed(b), 2 * flushed(c)));
}

// An inexact result is cut short and gets an odd last bit, so it lies on the true side of every tie of a shorter type.
float fused_to_odd(float a, float b, float c) {
  const double product = double{a} * b, sum = product + c, c_part = sum - product;
  const auto nearest = static_cast<float>(sum);
  const double error = (sum - nearest) + ((product - (sum - c_part)) + (c - c_part));
  const uint32_t odd = (std::bit_cast<uint32_t>(nearest) - (error * sum < 0 ? 1 : 0)) | 1;
  return std::isfinite(nearest) && error != 0 ? std::bit_cast<float>(odd) : nearest;
}

struct ExtremeMode {
  bool least, keeps_nan, by_magnitude;
};
uint64_t special_extreme(const uint64_t* in, ExtremeMode mode) {
  constexpr FloatLayout kSingle = layout_of(kF32);
  const uint64_t kept = mode.by_magnitude ? kSingle.sign() - 1 : ~uint64_t{0};
  const auto a = std::bit_cast<float>(static_cast<uint32_t>(in[0] & kept));
  const auto b = std::bit_cast<float>(static_cast<uint32_t>(in[1] & kept));
  const float result = mode.least ? extreme<true>(a, b) : extreme<false>(a, b);
  if (std::isnan(result) || (mode.keeps_nan && std::isunordered(a, b))) return kSingle.nan();
  return std::bit_cast<uint32_t>(result) | ((in[0] ^ in[1]) & ~kept);
}

// div.approx multiplies by a reciprocal, which is zero for the largest divisors.
float quick_quotient(float a, float b) {
  return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

// The .approx.ftz forms on doubles read and write only the upper word.
template <double (*Meaning)(double)>
double on_upper_word(double a) {
  const auto upper_word = [](double value) {
    const uint64_t kept = std::abs(value) < std::numeric_limits<double>::min() ? layout_of(kF64).sign() : ~low_ones(32);
    return std::bit_cast<double>(std::bit_cast<uint64_t>(value) & kept);
  };
  const double result = Meaning(upper_word(a));
  return upper_word(std::isnan(result) ? std::bit_cast<double>(layout_of(kF64).nan()) : result);
}

// The mode of an arithmetic node. Only where it is zero may the tracking of errors put its own handler in its place.
struct ArithmeticMode {
  Rounding rounding;
  bool flushes;
};

// The detail is the handler that rounds to nearest.
void run_directed(const Op& op, Warp& warp, LaneMask lanes) {
  const RoundingScope scope(unpack_mode<ArithmeticMode>(op.node->mode).rounding);
  (*std::any_cast<Handler>(&op.node->detail))(op, warp, lanes);
}

// Emits the node that computes on floats or doubles, from its result and its inputs.
using Core = std::function<Node&(Reg, std::vector<Reg>)>;

// Surrounds it with the nodes that the type and .ftz, .sat and .relu call for.
void compute(Decoder& d, FloatType type, const std::vector<Reg>& operands, ErrorRule rule, const Core& core) {
  const FloatFormat format = type.format;
  if (format != kF32 && format != kF64 && !type.is_half()) d.refuse();
  const bool flushes = d.take("ftz"), saturates = d.take("sat"), rectifies = type.is_half() && d.take("relu");
  const bool divides = rule == ErrorRule::kDivide || rule == ErrorRule::kReciprocal || rule == ErrorRule::kRoot;
  d.site().cost = d.take_any({"approx", "full"}) ? Cost::kSpecialFunction
                  : format == kF64               ? (divides ? Cost::kDoubleDivide : Cost::kDouble)
                                                 : (divides ? Cost::kFloatDivide : Cost::kFloat);
  for_each_element(d, type.elements, d.output(0, register_type(type)), operands, [&](Reg to, std::vector<Reg> inputs) {
    for (Reg& input : inputs) input = widen(d, format, flushes ? flush_subnormals(d, format, input) : input);
    Reg result = flushes || saturates || type.is_half() ? d.temporary(format == kF64 ? 64 : 32) : to;
    // No error is kept for 16 bits, so there is none to compute.
    core(result, std::move(inputs)).error = type.is_half() ? ErrorRule::kNone : rule;
    if (saturates) result = saturate(d, result);
    if (rectifies) d.lanewise<rectified>(result, {result});
    if (flushes && format == kF16) d.lanewise<flushed_for_f16>(result, {result});
    if (flushes && (format == kF32 || format == kBf16)) result = flush_subnormals(d, kF32, result);
    narrow(d, format, to, result);
  });
}

std::vector<Reg> sources(Decoder& d, FloatType type, size_t count) {
  if (d.operand_count() != 1 + count) d.refuse();
  std::vector<Reg> operands;
  for (size_t at = 1; at <= count; ++at) operands.push_back(d.input(at, register_type(type)));
  return operands;
}

// The core that runs a handler under the instruction's rounding.
Core rounded(Decoder& d, FloatType type, Handler run) {
  const Rounding rounding = take_rounding(d).value_or(Rounding::kNearest);
  if (rounding != Rounding::kNearest && type.is_half()) d.refuse();
  const bool flushes = std::ranges::count(d.instruction.modifiers, "ftz") != 0;
  return [&d, rounding, flushes, run](Reg to, std::vector<Reg> inputs) -> Node& {
    Node& node =
        d.emit(rounding == Rounding::kNearest ? run : run_directed, {to}, std::move(inputs), Flow::kArithmetic);
    node.mode = pack_mode(ArithmeticMode{rounding, flushes});
    node.detail = run;
    return node;
  };
}

void compute(Decoder& d, FloatType type, size_t arity, ErrorRule rule, Handler run) {
  compute(d, type, sources(d, type, arity), rule, rounded(d, type, run));
}

template <auto ForFloat, auto ForDouble>
Handler handler_for(Decoder& d, FloatType type) {
  return type.format == kF64 ? d.handler<Lanewise<ForDouble>::run>() : d.handler<Lanewise<ForFloat>::run>();
}

template <auto ForFloat, auto ForDouble, auto Flushing>
Handler handler_for(Decoder& d, FloatType type) {
  if (type.format == kF32 && d.take("ftz")) return d.handler<Lanewise<Flushing>::run>();
  return handler_for<ForFloat, ForDouble>(d, type);
}

Handler fused_handler(Decoder& d, FloatType type) {
  if (type.is_half()) return d.handler<Lanewise<fused_to_odd>::run>();
  return handler_for<fused<float>, fused<double>, flushing_fused>(d, type);
}

// Decodes an addition or subtraction as one with a multiplication in it, if ptxas would make it one.
bool absorb_product(Decoder& d, FloatType type, bool subtracts) {
  const Contraction& contraction = d.function.contraction;
  const auto found = contraction.sums.find(&d.instruction);
  if (found == contraction.sums.end()) return false;
  const Contraction::Sum sum = found->second;
  const auto [a, b] = contraction.products.at(sum.product).factors;
  const Reg addend = d.input(3 - sum.operand, register_type(type));
  const Core multiply_add = rounded(d, type, fused_handler(d, type));
  const auto negate = [&](Reg& value) {
    const Reg from = std::exchange(value, d.temporary(type.format == kF64 ? 64 : 32));
    d.emit(handler_for<negation<float>, negation<double>>(d, type), {value}, {from}, Flow::kArithmetic).error =
        type.is_half() ? ErrorRule::kNone : ErrorRule::kNegate;
  };
  compute(d, type, {a, b, addend}, ErrorRule::kFusedMultiplyAdd, [&](Reg to, std::vector<Reg> inputs) -> Node& {
    if (sum.negated != (subtracts && sum.operand == 2)) negate(inputs[1]);
    if (subtracts && sum.operand == 1) negate(inputs[2]);
    return multiply_add(to, std::move(inputs));
  });
  return true;
}

// Leaves a multiplication's factors for the sums that absorb it. Returns whether that is all there is to do.
bool defer_product(Decoder& d, FloatType type) {
  const auto found = d.function.contraction.products.find(&d.instruction);
  if (found == d.function.contraction.products.end()) return false;
  Contraction::Product& product = found->second;
  std::ranges::copy(sources(d, type, 2), product.factors.begin());
  for (Reg& factor : product.factors) {
    if (!product.factors_change) break;
    const Reg original = std::exchange(factor, d.temporary(d.bits(factor)));
    d.copy(factor, original);
  }
  if (product.is_read) return false;
  d.take("ftz");
  d.site().cost = Cost::kFree;
  return true;
}

template <auto Meaning>
constexpr size_t kArity = std::tuple_size_v<typename Lanewise<Meaning>::Inputs>;

template <auto ForFloat, auto... Others>
void either(Decoder& d, FloatType type, ErrorRule rule) {
  compute(d, type, kArity<ForFloat>, rule, handler_for<ForFloat, Others...>(d, type));
}

void approximate(Decoder& d, FloatType type, ErrorRule rule, Approximation function) {
  if (type.format == kF64) d.refuse();
  compute(d, type, 1, rule, approximation_handler(function, d.path));
}

template <auto ForFloat, auto ForDouble>
void either_or_upper_word(Decoder& d, FloatType type, ErrorRule rule) {
  if (type.format != kF64 || !d.has("ftz")) return either<ForFloat, ForDouble>(d, type, rule);
  compute(d, type, 1, rule, d.handler<Lanewise<on_upper_word<ForDouble>>::run>());
}

template <bool Least>
void min_or_max(Decoder& d, FloatType type) {
  const ExtremeMode mode{Least, d.take("NaN"), d.take("xorsign") && d.take("abs")};
  if (!mode.keeps_nan && !mode.by_magnitude) {
    return either<extreme<Least, float>, extreme<Least, double>>(d, type, ErrorRule::kSelect);
  }
  if (type.format == kF64) d.refuse();
  compute(d, type, sources(d, type, 2), ErrorRule::kSelect, [&](Reg to, std::vector<Reg> inputs) -> Node& {
    return scalar<special_extreme>(d, mode, to, std::move(inputs));
  });
}

}  // namespace

std::optional<Rounding> take_rounding(Decoder& d) {
  const auto index = d.take_any({"rn", "rz", "rm", "rp"});
  return index ? std::optional(static_cast<Rounding>(*index)) : std::nullopt;
}

Type register_type(FloatType type) {
  if (type.format == kF64) return kTypeOf<double>;
  if (type.format == kF32 || type.format == kTf32) return kTypeOf<float>;
  return {Type::Class::kBits, static_cast<uint16_t>(layout_of(type.format).bits() * type.elements)};
}

Reg saturate(Decoder& d, Reg from) {
  const Reg to = d.temporary(d.bits(from));
  Node& node = d.bits(to) == 64 ? d.lanewise<saturated<double>>(to, {from}) : d.lanewise<saturated<float>>(to, {from});
  node.error = ErrorRule::kSelect;
  return to;
}

void add(Decoder& d, FloatType type) {
  if (absorb_product(d, type, false)) return;
  either<sum<float>, sum<double>, flushing_sum<sum>>(d, type, ErrorRule::kAdd);
}
void sub(Decoder& d, FloatType type) {
  if (absorb_product(d, type, true)) return;
  either<difference<float>, difference<double>, flushing_sum<difference>>(d, type, ErrorRule::kSubtract);
}
void mul(Decoder& d, FloatType type) {
  if (defer_product(d, type)) return;
  either<product<float>, product<double>, flushing_product<product>>(d, type, ErrorRule::kMultiply);
}
void fma(Decoder& d, FloatType type) {
  const Core core = rounded(d, type, fused_handler(d, type));
  std::vector<Reg> operands = sources(d, type, 3);
  if (type.is_half() && d.take("oob")) operands = zero_outside_tensor(d, operands);
  compute(d, type, operands, ErrorRule::kFusedMultiplyAdd, core);
}
void div(Decoder& d, FloatType type) {
  if (type.format == kF32 && d.has("approx")) {
    return compute(d, type, 2, ErrorRule::kDivide, d.handler<Lanewise<quick_quotient>::run>());
  }
  either<quotient<float>, quotient<double>, flushing_product<quotient>>(d, type, ErrorRule::kDivide);
}
void abs(Decoder& d, FloatType type) { either<magnitude<float>, magnitude<double>>(d, type, ErrorRule::kSelect); }
void neg(Decoder& d, FloatType type) { either<negation<float>, negation<double>>(d, type, ErrorRule::kNegate); }
void min(Decoder& d, FloatType type) { min_or_max<true>(d, type); }
void max(Decoder& d, FloatType type) { min_or_max<false>(d, type); }
void copysign(Decoder& d, FloatType type) {
  either<with_sign_of<float>, with_sign_of<double>>(d, type, ErrorRule::kSelect);
}
void rcp(Decoder& d, FloatType type) {
  either_or_upper_word<reciprocal<float>, reciprocal<double>>(d, type, ErrorRule::kReciprocal);
}
void sqrt(Decoder& d, FloatType type) { either<root<float>, root<double>>(d, type, ErrorRule::kRoot); }
void rsqrt(Decoder& d, FloatType type) {
  either_or_upper_word<reciprocal_root<float>, reciprocal_root<double>>(d, type, ErrorRule::kReciprocalRoot);
}
void sin(Decoder& d, FloatType type) { approximate(d, type, ErrorRule::kOpaque, Approximation::kSine); }
void cos(Decoder& d, FloatType type) { approximate(d, type, ErrorRule::kOpaque, Approximation::kCosine); }
void lg2(Decoder& d, FloatType type) { approximate(d, type, ErrorRule::kLogarithm, Approximation::kLogarithm); }
void ex2(Decoder& d, FloatType type) { approximate(d, type, ErrorRule::kPowerOfTwo, Approximation::kPowerOfTwo); }
void tanh(Decoder& d, FloatType type) { approximate(d, type, ErrorRule::kOpaque, Approximation::kTanh); }

}  // namespace warpwise::engine::floating
