#include "runtime/heap.hpp"

#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "device/occupancy.hpp"
#include "runtime/context.hpp"

namespace warpwise::runtime {
namespace {

constexpr uint64_t kPoolGrowthBytes = 32 << 20;  // As on an H100.

// A program may try for all the memory that it can get, so this is no finding.
[[noreturn]] void out_of_memory(Reporter& reporter, uint64_t size, const report::HostSite& site, std::string_view why) {
  reporter.send(
      report::Remark{fmt::format("{}, so an allocation of {} bytes failed", why, size), checks::host::resolve(site)});
  fail(cudaErrorMemoryAllocation);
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

Buffer::~Buffer() { heap.release(*this); }

std::shared_ptr<Buffer> Heap::adopt(engine::Allocation& allocation, Family family) {
  auto buffer = std::make_shared<Buffer>(*this, allocation, family);
  existing_[allocation.serial] = buffer.get();
  if (allocation.host_visible()) {
    ++host_visible_buffers;
  } else {
    device_bytes_ += allocation.size;
  }
  return buffer;
}

void Heap::release(Buffer& buffer) {
  engine::Allocation& allocation = buffer.allocation;
  existing_.erase(allocation.serial);
  if (allocation.host_visible()) {
    --host_visible_buffers;
  } else {
    device_bytes_ -= allocation.size;
  }
  if (!allocation.freed) mark_freed(buffer, {});
  context_.missing_sync.forget(allocation);
  context_.machine.memory().release(allocation, allocation.freed_at);
}

std::shared_ptr<Buffer> Heap::allocate(Family family, engine::MemoryKind kind, uint64_t size,
                                       const report::HostSite& site) {
  const device::Profile& profile = context_.profile;
  if (kind == engine::MemoryKind::kDevice && size > profile.memory_bytes - device_bytes_) {
    out_of_memory(context_.reporter, size, site,
                  fmt::format("{} has {} of its {} bytes free", profile.name, profile.memory_bytes - device_bytes_,
                              profile.memory_bytes));
  }
  engine::Allocation* allocation = context_.machine.memory().allocate(kind, size, site);
  if (allocation == nullptr) out_of_memory(context_.reporter, size, site, "this machine is short of memory");
  return adopt(*allocation, family);
}

std::shared_ptr<Buffer> Heap::register_host(void* bytes, uint64_t size, const report::HostSite& site) {
  engine::Allocation* allocation = context_.machine.memory().register_host(bytes, size, site);
  if (allocation == nullptr) fail(cudaErrorHostMemoryAlreadyRegistered);
  return adopt(*allocation, Family::kRegistered);
}

void* Heap::give(const std::shared_ptr<Buffer>& buffer) {
  held_[buffer->allocation.address] = buffer;
  buffer->held_by_program = true;
  if (buffer->pool) buffer->pool->add(buffer->allocation.size);
  return pointer_to(buffer->allocation.address);
}

std::shared_ptr<Buffer> Heap::held(uint64_t address, Family family) const {
  const auto entry = held_.find(address);
  if (entry != held_.end() && entry->second->family == family) return entry->second;
  throw ApiError{cudaErrorInvalidValue, checks::host::bad_free(context_.machine.memory().find(address), address)};
}

void Heap::take_back(Buffer& buffer) {
  if (!std::exchange(buffer.held_by_program, false)) return;
  if (buffer.pool) buffer.pool->used -= buffer.allocation.size;
  held_.erase(buffer.allocation.address);
}

void Heap::mark_freed(Buffer& buffer, const report::HostSite& site) {
  context_.suite.on_free(buffer.allocation);
  buffer.allocation.freed_at = site;
  buffer.allocation.freed = true;
}

void Heap::free_all(const report::HostSite& site) {
  while (!held_.empty()) {
    const std::shared_ptr<Buffer> buffer = held_.begin()->second;
    take_back(*buffer);
    mark_freed(*buffer, site);
  }
  current_pool = default_pool;
}

const Buffer* Heap::buffer_of(const engine::Allocation& allocation) const {
  const auto entry = existing_.find(allocation.serial);
  return entry != existing_.end() ? entry->second : nullptr;
}

std::vector<const engine::Allocation*> Heap::leaked() const {
  std::vector<const engine::Allocation*> allocations;
  for (const auto& [address, buffer] : held_) {
    if (buffer->family != Family::kRegistered) allocations.push_back(&buffer->allocation);
  }
  return allocations;
}

}  // namespace warpwise::runtime
