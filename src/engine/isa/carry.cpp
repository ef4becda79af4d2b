// Extended-precision arithmetic, which passes a carry from one instruction to the next.
//
// The hardware subtracts by adding the complement, so after a subtraction the flag is set when there was no borrow.
// That shows only where a program mixes additions and subtractions in one chain.
#include "engine/isa/integer.hpp"
#include "engine/isa/mode.hpp"

namespace warpwise::engine::integer {
namespace {

// `flip` is all ones for a subtraction.
template <class T>
T sum_with_flag(T a, T b, uint32_t flag, T flip) {
  return a + (b ^ flip) + (flag & 1);
}
template <class T>
uint32_t carry_of(T a, T b, uint32_t flag, T flip) {
  const T addend = b ^ flip;
  return ((a & addend) | ((a | addend) & ~sum_with_flag(a, b, flag, flip))) >> (8 * sizeof(T) - 1);
}

// addc, subc and madc.
bool reads_carry(const Decoder& d) { return d.instruction.opcode.ends_with('c'); }

}  // namespace

bool uses_carry(const Decoder& d) { return reads_carry(d) || d.has("cc"); }

void add_with_carry(Decoder& d, Type type, Reg a, Reg b, bool subtracts) {
  if (type.bits < 32) d.refuse();
  if (type.bits == 64) d.site().cost = Cost::kIntegerWide;
  const std::vector<Reg> inputs = {a, b, reads_carry(d) ? d.carry() : d.constant(subtracts ? 1 : 0, 32),
                                   d.constant(subtracts ? low_ones(type.bits) : 0, type.bits)};
  const Reg sum = d.temporary(type.bits);
  d.dispatch<uint32_t, uint64_t>({Type::Class::kUnsigned, type.bits}, [&]<class T>() {
    d.lanewise<sum_with_flag<T>>(sum, inputs, Flow::kUpward);
    if (d.take("cc")) d.lanewise<carry_of<T>>(d.carry(), inputs);
  });
  d.copy(d.output(0, type), sum);
}

}  // namespace warpwise::engine::integer
