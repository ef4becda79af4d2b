// Lets a rare instruction keep its modifiers in a small struct, which travels as its node's mode.
#pragma once

#include <cstring>
#include <type_traits>

#include "engine/isa/decoder.hpp"

namespace warpwise::engine {

template <class Mode>
uint32_t pack_mode(const Mode& mode) {
  static_assert(sizeof(Mode) <= sizeof(uint32_t) && std::is_trivially_copyable_v<Mode>);
  uint32_t bits = 0;
  std::memcpy(&bits, &mode, sizeof mode);
  return bits;
}

template <class Mode>
Mode unpack_mode(uint32_t bits) {
  Mode mode;
  std::memcpy(static_cast<void*>(&mode), &bits, sizeof mode);
  return mode;
}

template <class Mode, uint64_t (*Meaning)(const uint64_t*, Mode)>
uint64_t with_mode(const uint64_t* inputs, uint32_t bits) {
  return Meaning(inputs, unpack_mode<Mode>(bits));
}

// Decoder::scalar for a function that takes such a struct.
template <auto Meaning, class Mode>
Node& scalar(Decoder& d, Mode mode, Reg output, std::vector<Reg> inputs, Flow flow = Flow::kArithmetic) {
  return d.scalar(with_mode<Mode, Meaning>, output, std::move(inputs), pack_mode(mode), flow);
}

constexpr uint64_t low_ones(uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// An integer type of any width up to 64 bits.
struct IntegerFormat {
  uint8_t bits = 32;
  bool is_signed = false;

  static IntegerFormat of(Type type) { return {static_cast<uint8_t>(type.bits), type.kind == Type::Class::kSigned}; }

  // The value of the low bits of a word.
  __int128 value(uint64_t word) const {
    const bool negative = is_signed && (word >> (bits - 1) & 1) != 0;
    return negative ? static_cast<__int128>(static_cast<int64_t>(word | ~low_ones(bits))) : word & low_ones(bits);
  }
  // That of one of several that are packed in it.
  int64_t element(uint64_t word, unsigned index) const { return static_cast<int64_t>(value(word >> index * bits)); }

  uint64_t saturate(__int128 number) const {
    const __int128 most = low_ones(is_signed ? bits - 1 : bits), least = is_signed ? -most - 1 : 0;
    return static_cast<uint64_t>(number < least ? least : number > most ? most : number);
  }
};

}  // namespace warpwise::engine
