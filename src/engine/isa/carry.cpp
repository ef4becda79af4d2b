// Extended-precision arithmetic, which passes a carry from one instruction to the next.
//
// The hardware subtracts by adding the complement, so after a subtraction the flag is set when there was no borrow.
// That shows only where a program mixes additions and subtractions in one chain.
#include "engine/isa/integer.hpp"
#include "engine/isa/mode.hpp"

namespace warpwise::engine::integer {
namespace {

struct CarryMode {
  uint8_t bits;
  bool subtracts, gives_carry;
};

uint64_t add_with_flag(const uint64_t* in, CarryMode mode) {
  const uint64_t addend = (mode.subtracts ? ~in[1] : in[1]) & low_ones(mode.bits);
  const unsigned __int128 sum = static_cast<unsigned __int128>(in[0]) + addend + (in[2] & 1);
  return static_cast<uint64_t>(mode.gives_carry ? sum >> mode.bits : sum);
}

// addc, subc and madc.
bool reads_carry(const Decoder& d) { return d.instruction.opcode.ends_with('c'); }

}  // namespace

bool uses_carry(const Decoder& d) { return reads_carry(d) || d.has("cc"); }

void add_with_carry(Decoder& d, Type type, Reg a, Reg b, bool subtracts) {
  if (type.bits < 32) d.refuse();
  if (type.bits == 64) d.site().cost = Cost::kIntegerWide;
  const std::vector<Reg> inputs = {a, b, reads_carry(d) ? d.carry() : d.constant(subtracts ? 1 : 0, 32)};
  const auto bits = static_cast<uint8_t>(type.bits);
  const Reg sum = d.temporary(bits);
  scalar<add_with_flag>(d, CarryMode{bits, subtracts, false}, sum, inputs, Flow::kUpward);
  if (d.take("cc")) scalar<add_with_flag>(d, CarryMode{bits, subtracts, true}, d.carry(), inputs);
  d.copy(d.output(0, type), sum);
}

}  // namespace warpwise::engine::integer
