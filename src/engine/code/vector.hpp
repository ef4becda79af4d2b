// Loops over the lanes of a warp, compiled once for each kind of vector unit.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "engine/code/lanes.hpp"

namespace warpwise::engine {

enum class VectorPath : uint8_t { kPortable, kAvx2, kAvx512 };

// The widest path that this processor has.
VectorPath best_vector_path();
// That one, unless WARPWISE_VECTOR says portable, avx2 or avx512. Throws std::runtime_error for any other word, or for
// a path that the processor lacks.
VectorPath chosen_vector_path();

// The same code, compiled for each instruction set with everything that it calls inlined.
template <auto Body, class Signature = decltype(+Body)>
struct Paths;
template <auto Body, class Result, class... Arguments>
struct Paths<Body, Result (*)(Arguments...)> {
  [[gnu::flatten]] static Result portable(Arguments... arguments) { return Body(arguments...); }
#ifdef __x86_64__
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] static Result avx2(Arguments... arguments) {
    return Body(arguments...);
  }
  [[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2,popcnt")]] static Result avx512(
      Arguments... arguments) {
    return Body(arguments...);
  }
#endif
};

template <auto Body>
decltype(+Body) vectorised([[maybe_unused]] VectorPath path) {
#ifdef __x86_64__
  if (path == VectorPath::kAvx512) return Paths<Body>::avx512;
  if (path == VectorPath::kAvx2) return Paths<Body>::avx2;
#endif
  return Paths<Body>::portable;
}

// A loop for the compiler to vectorise: no lane may read what another writes.
template <class Body>
inline void for_all_lanes(Body body) {
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (unsigned lane = 0; lane < kLanes; ++lane) body(lane);
}

// Testing against a table vectorises on every path; shifting by the lane does not.
template <class T>
alignas(64) inline constexpr std::array<T, kLanes> kLaneBits = [] {
  std::array<T, kLanes> bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

// All ones in the chosen lanes, and zero in the others.
template <class T>
inline T lane_filter(LaneMask lanes, unsigned lane) {
  return (T{lanes} & kLaneBits<T>[lane]) != 0 ? ~T{0} : T{0};
}

// The lanes that pass a test of values of T's size.
template <class T, class Test>
inline LaneMask lanes_where(Test test) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  Bits lanes = 0;
  for_all_lanes([&](unsigned lane) { lanes |= test(lane) ? kLaneBits<Bits>[lane] : 0; });
  return lanes;
}

template <class T>
void blend_lanes(void* to, const void* from, LaneMask lanes) {
  for_all_lanes([=](unsigned lane) {
    const T fresh = static_cast<const T*>(from)[lane], old = static_cast<T*>(to)[lane];
    static_cast<T*>(to)[lane] = old ^ ((fresh ^ old) & lane_filter<T>(lanes, lane));
  });
}

}  // namespace warpwise::engine
