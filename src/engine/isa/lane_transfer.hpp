// Moves the lanes of a sound access between registers and a plane: a storage's bytes, or a shadow that lies like them.
// Each lane has `Count` values of type T, one for each register.
#pragma once

#include <cstring>

#include "engine/execute/access.hpp"
#include "engine/isa/lanewise.hpp"

namespace warpwise::engine {

template <unsigned Count, class Body>
inline void for_lanes(unsigned first, Body body) {
#ifndef __clang__
#pragma GCC ivdep
#endif
#pragma GCC unroll 1
  for (size_t at = 0; at < Count; ++at) body(first + at, at);
}

// All 32 lanes. Those that take no part get whatever is easiest.
template <class T, unsigned Count>
inline void gather_all_lanes(const Access& access, const uint8_t* from, const std::array<Cell<T>*, Count>& to) {
  constexpr uint32_t kWidth = Count * sizeof(T);
  const auto at = [from](uint32_t offset) { return reinterpret_cast<const T*>(from + offset); };
  if (access.pattern == Access::Pattern::kUniform) {
    for (unsigned element = 0; element < Count; ++element) {
      for_all_lanes([&, value = static_cast<Cell<T>>(at(0)[element])](unsigned lane) { to[element][lane] = value; });
    }
    return;
  }
  const uint64_t before = first_lane(access.lanes) * kWidth;
  const bool in_a_row = access.pattern == Access::Pattern::kConsecutive &&
                        (access.lanes == kAllLanes ||
                         (access.base >= before && access.base - before + kLanes * kWidth <= access.storage->size()));
  alignas(64) T staged[kLanes * Count];
  const T* row = in_a_row ? reinterpret_cast<const T*>(from - before) : staged;
  if (!in_a_row && Count > 1) {
    for (unsigned lane = 0; lane < kLanes; ++lane) std::memcpy(staged + lane * Count, at(access.offsets[lane]), kWidth);
  }
  if (in_a_row || Count > 1) {
    for_all_lanes([&](unsigned lane) {
      for (unsigned element = 0; element < Count; ++element)
        to[element][lane] = static_cast<Cell<T>>(row[size_t{lane} * Count + element]);
    });
  } else if (sizeof(T) == 4 && access.arrangement != 0 &&
             arrangement_of(access).windows == Arrangement::Windows::kFit) {
    gather_by_windows(arrangement_of(access), from, to[0]);
  } else if (sizeof(T) >= 4 && (access.follows | kOctetLeaders) == kAllLanes) {
    for (unsigned first = 0; first < kLanes; first += kOctet) {
      for_lanes<kOctet>(first, [&, run = at(access.offsets[first])](size_t lane, size_t index) {
        to[0][lane] = static_cast<Cell<T>>(run[index]);
      });
    }
  } else if ((access.repeats | kOctetLeaders) == kAllLanes) {
    for (unsigned first = 0; first < kLanes; first += kOctet) {
      for_lanes<kOctet>(first, [&, value = static_cast<Cell<T>>(*at(access.offsets[first]))](size_t lane, size_t) {
        to[0][lane] = value;
      });
    }
  } else {
    for_all_lanes([&](unsigned lane) { to[0][lane] = static_cast<Cell<T>>(*at(access.offsets[lane])); });
  }
}

template <class T, unsigned Count>
inline void gather_lanes(const Access& access, const uint8_t* plane, Warp& warp, const uint32_t* places) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const LaneMask lanes = access.lanes;
  alignas(64) Cell<T> spill[Count][kLanes];
  std::array<Cell<T>*, Count> to;
  for (unsigned at = 0; at < Count; ++at) to[at] = lanes == kAllLanes ? warp.cells<Cell<T>>(places[at]) : spill[at];
  gather_all_lanes<T, Count>(access, plane + access.base, to);
  for (unsigned at = 0; at < Count && lanes != kAllLanes; ++at)
    blend_lanes<Bits>(warp.cells<Bits>(places[at]), spill[at], lanes);
}

// Of the lanes that share an address, the last wins.
template <class T, unsigned Count>
inline void scatter_lanes(const Access& access, uint8_t* plane, const Warp& warp, const uint32_t* places) {
  std::array<const Cell<T>*, Count> from;
  for (unsigned element = 0; element < Count; ++element) from[element] = warp.cells<Cell<T>>(places[element]);
  const auto store_lane = [&](size_t lane, T* place) {
    for (unsigned element = 0; element < Count; ++element) place[element] = static_cast<T>(from[element][lane]);
  };
  const auto at = [&, to = plane + access.base](unsigned lane) {
    return reinterpret_cast<T*>(to + access.offsets[lane]);
  };
  if (access.lanes == kAllLanes && access.pattern == Access::Pattern::kConsecutive) {
    return for_all_lanes([&, row = at(0)](unsigned lane) { store_lane(lane, row + size_t{lane} * Count); });
  }
  if (access.lanes == kAllLanes && access.follows == 0) {
    for (unsigned lane = 0; lane < kLanes; ++lane) store_lane(lane, at(lane));
    return;
  }
  for (LaneMask left = access.lanes & ~(access.repeats >> 1); left != 0;) {
    const unsigned first = first_lane(left);
    if (begins_octet(access.follows, first)) {
      for_lanes<kOctet>(first,
                        [&, run = at(first)](size_t lane, size_t index) { store_lane(lane, run + index * Count); });
      left &= ~(lanes_below(kOctet) << first);
    } else {
      store_lane(first, at(first));
      left &= left - 1;
    }
  }
}

// Whether every byte of an access of that width is set.
template <uint32_t Width>
inline bool is_wholly_set(const Access& access) {
  if (access.base + access.span <= access.storage->set_prefix()) return true;
  using Unit =
      std::conditional_t<Width == 1, uint8_t,
                         std::conditional_t<Width == 2, uint16_t, std::conditional_t<Width == 4, uint32_t, uint64_t>>>;
  constexpr unsigned kUnits = Width / sizeof(Unit);
  const uint8_t* plane = access.storage->set_plane() + access.base;
  Unit all = ~Unit{0};
  const auto add = [&](uint32_t offset) {
    for (unsigned unit = 0; unit < kUnits; ++unit) all &= reinterpret_cast<const Unit*>(plane + offset)[unit];
  };
  if (access.pattern == Access::Pattern::kUniform) {
    add(0);
  } else if (access.span == kLanes * Width && access.pattern == Access::Pattern::kConsecutive) {
    for (size_t unit = 0; unit < kLanes * kUnits; ++unit) all &= reinterpret_cast<const Unit*>(plane)[unit];
  } else {
    for (const uint32_t offset : access.offsets) add(offset);
  }
  return all == static_cast<Unit>(~Unit{0}) || is_set_beyond_prefix(access);
}

}  // namespace warpwise::engine
