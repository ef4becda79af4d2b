// The integer forms of the arithmetic instructions, which arithmetic.cpp chooses by type.
#pragma once

#include "engine/isa/decoder.hpp"

namespace warpwise::engine::integer {

void add(Decoder& d, Type type);
void sub(Decoder& d, Type type);
void mul(Decoder& d, Type type);
void mad(Decoder& d, Type type);
void mul24(Decoder& d, Type type);
void mad24(Decoder& d, Type type);
void sad(Decoder& d, Type type);
void div(Decoder& d, Type type);
void rem(Decoder& d, Type type);
void abs(Decoder& d, Type type);
void neg(Decoder& d, Type type);
void min(Decoder& d, Type type);
void max(Decoder& d, Type type);
void add_pairs(Decoder& d, Type element);
void min_pairs(Decoder& d, Type element);
void max_pairs(Decoder& d, Type element);

// Whether the instruction reads or writes the carry flag.
bool uses_carry(const Decoder& d);
// Ends such an instruction: writes a + b or a - b to its first operand.
void add_with_carry(Decoder& d, Type type, Reg a, Reg b, bool subtracts);

}  // namespace warpwise::engine::integer
