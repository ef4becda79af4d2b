// What can be wrong with a pointer that the host follows, copies through or frees.
//
// A finding about a call comes without the call's own line, and its message follows the call's name.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/memory/memory.hpp"
#include "report/finding.hpp"

namespace warpwise::checks::host {

std::optional<report::Location> resolve(const report::HostSite& site);
// Only if the site has a line.
void add_note(report::Finding& finding, std::string text, const report::HostSite& site);

// One end of a copy or a memset. `allocation` is what Memory::find gives, so null for pageable memory.
struct TransferEnd {
  const engine::Allocation* allocation = nullptr;
  uint64_t address = 0, span = 0;
  bool written = false;
  std::optional<bool> said_to_be_device;  // Empty for cudaMemcpyDefault.
};

// An error if the runtime refuses the transfer, and a warning if it lets it pass.
std::optional<report::Finding> check_transfer(const TransferEnd& end);
std::optional<report::Finding> check_overlap(const TransferEnd& to, const TransferEnd& from);

// For a pointer that is not the start of a live allocation of the kind that the call frees.
report::Finding bad_free(const engine::Allocation* allocation, uint64_t address);

// Located at the calling thread's current line.
report::Finding forbidden_host_access(const engine::Allocation* allocation, uint64_t address, bool writes);

// One note for each line that allocated some of these.
std::vector<report::Finding> leaks(std::span<const engine::Allocation* const> allocations);

}  // namespace warpwise::checks::host
