// Lifts the meaning of an instruction for one thread to a whole warp, once for each vector path.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "engine/block.hpp"
#include "engine/machine.hpp"

namespace warpwise::engine {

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

template <class T>
void blend_lanes(void* to, const void* from, LaneMask lanes) {
  for_all_lanes([=](unsigned lane) {
    const T fresh = static_cast<const T*>(from)[lane], old = static_cast<T*>(to)[lane];
    static_cast<T*>(to)[lane] = (T{lanes} & kLaneBits<T>[lane]) != 0 ? fresh : old;
  });
}

// How a register stores a T.
template <class T>
using Cell = std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;

template <class T>
struct Input {
  Input(const Warp& warp, uint32_t place) : cells(warp.cells<Cell<T>>(place)) {}
  T operator[](unsigned lane) const { return static_cast<T>(cells[lane]); }
  const Cell<T>* cells;
};
template <>
struct Input<bool> {
  Input(const Warp& warp, uint32_t place) : mask(warp.predicate(place)) {}
  bool operator[](unsigned lane) const { return (mask & kLaneBits<uint32_t>[lane]) != 0; }
  LaneMask mask;
};

inline void write_predicate(Warp& warp, uint32_t place, LaneMask lanes, LaneMask value) {
  LaneMask& predicate = warp.predicate(place);
  predicate = (predicate & ~lanes) | (value & lanes);
}

// Computes `value(lane)` for all 32 lanes, and keeps those of `lanes`.
template <class T, class Compute>
inline void write_lanes(Warp& warp, uint32_t place, LaneMask lanes, Compute value) {
  Cell<T>* to = warp.cells<Cell<T>>(place);
  Block& block = *warp.block;
  Cell<T>* results = lanes == kAllLanes ? to : reinterpret_cast<Cell<T>*>(block.spill);
  for_all_lanes([=](unsigned lane) { results[lane] = static_cast<Cell<T>>(value(lane)); });
  if (lanes != kAllLanes) block.blend[sizeof(Cell<T>) == 8](to, results, lanes);
}

// The handler for a function of one thread's values. The function also runs on the garbage in idle lanes, so it must
// not trap. A predicate result is xor-ed with the node's displacement, which makes negation free.
template <auto Meaning, class Signature = decltype(+Meaning)>
struct Lanewise;
template <auto Meaning, class Result, class... Arguments>
struct Lanewise<Meaning, Result (*)(Arguments...)> {
  using Output = Result;
  using Inputs = std::tuple<Arguments...>;

  static void run(const Op& op, Warp& warp, LaneMask lanes) {
    bind(op, warp, lanes, std::index_sequence_for<Arguments...>{});
  }

 private:
  template <size_t... Index>
  static void bind(const Op& op, Warp& warp, LaneMask lanes, std::index_sequence<Index...>) {
    compute(op, warp, lanes, Input<Arguments>(warp, op.at[1 + Index])...);
  }
  static void compute(const Op& op, Warp& warp, LaneMask lanes, Input<Arguments>... inputs) {
    if constexpr (std::is_same_v<Result, bool>) {
      LaneMask value = 0;
      for_all_lanes([&](unsigned lane) { value |= (0U - Meaning(inputs[lane]...)) & kLaneBits<uint32_t>[lane]; });
      write_predicate(warp, op.at[0], lanes, value ^ static_cast<LaneMask>(op.displacement));
    } else {
      write_lanes<Result>(warp, op.at[0], lanes, [=](unsigned lane) { return Meaning(inputs[lane]...); });
    }
  }
};

}  // namespace warpwise::engine
