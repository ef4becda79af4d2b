#include "core/unset_elements.hpp"

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"

namespace warpwise::core {
namespace {

engine::Allocation& allocation_holding(Process& process, uint64_t address, uint64_t size) {
  engine::Allocation* allocation = process.buffers.live_allocation(address);
  if (allocation == nullptr || !allocation->contains(address, size)) fail(Status::kInvalidValue);
  return *allocation;
}

engine::OriginId origin_of_moved_bytes(Call& call, const engine::Allocation& source) {
  engine::Origins& origins = call.process.machine.origins();
  const uint64_t first = source.storage.find_unset(0, source.size);
  if (first < source.size && source.storage.origin(first) != 0) return source.storage.origin(first);
  return origins.intern({call.name.data(), source.serial, 0}, [&] {
    return engine::Origin{.memory = engine::describe(source),
                          .serial = source.serial,
                          .allocated_at = source.allocated_at,
                          .computed = true,
                          .computed_at = checks::host::resolve(call.site()),
                          .kernel = std::string(call.name)};
  });
}

}  // namespace

bool has_unset_bytes(Process& process, uint64_t address, uint64_t size) {
  const engine::Allocation& allocation = allocation_holding(process, address, size);
  const uint64_t begin = address - allocation.address;
  return allocation.storage.find_unset(begin, begin + size) < begin + size;
}

void find_unset_elements(Process& process, const FlaggedElements& elements) {
  const auto& [address, width, flags] = elements;
  const engine::Allocation& allocation = allocation_holding(process, address, flags.size() * width);
  const uint64_t begin = address - allocation.address, end = begin + flags.size() * width;
  for (uint64_t at = allocation.storage.find_unset(begin, end); at < end; at = allocation.storage.find_unset(at, end)) {
    const uint64_t first = (at - begin) / width;
    at = allocation.storage.find_set(at, end);
    std::fill(flags.data() + first, flags.data() + (at - begin + width - 1) / width, true);
  }
}

void unset_elements(Call& call, const FlaggedElements& elements, uint64_t source) {
  constexpr uint64_t kWidest = 8;
  const auto& [address, width, flags] = elements;
  engine::Allocation& allocation = allocation_holding(call.process, address, flags.size() * width);
  const engine::OriginId origin = origin_of_moved_bytes(call, allocation_holding(call.process, source, 1));
  for (uint64_t element = 0; element < flags.size(); ++element) {
    const uint64_t offset = address - allocation.address + element * width;
    for (uint64_t part = 0; flags[element] && part < width; part += kWidest)
      allocation.storage.mark_unset(offset + part, std::min(width, kWidest), ~uint64_t{0}, origin);
  }
}

}  // namespace warpwise::core
