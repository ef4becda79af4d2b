#include "engine/execute/access_cache.hpp"

#include "engine/execute/bounds.hpp"

namespace warpwise::engine {
namespace {

constexpr uint32_t kMostEntries = 128;

// Each lane has a stack of its own.
inline void spread_over_stacks(Access& access, uint32_t stack_bytes) {
  for_all_lanes([&](unsigned lane) { access.offsets[lane] += lane * stack_bytes; });
  access.base += rebase(access);
}

// Where an access lies in its object.
struct Placement {
  Bounds bounds;
  uint64_t offset = 0, span = 0;
};

// Makes one Access of lanes that all lie soundly in one storage, if they do. `distances` gets each from the first.
template <class Address>
inline bool arrange(const Op& op, Warp& warp, const Address* addresses, int64_t displacement, Space space,
                    LaneMask lanes, uint32_t width, AccessKind kind, Access& access, Address* distances,
                    Placement& placement) {
  const Address first = addresses[first_lane(lanes)];
  uint64_t address = first + displacement;
  const Bounds& bounds = placement.bounds = find_bounds(op, warp, space, address);
  const Allocation* allocation = bounds.target.allocation;
  if (bounds.storage == nullptr || (kind != AccessKind::kLoad && is_read_only(bounds))) return false;
  if (allocation != nullptr && allocation->freed) return false;

  Address far = 0;
  const uint32_t misalignment = width - 1;
  for_all_lanes([&](unsigned lane) {
    const Address distance = (addresses[lane] - first) & lane_filter<Address>(lanes, lane);
    distances[lane] = distance;
    access.offsets[lane] = distance;
    far |= ((distance + Address{kReach}) & ~Address{2 * kReach - 1}) | (distance & misalignment);
  });
  if (far != 0 || (address & misalignment) != 0) return false;
  describe_access(access, op, warp, bounds, lanes, width, kind);
  const uint64_t offset = placement.offset = address - bounds.begin + rebase(access);
  if (offset > bounds.target.size || access.span > bounds.target.size - offset) return false;
  placement.span = access.span;
  access.base = bounds.storage_offset + offset;
  access.address = bounds.hardware_address + offset;
  if (access.space == Space::kLocal) spread_over_stacks(access, warp.block->stack_bytes);
  return true;
}

bool arrange_request(const Op& op, Warp& warp, const Request& request, Access& access) {
  alignas(64) uint64_t distances[kLanes];
  Placement placement;
  return arrange(op, warp, request.addresses.data(), 0, request.space, request.lanes, request.width, request.kind,
                 access, distances, placement);
}

}  // namespace

void AccessCache::fit_windows(Arrangement& arrangement) {
  arrangement.windows = Arrangement::Windows::kUnfit;
  for (unsigned window = 0; window < kLanes / Arrangement::kWindowLanes; ++window) {
    const std::span offsets(arrangement.access.offsets + window * Arrangement::kWindowLanes, Arrangement::kWindowLanes);
    const auto [least, most] = std::ranges::minmax(offsets);
    if (most - least >= 4 * Arrangement::kWindowLanes) return;
    arrangement.window_offsets[window] = least;
    for (unsigned at = 0; at < offsets.size(); ++at)
      arrangement.window_words[window * Arrangement::kWindowLanes + at] = (offsets[at] - least) / 4;
  }
  arrangement.windows = Arrangement::Windows::kFit;
}

template <class Address>
Arrangement* AccessCache::learn(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width,
                                AccessKind kind) {
  const Address* addresses = warp.cells<Address>(place);
  AccessCache& cache = warp.block->accesses;
  Arrangement& arrangement = cache.entry_for(op);
  arrangement.key = 0;
  Access& access = arrangement.access;
  Placement placement;
  auto* distances = reinterpret_cast<Address*>(arrangement.distances);
  if (!arrange(op, warp, addresses, op.displacement, op.node->space, lanes, width, kind, access, distances, placement))
    return nullptr;
  const auto& [bounds, offset, span] = placement;
  const Allocation* allocation = bounds.target.allocation;
  arrangement.zero = addresses[first_lane(lanes)] + op.displacement - offset;
  arrangement.limit = bounds.target.size - span;
  arrangement.storage_offset = access.base - offset;
  arrangement.hardware_address = bounds.hardware_address;
  access.arrangement = ++cache.learned_;
  // Another thread may free a block of the heap at any time, and the host's memory has no slack to read past.
  if (allocation == nullptr || allocation->kind != MemoryKind::kHeap) arrangement.key = op.at[Op::kCacheKey];
  const bool may_fit = access.pattern == Access::Pattern::kScattered && width == 4 && lanes == kAllLanes &&
                       (allocation == nullptr || !allocation->host_visible());
  arrangement.windows = may_fit ? Arrangement::Windows::kUntried : Arrangement::Windows::kUnfit;
  cache.latest_ = {&access, 1};
  return &arrangement;
}

AccessCache::AccessCache(const Code& code) : entries_(std::min(std::bit_ceil(code.cache_keys), kMostEntries)) {}

void AccessCache::begin_launch(VectorPath path) {
  learn_ = {vectorised<learn<uint32_t>>(path), vectorised<learn<uint64_t>>(path)};
  for (Arrangement& entry : entries_) entry.key = 0;
}

std::span<Access> AccessCache::resolve(const Op& op, Warp& warp, const Request& request) {
  const Block& block = *warp.block;
  const bool whole = request.lanes != 0 && vectorised<arrange_request>(block.grid->machine.options().vector_path)(
                                               op, warp, request, parts_[0]);
  std::span<Access>& parts = latest_ = {parts_.data(), whole ? 1U : 0U};
  if (whole) return parts;
  LaneMask faulty = 0;
  for (unsigned lane : EachLane(request.lanes)) {
    uint64_t address = request.addresses[lane];
    const Bounds bounds = find_bounds(op, warp, request.space, address);
    if (find_fault(bounds, address, request)) {
      faulty |= lane_bit(lane);
      continue;
    }
    const uint64_t stack = bounds.target.space == Space::kLocal ? uint64_t{lane} * block.stack_bytes : 0;
    const uint64_t offset = bounds.storage_offset + (address - bounds.begin) + stack;
    auto part = std::ranges::find_if(parts, [&](const Access& known) {
      return known.storage == bounds.storage && offset - known.base + kReach < 2 * kReach;
    });
    Access& access = parts_[part - parts.begin()];
    if (part == parts.end()) {
      describe_access(access, op, warp, bounds, lane_bit(lane), request.width, request.kind);
      access.first = parts.empty();
      parts = {parts.data(), parts.size() + 1};
      access.base = offset;
      access.address = bounds.hardware_address + (address - bounds.begin);
    }
    access.lanes |= lane_bit(lane);
    access.offsets[lane] = offset - access.base;
  }
  if (faulty != 0) report_faults(op, warp, request, faulty);

  for (Access& access : parts) {
    const int32_t least = rebase(access);
    access.base += least;
    access.address += access.space != Space::kLocal ? least : 0;
  }
  return parts;
}

}  // namespace warpwise::engine
