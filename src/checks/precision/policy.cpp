#include "checks/precision/policy.hpp"

#include <array>
#include <limits>

#include "engine/code/simd.hpp"

namespace warpwise::checks {
namespace {

using engine::ErrorRule;
namespace simd = engine::simd;

// Judges as many neighbouring lanes as fill a vector. The instruction has `Count` inputs.
template <class T, size_t Count>
class LaneJudge {
 public:
  using Values = typename simd::Of<T>::Vector;
  using Mask = typename simd::Of<T>::Mask;

  [[gnu::always_inline]] LaneJudge(const engine::Computation<T>& computation, unsigned first)
      : computation_(computation), result_(computation.result, first) {
    for (size_t at = 0; at < Count; ++at) inputs_[at] = {computation.inputs[at], first};
  }

  // The absolute value or the square of a difference measures a misfit, and a solver drives that down to rounding error
  // on purpose.
  [[gnu::always_inline]] Mask measures_misfit() const {
    if (computation_.rule == ErrorRule::kSelect)
      return computation_.site->facts.is(engine::Operation::kAbsolute) ? ~Mask{} : Mask{};
    const Mask squares = (inputs_[0].value == inputs_[Count > 1].value) & (inputs_[0].relative > kLossThreshold<T> / 4);
    if (Count == 3) return squares & (inputs_.back().value >= 0);
    return computation_.rule == ErrorRule::kMultiply ? squares : Mask{};
  }

  // Whether good inputs gave a bad result only because their errors were magnified a little, as they are step after
  // step in a chaotic system. No line is to blame for that, and a wider type would merely put it off. Digits are lost
  // for a reason where they cancel all at once, or where roundings pile up.
  [[gnu::always_inline]] Mask drifts() const {
    constexpr T kLeastCancellation = 64, kMostPileUp = 1.01;
    const bool adds = computation_.rule == ErrorRule::kAdd || computation_.rule == ErrorRule::kSubtract;
    Values worst{};
    for (const Operand& in : inputs_) worst = simd::max(in.relative, worst);
    Mask has_reason{};
    if (adds || Count == 3 || computation_.rule == ErrorRule::kAtomicAdd) {
      const Operand &first = inputs_.front(), &last = inputs_.back();
      const Mask first_dominates = Count == 2 ? first.size_of_error > last.size_of_error : Mask{};
      const Values added = result_.size_of_error - (first_dominates ? first.size_of_error : last.size_of_error);
      // A compensated sum relies on the errors of its terms cancelling.
      if (adds) has_reason = -added > result_.size_of_error;
      worst = 2 * simd::abs(added) < result_.size_of_error ? (first_dominates ? first.relative : last.relative) : worst;
      const Mask only_rounded = simd::abs(added) <= 2 * std::numeric_limits<T>::epsilon() * simd::abs(result_.value);
      has_reason |= only_rounded & (result_.relative < kMostPileUp * worst);
    }
    return ~has_reason & (worst <= kLossThreshold<T>)&(result_.relative < kLeastCancellation * worst);
  }

  [[gnu::always_inline]] Mask loses_digits() const {
    Mask loses = result_.has_lost_digits();
    for (const Operand& in : inputs_) loses &= ~in.has_lost_digits();
    return loses;
  }

 private:
  struct Operand {
    Operand() = default;
    [[gnu::always_inline]] Operand(engine::Tracked<const T*> lanes, unsigned first)
        : value(simd::load<Values>(lanes.value + first)),
          error(simd::load<Values>(lanes.error + first)),
          size_of_error(simd::abs(error)),
          relative(error == 0 ? 0 : simd::abs(error / value)) {}

    // As in policy.hpp.
    [[gnu::always_inline]] Mask has_lost_digits() const {
      const Values size = simd::abs(value);
      return (size_of_error > kLossThreshold<T> * size) & ~(simd::abs(value + error) <= size * kCompensationResidue<T>);
    }

    Values value, error, size_of_error, relative;
  };

  const engine::Computation<T>& computation_;
  Operand result_;
  std::array<Operand, Count> inputs_;
};

template <class T, size_t Count>
engine::Verdicts judge_lanes(const engine::Computation<T>& computation) {
  using Mask = typename simd::Of<T>::Mask;
  constexpr unsigned kStep = simd::Of<T>::kCount;
  Mask misfits{}, drifting{}, losing{};
  for (engine::LaneMask left = computation.lanes; left != 0;) {
    const unsigned first = engine::first_lane(left) / kStep * kStep;
    left &= ~(engine::lanes_below(kStep) << first);
    const LaneJudge<T, Count> judge(computation, first);
    const auto bits = simd::load<Mask>(&engine::kLaneBits<engine::BitsOf<T>>[first]);
    misfits |= judge.measures_misfit() & bits;
    drifting |= judge.drifts() & bits;
    losing |= judge.loses_digits() & bits;
  }
  const engine::LaneMask misfit = simd::joined_bits(misfits), excused = misfit | simd::joined_bits(drifting);
  const engine::LaneMask keep_addend = Count == 3 ? misfit : 0;
  return {simd::joined_bits(losing) & ~excused, excused & ~keep_addend, keep_addend};
}

template <class T>
engine::Verdicts judge_computation(const engine::Computation<T>& computation, engine::VectorPath path) {
  const size_t count = computation.inputs.size();
  return (count == 1   ? engine::vectorised<judge_lanes<T, 1>>(path)
          : count == 2 ? engine::vectorised<judge_lanes<T, 2>>(path)
                       : engine::vectorised<judge_lanes<T, 3>>(path))(computation);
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
          [](const engine::AnyComputation& any, engine::VectorPath path) {
            return std::visit([=](const auto& computation) { return judge_computation(computation, path); }, any);
          },
      .has_lost_digits =
          [](const engine::AnyTracked& any) {
            return std::visit([](auto x) { return has_lost_digits(x.value, x.error); }, any);
          },
  };
}

}  // namespace warpwise::checks
