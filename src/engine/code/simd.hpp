// Vectors of eight words, for loops that the compiler would not vectorise by itself. They take the instructions of the
// path that they are inlined into (vector.hpp).
#pragma once

#include <cstdint>
#include <cstring>

// Paths pass vectors in different registers, so whatever takes or returns one by value must always be inlined. The
// compiler warns of that also where it is.
#pragma GCC diagnostic ignored "-Wpsabi"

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

}  // namespace warpwise::engine::simd
