// The handlers that move rounding errors to and from memory. Each goes where the op before it went.
#include <atomic>

#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/lane_transfer.hpp"
#include "engine/isa/rounding_errors.hpp"
#include "engine/isa/unusual_errors.hpp"
#include "engine/shadow/error_rules.hpp"

namespace warpwise::engine {
namespace {

template <class T, unsigned Count>
void load_errors(const Op& op, Warp& warp, LaneMask lanes) {
  const std::span<const Access> parts = warp.block->accesses.latest();
  const bool whole = parts.size() == 1 && parts[0].lanes == lanes && parts[0].storage->errors() != nullptr;
  if (!whole) {
    for (size_t at = 0; at < Count; ++at) clear_lanes<T>(warp, op.at[at], lanes);
    if (parts.size() == 1 && parts[0].lanes == lanes) return;
  }
  for (const Access& access : parts) {
    const uint8_t* plane = access.storage->errors();
    if (plane == nullptr) continue;
    if (warp.lossy_origin == 0) warp.lossy_origin = access.storage->lossy_origin.load(std::memory_order_relaxed);
    gather_lanes<T, Count>(access, plane, warp, op.at);
  }
}

// Leaves word, with the storage, of where the values that these lanes store in it lost their digits.
template <class T>
[[gnu::noinline]] void pass_on_blame(const Op& op, Warp& warp, const Access& access, LaneMask lanes, const T* values,
                                     const T* errors) {
  const PrecisionPolicy& policy = warp.block->grid->machine.options().precision_policy;
  bool lost = false;
  for (LaneMask left = lanes; left != 0 && !lost; left &= left - 1) {
    const Tracked<T> stored{values[first_lane(left)], errors[first_lane(left)]};
    lost = std::abs(stored.error) > kNotableError<T> * std::abs(stored.value) && policy.has_lost_digits(stored);
  }
  if (!lost) return;
  if (warp.lossy_site != nullptr) {
    warp.lossy_origin = origin_at(*std::exchange(warp.lossy_site, nullptr), warp, Origin::Source::kArithmetic);
  }
  if (warp.lossy_origin == 0)
    warp.lossy_origin = origin_at(*warp.blame(op.site, access.lanes), warp, Origin::Source::kArithmetic);
  access.storage->lossy_origin.store(warp.lossy_origin, std::memory_order_relaxed);
}

inline uint8_t* error_plane(const Access& access, unsigned size) {
  if ((access.storage->error_sizes.load(std::memory_order_relaxed) & size) == 0) access.storage->error_sizes |= size;
  return access.storage->error_plane();
}

template <class T>
[[gnu::noinline]] void look_at_stored(const Op& op, Warp& warp, const Access& access, LaneMask unusual,
                                      size_t element) {
  const T *values = warp.cells<T>(op.at[element]), *errors = warp.cells<T>(op.at[op.elements + element]);
  pass_on_blame(op, warp, access, unusual, values, errors);
  // A literal infinity that is left for later launches is as deliberate as one from the host.
  uint8_t* to = access.storage->errors() + access.base + element * sizeof(T);
  for (unsigned lane : EachLane(access.space == Space::kGlobal ? unusual : 0)) {
    if (errors[lane] == -std::numeric_limits<T>::infinity()) *reinterpret_cast<T*>(to + access.offsets[lane]) = 0;
  }
}

template <class T, unsigned Count>
void store_errors(const Op& op, Warp& warp, LaneMask) {
  for (const Access& access : warp.block->accesses.latest()) {
    BitsOf<T> inexact = 0;
    for (size_t at = 0; at < Count && access.storage->errors() == nullptr; ++at) {
      const T* errors = warp.cells<T>(op.at[Count + at]);
      for_all_lanes([&](unsigned lane) { inexact |= errors[lane] == 0 ? 0 : kLaneBits<BitsOf<T>>[lane]; });
    }
    if ((inexact & access.lanes) == 0 && access.storage->errors() == nullptr) continue;
    scatter_lanes<T, Count>(access, error_plane(access, op.node->float_bytes), warp, op.at + Count);
    for (size_t at = 0; at < Count; ++at) {
      const T *values = warp.cells<T>(op.at[at]), *errors = warp.cells<T>(op.at[Count + at]);
      BitsOf<T> unusual = 0;
      for_all_lanes(
          [&](unsigned lane) { unusual |= is_ordinary(values[lane], errors[lane]) ? 0 : kLaneBits<BitsOf<T>>[lane]; });
      if ((unusual & access.lanes) != 0) look_at_stored<T>(op, warp, access, unusual & access.lanes, at);
    }
  }
}

// One lane of an atomic addition whose sum is not ordinary. Returns the error to keep.
template <class T>
[[gnu::noinline]] T look_at_sum(const Op& op, Warp& warp, const Access& access, unsigned lane, T before, T added) {
  const T *olds = warp.cells<T>(op.at[0]), *addends = warp.cells<T>(op.at[1]);
  alignas(64) T befores[kLanes] = {}, sums[kLanes] = {}, errors[kLanes] = {};
  std::tie(befores[lane], sums[lane], errors[lane]) = std::tuple(before, olds[lane] + addends[lane], before + added);
  const Tracked<const T*> inputs[] = {{olds, befores}, {addends, warp.cells<T>(op.at[2])}};
  examine_errors<T, T>(op, warp, lane_bit(lane), sums, errors, inputs);
  if (warp.lossy_site != nullptr || access.storage->lossy_origin == 0)
    pass_on_blame(op, warp, access, lane_bit(lane), sums, errors);
  return errors[lane];
}

// Errors add in any order, so the sum's error is right although it is not updated together with the sum.
template <class T>
void add_errors(const Op& op, Warp& warp, LaneMask) {
  const T *olds = warp.cells<T>(op.at[0]), *addends = warp.cells<T>(op.at[1]), *inherited = warp.cells<T>(op.at[2]);
  alignas(64) T sums[kLanes], added[kLanes];
  BitsOf<T> inexact = 0;
  for_all_lanes([&](unsigned lane) {
    sums[lane] = olds[lane] + addends[lane];
    added[lane] = rounding_of_sum(olds[lane], addends[lane], sums[lane]) + inherited[lane];
    inexact |= added[lane] == 0 ? 0 : kLaneBits<BitsOf<T>>[lane];
  });
  for (const Access& access : warp.block->accesses.latest()) {
    if ((inexact & access.lanes) == 0) continue;
    uint8_t* plane = error_plane(access, sizeof(T)) + access.base;
    const bool exclusive = is_exclusive(*warp.block, access);
    for (unsigned lane : EachLane(inexact & access.lanes)) {
      T& place = *reinterpret_cast<T*>(plane + access.offsets[lane]);
      const std::atomic_ref<T> error(place);
      const bool finite = std::isfinite(added[lane]);  // It is not if the sum is not.
      const T before = !finite     ? error.load()
                       : exclusive ? std::exchange(place, place + added[lane])
                                   : error.fetch_add(added[lane]);
      if (finite && is_ordinary(sums[lane], before + added[lane])) continue;
      const T after = look_at_sum(op, warp, access, lane, before, added[lane]);
      if (!finite) error = after;
    }
  }
}

template <class T, unsigned Count>
Handler handler_for(ErrorRule rule, VectorPath path) {
  if (rule == ErrorRule::kAtomicAdd) return vectorised<add_errors<T>>(path);
  return rule == ErrorRule::kLoad ? vectorised<load_errors<T, Count>>(path) : vectorised<store_errors<T, Count>>(path);
}

}  // namespace

Handler memory_error_handler(ErrorRule rule, unsigned bits, size_t elements, VectorPath path) {
  if (bits == 64) return elements == 2 ? handler_for<double, 2>(rule, path) : handler_for<double, 1>(rule, path);
  return (elements == 4   ? handler_for<float, 4>
          : elements == 2 ? handler_for<float, 2>
                          : handler_for<float, 1>)(rule, path);
}

}  // namespace warpwise::engine
