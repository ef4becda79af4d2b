// Finds pairs of accesses to one location, by different threads, that conflict and that nothing orders.
//
// For each access of a warp:
//  1. It gets a Record: its block, warp and instruction, and the time of the warp's latest synchronisation.
//  2. Each lane is held against the three cells of its location (history.hpp): the last plain write, the latest other
//     access, and the most distant one that the latest was not ordered with. A cell races with the lane if `conflict`
//     says that the two need an order, and Ordering finds none from barriers, fences and atomics.
//  3. The lane takes the first cell if it is a plain write, and otherwise the second, whose access may move to the
//  third.
//
// Order is judged by what the program synchronised, never by the order in which we happened to run it. Races are merged
// by their two instructions and their object, and checks/exemptions.cpp decides which are reported.
//
// Global memory has one history for the launch, whose pages are locked while several threads run blocks. Shared memory
// has one for the block, which each barrier of the whole block empties. Most accesses take a shortcut with the same
// outcome: a buffer in which the launch cannot race has no history; a shared variable that is only read, or only
// updated by atomics, has a list in place of one; and lanes that find the same records in their cells are judged
// together (judge.hpp).
//
// Blind spots:
//  - Three cells cannot hold every reader. A write that is ordered after the two that are kept, but not after one that
//    was dropped, is missed.
//  - What one lane acquires or releases counts for its whole warp (ordering.hpp).
//  - Once the table of records is full, accesses are still checked but no longer remembered.
//  - Only this run's paths are seen, so a lock that happened to be taken in a lucky order can hide a race.
#include "checks/race/detector.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

#include "checks/race/judge.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::checks {
namespace {

using engine::Access;
using engine::AccessKind;
using engine::kLanes;
using Pattern = Access::Pattern;

constexpr size_t kMostListed = 1 << 16;
constexpr size_t kKnownRecords = 64;
constexpr uint32_t kMostSharedRecords = 1 << 24;

// The offsets of lanes that follow each other, for each width, after room for the lanes before the first.
constexpr auto kRamps = [] {
  std::array<std::array<uint32_t, 2 * kLanes>, 5> ramps{};
  for (unsigned shift = 0; shift < ramps.size(); ++shift) {
    for (unsigned lane = 0; lane < kLanes; ++lane) ramps[shift][kLanes + lane] = lane << shift;
  }
  return ramps;
}();

struct SharedPages {
  Page& open(uint64_t number) const { return *pages[number]; }
  static void close(Page&) {}

  std::span<const std::unique_ptr<Page>> pages;
};

struct GlobalPages {
  Page& open(uint64_t number) const {
    Page& page = history.page(directory, number);
    if (parallel) page.lock();
    return page;
  }
  void close(Page& page) const {
    if (parallel) page.unlock();
  }

  GlobalHistory& history;
  GlobalHistory::Directory directory;
  bool parallel;
};

}  // namespace

Detector::Touch::Touch(const Access& access)
    : base(access.base),
      offsets(access.offsets),
      lanes(access.lanes),
      follows(access.follows),
      repeats(access.repeats),
      shift(std::countr_zero(access.width)),
      pattern(access.pattern) {}

Race::Distance Race::distance() const {
  return static_cast<Distance>(checks::distance(sides[0].record, sides[1].record));
}

void Race::add_repeats(uint64_t repeats, uint64_t from, uint64_t to) {
  count += repeats;
  begin = std::min(begin, from);
  end = std::max(end, to);
}

void Race::merge(const Race& other) {
  const auto rank = [](const Race& race) {
    return std::tuple(race.gravity(), race.sides[0].record.block, race.offset, race.sides[0].record.warp,
                      race.sides[0].lane);
  };
  if (count == 0) {
    *this = other;
    return;
  }
  add_repeats(other.count, other.begin, other.end);
  const auto all = std::tuple(count, begin, end);
  if (rank(other) < rank(*this)) *this = other;
  std::tie(count, begin, end) = all;
}

Detector::Detector(const engine::Launch& launch, LaunchHistory& history)
    : launch_(launch),
      history_(history),
      parallel_(launch.machine().options().jobs > 1),
      ordering_(history.mailboxes, launch.config().block.volume()),
      handshakes_(launch.kernel()),
      stores_(launch.kernel(), launch.config().block.volume(), history.load_use),
      shared_(launch.kernel().shared.size()),
      shared_records_(1),
      judge_shared_(engine::vectorised<judge_shared>(launch.machine().options().vector_path)),
      judge_global_(engine::vectorised<judge_global>(launch.machine().options().vector_path)) {
  // Only the internals of cooperative groups use the reserved part, and they raise no alarm.
  for (size_t at = 0; at < shared_.size(); ++at) {
    if (launch.kernel().shared[at].name == engine::kReservedSharedName)
      shared_[at].state = SharedVariable::State::kIgnored;
  }
}

Detector::~Detector() {
  for (const auto& [key, race] : races_) history_.races[key].merge(race);
  history_.polled.add(polled_);
}

uint32_t Detector::begin_block(uint64_t block) {
  ordering_.begin_block(block);
  handshakes_.begin_block();
  tickets_.clear();
  forget_shared();
  return engine::kGlobalEvents | engine::kSharedEvents | engine::kSyncEvents;
}

void Detector::on_block_barrier() {
  ordering_.block_barrier();
  handshakes_.on_block_barrier();
  forget_shared();
}

void Detector::forget_shared() {
  using State = SharedVariable::State;
  ++shared_era_;
  shared_records_.resize(1);
  for (SharedVariable& variable : shared_) {
    if (variable.state == State::kUntouched || variable.state == State::kIgnored) continue;
    if (variable.state == State::kMixed) std::ranges::for_each(variable.pages, &Page::clear);
    variable.state = State::kUntouched;
    variable.listed.clear();
    variable.offsets.clear();
    variable.arrangements = {};
  }
}

inline void Detector::check(const Access& access) {
  using State = SharedVariable::State;
  if (access.space == engine::Space::kShared) {
    if (access.peer != 0) return;  // The memory of other blocks is judged in checks/async.
    SharedVariable& variable = shared_[access.variable];
    const State alone = access.kind == AccessKind::kLoad ? State::kOnlyRead : State::kOnlyUpdated;
    if (access.kind != AccessKind::kStore && (variable.state == State::kUntouched || variable.state == alone) &&
        variable.listed.size() < kMostListed) {
      variable.state = alone;
      list(variable, access);
    } else if (variable.state != State::kIgnored) {
      judge_shared_(*this, access);
    }
  } else if (access.space == engine::Space::kGlobal) {
    const KnownBuffer& buffer = buffers_[access.allocation->serial % buffers_.size()];
    if (buffer.serial != access.allocation->serial || buffer.directory != nullptr) judge_global_(*this, access);
  }
}

void Detector::before_access(const Access& access) {
  if (access.kind != AccessKind::kLoad) stores_.add(access);
  access.site->order == engine::Order::kWeak ? check(access) : check_strong(access);
}

[[gnu::noinline]] void Detector::check_strong(const Access& access) {
  check(access);
  const Record own = record_for(access);
  handshakes_.check(access, own, ordering_, [&](unsigned lane, const LaneAccess& earlier) {
    note_race(access, {own, lane}, earlier, access.base + access.offsets[lane], true);
  });
  if (access.kind != AccessKind::kLoad) ordering_.before_strong_write(access);
}

Record Detector::record_for(const engine::Site& site, const engine::Site& blamed, uint32_t warp, uint32_t time,
                            AccessKind kind) const {
  return {ordering_.block(),
          time,
          blamed.index,
          static_cast<uint8_t>(warp),
          kind,
          site.order,
          site.scope >= engine::Scope::kDevice,
          site.compares,
          site.scope >= engine::Scope::kCluster,
          site.order == engine::Order::kVolatile && !site.decides_branch};
}

Record Detector::record_for(const Access& access) const {
  return record_for(*access.site, *access.blamed, access.warp, ordering_.time(access.warp), access.kind);
}

template <class Records, class Add>
uint32_t Detector::number_for(const Access& access, std::vector<KnownRecord>& known, uint32_t era,
                              const Records& records, Add add) {
  if (known.empty()) known.resize(kKnownRecords);
  KnownRecord& entry = known[access.site->index % kKnownRecords];
  const Record wanted = record_for(access);
  if (entry.era == era && entry.site == access.site && entry.number != 0) {
    const Record& r = records[entry.number];
    if (r.warp == wanted.warp && r.time == wanted.time && r.block == wanted.block && r.site == wanted.site &&
        r.kind == wanted.kind) {
      return entry.number;
    }
  }
  entry = {era, add(wanted), access.site};
  return entry.number;
}

[[gnu::noinline]] void Detector::list(SharedVariable& variable, const Access& access) {
  uint32_t offsets = 0;
  if (access.pattern == Pattern::kScattered) {
    auto& known = variable.arrangements[access.arrangement % variable.arrangements.size()];
    if (known.number != access.arrangement || access.arrangement == 0) {
      known = {access.arrangement, static_cast<uint32_t>(variable.offsets.size())};
      variable.offsets.push_back(std::to_array(access.offsets));
    }
    offsets = known.offsets;
  }
  variable.listed.emplace_back(access, ordering_.time(access.warp), offsets);
}

void Detector::judge_shared(Detector& self, const Access& access) { self.check_shared(access); }
void Detector::judge_global(Detector& self, const Access& access) { self.check_global(access); }

void Detector::check_shared(const Access& access) {
  using State = SharedVariable::State;
  if (shared_records_.size() >= kMostSharedRecords) forget_shared();
  SharedVariable& variable = shared_[access.variable];
  const auto add = [&](const Record& record) {
    shared_records_.push_back(record);
    return static_cast<uint32_t>(shared_records_.size() - 1);
  };
  const State before = std::exchange(variable.state, State::kMixed);
  for (uint64_t at = variable.pages.size() * Page::kBytes; before != State::kMixed && at <= access.storage->size();
       at += Page::kBytes)
    variable.pages.push_back(std::make_unique<Page>(access.storage->size() - at));
  // First whatever was listed, and last the access itself.
  for (size_t next = 0; next <= variable.listed.size(); ++next) {
    const bool live = next == variable.listed.size();
    Touch touch = live ? Touch(access) : variable.listed[next].touch;
    if (live) {
      touch.record = number_for(access, known_shared_, shared_era_, shared_records_, add);
    } else {
      const SharedVariable::Listed& listed = variable.listed[next];
      const AccessKind kind = before == State::kOnlyRead ? AccessKind::kLoad : AccessKind::kAtomic;
      touch.record = add(record_for(*listed.site, *listed.blamed, listed.warp, listed.time, kind));
      touch.offsets = touch.pattern == Pattern::kScattered ? variable.offsets[listed.offsets].data()
                      : touch.pattern == Pattern::kUniform
                          ? kRamps[0].data()
                          : &kRamps[touch.shift][kLanes - engine::first_lane(touch.lanes)];
    }
    Judge(*this, shared_records_, shared_records_[touch.record], touch, live ? &access : nullptr)
        .apply(SharedPages{variable.pages});
  }
  variable.listed.clear();
}

void Detector::check_global(const Access& access) {
  const engine::Allocation& allocation = *access.allocation;
  KnownBuffer& buffer = buffers_[allocation.serial % buffers_.size()];
  if (buffer.serial != allocation.serial) {
    const bool can_race =
        (launch_.may_store(allocation) || launch_.may_update(allocation)) && !launch_.is_atomic_only(allocation);
    buffer = {allocation.serial, can_race ? history_.global.directory(allocation) : nullptr};
  }
  if (buffer.directory == nullptr) return;
  RecordTable& records = history_.global.records;
  Touch touch(access);
  touch.record = number_for(access, known_global_, 1, records, [&](const Record& record) -> uint32_t {
    if (next_record_ % RecordTable::kChunk == 0) next_record_ = records.claim();
    if (next_record_ == 0) return 0;
    records[next_record_] = record;
    return next_record_++;
  });
  Judge(*this, records, record_for(access), touch, &access)
      .apply(GlobalPages{history_.global, buffer.directory, parallel_});
}

[[gnu::noinline]] void Detector::note_race(const Access& access, const Race::Side& current, const Race::Side& earlier,
                                           uint64_t offset, bool in_handshake) {
  const Record &a = current.record, &b = earlier.record;
  const bool are_data = a.payload && b.payload;
  if (a.strong() && b.strong() && !are_data && a.cluster_wide && b.cluster_wide && a.block != b.block &&
      launch_.same_cluster(a.block, b.block))
    return;
  const bool lockstep = access.space == engine::Space::kShared && distance(a, b) == 0;
  const bool among_volatiles = are_data && !lockstep && !in_handshake;
  const bool lacks_acquire = !in_handshake && ordering_.has_observed(b, earlier.lane, access.warp);
  // A volatile access goes past the caches, so it needs no fence after the flag that it waited for.
  if (among_volatiles && lacks_acquire) return;
  if (!a.writes()) stores_.note_race(current, b, true);
  if (!b.writes()) stores_.note_race(earlier, a, a.block == b.block);
  const Race::Side &first = b.site > a.site ? earlier : current, &second = b.site > a.site ? current : earlier;
  const bool on_heap = access.allocation != nullptr && access.allocation->kind == engine::MemoryKind::kHeap;
  const uint64_t object = access.allocation == nullptr ? 2 * access.variable + 1
                          : on_heap                    ? 0
                                                       : 2 * access.allocation->serial;
  const Races::key_type key{first.record.site, second.record.site, object};
  if (latest_race_ == nullptr || latest_race_->first != key) latest_race_ = &*races_.try_emplace(key).first;
  Race& known = latest_race_->second;
  const bool equal_values = (known.count == 0 || known.equal_values) && stores_equal_value(access, current, earlier);
  const bool resets_counter =
      access.kind == AccessKind::kStore && b.kind == AccessKind::kAtomic && tickets_.drawn_at(*access.storage, offset);
  const bool resets_own_ticket = resets_counter && access.site->steered_by_data;
  // Most repeats are like the example that is kept, but in a later block, and so cannot replace it.
  const auto gravity = Race::gravity_of(in_handshake, resets_own_ticket, equal_values, among_volatiles, distance(a, b));
  if (known.count != 0 && known.sides[0].record.block < first.record.block && known.gravity() <= gravity)
    return known.add_repeats(1, offset, offset + access.width);
  known.merge({.sides = {first, second},
               .target = {access.space, access.allocation, access.variable, access.storage->size()},
               .offset = offset,
               .count = 1,
               .equal_values = equal_values,
               .in_handshake = in_handshake,
               .among_volatiles = among_volatiles,
               .lacks_acquire = lacks_acquire,
               .resets_counter = resets_counter,
               .resets_own_ticket = resets_own_ticket,
               .begin = offset,
               .end = offset + access.width});
}

bool Detector::stores_equal_value(const Access& access, const Race::Side& current, const Race::Side& earlier) const {
  if (access.elements == 0 || earlier.record.kind != AccessKind::kStore) return false;
  const uint32_t size = access.width / access.elements;
  const auto matches = [&](auto other_value) {
    for (uint32_t at = 0; at < access.elements; ++at) {
      const uint8_t *own = access.values[at] + current.lane * access.value_stride, *other = other_value(at);
      // A constant size takes no call.
      if (size == 4   ? std::memcmp(own, other, 4) != 0
          : size == 8 ? std::memcmp(own, other, 8) != 0
                      : std::memcmp(own, other, size) != 0)
        return false;
    }
    return true;
  };
  // An earlier lane of this very instruction has not stored yet.
  unsigned first = access.pattern == Pattern::kConsecutive ? current.lane : engine::first_lane(access.lanes);
  while (access.offsets[first] != access.offsets[current.lane] || !engine::has_lane(access.lanes, first)) ++first;
  if (first != current.lane)
    return matches([&](uint32_t at) { return access.values[at] + first * access.value_stride; });
  const uint8_t* place = access.storage->bytes() + access.base + access.offsets[current.lane];
  const auto matches_memory = [&] { return matches([&](uint32_t at) { return place + at * size; }); };
  // Nor, perhaps, has the thread that runs the other block: it announces a store before making it.
  const bool may_be_late = parallel_ && earlier.record.block != current.record.block && history_.patience > 0;
  for (int tries = may_be_late ? 50 : 0; tries > 0 && !matches_memory(); --tries) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    if (tries == 1) --history_.patience;
  }
  return matches_memory();
}

}  // namespace warpwise::checks
