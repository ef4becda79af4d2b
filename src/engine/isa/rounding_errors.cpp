#include "engine/isa/rounding_errors.hpp"

#include <algorithm>
#include <functional>

#include "engine/isa/lanewise.hpp"
#include "engine/isa/unusual_errors.hpp"
#include "engine/shadow/error_rules.hpp"

namespace warpwise::engine {
namespace {

// The op's inputs begin at its third operand, and their errors follow them.
template <class From, size_t... Index>
std::array<Tracked<const From*>, sizeof...(Index)> inputs_of(const Op& op, const Warp& warp,
                                                             std::index_sequence<Index...>) {
  return {{{warp.cells<From>(op.at[2 + Index]), warp.cells<From>(op.at[2 + sizeof...(Index) + Index])}...}};
}

template <auto Rule, class T, class From, size_t... Index>
inline void apply(const Op& op, Warp& warp, LaneMask lanes, std::index_sequence<Index...> indices) {
  const T* results = warp.cells<T>(op.at[1]);
  const auto inputs = inputs_of<From>(op, warp, indices);
  alignas(64) T errors[kLanes];
  BitsOf<T> unusual = 0;
  for_all_lanes([&](unsigned lane) {
    errors[lane] = Rule(results[lane], Tracked<From>{inputs[Index].value[lane], inputs[Index].error[lane]}...);
    unusual |= is_ordinary(results[lane], errors[lane]) ? 0 : kLaneBits<BitsOf<T>>[lane];
  });
  if ((unusual & lanes) != 0) [[unlikely]] {
    const auto again = inputs_of<From>(op, warp, indices);
    examine_errors<T, From>(op, warp, unusual & lanes, results, errors, again);
  }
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
  if constexpr (sizeof(Integer) == 8) {
    constexpr uint64_t kLargestExact = uint64_t{1} << (std::numeric_limits<T>::digits - 1);
    uint64_t all = 0;
    for_all_lanes([&](unsigned lane) { all |= values[lane] & lane_filter<uint64_t>(lanes, lane); });
    if (all <= kLargestExact) return clear_lanes<T>(warp, op.at[0], lanes);
  }
  write_lanes<T>(warp, op.at[0], lanes,
                 [=](unsigned lane) { return static_cast<T>(static_cast<Exact>(values[lane]) - results[lane]); });
}

// Only the node's own handler makes the hardware's NaNs. Its result goes by way of a stand-in, since it may replace an
// input.
template <class T>
[[gnu::noinline]] void mend_nans(const Op& op, Warp& warp, size_t count, T* results) {
  Op own = op;
  own.at[0] = warp.code->registers[warp.code->shadow_scratch[0][sizeof(T) / 4]].place;
  std::copy_n(op.at + 2, count, own.at + 1);
  (*std::any_cast<Handler>(&op.node->detail))(own, warp, kAllLanes);
  std::copy_n(warp.cells<T>(own.at[0]), kLanes, results);
}

template <auto Value, auto Rule, class T, size_t... Index>
inline void apply_both(const Op& op, Warp& warp, LaneMask lanes, std::index_sequence<Index...> indices) {
  const auto inputs = inputs_of<T>(op, warp, indices);
  alignas(64) T results[kLanes], errors[kLanes];
  BitsOf<T> unusual = 0;
  for_all_lanes([&](unsigned lane) {
    results[lane] = Value(inputs[Index].value[lane]...);
    errors[lane] = Rule(results[lane], Tracked<T>{inputs[Index].value[lane], inputs[Index].error[lane]}...);
    // These rules make the error of a result that is not finite NaN or infinite, and so fail this test too.
    const T margin = std::fma(kNotableError<T>, std::abs(results[lane]), -std::abs(errors[lane]));
    unusual |= margin >= 0 ? 0 : kLaneBits<BitsOf<T>>[lane];
  });
  if ((unusual & lanes) != 0) [[unlikely]] {
    BitsOf<T> nans = 0;
    for_all_lanes([&](unsigned lane) { nans |= std::isnan(results[lane]) ? kLaneBits<BitsOf<T>>[lane] : 0; });
    if ((nans & lanes) != 0) mend_nans(op, warp, sizeof...(Index), results);
    const auto again = inputs_of<T>(op, warp, indices);
    examine_errors<T, T>(op, warp, unusual & lanes, results, errors, again);
  }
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
  if (rule == ErrorRule::kAdd)
    return vectorised<compute_and_track<plainly<std::plus<>, T>, of_nearest_sum<T>, 2, T>>(path);
  if (rule == ErrorRule::kSubtract)
    return vectorised<compute_and_track<plainly<std::minus<>, T>, of_nearest_difference<T>, 2, T>>(path);
  if (rule == ErrorRule::kMultiply)
    return vectorised<compute_and_track<plainly<std::multiplies<>, T>, of_product<T>, 2, T>>(path);
  if (rule == ErrorRule::kFusedMultiplyAdd)
    return vectorised<compute_and_track<plainly_fused<T>, of_fused<T>, 3, T>>(path);
  return nullptr;
}

template <class T>
Handler handler_for(ErrorRule rule, size_t inputs, unsigned input_bits, VectorPath path) {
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
      return vectorised<track<of_power_of_two<T>, 1, T>>(path);
    case ErrorRule::kLogarithm:
      return vectorised<track<of_logarithm<T>, 1, T>>(path);
    case ErrorRule::kNegate:
      return vectorised<track<of_negation<T>, 1, T>>(path);
    case ErrorRule::kSelect:
      return inputs == 1 ? vectorised<track<of_sign_change<T>, 1, T>>(path)
                         : vectorised<track<of_choice<T>, 2, T>>(path);
    case ErrorRule::kConvert:
      return vectorised<track<of_conversion<T, Other>, 1, T, Other>>(path);
    case ErrorRule::kConvertSigned:
      return input_bits == 64 ? vectorised<track_integer<T, int64_t>>(path)
                              : vectorised<track_integer<T, int32_t>>(path);
    case ErrorRule::kConvertUnsigned:
      return input_bits == 64 ? vectorised<track_integer<T, uint64_t>>(path)
                              : vectorised<track_integer<T, uint32_t>>(path);
    default:
      return vectorised<track<of_opaque<T>, 1, T>>(path);
  }
}

}  // namespace

Handler joint_handler(ErrorRule rule, unsigned bits, VectorPath path) {
  return bits == 64 ? joint_handler_for<double>(rule, path) : joint_handler_for<float>(rule, path);
}

Handler rounding_error_handler(ErrorRule rule, unsigned result_bits, size_t inputs, unsigned input_bits,
                               VectorPath path) {
  return (result_bits == 64 ? handler_for<double> : handler_for<float>)(rule, inputs, input_bits, path);
}

}  // namespace warpwise::engine
