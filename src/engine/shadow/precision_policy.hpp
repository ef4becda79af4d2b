// The engine carries rounding errors along. Which of them matter is for a check to say, by answering these questions.
#pragma once

#include <optional>
#include <span>
#include <variant>

#include "engine/code/code.hpp"
#include "engine/shadow/rounding_error.hpp"

namespace warpwise::engine {

// An addition, a subtraction or a fused multiply-add, as the decoder sees it.
struct Addition {
  unsigned bits = 32;
  std::optional<double> literal;        // Its last term, if that is one.
  bool subtracts_whole_number = false;  // The result of floor or one of its kin.
};

// One lane of one instruction, whose result is finite and has a notable error.
template <class T, class From>
struct Computation {
  const Site* site;
  ErrorRule rule;
  Tracked<T> result;
  std::span<const Tracked<From>> inputs;
};
using AnyComputation = std::variant<Computation<float, float>, Computation<double, double>, Computation<float, double>,
                                    Computation<double, float>>;
using AnyTracked = std::variant<Tracked<float>, Tracked<double>>;

enum class Verdict : uint8_t {
  kKeep,
  kBlame,       // Keep the error, and remember this instruction as the one that lost the digits.
  kDrop,        // Take the result as exact.
  kKeepAddend,  // Take a fused product as exact, and keep the error of what was added to it.
};

// The functions are called on any of the engine's threads. By default every error is kept and nothing is blamed.
struct PrecisionPolicy {
  // If so, its result counts as exact.
  bool (*rounds_on_purpose)(const Addition&) = [](const Addition&) { return false; };
  Verdict (*judge)(const AnyComputation&) = [](const AnyComputation&) { return Verdict::kKeep; };
  // Asked of a stored value with a notable error. If so, its storage remembers the instruction that was last blamed.
  bool (*has_lost_digits)(const AnyTracked&) = [](const AnyTracked&) { return false; };
};

}  // namespace warpwise::engine
