#include <cstdlib>

#include "report/suppressions.hpp"

using namespace warpwise::report;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<Suppression> rules;
  try {
    rules = parse_suppressions({reinterpret_cast<const char*>(data), size});
  } catch (const SuppressionError&) {
    return 0;
  }
  for (const Suppression& rule : rules) {
    if (parse_suppressions(to_line(rule)) != std::vector{rule}) std::abort();
  }
  Sources sources;
  is_suppressed({.kind = Kind::kRace, .kernel = "sum<int>", .locations = {{"src/sum.cu", 12}}}, rules, sources);
  return 0;
}
