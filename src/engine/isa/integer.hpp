// The integer forms of the arithmetic instructions, which arithmetic.cpp chooses by type.
#pragma once

#include "engine/decode/decoder.hpp"

namespace warpwise::engine::integer {

void add(Decoder& d, Type type);
void sub(Decoder& d, Type type);
void mul(Decoder& d, Type type);
void mad(Decoder& d, Type type);
void div(Decoder& d, Type type);
void rem(Decoder& d, Type type);
void abs(Decoder& d, Type type);
void neg(Decoder& d, Type type);
void min(Decoder& d, Type type);
void max(Decoder& d, Type type);

}  // namespace warpwise::engine::integer
