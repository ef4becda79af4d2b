// Logic and shifts.
#include <algorithm>
#include <functional>

#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

template <class Operation, class T>
T logic(T a, T b) {
  return Operation{}(a, b);
}

template <class Operation>
void predicate_logic(const Op& op, Warp& warp, LaneMask lanes) {
  write_predicate(warp, op.at[0], lanes, Operation{}(warp.predicate(op.at[1]), warp.predicate(op.at[2])));
}

template <class Operation>
void emit_logic(Decoder& d, Flow flow, Reg to, Reg a, Reg b) {
  const Handler run = d.bits(to) == 1   ? predicate_logic<Operation>
                      : d.bits(to) > 32 ? d.handler<Lanewise<logic<Operation, uint64_t>>::run>()
                                        : d.handler<Lanewise<logic<Operation, uint32_t>>::run>();
  d.emit(run, {to}, {a, b}, flow);
}

template <size_t Operation>
void binary_logic(Decoder& d) {
  const Type type = d.take_type();
  combine_bits(d, Operation, d.output(0, type), d.input(1, type), d.input(2, type));
}

void complement(Decoder& d) {
  const Type type = d.take_type();
  invert_bits(d, d.output(0, type), d.input(1, type));
}

// Amounts past the width are clamped to it.
template <class T>
T shifted_left(T a, uint32_t amount) {
  return amount < 8 * sizeof(T) ? a << (amount & (8 * sizeof(T) - 1)) : 0;
}
template <class T>
T shifted_right(T a, uint32_t amount) {
  constexpr uint32_t kLast = 8 * sizeof(T) - 1;
  const T shifted = a >> std::min(amount, kLast);
  return std::is_signed_v<T> || amount <= kLast ? shifted : 0;
}

void shl(Decoder& d) {
  const Type type = d.take_type();
  Node& node = type.bits == 64 ? d.lanewise<shifted_left<uint64_t>>(Flow::kMoveBits)
                               : d.lanewise<shifted_left<uint32_t>>(Flow::kMoveBits);
  node.steering = 2;
  node.role = Role::kScale;
}

void shr(Decoder& d) {
  d.dispatch<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(
      d.take_type(), [&]<class T>() { d.lanewise<shifted_right<T>>(Flow::kMoveBits).steering = 2; });
}

template <bool Left>
uint32_t funnel(uint32_t low, uint32_t high, uint32_t amount, uint32_t wrap) {
  const uint32_t left = Left ? std::min(amount & wrap, 32U) : 32 - std::min(amount & wrap, 32U);
  return shifted_left(high, left) | shifted_right(low, 32 - left);
}

void shf(Decoder& d) {
  const Type type = d.take_type();
  const bool left = d.take_any({"l", "r"}) == 0, wraps = d.take_any({"wrap", "clamp"}) == 0;
  const Handler run = left ? d.handler<Lanewise<funnel<true>>::run>() : d.handler<Lanewise<funnel<false>>::run>();
  const std::vector<Reg> inputs = {d.input(1, type), d.input(2, type), d.input(3, type),
                                   d.constant(wraps ? 31 : ~0U, 32)};
  d.emit(run, {d.output(0, type)}, inputs, Flow::kMoveBits).steering = 4 | 8;
}

uint32_t looked_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const uint32_t matches = ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
    result |= matches & (0 - (table >> row & 1));
  }
  return result;
}

uint64_t is_zero(const uint64_t* in, uint32_t) { return in[0] == 0 ? 1 : 0; }

void cnot(Decoder& d) {
  const Type type = d.take_type();
  d.scalar(is_zero, d.output(0, type), {d.input(1, type)});
}

// With .and or .or it also combines a predicate with whether the result is not zero.
void lop3(Decoder& d) {
  const Type type = d.take_type();
  const auto operation = d.take_any({"and", "or"});
  const std::vector<ptx::Operand>& pair = d.operand(0).elements;
  if (pair.size() != (operation ? 2U : 0U)) d.refuse();
  const Reg result = d.output(operation ? pair[0] : d.operand(0), type);
  d.lanewise<looked_up>(result, {d.input(1, type), d.input(2, type), d.input(3, type), d.input(4, type)}, Flow::kXor);
  if (!operation) return;
  const Reg truth = d.temporary(1);
  d.scalar(is_zero, truth, {result});
  invert_bits(d, truth, truth);
  combine_bits(d, *operation, d.output(pair[1], kTypeOf<bool>), truth, d.input(5, kTypeOf<bool>));
}

constexpr Opcode kOpcodes[] = {
    {"and", Operation::kAnd, Cost::kInteger, binary_logic<0>}, {"or", Operation::kOr, Cost::kInteger, binary_logic<1>},
    {"xor", Operation::kXor, Cost::kInteger, binary_logic<2>}, {"not", Operation::kNot, Cost::kInteger, complement},
    {"shl", Operation::kShiftLeft, Cost::kInteger, shl},       {"shr", Operation::kShiftRight, Cost::kInteger, shr},
    {"shf", Operation::kFunnelShift, Cost::kInteger, shf},     {"cnot", Operation::kLogic, Cost::kInteger, cnot},
    {"lop3", Operation::kLogic, Cost::kInteger, lop3},
};

}  // namespace

void combine_bits(Decoder& d, size_t operation, Reg to, Reg a, Reg b) {
  if (operation == 0) return emit_logic<std::bit_and<>>(d, Flow::kAnd, to, a, b);
  if (operation == 1) return emit_logic<std::bit_or<>>(d, Flow::kOr, to, a, b);
  emit_logic<std::bit_xor<>>(d, Flow::kXor, to, a, b);
}

void invert_bits(Decoder& d, Reg to, Reg from) { combine_bits(d, 2, to, from, d.constant(~uint64_t{0}, d.bits(to))); }

std::span<const Opcode> bit_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
