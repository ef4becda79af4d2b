// A kernel that compiles to nothing is a mistake only if its source does something: empty kernels are written on
// purpose, to warm a device up or to time a launch. The PTX no longer says, so this reads the kernel's body, and stays
// silent wherever a condition or a macro may have removed the work on purpose.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "perf/advice/advice.hpp"
#include "perf/source_tokens.hpp"

namespace warpwise::perf {
namespace {

struct SourceWork {
  std::optional<uint32_t> loop_line, first_line;
  uint32_t steps = 0;  // Assignments and calls.
  std::string result = "result";
  bool may_be_intended = false;
};

// The variable that the assignment after these tokens changes: `v`, `v[i]` or `*v`.
const Token* assigned_variable(Tokens before) {
  while (!before.empty() && before.back().text == "]" && !take_last_group(before, "[", "]").empty()) {
  }
  return !before.empty() && before.back().is_name() ? &before.back() : nullptr;
}

SourceWork find_work(Tokens parameters, Tokens body) {
  const std::set<std::string_view> loops{"for", "while", "do"}, switches{"#", "constexpr", "assert", "static_assert"};
  const bool has_pointers = std::ranges::count(parameters, "*", &Token::text) > 0;
  SourceWork work;
  int parentheses = 0;
  for (size_t at = 0; at < body.size(); ++at) {
    const Token& token = body[at];
    parentheses += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
    work.may_be_intended |=
        switches.contains(token.text) && (token.text != "constexpr" || (at > 0 && body[at - 1].text == "if"));
    if (loops.contains(token.text) && !work.loop_line) work.loop_line = token.line;
    const bool calls = token.text == "(" && at > 0 && body[at - 1].is_name() && body[at - 1].text != "if" &&
                       !body[at - 1].text.starts_with("__sync");
    if (!calls && !token.is_assignment()) continue;
    ++work.steps;
    work.first_line = work.first_line.value_or(token.line);
    const Token* variable = calls || parentheses > 0 ? nullptr : assigned_variable(body.first(at));
    if (variable == nullptr) continue;
    work.result = variable->text + (body[at - 1].text == "]" ? "[0]" : "");
    // The source does store through a parameter, so a condition that is always false must have removed it.
    const bool dereferences = body[at - 1].text == "]" || (at > 1 && body[at - 2].text == "*");
    work.may_be_intended |=
        has_pointers && dereferences && std::ranges::count(parameters, variable->text, &Token::text) > 0;
  }
  return work;
}

bool does_nothing(const engine::Kernel& kernel) {
  return std::ranges::all_of(kernel.sites, [](const engine::Site& site) {
    return site.facts.is(engine::Operation::kReturn) || site.cost == engine::Cost::kFree ||
           site.cost == engine::Cost::kBarrier;
  });
}

}  // namespace

void warn_if_dead(const FinishedLaunch& launch, Findings& findings) {
  const engine::Kernel& kernel = launch.target.kernel;
  if (!does_nothing(kernel) || launch.source.locations.empty()) return;
  const report::Location& end = launch.source.locations[launch.source.of_sites.back().value_or(0)];
  const std::vector<Token> source = read_tokens(end);
  Tokens before = source;
  const Tokens body = take_last_group(before, "{", "}");
  const SourceWork work = find_work(take_last_group(before, "(", ")"), body);
  if (work.may_be_intended || (!work.loop_line && work.steps < 2)) return;
  findings.push_back(
      {.kind = report::Kind::kDeadKernel,
       .severity = report::Severity::kWarning,
       .message =
           fmt::format("the compiler removed this kernel's {} because nothing keeps the result, so timing it measures "
                       "only the launch",
                       work.loop_line ? "loop" : "work"),
       .kernel = kernel.name,
       .locations = {{end.file, work.loop_line ? *work.loop_line : *work.first_line}},
       .help = fmt::format(
           "store the result through a pointer parameter: `out[blockIdx.x * blockDim.x + threadIdx.x] = {};`",
           work.result)});
}

}  // namespace warpwise::perf
