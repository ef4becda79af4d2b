#include "checks/host/graph_sources.hpp"

#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "report/host_site.hpp"

namespace warpwise::checks::host {

void GraphSources::watch(const Operand& operand) {
  const std::scoped_lock lock(mutex_);
  freed_at_[operand.place.address] = nullptr;
  watches_any_ = true;
}

void GraphSources::before_free(uint64_t address, uint64_t size) {
  if (!watches_any_) return;
  const std::scoped_lock lock(mutex_);
  for (auto entry = freed_at_.lower_bound(address); entry != freed_at_.end() && entry->first < address + size;
       ++entry) {
    if (!entry->second) entry->second = report::capture_host_site();
  }
}

std::optional<report::Finding> GraphSources::judge(const Operand& operand) {
  report::HostSite freed_at;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto entry = freed_at_.find(operand.place.address); entry != freed_at_.end()) freed_at = entry->second;
  }
  if (!freed_at) return std::nullopt;
  report::Finding finding{.kind = report::Kind::kUseAfterFree};
  finding.message =
      fmt::format("is part of a graph, and {} {} bytes of host memory that was freed before the graph ran",
                  operand.written ? "writes" : "reads", operand.extent.bytes());
  add_note(finding, "freed at", freed_at);
  finding.help = "a graph keeps the address, not the data: keep the memory alive for as long as the graph is launched";
  return finding;
}

}  // namespace warpwise::checks::host
