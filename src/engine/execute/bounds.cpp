#include "engine/execute/bounds.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "engine/execute/cluster.hpp"

namespace warpwise::engine {
namespace {

// Hardware rounds sizes up to these, and keeps shared memory of its own below a block's.
constexpr uint64_t kAllocationGranule = 512, kSharedGranule = 128, kSharedHeadroom = 1024;

bool host_has_mapped(uint64_t address) {
  static const uint64_t page = sysconf(_SC_PAGESIZE);
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(address / page * page), 1, &resident) == 0;
}

}  // namespace

Bounds find_in_peer(Block& block, unsigned number) {
  const Block* owner = find_peer(block, number / kSlotsInCluster);
  const SharedMemory::Slot* slot = owner != nullptr ? owner->shared.find(number % kSlotsInCluster) : nullptr;
  return slot != nullptr ? bounds_of(*slot, number, number / kSlotsInCluster) : Bounds{nullptr, {Space::kShared}};
}

// An overrun is silent on hardware while it stays in memory that the hardware has surely mapped.
DeviceError hardware_error(const Fault& fault, const Bounds& bounds, const Block& block) {
  if (fault.kind == FaultKind::kMisaligned) return DeviceError::kMisalignedAddress;
  if (fault.kind != FaultKind::kOutOfBounds) return DeviceError::kIllegalAddress;
  uint64_t at = bounds.hardware_address + fault.offset, mapped = block.stack_bytes, granule = kAllocationGranule;
  if (bounds.target.space == Space::kShared) {
    at += kSharedHeadroom;
    mapped = kSharedHeadroom + block.kernel.static_shared_bytes + block.grid->config.dynamic_shared_bytes;
    granule = kSharedGranule;
  } else if (bounds.target.space != Space::kLocal) {
    at = fault.offset;
    mapped = bounds.target.size;
  }
  mapped = (mapped + granule - 1) / granule * granule;
  return at < mapped ? DeviceError::kNone : DeviceError::kIllegalAddress;
}

std::optional<FaultKind> find_fault(const Bounds& bounds, uint64_t address, const Request& request) {
  if (bounds.storage == nullptr) {
    const bool host = bounds.target.space == Space::kGlobal && host_has_mapped(address);
    return host ? FaultKind::kHostPointer : FaultKind::kWildPointer;
  }
  if (bounds.target.allocation != nullptr && bounds.target.allocation->freed) return FaultKind::kUseAfterFree;
  const uint64_t offset = address - bounds.begin;
  if (offset >= bounds.target.size) return FaultKind::kOutOfBounds;
  if (address % request.width != 0) return FaultKind::kMisaligned;
  if (request.width > bounds.target.size - offset) return FaultKind::kOutOfBounds;
  if (request.kind != AccessKind::kLoad && is_read_only(bounds)) return FaultKind::kReadOnly;
  return std::nullopt;
}

void report_faults(const Op& op, Warp& warp, const Request& request, LaneMask faulty) {
  std::vector<Fault> faults;
  for (unsigned lane : EachLane(faulty & ~warp.unset_addresses)) {
    uint64_t address = request.addresses[lane];
    const Bounds bounds = find_bounds(op, warp, request.space, address);
    const Fault fault{.kind = find_fault(bounds, address, request).value_or(FaultKind::kWildPointer),
                      .site = op.site,
                      .lanes = lane_bit(lane),
                      .access = request.kind,
                      .width = request.width,
                      .address = address,
                      .target = bounds.target,
                      .offset = static_cast<int64_t>(address - bounds.begin)};
    warp.block->grid->set_error(hardware_error(fault, bounds, *warp.block));
    const auto same = std::ranges::find_if(faults, [&](const Fault& known) {
      return known.kind == fault.kind && known.target == fault.target && (known.offset < 0) == (fault.offset < 0);
    });
    if (same == faults.end()) {
      faults.push_back(fault);
    } else {
      same->lanes |= fault.lanes;
    }
  }
  for (const Fault& fault : faults) warp.block->report(fault, warp);
}

}  // namespace warpwise::engine
