// Arithmetic instructions: each goes to the family that its type belongs to.
#include "engine/isa/floating.hpp"
#include "engine/isa/integer.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

using IntegerForm = void (*)(Decoder&, Type);
using FloatForm = void (*)(Decoder&, FloatType);

template <class AnyType>
void none(Decoder& d, AnyType) {
  d.refuse();
}

// `Pair` is for two 16-bit integers in a register, and gets the type of one.
template <IntegerForm Integer, FloatForm Floating, IntegerForm Pair = none>
void by_family(Decoder& d) {
  const std::string_view word = d.type_word();
  const Type type = d.take_type();
  if (const auto floating = float_type(word)) return Floating(d, *floating);
  if (word.ends_with("x2")) return Pair(d, {type.kind, 16});
  Integer(d, type);
}

constexpr Opcode kOpcodes[] = {
    {"add", Operation::kAdd, Cost::kInteger, by_family<integer::add, floating::add, integer::add_pairs>},
    {"sub", Operation::kSubtract, Cost::kInteger, by_family<integer::sub, floating::sub>},
    {"mul", Operation::kMultiply, Cost::kInteger, by_family<integer::mul, floating::mul>},
    {"mad", Operation::kMultiplyAdd, Cost::kInteger, by_family<integer::mad, floating::fma>},
    {"addc", Operation::kWithCarry, Cost::kInteger, by_family<integer::add, none>},
    {"subc", Operation::kWithCarry, Cost::kInteger, by_family<integer::sub, none>},
    {"madc", Operation::kWithCarry, Cost::kInteger, by_family<integer::mad, none>},
    {"mul24", Operation::kMultiply24, Cost::kInteger, by_family<integer::mul24, none>},
    {"mad24", Operation::kMultiply24, Cost::kInteger, by_family<integer::mad24, none>},
    {"sad", Operation::kVideo, Cost::kInteger, by_family<integer::sad, none>},
    {"fma", Operation::kFusedMultiplyAdd, Cost::kFloat, by_family<none, floating::fma>},
    {"div", Operation::kDivide, Cost::kIntegerDivide, by_family<integer::div, floating::div>},
    {"rem", Operation::kRemainder, Cost::kIntegerDivide, by_family<integer::rem, none>},
    {"abs", Operation::kAbsolute, Cost::kInteger, by_family<integer::abs, floating::abs>},
    {"neg", Operation::kNegate, Cost::kInteger, by_family<integer::neg, floating::neg>},
    {"min", Operation::kMinimum, Cost::kInteger, by_family<integer::min, floating::min, integer::min_pairs>},
    {"max", Operation::kMaximum, Cost::kInteger, by_family<integer::max, floating::max, integer::max_pairs>},
    {"copysign", Operation::kCopySign, Cost::kFloat, by_family<none, floating::copysign>},
    {"rcp", Operation::kReciprocal, Cost::kFloatDivide, by_family<none, floating::rcp>},
    {"sqrt", Operation::kRoot, Cost::kFloatDivide, by_family<none, floating::sqrt>},
    {"rsqrt", Operation::kReciprocalRoot, Cost::kSpecialFunction, by_family<none, floating::rsqrt>},
    {"sin", Operation::kSine, Cost::kSpecialFunction, by_family<none, floating::sin>},
    {"cos", Operation::kCosine, Cost::kSpecialFunction, by_family<none, floating::cos>},
    {"lg2", Operation::kLogarithm, Cost::kSpecialFunction, by_family<none, floating::lg2>},
    {"ex2", Operation::kPowerOfTwo, Cost::kSpecialFunction, by_family<none, floating::ex2>},
    {"tanh", Operation::kTanh, Cost::kSpecialFunction, by_family<none, floating::tanh>},
};

}  // namespace

std::span<const Opcode> arithmetic_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
