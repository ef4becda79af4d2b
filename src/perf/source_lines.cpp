#include <algorithm>
#include <map>

#include "perf/finished_launch.hpp"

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

}  // namespace warpwise::perf
