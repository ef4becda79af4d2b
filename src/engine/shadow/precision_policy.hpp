// The engine carries rounding errors along. Which of them matter is for a check to say, by answering these questions.
#pragma once

#include <optional>
#include <span>
#include <variant>

#include "engine/code/code.hpp"
#include "engine/code/vector.hpp"
#include "engine/shadow/rounding_error.hpp"

namespace warpwise::engine {

// An addition, a subtraction or a fused multiply-add, as the decoder sees it.
struct Addition {
  unsigned bits = 32;
  std::optional<double> literal;        // Its last term, if that is one.
  bool subtracts_whole_number = false;  // The result of floor or one of its kin.
};

// One instruction, in the lanes whose result is finite and has a notable error. Each array has all 32 lanes. A
// conversion between float and double is shown in doubles.
template <class T>
struct Computation {
  const Site* site;
  ErrorRule rule;
  LaneMask lanes;
  Tracked<const T*> result;
  std::span<const Tracked<const T*>> inputs;
};
using AnyComputation = std::variant<Computation<float>, Computation<double>>;
using AnyTracked = std::variant<Tracked<float>, Tracked<double>>;

// The lanes that are in none of these keep their error.
struct Verdicts {
  LaneMask blame = 0;        // Keep it too, and remember this instruction as the one that lost the digits.
  LaneMask drop = 0;         // Take the result as exact.
  LaneMask keep_addend = 0;  // Take a fused product as exact, and keep the error of what was added to it.
};

// The functions are called on any of the engine's threads. By default every error is kept and nothing is blamed.
struct PrecisionPolicy {
  // If so, its result counts as exact.
  bool (*rounds_on_purpose)(const Addition&) = [](const Addition&) { return false; };
  Verdicts (*judge)(const AnyComputation&, VectorPath) = [](const AnyComputation&, VectorPath) { return Verdicts{}; };
  // Asked of a stored value with a notable error. If so, its storage remembers the instruction that was last blamed.
  bool (*has_lost_digits)(const AnyTracked&) = [](const AnyTracked&) { return false; };
};

}  // namespace warpwise::engine
