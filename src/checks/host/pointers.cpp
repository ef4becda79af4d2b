#include "checks/host/pointers.hpp"

#include <fmt/core.h>

#include <map>

#include "engine/execute/fault.hpp"
#include "report/host_site.hpp"

namespace warpwise::checks::host {
namespace {

using engine::Allocation;
using engine::MemoryKind;
using report::Finding;
using report::Kind;

const char* verb(bool writes) { return writes ? "writes" : "reads"; }

}  // namespace

std::optional<report::Location> resolve(const report::HostSite& site) { return site ? site() : std::nullopt; }

void add_note(Finding& finding, std::string text, const report::HostSite& site) {
  if (auto location = resolve(site)) finding.notes.push_back({std::move(text), std::move(location)});
}

Finding about(const Allocation* allocation, Kind kind, std::string message, std::string help) {
  Finding finding{.kind = kind, .message = std::move(message), .help = std::move(help)};
  if (allocation == nullptr) return finding;
  if (allocation->freed) add_note(finding, "freed at", allocation->freed_at);
  add_note(finding, "allocated at", allocation->allocated_at);
  return finding;
}

Finding about_call(std::string_view call, const report::HostSite& site, Finding finding) {
  if (!finding.kernel) finding.message = fmt::format("{} {}", call, finding.message);
  if (auto location = resolve(site)) finding.locations.insert(finding.locations.begin(), *location);
  return finding;
}

Finding bad_free(const Allocation* allocation, uint64_t address) {
  if (allocation == nullptr) {
    return about(nullptr, Kind::kApiMisuse, "is given a pointer that CUDA did not allocate",
                 "release memory from malloc with free, and from new with delete");
  }
  if (allocation->freed) {
    return about(allocation, Kind::kUseAfterFree, fmt::format("frees {} a second time", describe(*allocation)),
                 "free it once; if a destructor does, keep its class from being copied");
  }
  if (address != allocation->address) {
    return about(allocation, Kind::kApiMisuse,
                 fmt::format("is given a pointer to offset {} of {}",
                             static_cast<int64_t>(address - allocation->address), describe(*allocation)),
                 "pass the very pointer that the allocation returned");
  }
  return about(allocation, Kind::kApiMisuse, fmt::format("cannot free {}", describe(*allocation)),
               "cudaFree goes with cudaMalloc and cudaMallocManaged, cudaFreeHost with cudaMallocHost, "
               "cudaHostUnregister with cudaHostRegister, and a kernel's free with its malloc");
}

Finding forbidden_host_access(const Allocation* allocation, uint64_t address, bool writes) {
  Finding finding;
  if (allocation == nullptr || !allocation->host_visible()) {
    finding =
        about(allocation, Kind::kDevicePointer,
              fmt::format("the host {} {} on the device", verb(writes), allocation ? describe(*allocation) : "memory"),
              "only kernels can follow this pointer: copy with cudaMemcpy, or allocate with cudaMallocManaged");
  } else if (allocation->freed) {
    finding = about(allocation, Kind::kUseAfterFree,
                    fmt::format("the host {} {} that was freed", verb(writes), describe(*allocation)),
                    "free the buffer after its last use");
  } else {
    finding = about(allocation, Kind::kOutOfBounds,
                    fmt::format("the host {} at offset {} of {}", verb(writes),
                                static_cast<int64_t>(address - allocation->address), describe(*allocation)),
                    "compare the index with the element count; an allocation's size counts bytes");
  }
  if (auto location = report::capture_host_site()()) finding.locations.push_back(std::move(*location));
  return finding;
}

std::vector<Finding> leaks(std::span<const Allocation* const> allocations) {
  struct Leaked {
    const Allocation* first = nullptr;
    uint64_t count = 0, bytes = 0;
  };
  std::map<std::pair<std::string, uint32_t>, Leaked> lines;
  for (const Allocation* allocation : allocations) {
    const report::Location location = resolve(allocation->allocated_at).value_or(report::Location{});
    Leaked& leaked = lines.try_emplace({location.file, location.line}, Leaked{allocation}).first->second;
    ++leaked.count;
    leaked.bytes += allocation->size;
  }
  std::vector<Finding> findings;
  for (const auto& [line, leaked] : lines) {
    Finding finding{.kind = Kind::kLeak, .severity = report::Severity::kNote, .count = leaked.count};
    finding.message = leaked.count == 1
                          ? describe(*leaked.first) + " is never freed"
                          : fmt::format("{} buffers, {} bytes in all, are never freed", leaked.count, leaked.bytes);
    if (line.second != 0) finding.locations.push_back({line.first, line.second});
    finding.help = fmt::format("the end of the process releases it, but a loop or a library would run out: call {}",
                               leaked.first->kind == MemoryKind::kPinned ? "cudaFreeHost" : "cudaFree");
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace warpwise::checks::host
