#include "report/finding.hpp"

#include <algorithm>
#include <array>

namespace warpwise::report {
namespace {

constexpr std::array<std::string_view, kKindCount> kKindNames = {"out-of-bounds",
                                                                 "misaligned",
                                                                 "use-after-free",
                                                                 "host-pointer",
                                                                 "device-pointer",
                                                                 "uninitialized",
                                                                 "unwritten-output",
                                                                 "race",
                                                                 "barrier-divergence",
                                                                 "warp-mask",
                                                                 "invalid-launch",
                                                                 "api-misuse",
                                                                 "missing-sync",
                                                                 "hang",
                                                                 "precision-loss",
                                                                 "nan",
                                                                 "watchdog",
                                                                 "dead-kernel",
                                                                 "leak",
                                                                 "rounded-output",
                                                                 "divergence",
                                                                 "uncoalesced",
                                                                 "bank-conflict",
                                                                 "constant-serialized",
                                                                 "partial-warp",
                                                                 "low-occupancy",
                                                                 "small-blocks",
                                                                 "spill",
                                                                 "low-reuse",
                                                                 "narrow-access",
                                                                 "slow-double",
                                                                 "tail",
                                                                 "assert",
                                                                 "aliasing",
                                                                 "overflow",
                                                                 "division-by-zero",
                                                                 "nondeterministic"};

constexpr std::array<std::string_view, 3> kSeverityNames = {"error", "warning", "note"};

template <class Enum>
std::optional<Enum> find_name(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }
std::string_view name(Severity severity) { return kSeverityNames.at(static_cast<size_t>(severity)); }

std::optional<Kind> find_kind(std::string_view name) { return find_name<Kind>(kKindNames, name); }
std::optional<Severity> find_severity(std::string_view name) { return find_name<Severity>(kSeverityNames, name); }

}  // namespace warpwise::report
