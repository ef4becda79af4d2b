// This runs for every memory access of every launch, with or without checks. Contiguous requests have a closed form.
// A scattered one nearly always has the same arrangement as the instruction's last, so its passes are remembered for
// each position in a line. Requests that repeat the last are only counted.
#include "perf/meter.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <tuple>
#include <utility>

#include "engine/execute/async_event.hpp"
#include "perf/strides.hpp"

namespace warpwise::perf {
namespace {

using engine::Access;
using engine::LaneMask;
using engine::Space;

constexpr uint64_t kLeastSampleStride = 31, kMostSamples = 64;
constexpr size_t kMostRuns = 256;

class ArrangementMemo {
 public:
  // Null after forgetting what it knew, if the request has another arrangement.
  const Passes* find(const Access& access) {
    const bool familiar =
        std::exchange(arrangement_, access.arrangement) == access.arrangement && access.arrangement != 0;
    if (!familiar && (lanes_ != access.lanes || std::memcmp(offsets_, access.offsets, sizeof offsets_) != 0)) {
      lanes_ = access.lanes;
      std::memcpy(offsets_, access.offsets, sizeof offsets_);
      known_ = 0;
    }
    const uint32_t word = phase(access) / kWordBytes;
    return (known_ >> word & 1) != 0 && phases_[word] == phase(access) ? &passes_[word] : nullptr;
  }

  const Passes& remember(const Access& access, const Passes& passes) {
    const uint32_t word = phase(access) / kWordBytes;
    known_ |= 1U << word;
    phases_[word] = phase(access);
    return passes_[word] = passes;
  }

 private:
  // Moving a request by whole words only renames the banks of shared memory.
  static uint32_t phase(const Access& access) {
    return access.address % (access.space == Space::kGlobal ? kLineBytes : kWordBytes);
  }

  uint64_t arrangement_ = 0;
  LaneMask lanes_ = 0;
  uint32_t known_ = 0;
  uint32_t offsets_[engine::kLanes];
  uint8_t phases_[kLineBytes / kWordBytes];
  Passes passes_[kLineBytes / kWordBytes];
};

// Requests of one instruction that cost the same, because they have one arrangement and lie whole periods apart.
struct Streak {
  uint64_t arrangement = 0, address = 0, requests = 0;
  uint32_t period = 1, scattered_span = 0;
  bool first = false;
  Passes passes;

  bool is_continued_by(const Access& access) const {
    return access.arrangement == arrangement && arrangement != 0 && ((access.address ^ address) & (period - 1)) == 0;
  }
  void add_to(Traffic& traffic) const {
    traffic.requests += first ? requests : 0;
    traffic.passes.add(passes, requests);
    traffic.scattered_requests += scattered_span != 0 ? requests : 0;
    traffic.spans += requests * scattered_span;
  }
};

// A generic access may reach several spaces. Global and constant memory share a slot.
constexpr size_t kSlots = 3;
size_t slot_of(Space space) { return space == Space::kShared ? 1 : space == Space::kLocal ? 2 : 0; }

auto order_of(const Traffic& traffic) { return std::pair(traffic.site->index, slot_of(traffic.space)); }

void merge(const Traffic& part, std::vector<Traffic>& all) {
  const auto place = std::ranges::lower_bound(all, order_of(part), {}, order_of);
  if (place == all.end() || order_of(*place) != order_of(part)) {
    all.insert(place, part);
    return;
  }
  place->requests += part.requests;
  place->scattered_requests += part.scattered_requests;
  place->passes.add(part.passes);
  place->allocation = std::min(place->allocation, part.allocation);
  place->first_address = std::min(place->first_address, part.first_address);
  place->end_address = std::max(place->end_address, part.end_address);
  place->largest_allocation_bytes = std::max(place->largest_allocation_bytes, part.largest_allocation_bytes);
  place->spans += part.spans;
  place->reuse.add(part.reuse);
  place->bits_ever_set |= part.bits_ever_set;
  place->bits_ever_clear |= part.bits_ever_clear;
  place->memory_kind = std::max(place->memory_kind, part.memory_kind);
  place->variable = std::max(place->variable, part.variable);
  place->stages = std::max(place->stages, part.stages);
  place->receivers = std::max(place->receivers, part.receivers);
  if (part.strides) place->strides = part.strides;
}

void merge(const Balance& part, Balance& all) {
  all.instructions += part.instructions;
  all.heaviest_block = std::max(all.heaviest_block, part.heaviest_block);
  all.heaviest_warp = std::max(all.heaviest_warp, part.heaviest_warp);
  all.heaviest_warps += part.heaviest_warps;
}

void merge(const WorstRequest& request, WorstRequest& worst) {
  const auto rank = [](const WorstRequest& of) { return std::tie(of.passes, of.map.lanes, of.map.offsets); };
  if (request.passes > worst.passes || (request.passes == worst.passes && rank(request) < rank(worst))) worst = request;
}

void merge(const report::LaneTimeline& timeline, std::optional<report::LaneTimeline>& worst) {
  const auto rank = [](const report::LaneTimeline& of) {
    uint64_t idle = 0;
    for (const auto& run : of.runs) idle += run.instructions * engine::lane_count(of.runs.front().lanes & ~run.lanes);
    return std::tuple(idle, ~of.block, ~of.warp);
  };
  if (!worst || rank(timeline) > rank(*worst)) worst = timeline;
}

class Meter final : public engine::BlockObserver {
 public:
  Meter(const engine::Kernel& kernel, const MeterOptions& options, Observations& total)
      : kernel_(kernel), options_(options), total_(total), places_(kSlots * kernel.sites.size()) {
    entries_.reserve(std::min<size_t>(kernel.sites.size(), 4));
  }

  ~Meter() override {
    total_.traffic.reserve(entries_.size());
    for (Entry& entry : entries_) {
      entry.streak.add_to(entry.traffic);
      if (const auto fills = fills_.find(entry.blamed); entry.traffic.is_bulk() && fills != fills_.end()) {
        entry.traffic.stages = fills->second.stages.size();
        entry.traffic.receivers = fills->second.deliveries / std::max(fills->second.copies, 1.0);
      }
      merge(entry.traffic, total_.traffic);
    }
    for (uint32_t block = 0; block < splits_.size(); ++block) {
      if (splits_[block] != 0) total_.splits[block] += splits_[block];
    }
    merge(balance_, total_.balance);
    for (const auto& [site, request] : worst_requests_) merge(request, total_.worst_requests[site]);
    if (timeline_) merge(*timeline_, total_.timeline);
  }

  // The sample always has the middle block, because the first and the last are often unlike the rest.
  uint32_t begin_block(uint64_t block) override {
    const uint64_t stride = std::max(kLeastSampleStride, options_.blocks / kMostSamples | 1);
    const bool sampled = block % stride == options_.blocks / 2 % stride;
    block_ = block;
    following_ = sampled;
    if (sampled) reuse_.begin_block();
    return engine::kGlobalEvents | engine::kSharedEvents | engine::kDivergenceEvents |
           (sampled ? uint32_t{engine::kLocalEvents} : 0) |
           (block == options_.blocks / 2 ? uint32_t{engine::kSyncEvents} : 0) |
           (sampled && options_.pictures ? uint32_t{engine::kStepEvents} : 0);
  }

  void end_block(std::span<const uint64_t> warp_instructions) override {
    Balance block;
    for (const uint64_t count : warp_instructions) {
      block.instructions += count;
      block.heaviest_warp = std::max(block.heaviest_warp, count);
    }
    block.heaviest_block = block.instructions;
    block.heaviest_warps = block.heaviest_warp;
    merge(block, balance_);
    for (const report::LaneTimeline& timeline : warp_timelines_) merge(timeline, timeline_);
    warp_timelines_.clear();
  }

  void before_access(const Access& access) override {
    const uint32_t place = places_[place_of(access)];
    Entry* entry = place != 0 ? &entries_[place - 1] : nullptr;
    if (entry == nullptr || !entry->streak.is_continued_by(access)) [[unlikely]]
      entry = &begin_streak(access);
    ++entry->streak.requests;
    Traffic& traffic = entry->traffic;
    if (following_) [[unlikely]]
      follow(access, traffic);
    if (access.space != Space::kGlobal) return;
    traffic.first_address = std::min(traffic.first_address, access.address);
    traffic.end_address = std::max(traffic.end_address, access.address + access.span);
  }

  void on_async(const engine::AsyncEvent& event) override {
    if (event.kind != engine::AsyncEvent::Kind::kIssue || event.barrier == 0 || event.ranges.empty()) return;
    Fills& fills = fills_[event.site];
    fills.stages.emplace(event.place.variable, event.ranges.front().offset);
    fills.copies += event.repeats ? 0 : 1;
    ++fills.deliveries;
  }

  void on_divergence(const engine::Site& site, uint32_t /*warp*/, LaneMask /*taken*/, LaneMask /*not_taken*/) override {
    if (splits_.empty()) splits_.resize(kernel_.basic_blocks.size());
    ++splits_[site.basic_block];
  }

  void on_step(uint32_t basic_block, uint32_t warp, LaneMask lanes) override {
    while (warp_timelines_.size() <= warp)
      warp_timelines_.push_back({block_, static_cast<uint32_t>(warp_timelines_.size())});
    auto& runs = warp_timelines_[warp].runs;
    if (runs.size() == kMostRuns) return;
    if (runs.empty() || runs.back().lanes != lanes) runs.push_back({lanes, 0});
    runs.back().instructions += kernel_.basic_blocks[basic_block].site_count;
  }

 private:
  struct Entry {
    Streak streak;
    Traffic traffic;
    const engine::Site* blamed = nullptr;
    const engine::Allocation* last_allocation = nullptr;
    std::unique_ptr<ArrangementMemo> memo;
  };

  // What one bulk load did to shared memory.
  struct Fills {
    std::set<std::pair<uint32_t, uint32_t>> stages;  // Variables and offsets.
    double copies = 0, deliveries = 0;
  };

  bool has_closed_form(const Access& access) const {
    if (access.pattern == Access::Pattern::kScattered || access.kind == engine::AccessKind::kAtomic) return false;
    if (options_.coalescing == Coalescing::kHalfWarp || access.space == Space::kLocal) return false;
    if (access.space == Space::kShared) return access.width <= kWordBytes;
    return access.space == Space::kGlobal || access.pattern == Access::Pattern::kUniform;
  }

  static size_t place_of(const Access& access) { return kSlots * access.site->index + slot_of(access.space); }

  [[gnu::noinline]] Entry& begin_streak(const Access& access) {
    uint32_t& place = places_[place_of(access)];
    if (place == 0) {
      entries_.push_back(
          {.traffic = {.site = access.site, .space = access.space, .kind = access.kind, .width = access.width},
           .blamed = access.blamed});
      place = entries_.size();
    }
    Entry& entry = entries_[place - 1];
    entry.streak.add_to(entry.traffic);
    if (access.space == Space::kShared) entry.traffic.variable = std::max(entry.traffic.variable, access.variable);
    entry.streak = {
        .arrangement = access.arrangement,
        .address = access.address,
        .period = options_.coalescing == Coalescing::kHalfWarp  ? kLineBytes
                  : access.pattern == Access::Pattern::kUniform ? 1
                  : access.space == Space::kGlobal              ? kLineBytes
                                                                : kWordBytes,
        .scattered_span = access.pattern == Access::Pattern::kScattered ? access.span : 0,
        .first = access.first,
        .passes = has_closed_form(access) ? count_contiguous_passes(access) : irregular_passes(access, entry)};
    if (access.space == Space::kGlobal && access.allocation != entry.last_allocation)
      note_allocation(*access.allocation, entry);
    return entry;
  }

  [[gnu::noinline]] static void note_allocation(const engine::Allocation& allocation, Entry& entry) {
    Traffic& traffic = entry.traffic;
    traffic.allocation = entry.last_allocation ? std::min(traffic.allocation, allocation.serial) : allocation.serial;
    traffic.largest_allocation_bytes = std::max(traffic.largest_allocation_bytes, allocation.size);
    traffic.memory_kind = std::max(traffic.memory_kind, allocation.kind);
    entry.last_allocation = &allocation;
  }

  [[gnu::noinline]] void follow(const Access& access, Traffic& traffic) {
    if (access.space == Space::kLocal) return;
    if (block_ == options_.blocks / 2 &&
        !(traffic.strides && traffic.strides->trip && (traffic.strides->y || options_.block.y == 1))) {
      note_strides(access, options_.block, traffic.strides);
    }
    if (access.space == Space::kConst) {
      traffic.first_address = std::min(traffic.first_address, access.address);
      traffic.end_address = std::max(traffic.end_address, access.address + access.span);
    }
    if (access.space != Space::kGlobal) return;
    for (unsigned lane : engine::EachLane(traffic.is_atomic() ? access.lanes : 0)) {
      traffic.bits_ever_set |= access.address + access.offsets[lane];
      traffic.bits_ever_clear |= ~(access.address + access.offsets[lane]);
    }
    if (reuse_.has_room()) reuse_.follow(access, traffic.reuse);
    following_ = reuse_.has_room() || block_ == options_.blocks / 2;
  }

  Passes irregular_passes(const Access& access, Entry& entry) {
    if (!entry.memo) entry.memo = std::make_unique_for_overwrite<ArrangementMemo>();
    const Passes* passes = entry.memo->find(access);
    if (passes == nullptr) {
      passes = &entry.memo->remember(access, count_passes(access, options_.coalescing));
      if (options_.pictures && access.space != Space::kLocal) keep_if_worst(access, *passes);
    }
    return *passes;
  }

  void keep_if_worst(const Access& access, const Passes& passes) {
    using Unit = report::AccessMap::Unit;
    const Unit unit = access.space == Space::kGlobal   ? Unit::kSector
                      : access.space == Space::kShared ? Unit::kBank
                                                       : Unit::kAddress;
    WorstRequest request{unit == Unit::kSector ? passes.sectors
                         : unit == Unit::kBank ? passes.wavefronts
                                               : passes.turns,
                         {unit, access.lanes, access.width, options_.coalescing == Coalescing::kHalfWarp ? 16U : 32U}};
    const uint64_t start = access.address % (unit == Unit::kSector ? kLineBytes : kWordBytes);
    for (unsigned lane : engine::EachLane(access.lanes)) request.map.offsets[lane] = start + access.offsets[lane];
    merge(request, worst_requests_[access.site->index]);
  }

  const engine::Kernel& kernel_;
  const MeterOptions options_;
  Observations& total_;

  std::vector<uint32_t> places_;  // For each site, each slot: one more than its index in entries_.
  std::vector<Entry> entries_;
  std::vector<uint64_t> splits_;
  Balance balance_;

  uint64_t block_ = 0;
  bool following_ = false;
  ReuseTracker reuse_;
  std::map<const engine::Site*, Fills> fills_;

  std::map<uint32_t, WorstRequest> worst_requests_;
  std::vector<report::LaneTimeline> warp_timelines_;
  std::optional<report::LaneTimeline> timeline_;
};

}  // namespace

std::unique_ptr<engine::BlockObserver> make_meter(const engine::Kernel& kernel, const MeterOptions& options,
                                                  Observations& total) {
  return std::make_unique<Meter>(kernel, options, total);
}

}  // namespace warpwise::perf
