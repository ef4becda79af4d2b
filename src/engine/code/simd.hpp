// Vectors of eight words, for loops that the compiler would not vectorise by itself. They take the instructions of the
// path that they are inlined into (vector.hpp).
#pragma once

#include <cstdint>
#include <cstring>

// Paths pass vectors in different registers, so whatever takes or returns one by value must always be inlined.
namespace warpwise::engine::simd {

inline constexpr unsigned kWidth = 8;

using Floats = float __attribute__((vector_size(4 * kWidth)));
using Integers = int32_t __attribute__((vector_size(4 * kWidth)));
using Words = uint32_t __attribute__((vector_size(4 * kWidth)));
using Quads = uint64_t __attribute__((vector_size(4 * kWidth)));

template <class Vector>
[[gnu::always_inline]] inline Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
[[gnu::always_inline]] inline void store(void* to, const Vector& vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class Vector>
[[gnu::always_inline]] inline bool any(const Vector& vector) {
  const auto quads = reinterpret_cast<Quads>(vector);
  const auto pairs = __builtin_shufflevector(quads, quads, 0, 1) | __builtin_shufflevector(quads, quads, 2, 3);
  return (pairs[0] | pairs[1]) != 0;
}

template <class Vector>
[[gnu::always_inline]] inline Vector max(const Vector& a, const Vector& b) {
  return a > b ? a : b;
}

// For so few bytes, a compiler's memset is a string instruction that takes ten times as long.
template <unsigned Bytes>
[[gnu::always_inline]] inline void fill(void* to, uint8_t value) {
#pragma GCC unroll 8
  for (unsigned at = 0; at < Bytes; at += sizeof(Words))
    store(static_cast<uint8_t*>(to) + at, Words{} + value * 0x01010101U);
}

// As many Ts as fill a vector, and what comparing two such vectors gives.
template <class T>
struct Of {
  typedef T Vector __attribute__((vector_size(4 * kWidth)));  // An alias would lose the attribute.
  using Mask = decltype(Vector{} < Vector{});
  static constexpr unsigned kCount = 4 * kWidth / sizeof(T);
};

template <class Vector>
[[gnu::always_inline]] inline Vector abs(const Vector& vector) {
  using Mask = decltype(vector < 0);
  return reinterpret_cast<Vector>(reinterpret_cast<Mask>(vector) & ~reinterpret_cast<Mask>(-Vector{}));
}

// The low words of all elements, or-ed together.
template <class Vector>
[[gnu::always_inline]] inline uint32_t joined_bits(const Vector& vector) {
  const auto quads = reinterpret_cast<Quads>(vector);
  const auto pairs = __builtin_shufflevector(quads, quads, 0, 1) | __builtin_shufflevector(quads, quads, 2, 3);
  const uint64_t both = pairs[0] | pairs[1];
  return sizeof vector[0] == 8 ? both : both | both >> 32;
}

}  // namespace warpwise::engine::simd
