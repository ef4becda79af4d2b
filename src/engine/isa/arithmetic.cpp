// Arithmetic instructions: each goes to the family that its type belongs to.
#include "engine/isa/floating.hpp"
#include "engine/isa/integer.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

using Form = void (*)(Decoder&, Type);

void none(Decoder& d, Type) { d.refuse(); }

template <Form Integer, Form Floating>
void by_family(Decoder& d) {
  const std::string_view word = d.type_word();
  const Type type = d.take_type();
  if (word == "f32" || word == "f64") return Floating(d, type);
  if (type.kind == Type::Class::kFloat || word.ends_with("x2")) d.refuse();
  Integer(d, type);
}

constexpr Opcode kOpcodes[] = {
    {"add", Cost::kInteger, by_family<integer::add, floating::add>},
    {"sub", Cost::kInteger, by_family<integer::sub, floating::sub>},
    {"mul", Cost::kInteger, by_family<integer::mul, floating::mul>},
    {"mad", Cost::kInteger, by_family<integer::mad, floating::fma>},
    {"fma", Cost::kFloat, by_family<none, floating::fma>},
    {"div", Cost::kIntegerDivide, by_family<integer::div, floating::div>},
    {"rem", Cost::kIntegerDivide, by_family<integer::rem, none>},
    {"abs", Cost::kInteger, by_family<integer::abs, floating::abs>},
    {"neg", Cost::kInteger, by_family<integer::neg, floating::neg>},
    {"min", Cost::kInteger, by_family<integer::min, floating::min>},
    {"max", Cost::kInteger, by_family<integer::max, floating::max>},
    {"copysign", Cost::kFloat, by_family<none, floating::copysign>},
    {"rcp", Cost::kFloatDivide, by_family<none, floating::rcp>},
    {"sqrt", Cost::kFloatDivide, by_family<none, floating::sqrt>},
    {"rsqrt", Cost::kSpecialFunction, by_family<none, floating::rsqrt>},
    {"sin", Cost::kSpecialFunction, by_family<none, floating::sin>},
    {"cos", Cost::kSpecialFunction, by_family<none, floating::cos>},
    {"lg2", Cost::kSpecialFunction, by_family<none, floating::lg2>},
    {"ex2", Cost::kSpecialFunction, by_family<none, floating::ex2>},
    {"tanh", Cost::kSpecialFunction, by_family<none, floating::tanh>},
};

}  // namespace

std::span<const Opcode> arithmetic_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
