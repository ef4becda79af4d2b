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
// updated by atomics, has a list in place of one; and a run of lanes whose cells are all settled is written without
// step 2.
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

#include "engine/execute/machine.hpp"

namespace warpwise::checks {
namespace {

using engine::Access;
using engine::AccessKind;
using engine::EachLane;
using engine::kLanes;
using Pattern = Access::Pattern;

constexpr size_t kMostListed = 1 << 16;
constexpr size_t kKnownRecords = 64;
constexpr uint32_t kMostSharedRecords = 1 << 24;

// Whether two accesses by different threads need an order between them.
bool conflict(const Record& a, const Record& b, bool shared) {
  if (!a.writes() && !b.writes()) return false;
  if (a.strong() && b.strong()) {
    const bool same_block = a.block == b.block;
    const bool lockstep =
        shared && a.warp == b.warp && a.order == engine::Order::kVolatile && b.order == engine::Order::kVolatile;
    return lockstep || (a.payload && b.payload) || !(same_block || (a.device_wide && b.device_wide));
  }
  // The programming guide starts its compare-and-swap loops with a plain read.
  const auto guesses = [](const Record& read, const Record& swap) {
    return !read.writes() && swap.compares && read.site <= swap.site;
  };
  return !guesses(a, b) && !guesses(b, a);
}

int distance(const Record& a, const Record& b) { return a.block != b.block ? 2 : a.warp != b.warp ? 1 : 0; }

}  // namespace

// Applies one touch to pages. `access` is null for one that was listed, and so cannot race with what is there.
template <class Records>
class Detector::Judge {
 public:
  Judge(Detector& detector, const Records& records, const Record& own, const Touch& touch, const Access* access)
      : detector_(detector),
        ordering_(detector.ordering_),
        records_(records),
        own_(own),
        touch_(touch),
        access_(access),
        overwrites_(own.writes() && !own.strong()) {}

  // `with_page(number, visit)` calls `visit` with the page.
  template <class WithPage>
  void apply(WithPage with_page) {
    const uint64_t first_page = touch_.base >> Page::kBits, last_page = (touch_.base + touch_.span - 1) >> Page::kBits;
    engine::LaneMask lanes = touch_.lanes;
    if (touch_.pattern == Pattern::kConsecutive && first_page == last_page) {
      return with_page(first_page, [&](Page& page) { touch_run(page); });
    }
    // A location remembers two readers, so the lanes between the first and the last add nothing.
    if (touch_.pattern == Pattern::kUniform && !own_.writes()) lanes = (lanes & (0 - lanes)) | std::bit_floor(lanes);
    while (lanes != 0) {
      const uint64_t number = offset(engine::first_lane(lanes)) >> Page::kBits;
      with_page(number, [&](Page& page) {
        page.prepare(touch_.shift, false);
        if (first_page == last_page && touch_.pattern == Pattern::kScattered) lanes = touch_own_locations(page);
        if (lanes == 0) return;
        do {
          touch_lane(page, engine::first_lane(lanes));
          lanes &= lanes - 1;
        } while (lanes != 0 && offset(engine::first_lane(lanes)) >> Page::kBits == number);
      });
    }
  }

 private:
  uint64_t offset(unsigned lane) const {
    if (touch_.pattern == Pattern::kScattered) return touch_.base + touch_.offsets[lane];
    return touch_.base +
           (touch_.pattern == Pattern::kUniform ? 0 : (lane - engine::first_lane(touch_.lanes)) << touch_.shift);
  }

  // Whether cells that are all of this record, lane for lane if `aligned`, come before the whole touch.
  bool settled(uint32_t number, bool aligned) const {
    const Record& record = records_[number];
    return ordering_.precedes_warp(record, own_.warp) ||
           (aligned && record.block == own_.block && record.warp == own_.warp);
  }

  bool all_settled(const Cell* cells, unsigned count, unsigned first_lane) const {
    Cell any = 0, varies = 0, shifted = 0;
    for (unsigned at = 0; at < count; ++at) {
      any |= cells[at];
      varies |= cells[at] ^ cells[0];
      shifted |= cells[at] ^ (first_lane + at);
    }
    return any == 0 || (record_of(varies) == 0 && settled(record_of(cells[0]), lane_of(shifted) == 0));
  }

  void touch_run(Page& page) {
    const uint32_t within = touch_.base % Page::kBytes;
    page.prepare(touch_.shift, touch_.lanes == engine::kAllLanes && within % touch_.span == 0);
    if (page.in_runs() && touch_whole_run(page, within / touch_.span)) return;
    page.prepare(touch_.shift, false);
    const unsigned first = engine::first_lane(touch_.lanes), count = touch_.span >> touch_.shift,
                   at = within >> touch_.shift;
    const auto is_settled = [&](Page::Slot slot) {
      return page.find(slot) == nullptr || all_settled(page.find(slot) + at, count, first);
    };
    const bool plain = page.shift() == touch_.shift && touch_.record != 0 && is_settled(Page::kWrite) &&
                       is_settled(Page::kLatest) && is_settled(Page::kFarthest);
    Cell* cells = plain ? page.make(overwrites_ ? Page::kWrite : Page::kLatest) + at : nullptr;
    if (!plain || (cells[0] != 0 && outranks(records_[record_of(cells[0])]))) {
      for (unsigned lane : EachLane(touch_.lanes)) touch_lane(page, lane);
      return;
    }
    for (unsigned lane = 0; lane < count; ++lane) cells[lane] = cell_of(touch_.record, first) + lane;
  }

  // With one cell for all lanes. Gives up on anything but the plain cases.
  bool touch_whole_run(Page& page, unsigned at) {
    bool keeps_latest = false;
    for (Page::Slot slot : {Page::kWrite, Page::kLatest, Page::kFarthest}) {
      const Cell cell = page.find(slot) != nullptr ? page.find(slot)[at] : 0;
      if (cell == 0 || settled(record_of(cell), true)) continue;
      if (conflict(records_[record_of(cell)], own_, is_shared())) return false;
      keeps_latest |= slot == Page::kLatest;
    }
    if (touch_.record != 0) remember(page, at, 0, keeps_latest);
    return true;
  }

  // The quick way for scattered lanes whose locations only they themselves have touched. Returns the other lanes.
  engine::LaneMask touch_own_locations(Page& page) {
    if (page.shift() != touch_.shift || touch_.record == 0 || page.find(Page::kFarthest) != nullptr)
      return touch_.lanes;
    Cell* const target = page.make(overwrites_ ? Page::kWrite : Page::kLatest);
    const Cell* other = page.find(overwrites_ ? Page::kLatest : Page::kWrite);
    const uint32_t within = touch_.base % Page::kBytes, shift = touch_.shift, *offsets = touch_.offsets;
    const Cell mine = cell_of(touch_.record, 0);
    Cell own_cells[2] = {mine, mine};  // The latest record of this warp's that each slot has shown.
    const auto is_own = [&](Cell cell, unsigned lane, Cell& known) {
      if (cell == 0 || cell == known + lane) return true;
      const Record& record = records_[record_of(cell)];
      if (lane_of(cell) != lane || record.block != own_.block || record.warp != own_.warp || record.strong())
        return false;
      known = cell - lane;
      return true;
    };
    for (engine::LaneMask lanes = touch_.lanes; lanes != 0; lanes &= lanes - 1) {
      const unsigned lane = engine::first_lane(lanes), at = (within + offsets[lane]) >> shift;
      if (!is_own(target[at], lane, own_cells[0]) || (other != nullptr && !is_own(other[at], lane, own_cells[1])))
        return lanes;
      target[at] = mine + lane;
    }
    return 0;
  }

  void touch_lane(Page& page, unsigned lane) {
    const uint32_t first = (offset(lane) % Page::kBytes) >> page.shift();
    for (uint32_t at = first; at < first + (1U << (touch_.shift - page.shift())); ++at) {
      bool keeps_latest = false;
      for (Page::Slot slot : {Page::kWrite, Page::kLatest, Page::kFarthest}) {
        const Cell cell = page.find(slot) != nullptr ? page.find(slot)[at] : 0;
        if (cell == 0) continue;
        const Record& record = records_[record_of(cell)];
        const bool conflicts = access_ != nullptr && conflict(record, own_, is_shared());
        if ((!conflicts && slot != Page::kLatest) || ordering_.precedes(record, lane_of(cell), own_.warp, lane))
          continue;
        keeps_latest |= slot == Page::kLatest;
        if (conflicts && at == first + raced_at(lane, at - first))
          detector_.note_race(*access_, {own_, lane}, {record, lane_of(cell)}, offset(lane));
      }
      if (touch_.record != 0) remember(page, at, lane, keeps_latest);
    }
  }

  // Where in a lane's access its first race was, so that one access counts once however many locations it covers.
  uint32_t raced_at(unsigned lane, uint32_t part) {
    if (std::exchange(raced_lane_, lane) != lane) raced_part_ = part;
    return raced_part_;
  }

  // An earlier strong write is not forgotten for a read, even one that follows it: others may race with the write
  // alone.
  bool outranks(const Record& earlier) const { return earlier.writes() && !own_.writes(); }

  // The latest access gives way to this one. If the two are unordered, it may displace the other that is kept.
  void remember(Page& page, uint32_t at, unsigned lane, bool keeps_latest) {
    if (overwrites_) {
      page.make(Page::kWrite)[at] = cell_of(touch_.record, lane);
      return;
    }
    const Cell latest = std::exchange(page.make(Page::kLatest)[at], cell_of(touch_.record, lane));
    if (latest == 0 || !(keeps_latest || outranks(records_[record_of(latest)]))) return;
    Cell& farthest = page.make(Page::kFarthest)[at];
    if (farthest == 0 || worth(records_[record_of(latest)]) >= worth(records_[record_of(farthest)])) farthest = latest;
  }

  int worth(const Record& record) const {
    if (ordering_.precedes_warp(record, own_.warp)) return 0;
    return 1 + 2 * distance(record, own_) + (outranks(record) ? 1 : 0);
  }

  static constexpr bool is_shared() { return !std::is_same_v<Records, RecordTable>; }

  Detector& detector_;
  const Ordering& ordering_;
  const Records& records_;
  const Record own_;
  const Touch& touch_;
  const Access* access_;
  const bool overwrites_;
  unsigned raced_lane_ = kLanes, raced_part_ = 0;
};

Race::Distance Race::distance() const {
  return static_cast<Distance>(checks::distance(sides[0].record, sides[1].record));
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
  const auto all = std::tuple(count + other.count, std::min(begin, other.begin), std::max(end, other.end));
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
      shared_(launch.kernel().shared.size()) {}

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
  if (shared_records_.size() == 1) return;
  ++shared_era_;
  shared_records_.resize(shared_.empty() ? 0 : 1);
  for (SharedVariable& variable : shared_) {
    if (variable.state == SharedVariable::State::kMixed) std::ranges::for_each(variable.pages, &Page::clear);
    variable.state = SharedVariable::State::kUntouched;
    variable.listed.clear();
    variable.offsets.clear();
    variable.latest_arrangement = 0;
  }
}

void Detector::before_access(const Access& access) {
  if (access.kind != AccessKind::kLoad) stores_.add(access);
  if (access.space == engine::Space::kShared) {
    // Only the internals of cooperative groups use the reserved part, and they raise no alarm. The memory of
    // other blocks is judged in checks/async.
    if (access.peer == 0 && launch_.kernel().shared[access.variable].name != engine::kReservedSharedName)
      check_shared(access);
  } else if (access.space == engine::Space::kGlobal) {
    check_global(access);
  }
  if (access.site->order == engine::Order::kWeak) return;
  const Record own = record_for(access);
  handshakes_.check(access, own, ordering_, [&](unsigned lane, const LaneAccess& earlier) {
    note_race(access, {own, lane}, earlier, access.base + access.offsets[lane], true);
  });
  if (access.kind != AccessKind::kLoad) ordering_.before_strong_write(access);
}

Record Detector::record_for(const Access& access) const {
  return {ordering_.block(),
          ordering_.time(access.warp),
          access.blamed->index,
          static_cast<uint8_t>(access.warp),
          access.kind,
          access.site->order,
          access.site->scope >= engine::Scope::kDevice,
          access.site->compares,
          access.site->scope >= engine::Scope::kCluster,
          access.site->order == engine::Order::kVolatile && !access.site->decides_branch};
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

void Detector::check_shared(const Access& access) {
  using State = SharedVariable::State;
  if (shared_records_.size() == kMostSharedRecords) forget_shared();
  const uint32_t number = number_for(access, known_shared_, shared_era_, shared_records_, [&](const Record& record) {
    shared_records_.push_back(record);
    return static_cast<uint32_t>(shared_records_.size() - 1);
  });
  const Touch touch{
      number,         access.lanes,  access.base, access.span, static_cast<uint8_t>(std::countr_zero(access.width)),
      access.pattern, access.offsets};
  SharedVariable& variable = shared_[access.variable];
  const State alone = access.kind == AccessKind::kLoad ? State::kOnlyRead : State::kOnlyUpdated;
  if (access.kind != AccessKind::kStore && (variable.state == State::kUntouched || variable.state == alone) &&
      variable.listed.size() < kMostListed) {
    variable.state = alone;
    if (access.pattern == Pattern::kScattered &&
        (std::exchange(variable.latest_arrangement, access.arrangement) != access.arrangement ||
         access.arrangement == 0)) {
      variable.offsets.insert(variable.offsets.end(), access.offsets, access.offsets + kLanes);
    }
    variable.listed.push_back({touch, static_cast<uint32_t>(variable.offsets.size())});
    return;
  }
  const auto apply = [&](const Touch& what, const Access* live) {
    Judge(*this, shared_records_, shared_records_[what.record], what, live).apply([&](uint64_t page, auto visit) {
      visit(variable.pages[page]);
    });
  };
  if (std::exchange(variable.state, State::kMixed) != State::kMixed) {
    if (variable.pages.empty()) variable.pages.resize(access.storage->size() / Page::kBytes + 1);
    for (SharedVariable::Listed& listed : variable.listed) {
      if (listed.touch.pattern == Pattern::kScattered)
        listed.touch.offsets = &variable.offsets[listed.offsets_end - kLanes];
      apply(listed.touch, nullptr);
    }
  }
  apply(touch, &access);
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
  const uint32_t number = number_for(access, known_global_, 1, records, [&](const Record& record) -> uint32_t {
    if (next_record_ % RecordTable::kChunk == 0) next_record_ = records.claim();
    if (next_record_ == 0) return 0;
    records[next_record_] = record;
    return next_record_++;
  });
  const Touch touch{
      number,         access.lanes,  access.base, access.span, static_cast<uint8_t>(std::countr_zero(access.width)),
      access.pattern, access.offsets};
  Judge(*this, records, record_for(access), touch, &access).apply([&](uint64_t page_number, auto visit) {
    Page& page = history_.global.page(buffer.directory, page_number);
    if (parallel_) page.lock();
    visit(page);
    if (parallel_) page.unlock();
  });
}

void Detector::note_race(const Access& access, const Race::Side& current, const Race::Side& earlier, uint64_t offset,
                         bool in_handshake) {
  const Record &a = current.record, &b = earlier.record;
  const bool are_data = a.payload && b.payload;
  if (a.strong() && b.strong() && !are_data && a.cluster_wide && b.cluster_wide && a.block != b.block &&
      launch_.same_cluster(a.block, b.block))
    return;
  Race race{{current, earlier}, {access.space, access.allocation, access.variable, access.storage->size()}, offset, 1};
  race.begin = offset;
  race.end = offset + access.width;
  race.in_handshake = in_handshake;
  const bool lockstep = access.space == engine::Space::kShared && race.distance() == Race::Distance::kLanes;
  race.among_volatiles = are_data && !lockstep && !in_handshake;
  race.lacks_acquire = !in_handshake && ordering_.has_observed(earlier.record, earlier.lane, access.warp);
  // A volatile access goes past the caches, so it needs no fence after the flag that it waited for.
  if (race.among_volatiles && race.lacks_acquire) return;
  race.resets_counter = access.kind == AccessKind::kStore && earlier.record.kind == AccessKind::kAtomic &&
                        tickets_.drawn_at(*access.storage, offset);
  race.resets_own_ticket = race.resets_counter && access.site->steered_by_data;
  if (!current.record.writes()) stores_.note_race(current, earlier.record.site, true);
  if (!earlier.record.writes())
    stores_.note_race(earlier, current.record.site, earlier.record.block == current.record.block);
  if (earlier.record.site > current.record.site) std::swap(race.sides[0], race.sides[1]);
  const bool on_heap = access.allocation != nullptr && access.allocation->kind == engine::MemoryKind::kHeap;
  const uint64_t object = access.allocation == nullptr ? 2 * access.variable + 1
                          : on_heap                    ? 0
                                                       : 2 * access.allocation->serial;
  Race& known = races_[{race.sides[0].record.site, race.sides[1].record.site, object}];
  race.equal_values = (known.count == 0 || known.equal_values) && stores_equal_value(access, current, earlier);
  known.merge(race);
}

bool Detector::stores_equal_value(const Access& access, const Race::Side& current, const Race::Side& earlier) const {
  if (access.elements == 0 || earlier.record.kind != AccessKind::kStore) return false;
  const uint32_t size = access.width / access.elements;
  const auto matches = [&](auto other_value) {
    for (uint32_t at = 0; at < access.elements; ++at) {
      if (std::memcmp(access.values[at] + current.lane * access.value_stride, other_value(at), size) != 0) return false;
    }
    return true;
  };
  // An earlier lane of this very instruction has not stored yet.
  for (unsigned lane : EachLane(access.lanes & engine::lanes_below(current.lane))) {
    if (access.offsets[lane] != access.offsets[current.lane]) continue;
    return matches([&](uint32_t at) { return access.values[at] + lane * access.value_stride; });
  }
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
