// Lifts the meaning of an instruction for one thread to a whole warp, once for each vector path.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "engine/code/simd.hpp"
#include "engine/code/vector.hpp"
#include "engine/execute/block.hpp"

namespace warpwise::engine {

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
  using Bits = std::conditional_t<sizeof(Cell<T>) == 8, uint64_t, uint32_t>;
  Cell<T>* results = lanes == kAllLanes ? to : reinterpret_cast<Cell<T>*>(warp.block->spill);
  for_all_lanes([=](unsigned lane) { results[lane] = static_cast<Cell<T>>(value(lane)); });
  if (lanes != kAllLanes) blend_lanes<Bits>(to, results, lanes);
}

template <class T>
inline void clear_lanes(Warp& warp, uint32_t place, LaneMask lanes) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  Bits* to = warp.cells<Bits>(place);
  if (lanes == kAllLanes) return simd::fill<kLanes * sizeof(Bits)>(to, 0);
  for_all_lanes([=](unsigned lane) { to[lane] &= ~lane_filter<Bits>(lanes, lane); });
}

// The handler for a function of one thread's values. The function also runs on the garbage in idle lanes, so it must
// not trap. A predicate result is xor-ed with the op's inversion, which makes negation free.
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
      using Bits = std::conditional_t<((sizeof(Arguments) == 8) && ...), uint64_t, uint32_t>;
      Bits value = 0;
      for_all_lanes([&](unsigned lane) { value |= (Bits{0} - Meaning(inputs[lane]...)) & kLaneBits<Bits>[lane]; });
      write_predicate(warp, op.at[0], lanes, value ^ op.inversion);
    } else {
      write_lanes<Result>(warp, op.at[0], lanes, [=](unsigned lane) { return Meaning(inputs[lane]...); });
    }
  }
};

}  // namespace warpwise::engine
