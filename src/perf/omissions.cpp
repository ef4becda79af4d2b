#include "perf/omissions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warpwise::perf {
namespace {

std::string_view unmodelled_work_of(const engine::Site& site) {
  if (site.facts.is(engine::Operation::kSleep)) return "sleeping";
  if (!site.facts.is(engine::Operation::kCall)) return {};
  for (const ptx::Operand& operand : site.instruction->operands) {
    if (operand.name == "vprintf") return "printf";
    if (operand.name == "malloc" || operand.name == "free") return "malloc and free";
  }
  return {};
}

}  // namespace

std::vector<UnmodelledSite> find_unmodelled_sites(const engine::Kernel& kernel) {
  std::vector<UnmodelledSite> sites;
  for (const engine::Site& site : kernel.sites) {
    if (const std::string_view what = unmodelled_work_of(site); !what.empty())
      sites.push_back({site.basic_block, what});
  }
  return sites;
}

std::string what_is_left_out(const FinishedLaunch& launch, std::span<const UnmodelledSite> sites,
                             Residency& residency) {
  using engine::MemoryKind;
  std::set<std::string_view> omissions;
  for (const UnmodelledSite& site : sites) {
    if (launch.tallies[site.basic_block].executions > 0) omissions.insert(site.what);
  }
  for (const Traffic& traffic : launch.workload.traffic) {
    const MemoryKind kind = traffic.memory_kind;
    if (kind == MemoryKind::kManaged && residency.insert(traffic.allocation).second)
      omissions.insert("the first touch of managed memory");
    if (kind == MemoryKind::kPinned || kind == MemoryKind::kRegistered)
      omissions.insert("accesses to the host's memory");
  }
  return omissions.empty() ? std::string() : fmt::format("{}", fmt::join(omissions, ", "));
}

}  // namespace warpwise::perf
