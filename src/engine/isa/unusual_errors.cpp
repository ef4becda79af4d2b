#include "engine/isa/unusual_errors.hpp"

#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/shadow/error_rules.hpp"

namespace warpwise::engine {
namespace {

template <class T>
using Inputs = std::span<const Tracked<const T*>>;

template <class T>
bool is_finite(T value) {
  return std::abs(value) <= std::numeric_limits<T>::max();
}

template <class T, class Value>
void replace(T* errors, LaneMask lanes, Value value) {
  if (lanes == 0) return;
  for_all_lanes([&](unsigned lane) {
    errors[lane] = pick<T>((lanes & kLaneBits<BitsOf<T>>[lane]) != 0, value(lane), errors[lane]);
  });
}

// Of the lanes whose result is infinite, gives those that have overflowed, here or earlier, the place where they did.
template <class T, class From>
void trace_overflows(const Op& op, Warp& warp, LaneMask lanes, T* errors, Inputs<From> inputs) {
  LaneMask here = lanes;
  for (const auto [value, error] : inputs) {
    // The largest float stands for infinity in many programs.
    here &= lanes_where<From>(
        [value = value](unsigned lane) { return std::abs(value[lane]) < std::numeric_limits<From>::max(); });
    for (unsigned lane :
         EachLane(lanes & lanes_where<From>([error = error](unsigned at) { return std::isnan(error[at]); })))
      errors[lane] = nan_born_at<T>(birthplace(error[lane]));
  }
  const ErrorRule rule = op.node->error;
  if (rule == ErrorRule::kDivide || rule == ErrorRule::kReciprocal || rule == ErrorRule::kReciprocalRoot ||
      rule == ErrorRule::kLogarithm)
    here &= lanes_where<From>([divisor = inputs.back().value](unsigned lane) { return divisor[lane] != 0; });
  if (here == 0) return;
  warp.overflow_site = warp.blame(op.site, here);
  const OriginId origin = origin_at(*warp.overflow_site, warp, Origin::Source::kArithmetic);
  replace(errors, here, [=](unsigned) { return nan_born_at<T>(origin); });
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

// Returns the lanes that it leaves: those whose result and error are finite.
template <class T, class From>
LaneMask settle_non_finite(const Op& op, Warp& warp, LaneMask lanes, const T* results, T* errors, Inputs<From> inputs) {
  // A negative infinity from the host is a mask, and counts as one that the kernel made.
  LaneMask fed = 0;
  for (const auto& in : inputs) {
    fed |= lanes & lanes_where<From>([&](unsigned lane) {
             return !(in.value[lane] <= std::numeric_limits<From>::max()) & is_finite(in.error[lane]);
           });
  }
  if (fed != 0) warp.block->grid->fed_non_finite.store(true, std::memory_order_relaxed);
  const LaneMask finite = lanes_where<T>([&](unsigned lane) { return is_finite(results[lane]); });
  const LaneMask left = lanes & finite & lanes_where<T>([&](unsigned lane) { return is_finite(errors[lane]); });
  replace(errors, lanes & ~left, [](unsigned) { return T{0}; });
  const LaneMask arisen = lanes & ~finite & ~fed;
  if (arisen == 0) return left;

  LaneMask nans = arisen & lanes_where<T>([&](unsigned lane) { return std::isnan(results[lane]); });
  replace(errors, arisen & ~nans, [](unsigned) { return std::numeric_limits<T>::infinity(); });
  if (arisen != nans) trace_overflows<T, From>(op, warp, arisen & ~nans, errors, inputs);
  for (size_t at = 0; at < inputs.size() && nans != 0; ++at) {
    const auto [value, error] = inputs[at];
    const LaneMask passed_on = nans & lanes_where<From>([=](unsigned lane) { return std::isnan(value[lane]); });
    replace(errors, passed_on, [=](unsigned lane) { return nan_born_at<T>(birthplace(error[lane])); });
    nans &= ~passed_on;
  }
  if (nans == 0) return left;
  warp.nan_site = warp.blame(op.site, nans);
  const OriginId origin = origin_at(*warp.nan_site, warp, Origin::Source::kArithmetic);
  replace(errors, nans, [=](unsigned) { return nan_born_at<T>(origin); });
  return left;
}

template <class T>
Verdicts ask_policy(const Op& op, const Warp& warp, LaneMask lanes, const T* results, const T* errors,
                    Inputs<T> inputs) {
  const MachineOptions& options = warp.block->grid->machine.options();
  return options.precision_policy.judge(Computation<T>{op.site, op.node->error, lanes, {results, errors}, inputs},
                                        options.vector_path);
}

template <class T, class From>
void examine(const Op& op, Warp& warp, LaneMask lanes, const T* results, T* errors, Inputs<From> inputs) {
  // An input that is not finite nearly always makes the error so too. The one exception that has an effect, a choice,
  // needs the whole test.
  const LaneMask finite =
      lanes_where<T>([&](unsigned lane) { return is_finite(results[lane]) & is_finite(errors[lane]); });
  if ((lanes & ~finite) != 0 || op.node->error == ErrorRule::kSelect)
    lanes = settle_non_finite<T, From>(op, warp, lanes, results, errors, inputs);
  if (lanes == 0) return;
  Verdicts verdicts;
  if constexpr (std::is_same_v<T, From>) {
    verdicts = ask_policy<T>(op, warp, lanes, results, errors, inputs);
  } else {
    alignas(64) double wide[4][kLanes];
    std::copy_n(results, kLanes, wide[0]);
    std::copy_n(errors, kLanes, wide[1]);
    std::copy_n(inputs[0].value, kLanes, wide[2]);
    std::copy_n(inputs[0].error, kLanes, wide[3]);
    const Tracked<const double*> input{wide[2], wide[3]};
    verdicts = ask_policy<double>(op, warp, lanes, wide[0], wide[1], {&input, 1});
  }
  replace(errors, verdicts.drop & lanes, [](unsigned) { return T{0}; });
  replace(errors, verdicts.keep_addend & lanes, [addend = inputs.back().error](unsigned lane) { return addend[lane]; });
  if ((verdicts.blame & lanes) != 0) blame_loss(op, warp, verdicts.blame & lanes);
}

}  // namespace

template <class T, class From>
void examine_errors(const Op& op, Warp& warp, LaneMask lanes, const T* results, T* errors, Inputs<From> inputs) {
  vectorised<examine<T, From>>(warp.block->grid->machine.options().vector_path)(op, warp, lanes, results, errors,
                                                                                inputs);
}

template void examine_errors(const Op&, Warp&, LaneMask, const float*, float*, Inputs<float>);
template void examine_errors(const Op&, Warp&, LaneMask, const float*, float*, Inputs<double>);
template void examine_errors(const Op&, Warp&, LaneMask, const double*, double*, Inputs<float>);
template void examine_errors(const Op&, Warp&, LaneMask, const double*, double*, Inputs<double>);

}  // namespace warpwise::engine
