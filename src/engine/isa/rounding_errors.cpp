#include "engine/isa/rounding_errors.hpp"

#include <algorithm>
#include <atomic>
#include <functional>

#include "engine/execute/access.hpp"
#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/lanewise.hpp"
#include "engine/shadow/error_rules.hpp"

namespace warpwise::engine {
namespace {

const PrecisionPolicy& policy_of(const Warp& warp) { return warp.block->grid->machine.options().precision_policy; }

// The error of an infinite result, which says where it overflowed if it did, here or earlier.
template <class T, class From>
T trace_overflow(const Op& op, Warp& warp, unsigned lane, std::span<const Tracked<From>> inputs) {
  const ErrorRule rule = op.node->error;
  const bool has_pole = rule == ErrorRule::kDivide || rule == ErrorRule::kReciprocal ||
                        rule == ErrorRule::kReciprocalRoot || rule == ErrorRule::kLogarithm;
  bool here = !has_pole || inputs.back().value != 0;
  for (const Tracked<From>& in : inputs) {
    if (birthplace(in.error) != 0) return nan_born_at<T>(birthplace(in.error));
    // The largest float stands for infinity in many programs.
    here &= std::abs(in.value) < std::numeric_limits<From>::max();
  }
  if (!here) return std::numeric_limits<T>::infinity();
  warp.overflow_site = warp.blame(op.site, lane_bit(lane));
  return nan_born_at<T>(origin_at(*warp.overflow_site, warp, Origin::Source::kArithmetic));
}

// Where digits cancel in many lanes, a few lanes will be just short of the limit, and a later step takes them over it.
// So a later loss takes the blame only if it is about as wide, and a sum counts for more than a product.
void blame_loss(const Op& op, Warp& warp, LaneMask lanes) {
  const ErrorRule rule = op.node->error;
  const bool adds = rule == ErrorRule::kAdd || rule == ErrorRule::kSubtract || rule == ErrorRule::kFusedMultiplyAdd ||
                    rule == ErrorRule::kAtomicAdd;
  const uint32_t weight = lane_count(lanes) * (adds ? 4 : 1);
  if (2 * weight < warp.lossy_weight) return;
  warp.lossy_weight = weight;
  warp.lossy_site = warp.blame(op.site, std::bit_floor(lanes));
}

// The rare lanes: those that are not finite, or have a notable error. Returns the error to keep.
template <class T, class From>
[[gnu::noinline]] T examine(const Op& op, Warp& warp, unsigned lane, T result, T error,
                            std::span<const Tracked<From>> inputs, LaneMask& blamed) {
  // A negative infinity from the host is a mask, and counts as one that the kernel made.
  const bool fed = std::ranges::any_of(
      inputs, [](auto in) { return !(in.value <= std::numeric_limits<From>::max()) && std::isfinite(in.error); });
  if (fed) warp.block->grid->fed_non_finite.store(true, std::memory_order_relaxed);
  if (std::isfinite(result)) {
    if (!std::isfinite(error)) return 0;
    const Computation<T, From> computation{op.site, op.node->error, {result, error}, inputs};
    const Verdict verdict = policy_of(warp).judge(computation);
    if (verdict == Verdict::kDrop) return 0;
    if (verdict == Verdict::kKeepAddend) return inputs.back().error;
    if (verdict == Verdict::kBlame) blamed |= lane_bit(lane);
    return error;
  }
  if (fed) return 0;
  if (std::isinf(result)) return trace_overflow<T>(op, warp, lane, inputs);
  for (const Tracked<From>& in : inputs) {
    if (std::isnan(in.value)) return nan_born_at<T>(birthplace(in.error));
  }
  warp.nan_site = warp.blame(op.site, lane_bit(lane));
  return nan_born_at<T>(origin_at(*warp.nan_site, warp, Origin::Source::kArithmetic));
}

template <class T, class From>
[[gnu::noinline]] void examine_lanes(const Op& op, Warp& warp, LaneMask lanes, T* errors, size_t count) {
  LaneMask blamed = 0;
  for (unsigned lane : EachLane(lanes)) {
    std::array<Tracked<From>, 3> inputs;
    for (size_t at = 0; at < count; ++at) {
      inputs[at] = {warp.cells<From>(op.at[2 + at])[lane], warp.cells<From>(op.at[2 + count + at])[lane]};
    }
    errors[lane] =
        examine<T, From>(op, warp, lane, warp.cells<T>(op.at[1])[lane], errors[lane], {inputs.data(), count}, blamed);
  }
  if (blamed != 0) blame_loss(op, warp, blamed);
}

template <class T>
inline bool is_ordinary(T value, T error) {
  return (std::abs(error) <= kNotableError<T> * std::abs(value)) & (std::abs(value) <= std::numeric_limits<T>::max());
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
        kNotableError<T> * std::abs(results[lane]) - std::abs(errors[lane]) >= 0 ? 0 : kLaneBits<BitsOf<T>>[lane];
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
  const size_t count = op.elements;
  const std::span<const Access> parts = warp.block->accesses.latest();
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
      } else if (sizeof(T) == 4 && access.arrangement != 0 &&
                 arrangement_of(access).windows == Arrangement::Windows::kFit) {
        gather_by_windows(arrangement_of(access), from, warp.cells<T>(op.at[at]));
      } else {
        write_lanes<T>(warp, op.at[at], access.lanes, [&](unsigned lane) { return error_at(access.offsets[lane]); });
      }
    }
  }
}

// Leaves word, with the storage, of where the values stored in it lost their digits.
template <class T>
[[gnu::noinline]] void pass_on_blame(const Op& op, Warp& warp, const Access& access, const T* values, const T* errors) {
  bool lost = false;
  for (LaneMask left = access.lanes; left != 0 && !lost; left &= left - 1) {
    const Tracked<T> stored{values[first_lane(left)], errors[first_lane(left)]};
    lost =
        std::abs(stored.error) > kNotableError<T> * std::abs(stored.value) && policy_of(warp).has_lost_digits(stored);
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
  return access.storage->error_plane() + access.base;
}

template <class T>
void store_errors(const Op& op, Warp& warp, LaneMask) {
  const size_t count = op.elements;
  for (const Access& access : warp.block->accesses.latest()) {
    for (size_t at = 0; at < count; ++at) {
      const T *values = warp.cells<T>(op.at[at]), *errors = warp.cells<T>(op.at[count + at]);
      BitsOf<T> inexact = 0, unusual = 0;
      for_all_lanes([&](unsigned lane) {
        inexact |= errors[lane] == 0 ? 0 : kLaneBits<BitsOf<T>>[lane];
        unusual |= is_ordinary(values[lane], errors[lane]) ? 0 : kLaneBits<BitsOf<T>>[lane];
      });
      if ((inexact & access.lanes) == 0 && access.storage->errors() == nullptr) continue;
      if ((unusual & access.lanes) != 0) pass_on_blame(op, warp, access, values, errors);
      uint8_t* to = error_plane(access, op.node->float_bytes) + at * sizeof(T);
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
  for (const Access& access : warp.block->accesses.latest()) {
    for (unsigned lane : EachLane(access.lanes)) {
      const T sum = olds[lane] + addends[lane];
      const T added = sum_residue(olds[lane], addends[lane], sum) + inherited[lane];
      if (added == 0) continue;
      std::atomic_ref<T> error(*reinterpret_cast<T*>(error_plane(access, sizeof(T)) + access.offsets[lane]));
      const bool finite = std::isfinite(sum) && std::isfinite(added);
      const T before = finite ? error.fetch_add(added) : error.load();
      if (finite && is_ordinary(sum, before + added)) continue;
      const Tracked<T> inputs[] = {{olds[lane], before}, {addends[lane], inherited[lane]}};
      LaneMask blamed = 0;
      const T after = examine<T, T>(op, warp, lane, sum, before + added, inputs, blamed);
      if (blamed != 0) blame_loss(op, warp, blamed);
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
