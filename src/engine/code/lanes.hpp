// Sets of a warp's lanes.
#pragma once

#include <bit>
#include <cstdint>

namespace warpwise::engine {

inline constexpr unsigned kLanes = 32;

using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned first_lane(LaneMask lanes) { return std::countr_zero(lanes); }
constexpr LaneMask lanes_below(unsigned count) { return count >= kLanes ? kAllLanes : lane_bit(count) - 1; }
constexpr unsigned lane_count(LaneMask lanes) { return lanes == kAllLanes ? kLanes : std::popcount(lanes); }

// for (unsigned lane : EachLane(mask))
class EachLane {
 public:
  constexpr explicit EachLane(LaneMask lanes) : left_(lanes) {}
  constexpr EachLane begin() const { return *this; }
  static constexpr EachLane end() { return EachLane(0); }
  constexpr unsigned operator*() const { return first_lane(left_); }
  constexpr void operator++() { left_ &= left_ - 1; }
  constexpr bool operator==(const EachLane&) const = default;

 private:
  LaneMask left_;
};

}  // namespace warpwise::engine
