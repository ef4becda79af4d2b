#include "checks/precision/policy.hpp"

#include <algorithm>
#include <limits>

namespace warpwise::checks {
namespace {

using engine::ErrorRule;
using engine::Tracked;

template <class T>
T relative_error(Tracked<T> x) {
  return x.error == 0 ? 0 : std::abs(x.error / x.value);
}

// The absolute value or the square of a difference measures a misfit, and a solver drives that down to rounding error
// on purpose.
template <class T>
bool measures_misfit(const engine::Site& site, ErrorRule rule, std::span<const Tracked<T>> inputs) {
  if (rule == ErrorRule::kSelect) return site.facts.is(engine::Operation::kAbsolute);
  const bool multiplies =
      rule == ErrorRule::kMultiply || (rule == ErrorRule::kFusedMultiplyAdd && inputs[2].value >= 0);
  return multiplies && inputs[0].value == inputs[1].value && relative_error(inputs[0]) > kLossThreshold<T> / 4;
}

// Whether good inputs gave a bad result only because their errors were magnified a little, as they are step after step
// in a chaotic system. No line is to blame for that, and a wider type would merely put it off. Digits are lost for a
// reason where they cancel all at once, or where roundings pile up.
template <class T, class From>
bool drifts(ErrorRule rule, Tracked<T> result, std::span<const Tracked<From>> inputs) {
  constexpr T kLeastCancellation = 64, kMostPileUp = 1.01;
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

template <class T, class From>
engine::Verdict judge_computation(const engine::Computation<T, From>& computation) {
  const auto& [site, rule, result, inputs] = computation;
  if (measures_misfit(*site, rule, inputs))
    return inputs.size() == 3 ? engine::Verdict::kKeepAddend : engine::Verdict::kDrop;
  if (drifts(rule, result, inputs)) return engine::Verdict::kDrop;
  const auto is_spoiled = [](auto x) { return has_lost_digits(x.value, x.error); };
  return is_spoiled(result) && std::ranges::none_of(inputs, is_spoiled) ? engine::Verdict::kBlame
                                                                        : engine::Verdict::kKeep;
}

// Adding a huge literal is how code rounds to an integer on purpose, and x - floor(x) how it wraps round.
bool rounds_on_purpose(const engine::Addition& addition) {
  const double size = std::abs(addition.literal.value_or(0)), last_fraction = addition.bits == 64 ? 0x1p52 : 0x1p23;
  return addition.subtracts_whole_number || (size >= last_fraction && size < 2 * last_fraction);
}

}  // namespace

engine::PrecisionPolicy precision_policy() {
  return {
      .rounds_on_purpose = rounds_on_purpose,
      .judge =
          [](const engine::AnyComputation& any) {
            return std::visit([](const auto& computation) { return judge_computation(computation); }, any);
          },
      .has_lost_digits =
          [](const engine::AnyTracked& any) {
            return std::visit([](auto x) { return has_lost_digits(x.value, x.error); }, any);
          },
  };
}

}  // namespace warpwise::checks
