// The float and double forms of the arithmetic instructions, which arithmetic.cpp chooses by type.
#pragma once

#include "engine/decode/decoder.hpp"

namespace warpwise::engine::floating {

void add(Decoder& d, Type type);
void sub(Decoder& d, Type type);
void mul(Decoder& d, Type type);
void fma(Decoder& d, Type type);
void div(Decoder& d, Type type);
void abs(Decoder& d, Type type);
void neg(Decoder& d, Type type);
void min(Decoder& d, Type type);
void max(Decoder& d, Type type);
void copysign(Decoder& d, Type type);
void rcp(Decoder& d, Type type);
void sqrt(Decoder& d, Type type);
void rsqrt(Decoder& d, Type type);
void sin(Decoder& d, Type type);
void cos(Decoder& d, Type type);
void lg2(Decoder& d, Type type);
void ex2(Decoder& d, Type type);
void tanh(Decoder& d, Type type);

// Writes `from` to `to`, limited to [0, 1].
void saturate(Decoder& d, Reg to, Reg from);

}  // namespace warpwise::engine::floating
