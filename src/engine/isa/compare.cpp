// Comparison and selection.
#include <cmath>

#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

template <class T>
bool equal(T a, T b) {
  return a == b;
}
template <class T>
bool less(T a, T b) {
  return a < b;
}
template <class T>
bool less_or_equal(T a, T b) {
  return a <= b;
}
template <class T>
bool less_or_greater(T a, T b) {
  return (a < b) | (b < a);
}
template <class T>
bool unordered(T a, T b) {
  return std::isunordered(a, b);
}
template <class T>
T choice(T a, T b, bool first) {
  return first ? a : b;
}

// Every comparison is one of five tests, perhaps with its operands swapped or its result negated.
struct Comparison {
  enum Test : uint8_t { kEqual, kLess, kLessOrEqual, kLessOrGreater, kUnordered };
  Test test;
  bool swapped = false, negated = false;
};

Comparison take_comparison(Decoder& d, bool is_float) {
  using enum Comparison::Test;
  constexpr Comparison kComparisons[] = {{kEqual},
                                         {kLessOrGreater},
                                         {kLess},
                                         {kLessOrEqual},
                                         {kLess, true},
                                         {kLessOrEqual, true},
                                         {kLess},
                                         {kLessOrEqual},
                                         {kLess, true},
                                         {kLessOrEqual, true},
                                         {kLessOrGreater, false, true},
                                         {kEqual, false, true},
                                         {kLessOrEqual, true, true},
                                         {kLess, true, true},
                                         {kLessOrEqual, false, true},
                                         {kLess, false, true},
                                         {kUnordered, false, true},
                                         {kUnordered}};
  const auto index = d.take_any({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu", "leu",
                                 "gtu", "geu", "num", "nan"});
  if (!index) d.refuse();
  const Comparison c = kComparisons[*index];
  if (!is_float && c.test == kLessOrGreater) return {kEqual, false, !c.negated};
  if (!is_float && c.test == kLessOrEqual) return {kLess, !c.swapped, !c.negated};
  return c;
}

template <class T>
Handler test_handler(Decoder& d, Comparison::Test test) {
  if (test == Comparison::kEqual) return d.handler<Lanewise<equal<T>>::run>();
  if (test == Comparison::kLess) return d.handler<Lanewise<less<T>>::run>();
  if constexpr (std::is_floating_point_v<T>) {
    if (test == Comparison::kLessOrEqual) return d.handler<Lanewise<less_or_equal<T>>::run>();
    return test == Comparison::kUnordered ? Lanewise<unordered<T>>::run : Lanewise<less_or_greater<T>>::run;
  }
  d.refuse();
}

// Compares operands 1 and 2 into `to`.
void compare(Decoder& d, Reg to) {
  const std::string_view word = d.type_word();
  const Type type = d.take_type();
  const bool is_float = word == "f32" || word == "f64";
  if (!is_float && type.kind == Type::Class::kFloat) d.refuse();
  const Comparison comparison = take_comparison(d, is_float);
  Reg a = d.input(1, type), b = d.input(2, type);
  if (d.take("ftz")) std::tie(a, b) = std::pair(flush_subnormals(d, a), flush_subnormals(d, b));
  if (comparison.swapped) std::swap(a, b);
  if (is_float) d.site().cost = type.bits == 64 ? Cost::kDouble : Cost::kFloat;
  d.dispatch<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, float, double>(type, [&]<class T>() {
    d.emit(test_handler<T>(d, comparison.test), {to}, {a, b}, Flow::kArithmetic).displacement =
        comparison.negated ? -1 : 0;
  });
}

void setp(Decoder& d) {
  const std::vector<Reg> outputs = d.outputs(0, kTypeOf<bool>);
  const auto operation = d.take_any({"and", "or", "xor"});
  if (!operation && outputs.size() == 1) return compare(d, outputs[0]);
  const Reg other = d.temporary(1), results[] = {d.temporary(1), d.temporary(1)};
  d.copy(other, operation ? d.input(3, kTypeOf<bool>) : d.constant(1, 1));
  compare(d, results[0]);
  invert_bits(d, results[1], results[0]);
  for (size_t at = 0; at < outputs.size(); ++at)
    combine_bits(d, operation.value_or(0), outputs[at], results[at], other);
}

void select(Decoder& d, Reg to, Reg a, Reg b, Reg first) {
  Node& node = d.bits(to) > 32 ? d.lanewise<choice<uint64_t>>(to, {a, b, first}, Flow::kMoveValues)
                               : d.lanewise<choice<uint32_t>>(to, {a, b, first}, Flow::kMoveValues);
  node.controls = 4;
  node.error = ErrorRule::kCopy;
}

void selp(Decoder& d) {
  const Type type = d.take_type();
  select(d, d.output(0, type), d.input(1, type), d.input(2, type), d.input(3, kTypeOf<bool>));
}

void set(Decoder& d) {
  const std::string_view word = d.type_word();
  if (word != "u32" && word != "s32" && word != "f32") d.refuse();
  const Type type = d.take_type();
  const Reg holds = d.temporary(1);
  compare(d, holds);
  if (const auto operation = d.take_any({"and", "or", "xor"}))
    combine_bits(d, *operation, holds, holds, d.input(3, kTypeOf<bool>));
  select(d, d.output(0, type), d.constant(word == "f32" ? 0x3F800000 : ~0U, 32), d.constant(0, 32), holds);
}

constexpr Opcode kOpcodes[] = {
    {"setp", Cost::kInteger, setp},
    {"set", Cost::kInteger, set},
    {"selp", Cost::kInteger, selp},
};

}  // namespace

std::span<const Opcode> compare_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
