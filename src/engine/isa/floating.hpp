// The floating-point forms of the arithmetic instructions, which arithmetic.cpp chooses by type.
#pragma once

#include <bit>
#include <cmath>

#include "engine/isa/decoder.hpp"
#include "engine/isa/float_format.hpp"

namespace warpwise::engine::floating {

void add(Decoder& d, FloatType type);
void sub(Decoder& d, FloatType type);
void mul(Decoder& d, FloatType type);
void fma(Decoder& d, FloatType type);
void div(Decoder& d, FloatType type);
void abs(Decoder& d, FloatType type);
void neg(Decoder& d, FloatType type);
void min(Decoder& d, FloatType type);
void max(Decoder& d, FloatType type);
void copysign(Decoder& d, FloatType type);
void rcp(Decoder& d, FloatType type);
void sqrt(Decoder& d, FloatType type);
void rsqrt(Decoder& d, FloatType type);
void sin(Decoder& d, FloatType type);
void cos(Decoder& d, FloatType type);
void lg2(Decoder& d, FloatType type);
void ex2(Decoder& d, FloatType type);
void tanh(Decoder& d, FloatType type);

// Takes .rn, .rz, .rm or .rp.
std::optional<Rounding> take_rounding(Decoder& d);
// The type of the register that holds it.
Type register_type(FloatType type);
// Limits a float or a double to [0, 1].
Reg saturate(Decoder& d, Reg from);

// Single precision has one NaN for every result. Double precision passes on an operand's, made quiet.
template <class T>
T canonical(T value) {
  if constexpr (sizeof(T) == 4) return std::isnan(value) ? std::bit_cast<float>(0x7FFFFFFF) : value;
  return value;
}

// What .ftz makes of an operand.
inline float flushed(float a) { return std::abs(a) < 0x1p-126F ? std::copysign(0.0F, a) : a; }

// Of two NaNs the hardware passes on a certain one, and a processor whichever the compiler put first.
template <class T>
T unless_nan(T preferred, T operand) {
  if constexpr (sizeof(T) == 8) return std::isnan(preferred) ? preferred : operand;
  return operand;
}

template <class T>
T fused(T a, T b, T c) {
  const T addend = unless_nan(b, c);
  return canonical(std::fma(unless_nan(addend, a), b, addend));
}

}  // namespace warpwise::engine::floating
