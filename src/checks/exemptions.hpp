// Checks emit candidates with their evidence, and one table of named rules says which of them are no mistake.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "engine/code/kernel.hpp"
#include "engine/shadow/origins.hpp"
#include "report/finding.hpp"

namespace warpwise::checks {

struct Gaps;
struct Race;
struct Writer;

struct RaceEvidence {
  const engine::Kernel& kernel;
  const Race& race;
  bool load_is_unused = false, place_is_polled = false, barrier_is_broken = false, is_pending_operation = false;
};

struct UnsetEvidence {
  const engine::Origin& origin;
  bool excused = false;
  const engine::Site *branch = nullptr, *access = nullptr;  // If the bytes decided its way, or its address.
  // If they were updated in place: how many, in how many runs, and the size of their buffer.
  uint64_t updated_bytes = 0, updated_runs = 0, buffer_bytes = 0;
};

struct GapEvidence {
  const Gaps& gaps;
  const Writer& writer;
  bool excused = false;
};

struct NumberEvidence {
  bool fed_non_finite = false;  // The kernel where it arose was given a NaN or a positive infinity.
};

struct Exemption {
  enum class Ground : uint8_t {
    kConsequence,  // Of a mistake that is reported already.
    kProof,        // It cannot do harm.
    kGuess,        // It looks like something that people do on purpose.
  };
  template <class Evidence>
  using Test = bool (*)(const Evidence&);

  std::string_view name;
  Ground ground;
  std::string_view reason;
  std::variant<Test<RaceEvidence>, Test<UnsetEvidence>, Test<GapEvidence>, Test<NumberEvidence>> applies;

  // A guess never does.
  bool deletes() const { return ground != Ground::kGuess; }
  // Makes the finding a note that says why.
  void lower(report::Finding& finding) const;
};

// The first rule that applies, or null.
template <class Evidence>
const Exemption* find_exemption(const Evidence& evidence);

}  // namespace warpwise::checks
