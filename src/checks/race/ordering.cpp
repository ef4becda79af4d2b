#include "checks/race/ordering.hpp"

#include <algorithm>

#include "checks/race/tickets.hpp"

namespace warpwise::checks {
namespace {

using engine::EachLane;
using engine::kLanes;
using engine::Order;

// A key names a thread, a warp or a whole block.
uint64_t thread_key(uint32_t block, uint32_t warp, unsigned lane) {
  return uint64_t{block} << 11 | (warp * kLanes + lane);
}
uint64_t warp_key(uint32_t block, uint32_t warp) { return thread_key(block, kLanes, warp); }
uint64_t block_key(uint32_t block) { return thread_key(block, kLanes + 1, 0); }

bool acquires(Order order) { return order == Order::kAcquire || order == Order::kAcquireRelease; }
bool releases(Order order) { return order == Order::kRelease || order == Order::kAcquireRelease; }
bool is_device_wide(const engine::Access& access) {
  return access.space == engine::Space::kGlobal && access.site->scope >= engine::Scope::kDevice;
}

// Offsets in shared memory are far below any global address.
template <class Visit>
void for_each_address(const engine::Access& access, Visit visit) {
  const bool uniform = access.pattern == engine::Access::Pattern::kUniform;
  for (unsigned lane : EachLane(uniform ? access.lanes & (0 - access.lanes) : access.lanes)) {
    const uint64_t address = access.address + access.offsets[lane];
    for (uint64_t word = address / 4; word <= (address + access.width - 1) / 4; ++word) visit(word);
  }
}

}  // namespace

// Nothing is ever taken out: a write is announced before it lands and a read after, so a reader finds at least what the
// value that it saw had released.
void Mailboxes::publish(uint64_t address, const Knowledge& knowledge) {
  std::scoped_lock lock(mutex_);
  used_ = true;
  by_address_[address].join(knowledge);
}

Knowledge Mailboxes::collect(uint64_t address) {
  std::scoped_lock lock(mutex_);
  const auto found = by_address_.find(address);
  return found != by_address_.end() ? found->second : Knowledge{};
}

void Ordering::Clocks::join(const Clocks& other) {
  known.join(other.known);
  for (size_t scope = 0; scope < 2; ++scope) {
    observed[scope].join(other.observed[scope]);
    fenced[scope].join(other.fenced[scope]);
  }
}

Ordering::Ordering(Mailboxes& mailboxes, uint32_t threads)
    : device_mailboxes_(mailboxes), warps_((threads + kLanes - 1) / kLanes) {
  for (uint32_t warp = 0; warp < warps_.size(); ++warp)
    warps_[warp].present = engine::lanes_below(threads - warp * kLanes);
}

void Ordering::begin_block(uint32_t block) {
  block_ = block;
  clock_ = barrier_time_ = 0;
  for (Warp& warp : warps_) {
    warp.time = warp.barrier_time = 0;
    warp.has_pairs = false;
    if (synchronises_) warp.clocks = {};
  }
  if (!std::exchange(synchronises_, false)) return;
  local_->mailboxes = {};
  local_->barriers.clear();
}

bool Ordering::includes(const Knowledge& known, const Record& record, unsigned lane) {
  return !known.empty() &&
         (record.time < known.time_of(block_key(record.block)) ||
          record.time < known.time_of(warp_key(record.block, record.warp)) ||
          (lane != kEveryLane && record.time < known.time_of(thread_key(record.block, record.warp, lane))));
}

bool Ordering::is_known(const Record& record, unsigned its_lane, uint32_t warp) const {
  return includes(warps_[warp].clocks.known, record, its_lane);
}

bool Ordering::has_observed(const Record& record, unsigned its_lane, uint32_t warp) const {
  return synchronises_ && std::ranges::any_of(warps_[warp].clocks.observed, [&](const Knowledge& observed) {
           return includes(observed, record, its_lane);
         });
}

Knowledge Ordering::snapshot(uint32_t number, engine::LaneMask lanes) {
  synchronises_ = true;
  Warp& warp = warps_[number];
  warp.time = ++clock_;
  Knowledge own;
  if (barrier_time_ != 0) own = {block_key(block_), barrier_time_};
  const uint32_t whole_warp = lanes == warp.present ? warp.time : warp.barrier_time;
  if (whole_warp > barrier_time_) own.join({warp_key(block_, number), whole_warp});
  for (unsigned other : EachLane(lanes == warp.present ? 0 : warp.has_pairs ? warp.present : lanes)) {
    uint32_t time = engine::has_lane(lanes, other) ? warp.time : 0;
    for (unsigned lane : EachLane(time == 0 ? lanes : 0)) time = std::max(time, (*warp.pairs)[lane][other]);
    if (time > std::max(barrier_time_, whole_warp)) own.join({thread_key(block_, number, other), time});
  }
  own.join(warp.clocks.known);
  return own;
}

void Ordering::before_strong_write(const engine::Access& access) {
  const bool releasing = releases(access.site->order);
  if (!synchronises_ && !releasing) return;
  std::array<Knowledge, 2> released = warps_[access.warp].clocks.fenced;
  if (releasing) released.fill(snapshot(access.warp, access.lanes));
  if (released[0].empty()) return;
  for_each_address(access, [&](uint64_t address) {
    local_->mailboxes[address].join(released[0]);
    if (is_device_wide(access) && !released[1].empty()) device_mailboxes_.publish(address, released[1]);
  });
}

void Ordering::after_strong_read(const engine::Access& access) {
  const bool from_device = is_device_wide(access) && !device_mailboxes_.empty();
  if (!from_device && local_->mailboxes.empty()) return;
  synchronises_ = true;
  Clocks& clocks = warps_[access.warp].clocks;
  // The programming guide's last-block reduction has no fence after it draws its ticket. A poll adds nothing.
  const bool acquiring = acquires(access.site->order) || draws_ticket(access);
  for_each_address(access, [&](uint64_t address) {
    const auto own = local_->mailboxes.find(address);
    if (own != local_->mailboxes.end()) (acquiring ? clocks.known : clocks.observed[0]).join(own->second);
    if (from_device) (acquiring ? clocks.known : clocks.observed[1]).join(device_mailboxes_.collect(address));
  });
}

void Ordering::fence(const engine::Site& site, uint32_t warp, engine::LaneMask lanes) {
  Clocks& clocks = warps_[warp].clocks;
  const size_t scopes = site.scope < engine::Scope::kDevice ? 1 : 2;
  for (size_t scope = 0; scope < scopes && acquires(site.order); ++scope)
    clocks.known.join(std::exchange(clocks.observed[scope], {}));
  if (!releases(site.order)) return;
  const Knowledge past = snapshot(warp, lanes);
  for (size_t scope = 0; scope < scopes; ++scope) clocks.fenced[scope].join(past);
}

void Ordering::warp_barrier(uint32_t number, engine::LaneMask lanes) {
  Warp& warp = warps_[number];
  warp.time = ++clock_;
  if (lanes == warp.present) {
    warp.barrier_time = warp.time;
    return;
  }
  if (!warp.pairs) warp.pairs = std::make_unique<decltype(warp.pairs)::element_type>();
  if (!std::exchange(warp.has_pairs, true)) warp.pairs->fill({});
  std::array<uint32_t, kLanes> row{};
  for (unsigned lane : EachLane(lanes)) {
    for (unsigned other = 0; other < kLanes; ++other) row[other] = std::max(row[other], (*warp.pairs)[lane][other]);
  }
  for (unsigned lane : EachLane(lanes)) row[lane] = warp.time;
  for (unsigned lane : EachLane(lanes)) (*warp.pairs)[lane] = row;
}

// A fence on one side of a barrier serves a flag on the other, as it does on hardware.
void Ordering::block_barrier() {
  barrier_time_ = ++clock_;
  if (!synchronises_) return;
  Clocks all;
  for (const Warp& warp : warps_) all.join(warp.clocks);
  for (Warp& warp : warps_) warp.clocks = all;
}

void Ordering::arrive(uint64_t barrier, uint32_t warp, engine::LaneMask lanes) {
  Clocks& arriving = local_->barriers[barrier].arriving;
  arriving.join(warps_[warp].clocks);
  arriving.known.join(snapshot(warp, lanes));
}

void Ordering::end_phase(uint64_t number) {
  Barrier& barrier = local_->barriers[number];
  barrier.completed = barrier.arriving;
}

void Ordering::pass(uint64_t barrier, uint32_t warp) {
  synchronises_ = true;
  if (const auto found = local_->barriers.find(barrier); found != local_->barriers.end())
    warps_[warp].clocks.join(found->second.completed);
}

void Ordering::arrive_relaxed(uint64_t barrier, uint32_t warp) {
  if (synchronises_) local_->barriers[barrier].arriving.known.join(warps_[warp].clocks.fenced[0]);
}

void Ordering::pass_relaxed(uint64_t barrier, uint32_t warp) {
  synchronises_ = true;
  if (const auto found = local_->barriers.find(barrier); found != local_->barriers.end())
    warps_[warp].clocks.observed[0].join(found->second.completed.known);
}

}  // namespace warpwise::checks
