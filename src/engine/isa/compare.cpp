// Comparison and selection.
#include <cmath>

#include "engine/isa/floating.hpp"
#include "engine/isa/halves.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

// 16-bit values compare in the upper halves of their cells, which takes no packing.
template <class T>
Cell<T> ranked(Cell<T> a) {
  if constexpr (sizeof(T) == 2) return a << 16;
  return a;
}
template <class T>
bool equal(Cell<T> a, Cell<T> b) {
  return ranked<T>(a) == ranked<T>(b);
}
template <class T>
bool less(Cell<T> a, Cell<T> b) {
  using Whole =
      std::conditional_t<std::is_same_v<T, int16_t>, int32_t, std::conditional_t<sizeof(T) == 2, uint32_t, T>>;
  return static_cast<Whole>(ranked<T>(a)) < static_cast<Whole>(ranked<T>(b));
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
void choose(const Op& op, Warp& warp, LaneMask lanes) {
  const Input<T> a(warp, op.at[1]), b(warp, op.at[2]);
  const LaneMask first = warp.predicate(op.at[3]);
  write_lanes<T>(warp, op.at[0], lanes,
                 [=](unsigned lane) { return b[lane] ^ ((a[lane] ^ b[lane]) & lane_filter<T>(first, lane)); });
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
    return test == Comparison::kUnordered ? d.handler<Lanewise<unordered<T>>::run>()
                                          : d.handler<Lanewise<less_or_greater<T>>::run>();
  }
  d.refuse();
}

template <class T>
Flow test_flow(Comparison::Test test) {
  if (std::is_floating_point_v<T>) return Flow::kArithmetic;
  return test == Comparison::kEqual ? Flow::kEquality : std::is_signed_v<T> ? Flow::kSignedOrder : Flow::kUnsignedOrder;
}

// Compares operands 1 and 2, into one predicate or, if the type is a pair, into one for each element.
void compare(Decoder& d, std::span<const Reg> results) {
  const std::optional<FloatType> floats = float_type(d.type_word());
  Type type = d.take_type();
  const Comparison comparison = take_comparison(d, floats.has_value());
  std::vector<Reg> sides[] = {{d.input(1, type)}, {d.input(2, type)}};
  if (comparison.swapped) std::swap(sides[0], sides[1]);
  if (floats) {
    const bool flushes = d.take("ftz");
    for (std::vector<Reg>& side : sides) {
      if (floats->elements == 2) side = split_halves(d, side[0]);
      for (Reg& value : side)
        value = widen(d, floats->format, flushes ? flush_subnormals(d, floats->format, value) : value);
    }
    if (floats->is_half()) type = kTypeOf<float>;
    d.site().cost = type.bits == 64 ? Cost::kDouble : Cost::kFloat;
  }
  if (sides[0].size() != results.size()) d.refuse();
  d.dispatch<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, float, double>(type, [&]<class T>() {
    for (size_t at = 0; at < results.size(); ++at) {
      d.emit(test_handler<T>(d, comparison.test), {results[at]}, {sides[0][at], sides[1][at]},
             test_flow<T>(comparison.test))
          .inverts = comparison.negated;
    }
  });
}

bool compares_pairs(Decoder& d) { return d.type_word().ends_with("x2"); }

// A second output is the result for a pair's upper element, or else the opposite of the first.
void setp(Decoder& d) {
  const std::vector<Reg> outputs = d.outputs(0, kTypeOf<bool>);
  const auto operation = d.take_any({"and", "or", "xor"});
  if (!operation && outputs.size() == 1) return compare(d, outputs);
  if (outputs.size() > 2) d.refuse();
  const Reg other = d.temporary(1), results[] = {d.temporary(1), d.temporary(1)};
  d.copy(other, operation ? d.input(3, kTypeOf<bool>) : d.constant(1, 1));
  const bool pairs = compares_pairs(d);
  compare(d, {results, pairs ? 2U : 1U});
  if (!pairs) invert_bits(d, results[1], results[0]);
  for (size_t at = 0; at < outputs.size(); ++at) {
    combine_bits(d, operation.value_or(0), outputs[at], results[at], other);
  }
}

void select(Decoder& d, Reg to, Reg a, Reg b, Reg first) {
  const Handler run = d.bits(to) > 32 ? d.handler<choose<uint64_t>>() : d.handler<choose<uint32_t>>();
  Node& node = d.emit(run, {to}, {a, b, first}, Flow::kMoveValues);
  node.steering = 4;
  node.error = ErrorRule::kCopy;
}

void selp(Decoder& d) {
  const Type type = d.take_type();
  select(d, d.output(0, type), d.input(1, type), d.input(2, type), d.input(3, kTypeOf<bool>));
}

// Truth is 1.0 in a float, and all ones in an integer.
void set(Decoder& d) {
  const std::optional<FloatType> floats = float_type(d.type_word());
  const Type type = d.take_type();
  const uint64_t truth = floats ? round_double(floats->format, 1) : ~0U;
  std::vector<Reg> holds = {d.temporary(1)};
  if (compares_pairs(d)) holds.push_back(d.temporary(1));
  compare(d, holds);
  const auto operation = d.take_any({"and", "or", "xor"});
  const Reg output = d.output(0, type);
  std::vector<Reg> values;
  for (const Reg predicate : holds) {
    if (operation) combine_bits(d, *operation, predicate, predicate, d.input(3, kTypeOf<bool>));
    values.push_back(holds.size() == 1 ? output : d.temporary(32));
    select(d, values.back(), d.constant(truth, 32), d.constant(0, 32), predicate);
  }
  if (holds.size() == 2) join_halves(d, output, values[0], values[1]);
}

// Chooses a if c is not below zero.
void slct(Decoder& d) {
  const Type type = d.take_type(), selector = d.take_type();
  const Reg first = d.temporary(1), zero = d.constant(0, 32), c = d.input(3, selector);
  if (selector == kTypeOf<float>) {
    d.lanewise<less_or_equal<float>>(first, {zero, d.take("ftz") ? flush_subnormals(d, FloatFormat::kF32, c) : c});
  } else {
    d.lanewise<less<int32_t>>(first, {c, zero}).inverts = true;
  }
  select(d, d.output(0, type), d.input(1, type), d.input(2, type), first);
}

// The mode is the index of testp's modifier. Zero counts as normal.
template <FloatFormat Format>
uint64_t has_property(const uint64_t* in, uint32_t mode) {
  constexpr FloatLayout kLayout = layout_of(Format);
  const uint64_t size = in[0] & (kLayout.sign() - 1), infinity = kLayout.infinity();
  const bool subnormal = size != 0 && size < kLayout.least_normal();
  const bool answers[] = {size<infinity, size == infinity, size <= infinity, size> infinity,
                          size < infinity && !subnormal, subnormal};
  return answers[mode] ? 1 : 0;
}

void testp(Decoder& d) {
  const auto property = d.take_any({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (!property) d.refuse();
  const Type type = d.take_type();
  d.scalar(type.bits == 64 ? has_property<FloatFormat::kF64> : has_property<FloatFormat::kF32>,
           d.output(0, kTypeOf<bool>), {d.input(1, type)}, *property);
}

constexpr Opcode kOpcodes[] = {
    {"setp", Operation::kCompare, Cost::kInteger, setp}, {"set", Operation::kCompare, Cost::kInteger, set},
    {"selp", Operation::kSelect, Cost::kInteger, selp},  {"slct", Operation::kSelectBySign, Cost::kInteger, slct},
    {"testp", Operation::kCompare, Cost::kFloat, testp},
};

}  // namespace

std::span<const Opcode> compare_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
