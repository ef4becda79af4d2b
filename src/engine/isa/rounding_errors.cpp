// Errors are found with error-free transformations in the value's own type, so a float is shadowed by about 48 bits
// and a double by about 106, at vector speed.
#include "engine/isa/rounding_errors.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <numbers>

#include "engine/access.hpp"
#include "engine/grid.hpp"
#include "engine/isa/lanewise.hpp"
#include "engine/rounding_error.hpp"
#include "engine/unset.hpp"

namespace warpwise::engine {
namespace {

template <class T>
struct Tracked {
  T value, error;
};

// a + b - result, exactly, if `result` is near the rounded sum.
template <class T>
T sum_residue(T a, T b, T result) {
  const T sum = a + b, b_part = sum - a;
  return (sum - result) + ((a - (sum - b_part)) + (b - b_part));
}
template <class T>
T inherited_by_product(Tracked<T> a, Tracked<T> b) {
  return std::fma(a.value + a.error, b.error, b.value * a.error);
}

template <class T>
T of_sum(T r, Tracked<T> a, Tracked<T> b) {
  return sum_residue(a.value, b.value, r) + (a.error + b.error);
}
template <class T>
T of_difference(T r, Tracked<T> a, Tracked<T> b) {
  return of_sum(r, a, {-b.value, -b.error});
}
template <class T>
T of_product(T r, Tracked<T> a, Tracked<T> b) {
  return std::fma(a.value, b.value, -r) + inherited_by_product(a, b);
}
template <class T>
T of_fused(T r, Tracked<T> a, Tracked<T> b, Tracked<T> c) {
  const T product = a.value * b.value;
  return (sum_residue(product, c.value, r) + std::fma(a.value, b.value, -product)) +
         (inherited_by_product(a, b) + c.error);
}
template <class T>
T of_quotient(T r, Tracked<T> a, Tracked<T> b) {
  return (std::fma(-r, b.value, a.value) + std::fma(-r, b.error, a.error)) / (b.value + b.error);
}
template <class T>
T of_reciprocal(T r, Tracked<T> a) {
  return of_quotient<T>(r, {1, 0}, a);
}
template <class T>
T of_root(T r, Tracked<T> a) {
  return (std::fma(-r, r, a.value) + a.error) / (r + std::sqrt(std::max<T>(a.value + a.error, 0)));
}
template <class T>
T of_reciprocal_root(T r, Tracked<T> a) {
  const T root = std::sqrt(a.value);
  return of_reciprocal<T>(r, {root, of_root(root, a)});
}
// The approximate functions pass their argument's error on, to first order, and add none.
template <class T>
T of_power_of_two(T r, Tracked<T> a) {
  return r * a.error * std::numbers::ln2_v<T>;
}
template <class T>
T of_logarithm(T, Tracked<T> a) {
  return a.error / a.value * std::numbers::log2e_v<T>;
}
template <class T>
T of_negation(T, Tracked<T> a) {
  return -a.error;
}
template <class T>
T of_choice(T r, Tracked<T> a, Tracked<T> b) {
  const T own = r == a.value    ? a.error
                : r == b.value  ? b.error
                : r == -a.value ? -a.error
                : r == -b.value ? -b.error
                                : T{0};
  // Exact arithmetic may have chosen the other, as when a variance that came out negative is clamped to zero.
  const Tracked<T> other = r == a.value ? b : a;
  const T to_other = (other.value - r) + other.error;
  const bool overtakes = (other.value < r) ? to_other > own : (other.value > r) & (to_other < own);
  return overtakes & ((r == a.value) | (r == b.value)) ? to_other : own;
}
template <class T>
T of_opaque(T, Tracked<T>) {
  return 0;
}
template <class To, class From>
To of_conversion(To r, Tracked<From> a) {
  return static_cast<To>((double{a.value} - r) + a.error);
}

template <class T>
T relative_error(Tracked<T> x) {
  return x.error == 0 ? 0 : std::abs(x.error / x.value);
}

// The absolute value or the square of a difference measures a misfit, and a solver drives that down to rounding error
// on purpose.
template <class T>
bool measures_misfit(const Op& op, std::span<const Tracked<T>> inputs) {
  const ErrorRule rule = op.node->error;
  if (rule == ErrorRule::kSelect) return op.site->facts.is(Operation::kAbsolute);
  const bool multiplies =
      rule == ErrorRule::kMultiply || (rule == ErrorRule::kFusedMultiplyAdd && inputs[2].value >= 0);
  return multiplies && inputs[0].value == inputs[1].value && relative_error(inputs[0]) > kLossThreshold<T> / 4;
}

// Whether good inputs gave a bad result only because their errors were magnified a little, as they are step after step
// in a chaotic system. No line is to blame for that, and a wider type would merely put it off. Digits are lost for a
// reason where they cancel all at once, or where roundings pile up.
template <class T, class From>
bool drifts(const Op& op, Tracked<T> result, std::span<const Tracked<From>> inputs) {
  constexpr T kLeastCancellation = 64, kMostPileUp = 1.01;
  const ErrorRule rule = op.node->error;
  const bool adds = rule == ErrorRule::kAdd || rule == ErrorRule::kSubtract;
  const T error = std::abs(result.error);
  T worst = 0;
  for (const Tracked<From>& in : inputs) worst = std::max<T>(worst, relative_error(in));
  if (adds || rule == ErrorRule::kFusedMultiplyAdd || rule == ErrorRule::kAtomicAdd) {
    const bool first_dominates = inputs.size() == 2 && std::abs(inputs[0].error) > std::abs(inputs[1].error);
    const Tracked<From>& term = first_dominates ? inputs.front() : inputs.back();
    const T added = error - std::abs(term.error);
    // A compensated sum relies on the errors of its terms cancelling.
    if (adds && -added > error) return false;
    if (2 * std::abs(added) < error) worst = relative_error(term);
    const bool only_rounded = std::abs(added) <= 2 * std::numeric_limits<T>::epsilon() * std::abs(result.value);
    if (only_rounded && relative_error(result) < kMostPileUp * worst) return false;
  }
  return worst <= kLossThreshold<T> && relative_error(result) < kLeastCancellation * worst;
}

// The rare lanes: those that are not finite, or have lost most of their digits. Returns the error to keep.
template <class T, class From>
[[gnu::noinline]] T examine(const Op& op, Warp& warp, unsigned lane, T result, T error,
                            std::span<const Tracked<From>> inputs) {
  const auto any = [&](auto holds) { return std::ranges::any_of(inputs, holds); };
  const bool fed = any([](auto in) { return !std::isfinite(in.value) && std::isfinite(in.error); });
  if (fed) warp.block->grid->fed_non_finite.store(true, std::memory_order_relaxed);
  if (std::isfinite(result)) {
    if (!std::isfinite(error)) return 0;
    if (measures_misfit(op, inputs)) return inputs.size() == 3 ? inputs[2].error : 0;
    if (drifts(op, Tracked<T>{result, error}, inputs)) return 0;
    if (has_lost_digits(result, error) && !any([](auto in) { return has_lost_digits(in.value, in.error); })) {
      warp.lossy_site = warp.blame(op.site, lane_bit(lane));
    }
    return error;
  }
  if (fed) return 0;
  if (std::isinf(result)) return std::numeric_limits<T>::infinity();
  for (const Tracked<From>& in : inputs) {
    if (std::isnan(in.value)) return nan_born_at<T>(birthplace(in.error));
  }
  return nan_born_at<T>(origin_at(*warp.blame(op.site, lane_bit(lane)), warp, Origin::Source::kArithmetic));
}

template <class T, class From>
[[gnu::noinline]] void examine_lanes(const Op& op, Warp& warp, LaneMask lanes, T* errors, size_t count) {
  for (unsigned lane : EachLane(lanes)) {
    std::array<Tracked<From>, 3> inputs;
    for (size_t at = 0; at < count; ++at) {
      inputs[at] = {warp.cells<From>(op.at[2 + at])[lane], warp.cells<From>(op.at[2 + count + at])[lane]};
    }
    errors[lane] =
        examine<T, From>(op, warp, lane, warp.cells<T>(op.at[1])[lane], errors[lane], {inputs.data(), count});
  }
}

template <class T>
inline bool is_ordinary(T value, T error) {
  return (std::abs(error) <= kLossThreshold<T> * std::abs(value)) & (std::abs(value) <= std::numeric_limits<T>::max());
}

template <auto Rule, class T, class From, size_t... Index>
inline void apply(const Op& op, Warp& warp, LaneMask lanes, std::index_sequence<Index...>) {
  constexpr size_t kCount = sizeof...(Index);
  const T* results = warp.cells<T>(op.at[1]);
  const From* const values[] = {warp.cells<From>(op.at[2 + Index])...};
  const From* const inherited[] = {warp.cells<From>(op.at[2 + kCount + Index])...};
  alignas(64) T errors[kLanes];
  BitsOf<T> unusual = 0;
  for_all_lanes([&](unsigned lane) {
    errors[lane] = Rule(results[lane], Tracked<From>{values[Index][lane], inherited[Index][lane]}...);
    unusual |= is_ordinary(results[lane], errors[lane]) ? 0 : kLaneBits<BitsOf<T>>[lane];
  });
  if ((unusual & lanes) != 0) examine_lanes<T, From>(op, warp, unusual & lanes, errors, kCount);
  write_lanes<T>(warp, op.at[0], lanes, [&](unsigned lane) { return errors[lane]; });
}

template <auto Rule, size_t Count, class T, class From = T>
void track(const Op& op, Warp& warp, LaneMask lanes) {
  apply<Rule, T, From>(op, warp, lanes, std::make_index_sequence<Count>{});
}

template <class T, class Integer>
void track_integer(const Op& op, Warp& warp, LaneMask lanes) {
  const Input<T> results(warp, op.at[1]);
  const Input<Integer> values(warp, op.at[2]);
  using Exact = std::conditional_t<sizeof(Integer) == 4, double, long double>;
  write_lanes<T>(warp, op.at[0], lanes,
                 [=](unsigned lane) { return static_cast<T>(static_cast<Exact>(values[lane]) - results[lane]); });
}

// The node's own handler, and then its rule, for when some lane needs a closer look. The result goes by way of a
// stand-in, since it may replace an input.
template <auto Rule, size_t Count, class T>
[[gnu::noinline]] void compute_then_track(const Op& op, Warp& warp, LaneMask lanes) {
  const uint32_t result = warp.code->registers[warp.code->shadow_scratch[0][sizeof(T) / 4]].place;
  Op part = op;
  part.at[0] = result;
  std::copy_n(op.at + 2, Count, part.at + 1);
  std::any_cast<Handler>(op.node->detail)(part, warp, lanes);
  part = op;
  std::tie(part.at[0], part.at[1]) = std::pair(op.at[1], result);
  vectorised<track<Rule, Count, T>>(warp.block->grid->machine.options().vector_path)(part, warp, lanes);
  warp.block->blend[sizeof(T) == 8](warp.cells<T>(op.at[0]), warp.cells<T>(result), lanes);
}

template <auto Value, auto Rule, class T, size_t... Index>
inline void apply_both(const Op& op, Warp& warp, LaneMask lanes, std::index_sequence<Index...>) {
  constexpr size_t kCount = sizeof...(Index);
  const T* const values[] = {warp.cells<T>(op.at[2 + Index])...};
  const T* const inherited[] = {warp.cells<T>(op.at[2 + kCount + Index])...};
  alignas(64) T results[kLanes], errors[kLanes];
  BitsOf<T> unusual = 0;
  for_all_lanes([&](unsigned lane) {
    results[lane] = Value(values[Index][lane]...);
    errors[lane] = Rule(results[lane], Tracked<T>{values[Index][lane], inherited[Index][lane]}...);
    // These rules make the error of a result that is not finite NaN or infinite, and so fail this test too.
    unusual |=
        kLossThreshold<T> * std::abs(results[lane]) - std::abs(errors[lane]) >= 0 ? 0 : kLaneBits<BitsOf<T>>[lane];
  });
  if ((unusual & lanes) != 0) return compute_then_track<Rule, kCount, T>(op, warp, lanes);
  write_lanes<T>(warp, op.at[0], lanes, [&](unsigned lane) { return results[lane]; });
  write_lanes<T>(warp, op.at[1], lanes, [&](unsigned lane) { return errors[lane]; });
}

template <auto Value, auto Rule, size_t Count, class T>
void compute_and_track(const Op& op, Warp& warp, LaneMask lanes) {
  apply_both<Value, Rule, T>(op, warp, lanes, std::make_index_sequence<Count>{});
}

template <class Operation, class T>
T plainly(T a, T b) {
  return Operation{}(a, b);
}
template <class T>
T plainly_fused(T a, T b, T c) {
  return std::fma(a, b, c);
}

template <class T>
Handler joint_handler_for(ErrorRule rule, VectorPath path) {
  if (rule == ErrorRule::kAdd) return vectorised<compute_and_track<plainly<std::plus<>, T>, of_sum<T>, 2, T>>(path);
  if (rule == ErrorRule::kSubtract)
    return vectorised<compute_and_track<plainly<std::minus<>, T>, of_difference<T>, 2, T>>(path);
  if (rule == ErrorRule::kMultiply)
    return vectorised<compute_and_track<plainly<std::multiplies<>, T>, of_product<T>, 2, T>>(path);
  if (rule == ErrorRule::kFusedMultiplyAdd)
    return vectorised<compute_and_track<plainly_fused<T>, of_fused<T>, 3, T>>(path);
  return nullptr;
}

template <class T>
void load_errors(const Op& op, Warp& warp, LaneMask lanes) {
  const size_t count = op.displacement;
  const std::span<const Access> parts = warp.block->latest;
  const bool whole = parts.size() == 1 && parts[0].lanes == lanes && parts[0].storage->errors() != nullptr;
  for (size_t at = 0; at < count && !whole; ++at) write_lanes<T>(warp, op.at[at], lanes, [](unsigned) { return T{0}; });
  for (const Access& access : parts) {
    const uint8_t* plane = access.storage->errors();
    if (plane == nullptr) continue;
    if (warp.lossy_origin == 0) warp.lossy_origin = access.storage->lossy_origin.load(std::memory_order_relaxed);
    for (size_t at = 0; at < count; ++at) {
      const uint8_t* from = plane + access.base + at * sizeof(T);
      const auto error_at = [from](uint32_t offset) { return *reinterpret_cast<const T*>(from + offset); };
      if (access.pattern == Access::Pattern::kUniform) {
        write_lanes<T>(warp, op.at[at], access.lanes, [error = error_at(0)](unsigned) { return error; });
      } else if (access.lanes == kAllLanes && access.pattern == Access::Pattern::kConsecutive && count == 1) {
        write_lanes<T>(warp, op.at[at], kAllLanes,
                       [=](unsigned lane) { return reinterpret_cast<const T*>(from)[lane]; });
      } else if (sizeof(T) == 4 && access.shape != 0 && shape_of(access).windows == Shape::Windows::kFit) {
        gather_by_windows(shape_of(access), from, warp.cells<T>(op.at[at]));
      } else {
        write_lanes<T>(warp, op.at[at], access.lanes, [&](unsigned lane) { return error_at(access.offsets[lane]); });
      }
    }
  }
}

// Leaves word, with the storage, of where the values stored in it lost their digits.
template <class T>
[[gnu::noinline]] void pass_on_blame(const Op& op, Warp& warp, const Access& access, const T* values, const T* errors) {
  if (std::ranges::none_of(std::span(kLaneBits<uint32_t>), [&](LaneMask bit) {
        return (access.lanes & bit) != 0 && has_lost_digits(values[first_lane(bit)], errors[first_lane(bit)]);
      })) {
    return;
  }
  if (warp.lossy_site != nullptr) {
    warp.lossy_origin = origin_at(*std::exchange(warp.lossy_site, nullptr), warp, Origin::Source::kArithmetic);
  }
  if (warp.lossy_origin == 0)
    warp.lossy_origin = origin_at(*warp.blame(op.site, access.lanes), warp, Origin::Source::kArithmetic);
  access.storage->lossy_origin.store(warp.lossy_origin, std::memory_order_relaxed);
}

inline uint8_t* error_plane(const Access& access, unsigned size) {
  if ((access.storage->error_sizes.load(std::memory_order_relaxed) & size) == 0) access.storage->error_sizes |= size;
  return access.storage->error_plane() + access.base;
}

// The mode is the size of the floats that the values are made of.
template <class T>
void store_errors(const Op& op, Warp& warp, LaneMask) {
  const size_t count = op.displacement;
  for (const Access& access : warp.block->latest) {
    for (size_t at = 0; at < count; ++at) {
      const T *values = warp.cells<T>(op.at[at]), *errors = warp.cells<T>(op.at[count + at]);
      BitsOf<T> inexact = 0, unusual = 0;
      for_all_lanes([&](unsigned lane) {
        inexact |= errors[lane] == 0 ? 0 : kLaneBits<BitsOf<T>>[lane];
        unusual |= is_ordinary(values[lane], errors[lane]) ? 0 : kLaneBits<BitsOf<T>>[lane];
      });
      if ((inexact & access.lanes) == 0 && access.storage->errors() == nullptr) continue;
      if ((unusual & access.lanes) != 0) pass_on_blame(op, warp, access, values, errors);
      uint8_t* to = error_plane(access, op.node->mode) + at * sizeof(T);
      if (access.lanes == kAllLanes && access.pattern == Access::Pattern::kConsecutive && count == 1) {
        for_all_lanes([=](unsigned lane) { reinterpret_cast<T*>(to)[lane] = errors[lane]; });
      } else {
        for (unsigned lane : EachLane(access.lanes)) *reinterpret_cast<T*>(to + access.offsets[lane]) = errors[lane];
      }
      // A literal infinity that is left for later launches is as deliberate as one from the host.
      for (unsigned lane : EachLane(access.space == Space::kGlobal ? unusual & access.lanes : 0)) {
        if (errors[lane] == -std::numeric_limits<T>::infinity()) *reinterpret_cast<T*>(to + access.offsets[lane]) = 0;
      }
    }
  }
}

// Errors add in any order, so the sum's error is right although it is not updated together with the sum.
template <class T>
void add_errors(const Op& op, Warp& warp, LaneMask) {
  const T *olds = warp.cells<T>(op.at[0]), *addends = warp.cells<T>(op.at[1]), *inherited = warp.cells<T>(op.at[2]);
  for (const Access& access : warp.block->latest) {
    for (unsigned lane : EachLane(access.lanes)) {
      const T sum = olds[lane] + addends[lane];
      const T added = sum_residue(olds[lane], addends[lane], sum) + inherited[lane];
      if (added == 0) continue;
      std::atomic_ref<T> error(*reinterpret_cast<T*>(error_plane(access, sizeof(T)) + access.offsets[lane]));
      const bool finite = std::isfinite(sum) && std::isfinite(added);
      const T before = finite ? error.fetch_add(added) : error.load();
      if (finite && is_ordinary(sum, before + added)) continue;
      const Tracked<T> inputs[] = {{olds[lane], before}, {addends[lane], inherited[lane]}};
      const T after = examine<T, T>(op, warp, lane, sum, before + added, inputs);
      if (!finite) error = after;
      if (warp.lossy_site == nullptr && access.storage->lossy_origin != 0) continue;
      std::array<T, kLanes> sums{}, errors{};
      std::tie(sums[lane], errors[lane]) = std::pair(sum, after);
      pass_on_blame(op, warp, access, sums.data(), errors.data());
    }
  }
}

template <class T>
Handler handler_for(ErrorRule rule, unsigned input_bits, VectorPath path) {
  using Other = std::conditional_t<sizeof(T) == 4, double, float>;
  switch (rule) {
    case ErrorRule::kAdd:
      return vectorised<track<of_sum<T>, 2, T>>(path);
    case ErrorRule::kSubtract:
      return vectorised<track<of_difference<T>, 2, T>>(path);
    case ErrorRule::kMultiply:
      return vectorised<track<of_product<T>, 2, T>>(path);
    case ErrorRule::kFusedMultiplyAdd:
      return vectorised<track<of_fused<T>, 3, T>>(path);
    case ErrorRule::kDivide:
      return vectorised<track<of_quotient<T>, 2, T>>(path);
    case ErrorRule::kReciprocal:
      return vectorised<track<of_reciprocal<T>, 1, T>>(path);
    case ErrorRule::kRoot:
      return vectorised<track<of_root<T>, 1, T>>(path);
    case ErrorRule::kReciprocalRoot:
      return vectorised<track<of_reciprocal_root<T>, 1, T>>(path);
    case ErrorRule::kPowerOfTwo:
      return track<of_power_of_two<T>, 1, T>;
    case ErrorRule::kLogarithm:
      return track<of_logarithm<T>, 1, T>;
    case ErrorRule::kNegate:
      return track<of_negation<T>, 1, T>;
    case ErrorRule::kSelect:
      return vectorised<track<of_choice<T>, 2, T>>(path);
    case ErrorRule::kConvert:
      return vectorised<track<of_conversion<T, Other>, 1, T, Other>>(path);
    case ErrorRule::kConvertSigned:
      return input_bits == 64 ? track_integer<T, int64_t> : track_integer<T, int32_t>;
    case ErrorRule::kConvertUnsigned:
      return input_bits == 64 ? track_integer<T, uint64_t> : track_integer<T, uint32_t>;
    case ErrorRule::kLoad:
      return vectorised<load_errors<T>>(path);
    case ErrorRule::kStore:
      return vectorised<store_errors<T>>(path);
    case ErrorRule::kAtomicAdd:
      return add_errors<T>;
    default:
      return track<of_opaque<T>, 1, T>;
  }
}

}  // namespace

Handler joint_handler(ErrorRule rule, unsigned bits, VectorPath path) {
  return bits == 64 ? joint_handler_for<double>(rule, path) : joint_handler_for<float>(rule, path);
}

Handler rounding_error_handler(ErrorRule rule, unsigned result_bits, unsigned input_bits, VectorPath path) {
  return result_bits == 64 ? handler_for<double>(rule, input_bits, path) : handler_for<float>(rule, input_bits, path);
}

}  // namespace warpwise::engine
