// What can be wrong with a pointer that the host follows or frees.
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

// Puts the name of the call before the message, and its line before the other locations.
report::Finding about_call(std::string_view call, const report::HostSite& site, report::Finding finding);
// With notes on where the memory was allocated and freed. `allocation` may be null.
report::Finding about(const engine::Allocation* allocation, report::Kind kind, std::string message, std::string help);

// For a pointer that is not the start of a live allocation of the kind that the call frees.
report::Finding bad_free(const engine::Allocation* allocation, uint64_t address);

// Located at the calling thread's current line.
report::Finding forbidden_host_access(const engine::Allocation* allocation, uint64_t address, bool writes);

// One note for each line that allocated some of these.
std::vector<report::Finding> leaks(std::span<const engine::Allocation* const> allocations);

}  // namespace warpwise::checks::host
