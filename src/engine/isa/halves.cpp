#include "engine/isa/halves.hpp"

#include "engine/isa/floating.hpp"
#include "engine/isa/half_bits.hpp"

namespace warpwise::engine {
namespace {

uint32_t half_of(uint32_t whole, uint32_t shift) { return whole >> (shift & 16) & 0xFFFF; }
uint32_t joined(uint32_t low, uint32_t high) { return high << 16 | (low & 0xFFFF); }

// `infinity` is also the mask of the exponent.
uint32_t flushed_half(uint32_t bits, uint32_t infinity) { return (bits & infinity) == 0 ? bits & kHalfSign : bits; }

}  // namespace

std::vector<Reg> split_halves(Decoder& d, Reg whole) {
  const std::vector<Reg> halves = {d.temporary(16), d.temporary(16)};
  for (size_t at = 0; at < 2; ++at) {
    d.lanewise<half_of>(halves[at], {whole, d.constant(16 * at, 32)}, Flow::kMoveBits).steering = 2;
  }
  return halves;
}

void join_halves(Decoder& d, Reg whole, Reg low, Reg high) { d.lanewise<joined>(whole, {low, high}, Flow::kMoveBits); }

void for_each_element(Decoder& d, unsigned elements, Reg to, const std::vector<Reg>& inputs,
                      const std::function<void(Reg, std::vector<Reg>)>& emit) {
  if (elements == 1) return emit(to, inputs);
  std::vector<Reg> lows, highs;
  for (const Reg input : inputs) {
    const std::vector<Reg> halves = split_halves(d, input);
    lows.push_back(halves[0]);
    highs.push_back(halves[1]);
  }
  const Reg low = d.temporary(16), high = d.temporary(16);
  emit(low, std::move(lows));
  emit(high, std::move(highs));
  join_halves(d, to, low, high);
}

Reg widen(Decoder& d, FloatFormat format, Reg from) {
  if (!FloatType{format}.is_half()) return from;
  const Reg to = d.temporary(32);
  if (format == FloatFormat::kF16) {
    d.lanewise<from_f16>(to, {from});
  } else {
    join_halves(d, to, d.constant(0, 16), from);
  }
  return to;
}

void narrow(Decoder& d, FloatFormat format, Reg to, Reg from) {
  if (format == FloatFormat::kF16) {
    d.lanewise<to_f16>(to, {from});
  } else if (format == FloatFormat::kBf16) {
    d.lanewise<to_bf16>(to, {from});
  } else if (to != from) {
    d.copy(to, from);
  }
}

Reg flush_subnormals(Decoder& d, FloatFormat format, Reg from) {
  if (format == FloatFormat::kF64) return from;
  const Reg to = d.temporary(layout_of(format).bits());
  if (format == FloatFormat::kF32) {
    d.lanewise<floating::flushed>(to, {from}).error = ErrorRule::kSelect;
  } else {
    d.lanewise<flushed_half>(to, {from, d.constant(layout_of(format).infinity(), 32)});
  }
  return to;
}

}  // namespace warpwise::engine
