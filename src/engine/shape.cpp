// The fast way to an Access: learning how an instruction's lanes lie, and recognising that the next time.
#include "engine/shape.hpp"

#include "engine/region.hpp"

namespace warpwise::engine {
namespace {

// Each lane has a stack of its own.
inline void spread_over_stacks(Access& access, uint32_t stack_bytes) {
  for_all_lanes([&](unsigned lane) { access.offsets[lane] += lane * stack_bytes; });
  access.base += rebase(access);
}

template <class Address>
Shape* learn_shape(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind) {
  const Address* addresses = warp.cells<Address>(place);
  const Address first = addresses[first_lane(lanes)];
  uint64_t address = first + op.displacement;
  const Region region = find_region(op, warp, op.node->space, address);
  const Allocation* allocation = region.target.allocation;
  if (region.storage == nullptr || (kind != AccessKind::kLoad && is_read_only(region))) return nullptr;
  if (allocation != nullptr && allocation->freed) return nullptr;

  Shape& shape = warp.block->shape_for(op);
  shape.key = 0;
  Access& access = shape.access;
  Address far = 0;
  const uint32_t misalignment = width - 1;
  for_all_lanes([&](unsigned lane) {
    const Address distance = (addresses[lane] - first) & lane_filter<Address>(lanes, lane);
    reinterpret_cast<Address*>(shape.distances)[lane] = distance;
    access.offsets[lane] = distance;
    far |= ((distance + Address{kReach}) & ~Address{2 * kReach - 1}) | (distance & misalignment);
  });
  if (far != 0 || (address & misalignment) != 0) return nullptr;
  describe_access(access, op, warp, region, lanes, width, kind);
  const uint64_t offset = address - region.begin + rebase(access);
  if (offset > region.target.size || access.span > region.target.size - offset) return nullptr;
  shape.origin = first + op.displacement - offset;
  shape.limit = region.target.size - access.span;
  access.base = region.storage_offset + offset;
  access.address = region.hardware_address + offset;
  if (access.space == Space::kLocal) spread_over_stacks(access, warp.block->stack_bytes);
  shape.storage_offset = access.base - offset;
  shape.hardware_address = region.hardware_address;
  access.shape = ++warp.block->shapes_seen;
  // Another thread may free a block of the heap at any time, and the host's memory has no slack to read past.
  if (allocation == nullptr || allocation->kind != MemoryKind::kHeap) shape.key = op.at[Op::kShapeKey];
  const bool may_fit = access.pattern == Access::Pattern::kScattered && width == 4 && lanes == kAllLanes &&
                       (allocation == nullptr || !allocation->host_visible());
  shape.windows = may_fit ? Shape::Windows::kUntried : Shape::Windows::kUnfit;
  warp.block->latest = {&access, 1};
  return &shape;
}

[[gnu::noinline]] void fit_windows(Shape& shape) {
  shape.windows = Shape::Windows::kUnfit;
  for (unsigned window = 0; window < kLanes / Shape::kWindowLanes; ++window) {
    const std::span offsets(shape.access.offsets + window * Shape::kWindowLanes, Shape::kWindowLanes);
    const auto [least, most] = std::ranges::minmax(offsets);
    if (most - least >= 4 * Shape::kWindowLanes) return;
    shape.window_offsets[window] = least;
    for (unsigned at = 0; at < offsets.size(); ++at)
      shape.window_words[window * Shape::kWindowLanes + at] = (offsets[at] - least) / 4;
  }
  shape.windows = Shape::Windows::kFit;
}

template <class Address>
Shape* recognise_shape(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind) {
  Block& block = *warp.block;
  Shape& shape = block.shape_for(op);
  Access& access = shape.access;
  if (shape.key == op.at[Op::kShapeKey] && access.lanes == lanes) {
    const Address *addresses = warp.cells<Address>(place), *distances = reinterpret_cast<Address*>(shape.distances);
    const Address first = addresses[first_lane(lanes)], address = first + op.displacement,
                  offset = address - shape.origin;
    Address differs = 0;
    if (lanes == kAllLanes) {
      for_all_lanes([&](unsigned lane) { differs |= (addresses[lane] - first) ^ distances[lane]; });
    } else {
      for_all_lanes([&](unsigned lane) {
        differs |= ((addresses[lane] - first) & lane_filter<Address>(lanes, lane)) ^ distances[lane];
      });
    }
    if ((differs | (address & (width - 1))) == 0 && offset <= shape.limit) [[likely]] {
      access.base = shape.storage_offset + offset;
      access.address = shape.hardware_address + offset;
      access.warp = warp.index;
      access.site = access.blamed = op.site;
      if (warp.depth != 0) access.blamed = warp.blame(op.site, lanes);
      if (access.space == Space::kLocal) access.storage = warp.stacks.get();
      if (shape.windows == Shape::Windows::kUntried) fit_windows(shape);
      block.latest = {&access, 1};
      return &shape;
    }
  }
  return block.learn[sizeof(Address) == 8](op, warp, lanes, place, width, kind);
}

}  // namespace

void choose_locators(Block& block, VectorPath path) {
  block.locate = {vectorised<recognise_shape<uint32_t>>(path), vectorised<recognise_shape<uint64_t>>(path)};
  block.learn = {vectorised<learn_shape<uint32_t>>(path), vectorised<learn_shape<uint64_t>>(path)};
}

}  // namespace warpwise::engine
