#include <algorithm>
#include <map>

#include "perf/finished_launch.hpp"
#include "perf/source_tokens.hpp"

namespace warpwise::perf {

SourceLines::SourceLines(const engine::Kernel& kernel) : of_sites(kernel.sites.size()) {
  std::map<std::pair<std::string, uint32_t>, std::vector<uint32_t>> sites_by_line;
  for (const engine::Site& site : kernel.sites) {
    if (const auto lines = site.user_lines(); !lines.empty()) {
      sites_by_line[{lines.front().file, lines.front().line}].push_back(site.index);
    }
  }
  for (const auto& [line, sites] : sites_by_line) {
    for (const uint32_t site : sites) of_sites[site] = locations.size();
    locations.push_back({line.first, line.second});
  }
  // A library's kernel may have the user's functor inlined, but it returns on a line of its own.
  in_library = std::ranges::any_of(kernel.sites, [&](const engine::Site& site) {
    return site.function == kernel.entry && site.facts.is(engine::Operation::kReturn) && site.in_library() &&
           !of_sites[site.index];
  });
}

// The kernel returns at its closing brace, so its parameters are the last brackets before the last braces.
const std::vector<std::string>& SourceLines::parameter_names(const engine::Kernel& kernel) const {
  if (parameter_names_) return *parameter_names_;
  std::vector<std::string>& names = parameter_names_.emplace();
  std::optional<uint32_t> end;
  for (const engine::Site& site : kernel.sites) {
    if (site.function == kernel.entry && site.facts.is(engine::Operation::kReturn))
      end = std::max(end, of_sites[site.index]);
  }
  if (!end) return names;
  const std::vector<Token> source = read_tokens(locations[*end]);
  Tokens before = source;
  take_last_group(before, "{", "}");
  names.emplace_back();
  int depth = 0;
  for (const Token& token : take_last_group(before, "(", ")")) {
    depth +=
        static_cast<int>(token.text.find_first_of("(<[") == 0) - static_cast<int>(token.text.find_first_of(")>]") == 0);
    if (depth == 0 && token.is_name()) names.back() = token.text;
    if (depth == 0 && token.text == ",") names.emplace_back();
  }
  if (names.size() != kernel.parameters.size()) names.clear();
  return names;
}

}  // namespace warpwise::perf
