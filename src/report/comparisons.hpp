// Whole runs on a GPU, set beside each other.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpwise::report {

// One run of a sweep.
struct Variant {
  std::string label;    // "TILE=16 n=1024"
  std::string problem;  // Why its time does not count: "does not compile".
  int program_status = 0;
  bool same_output = true;  // As the first variant without a problem.
  double total_ns = 0;      // Of all its launches.
  double best_ns = 0;       // The same with the advised shapes.
  bool chosen = false;
};

enum class Trend : uint8_t { kSame, kFaster, kSlower, kNew, kGone };

// A kernel's total time in an earlier run and in this one.
struct Change {
  std::string variant, kernel;
  std::optional<double> before_ns, now_ns;
  Trend trend = Trend::kSame;
};

constexpr std::string_view name(Trend trend) {
  constexpr std::string_view kNames[] = {"same", "faster", "slower", "new", "gone"};
  return kNames[static_cast<size_t>(trend)];
}

}  // namespace warpwise::report
