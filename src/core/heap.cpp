#include "core/heap.hpp"

#include <fmt/core.h>

#include <fstream>

#include "checks/host/pointers.hpp"
#include "core/call.hpp"
#include "device/occupancy.hpp"

namespace warpwise::core {
namespace {

constexpr uint64_t kPoolGrowthBytes = 32 << 20;  // As on an H100.

// A program may try for all the memory that it can get, so this is no finding.
[[noreturn]] void out_of_memory(Reporter& reporter, uint64_t size, const report::HostSite& site, std::string_view why) {
  reporter.send(
      report::Remark{fmt::format("{}, so an allocation of {} bytes failed", why, size), checks::host::resolve(site)});
  fail(Status::kMemoryAllocation);
}

// Each managed or pinned buffer takes two of the mappings that Linux allows a process.
void require_mappings(Process& process, const report::HostSite& site) {
  constexpr uint64_t kForOtherUses = 2048;
  static const uint64_t allowed = [] {
    uint64_t count = 65530;
    std::ifstream("/proc/sys/vm/max_map_count") >> count;
    return count;
  }();
  const uint64_t live = process.buffers.host_visible;
  if (2 * live + kForOtherUses < allowed) return;
  process.reporter.stop(
      report::Failure{fmt::format("warpwise can hold {} managed and pinned buffers at once, because this system limits "
                                  "a process to {} mappings",
                                  live, allowed),
                      checks::host::resolve(site),
                      "raise that limit with `sysctl vm.max_map_count=1000000`, or allocate fewer and larger buffers"},
      kCannotRun);
}

}  // namespace

void Pool::add(uint64_t bytes) {
  used += bytes;
  reserved = std::max(reserved, device::round_up(used, kPoolGrowthBytes));
  used_high = std::max(used_high, used);
  reserved_high = std::max(reserved_high, reserved);
}

void Pool::trim(uint64_t keep) {
  if (keep < reserved) reserved = device::round_up(std::max(used, keep), kPoolGrowthBytes);
}

void Pool::limit_to(uint64_t bytes) { most_bytes = std::max(bytes, device::round_up(bytes, kPoolGrowthBytes)); }

void Heap::trim_pools() {
  std::erase_if(pools_with_spare, [](const auto& pool) {
    pool->trim(pool->release_threshold);
    return pool->reserved - pool->used < kPoolGrowthBytes || pool.use_count() == 1;
  });
}

void require_room(const Device& device, uint64_t size, const report::HostSite& site) {
  const device::Profile& profile = device.profile;
  const uint64_t room = profile.memory_bytes - device.heap.used_bytes;
  if (size <= room) return;
  out_of_memory(device.process.reporter, size, site,
                fmt::format("{} has {} of its {} bytes free", profile.name, room, profile.memory_bytes));
}

Buffer::Buffer(Context& context, engine::Allocation& allocation, Family family)
    : context(share(context)), device(context.device), allocation(allocation), family(family) {
  Buffers& buffers = device.process.buffers;
  buffers.existing_[allocation.serial] = this;
  if (allocation.host_visible()) {
    ++buffers.host_visible;
  } else {
    device.heap.used_bytes += allocation.size;
  }
}

Buffer::~Buffer() {
  Process& process = device.process;
  process.buffers.existing_.erase(allocation.serial);
  if (allocation.host_visible()) {
    --process.buffers.host_visible;
  } else {
    device.heap.used_bytes -= allocation.size;
  }
  if (!allocation.freed) process.buffers.mark_freed(*this, {});
  process.missing_sync.forget(allocation);
  process.machine.memory().release(allocation, allocation.freed_at);
}

std::shared_ptr<Buffer> Buffers::allocate(Context& context, Family family, engine::MemoryKind kind, uint64_t size,
                                          const report::HostSite& site) {
  if (kind == engine::MemoryKind::kDevice) require_room(context.device, size, site);
  if (kind != engine::MemoryKind::kDevice) require_mappings(process_, site);
  engine::Allocation* allocation = process_.machine.memory().allocate(kind, size, site);
  if (allocation == nullptr) out_of_memory(process_.reporter, size, site, "this machine is short of memory");
  process_.suite.unset_memory.on_allocate(*allocation);
  return std::make_shared<Buffer>(context, *allocation, family);
}

std::shared_ptr<Buffer> Buffers::register_host(Context& context, void* bytes, uint64_t size,
                                               const report::HostSite& site) {
  engine::Allocation* allocation = process_.machine.memory().register_host(bytes, size, site);
  if (allocation == nullptr) fail(Status::kHostMemoryAlreadyRegistered);
  return std::make_shared<Buffer>(context, *allocation, Family::kRegistered);
}

void* Buffers::give(const std::shared_ptr<Buffer>& buffer) {
  held_[buffer->allocation.address] = buffer;
  buffer->held_by_program = true;
  if (buffer->pool) buffer->pool->add(buffer->allocation.size);
  return pointer_to(buffer->allocation.address);
}

std::shared_ptr<Buffer> Buffers::held(uint64_t address, Family family) const {
  const auto entry = held_.find(address);
  if (entry != held_.end() && entry->second->family == family) return entry->second;
  throw ApiError{Status::kInvalidValue, checks::host::bad_free(process_.machine.memory().find(address), address)};
}

void Buffers::take_back(Buffer& buffer) {
  if (!std::exchange(buffer.held_by_program, false)) return;
  if (buffer.pool) {
    buffer.pool->used -= buffer.allocation.size;
    if (buffer.pool != buffer.device.heap.graph_pool) buffer.device.heap.pools_with_spare.insert(buffer.pool);
  }
  held_.erase(buffer.allocation.address);
}

void Buffers::mark_freed(Buffer& buffer, const report::HostSite& site) {
  process_.suite.on_free(buffer.allocation);
  buffer.allocation.freed_at = site;
  buffer.allocation.freed = true;
}

void Buffers::free_all(const Context* context, const report::HostSite& site) {
  for (auto next = held_.begin(); next != held_.end();) {
    const std::shared_ptr<Buffer> buffer = (next++)->second;
    if (context != nullptr && buffer->context.get() != context) continue;
    take_back(*buffer);
    mark_freed(*buffer, site);
  }
}

engine::Allocation* Buffers::allocation_near(uint64_t address) const { return process_.machine.memory().find(address); }

engine::Allocation* Buffers::live_allocation(uint64_t address) const {
  engine::Allocation* allocation = allocation_near(address);
  return allocation != nullptr && !allocation->freed && allocation->contains(address, 1) ? allocation : nullptr;
}

Device* Buffers::device_of(const engine::Allocation& allocation, uint64_t address) const {
  if (const Buffer* buffer = buffer_of(allocation)) return &buffer->device;
  const Mapping* mapping = process_.virtual_memory.mapping_at(address);
  return mapping != nullptr ? &mapping->memory->device : nullptr;
}

const Buffer* Buffers::buffer_of(const engine::Allocation& allocation) const {
  const auto entry = existing_.find(allocation.serial);
  return entry != existing_.end() ? entry->second : nullptr;
}

std::vector<const engine::Allocation*> Buffers::leaked() const {
  std::vector<const engine::Allocation*> allocations;
  for (const auto& [address, buffer] : held_) {
    if (buffer->family != Family::kRegistered) allocations.push_back(&buffer->allocation);
  }
  return allocations;
}

Buffer& allocate_now(Call& call, Family family, engine::MemoryKind kind, uint64_t size) {
  const auto buffer = call.process.buffers.allocate(call.context(), family, kind, size, call.site());
  call.process.buffers.give(buffer);
  return *buffer;
}

// Any device may be using the memory, as a peer or because it is the host's.
void free_now(Call& call, uint64_t address, Family family) {
  Process& process = call.process;
  process.captures.forbid_unless_relaxed(call);
  if (address == 0) return;
  const auto buffer = process.buffers.held(address, family);
  if (!buffer->pool) {
    process.scheduler.wait(process.scheduler.tails(), buffer->device.health, call.site());
  } else if (auto finding = process.missing_sync.judge_free(buffer->allocation)) {
    call.report(std::move(*finding));
  }
  process.buffers.take_back(*buffer);
  process.buffers.mark_freed(*buffer, call.site());
}

}  // namespace warpwise::core
