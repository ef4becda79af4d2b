// Steps 2 and 3 of detector.cpp: holds the lanes of one access against the cells of their locations.
//
// Neighbouring lanes nearly always find the same three records in their cells. What follows from those is worked out
// once, as a Plan, and carried out lane after lane, or for eight lanes at once where they follow each other. Whatever
// may be a race is left to `touch_lane`, which states the rules in full.
#pragma once

#include <bit>
#include <type_traits>

#include "checks/race/detector.hpp"
#include "engine/code/simd.hpp"

namespace warpwise::checks {

// Whether two accesses by different threads need an order between them.
inline bool conflict(const Record& a, const Record& b, bool shared) {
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

inline int distance(const Record& a, const Record& b) { return a.block != b.block ? 2 : a.warp != b.warp ? 1 : 0; }

// `access` is null for a touch that was listed, and so cannot race with what is there.
template <class Records>
class Detector::Judge {
 public:
  Judge(Detector& detector, const Records& records, const Record& own, const Touch& touch, const engine::Access* access)
      : detector_(detector),
        ordering_(detector.ordering_),
        records_(records),
        own_(own),
        touch_(touch),
        access_(access),
        overwrites_(own.writes() && !own.strong()) {}

  // `pages.open(number)` gives a page, which is held until `pages.close(page)`.
  template <class Pages>
  void apply(Pages pages) {
    engine::LaneMask lanes = touch_.lanes;
    if (touch_.follows == engine::kAllLanes << 1 && (touch_.base & ((kLanes << touch_.shift) - 1)) == 0) {
      Page& page = pages.open(touch_.base >> Page::kBits);
      page.prepare(touch_.shift, true);
      const bool done = page.in_runs() && touch_whole_run(page, touch_.base % Page::kBytes / kLanes >> touch_.shift);
      pages.close(page);
      if (done) return;
    }
    // A location remembers two readers, so the lanes between the first and the last add nothing.
    if (!own_.writes() && touch_.pattern == engine::Access::Pattern::kUniform) {
      lanes = (lanes & (0 - lanes)) | std::bit_floor(lanes);
    } else if (!own_.writes() && touch_.repeats != 0 && !ordering_.orders_single_lanes(own_.warp)) {
      passed_over_ = touch_.repeats & touch_.repeats >> 1;
      lanes &= ~passed_over_;
    }
    while (lanes != 0) lanes = follow_plan(pages, lanes);
  }

 private:
  static constexpr unsigned kLanes = engine::kLanes;
  static constexpr Cell kLaneField = kLanes - 1;
  using Cells = std::array<Cell, 3>;

  // What happens to a lane that finds these records. The first plan is for a location that nothing has touched.
  struct Plan {
    Cells cells{};
    // The bits in which a lane's cells may not differ from these with its own number put in: always the record, and the
    // lane too where only that lane's own earlier access is in order.
    Cells guarded{~kLaneField, ~kLaneField, ~kLaneField};
    bool is_plain = true;
    // Whether the latest access becomes the farthest: always, or unless the same lane made it.
    bool keeps_latest = false, keeps_other_lanes = false;

    // For cells and lanes one at a time, or in vectors: not zero where the plan does not hold.
    template <class Lanes>
    [[gnu::always_inline]] Lanes departure(const Lanes& write, const Lanes& latest, const Lanes& farthest,
                                           const Lanes& lanes) const {
      return ((write ^ cells[0] ^ lanes) & guarded[0]) | ((latest ^ cells[1] ^ lanes) & guarded[1]) |
             ((farthest ^ cells[2] ^ lanes) & guarded[2]);
    }
  };

  uint64_t offset(unsigned lane) const { return touch_.base + touch_.offsets[lane]; }

  // Whether any seven lanes in a row each follow the one before.
  static bool has_octet(engine::LaneMask follows) {
    for (const unsigned step : {1, 2, 3}) follows &= follows >> step;
    return follows != 0;
  }

  bool is_own_warp(const Record& record) const { return record.block == own_.block && record.warp == own_.warp; }

  [[gnu::noinline]] void make_plan(Cell write, Cell latest, Cell farthest) {
    plan_ = {.cells = {write & ~kLaneField, latest & ~kLaneField, farthest & ~kLaneField}};
    for (Page::Slot slot : {Page::kWrite, Page::kLatest, Page::kFarthest}) {
      if (plan_.cells[slot] == 0) continue;
      const Record& record = records_[record_of(plan_.cells[slot])];
      const bool conflicts = access_ != nullptr && conflict(record, own_, is_shared());
      const bool may_move = slot == Page::kLatest && !overwrites_;
      const bool in_doubt = (conflicts || may_move) && !ordering_.precedes_all(record, own_.warp);
      if (in_doubt && (conflicts || ordering_.orders_single_lanes(own_.warp))) {
        plan_.guarded[slot] = ~Cell{0};
        plan_.is_plain &= is_own_warp(record);
      }
      if (!may_move || !(in_doubt || outranks(record))) continue;
      if (farthest != 0 && worth(record) < worth(records_[record_of(farthest)])) continue;
      plan_.keeps_latest = outranks(record) || !is_own_warp(record);
      plan_.keeps_other_lanes = !plan_.keeps_latest;
    }
  }

  bool touch_octet(Page& page, uint32_t at, unsigned first) {
    namespace simd = engine::simd;
    const auto cells = [&](Page::Slot slot) { return page.read(slot) + at; };
    const simd::Words lanes = simd::Words{0, 1, 2, 3, 4, 5, 6, 7} + first;
    const auto latest = simd::load<simd::Words>(cells(Page::kLatest)),
               farthest = simd::load<simd::Words>(cells(Page::kFarthest));
    if (simd::any(plan_.departure(simd::load<simd::Words>(cells(Page::kWrite)), latest, farthest, lanes))) return false;
    if (plan_.keeps_latest) {
      simd::store(page.make(Page::kFarthest) + at, latest);
    } else if (plan_.keeps_other_lanes) {
      const simd::Words others = 0 - ((((latest ^ lanes) & kLaneField) + kLaneField) / kLanes);
      if (simd::any(others)) simd::store(page.make(Page::kFarthest) + at, (latest & others) | (farthest & ~others));
    }
    simd::store(page.make(overwrites_ ? Page::kWrite : Page::kLatest) + at, lanes + cell_of(touch_.record, 0));
    return true;
  }

  // The loop of `follow_plan` for the commonest scattered touch, which finds no farthest access and makes none.
  engine::LaneMask replace_cells(Page& page, uint64_t origin, engine::LaneMask lanes) const {
    Cell* const target = page.make(overwrites_ ? Page::kWrite : Page::kLatest);
    const Cell *writes = page.read(Page::kWrite), *latests = page.read(Page::kLatest);
    const uint32_t shift = touch_.shift, *const offsets = touch_.offsets;
    const Cell mine = cell_of(touch_.record, 0), write = plan_.cells[0], latest = plan_.cells[1];
    const Cell of_write = plan_.guarded[0], of_latest = plan_.guarded[1];
    for (; lanes != 0; lanes &= lanes - 1) {
      const unsigned lane = engine::first_lane(lanes);
      const uint64_t within = origin + offsets[lane], at = within >> shift;
      if (within >= Page::kBytes) break;
      if ((((writes[at] ^ write ^ lane) & of_write) | ((latests[at] ^ latest ^ lane) & of_latest)) != 0) break;
      target[at] = mine + lane;
    }
    return lanes;
  }

  // Takes lanes in order while the plan holds, and then one more. Returns the rest.
  template <class Pages>
  engine::LaneMask follow_plan(Pages pages, engine::LaneMask lanes) {
    const Plan plan = plan_;
    const uint32_t shift = touch_.shift, *const offsets = touch_.offsets;
    const Cell mine = cell_of(touch_.record, 0);
    const Page::Slot slot = overwrites_ ? Page::kWrite : Page::kLatest;
    const bool keeps = plan.keeps_latest || plan.keeps_other_lanes;
    // Without a record the lanes are checked but not remembered, which no plan does.
    const bool usable = plan.is_plain && mine != 0;
    const bool is_simple = !keeps && plan.cells[Page::kFarthest] == 0 && !has_octet(touch_.follows);
    while (true) {
      const uint64_t number = offset(engine::first_lane(lanes)) >> Page::kBits,
                     origin = touch_.base - (number << Page::kBits);
      Page& page = pages.open(number);
      page.prepare(shift, false);
      bool on_page = true;
      if (usable && page.shift() == shift && is_simple && !page.holds(Page::kFarthest)) {
        lanes = replace_cells(page, origin, lanes);
        on_page = lanes != 0 && origin + offsets[engine::first_lane(lanes)] < Page::kBytes;
      } else if (usable && page.shift() == shift) {
        Cell* const target = page.make(slot);
        const Cell *writes = page.read(Page::kWrite), *latests = page.read(Page::kLatest);
        for (const Cell* farthests = page.read(Page::kFarthest); lanes != 0;) {
          const unsigned lane = engine::first_lane(lanes);
          const uint64_t within = origin + offsets[lane], at = within >> shift;
          on_page = within < Page::kBytes;
          if (!on_page || plan.template departure<Cell>(writes[at], latests[at], farthests[at], lane) != 0) break;
          if (engine::begins_octet(touch_.follows & lanes, lane) &&
              within + (engine::kOctet << shift) <= Page::kBytes && touch_octet(page, at, lane)) {
            lanes &= ~(engine::lanes_below(engine::kOctet) << lane);
            farthests = page.read(Page::kFarthest);
            continue;
          }
          if (keeps && (plan.keeps_latest || lane_of(latests[at]) != lane)) {
            page.make(Page::kFarthest)[at] = latests[at];
            farthests = page.read(Page::kFarthest);
          }
          target[at] = mine + lane;
          lanes &= lanes - 1;
        }
      }
      if (on_page && lanes != 0) lanes = depart(page, origin, lanes);
      pages.close(page);
      if (on_page || lanes == 0) return lanes;
    }
  }

  // Whether the cell is empty, or holds a weak access of this very lane.
  bool is_own(Cell cell, unsigned lane) const {
    if (cell == 0) return true;
    const Record& record = records_[record_of(cell)];
    return lane_of(cell) == lane && is_own_warp(record) && !record.strong();
  }

  // For a first lane that no plan has covered. Returns the lanes that are left, perhaps with a new plan for them.
  [[gnu::noinline]] engine::LaneMask depart(Page& page, uint64_t origin, engine::LaneMask lanes) {
    constexpr unsigned kMostPlans = 8;  // Past these, the lanes have too little in common.
    const uint32_t parts = 1U << (touch_.shift - page.shift());
    const Cell mine = cell_of(touch_.record, 0);
    for (; lanes != 0; lanes &= lanes - 1) {
      const unsigned lane = engine::first_lane(lanes);
      const uint64_t within = origin + touch_.offsets[lane], at = within >> page.shift();
      if (within >= Page::kBytes) break;
      const auto cell = [&](Page::Slot slot, uint32_t part = 0) { return page.read(slot)[at + part]; };
      const Cell write = cell(Page::kWrite), latest = cell(Page::kLatest), farthest = cell(Page::kFarthest);
      bool alike = mine != 0;
      for (uint32_t part = 1; part < parts; ++part)
        alike &= cell(Page::kWrite, part) == write && cell(Page::kLatest, part) == latest &&
                 cell(Page::kFarthest, part) == farthest;
      const auto departs = [&] { return plan_.template departure<Cell>(write, latest, farthest, lane) != 0; };
      // Lanes that each keep to their own locations need no plan, however many instructions have been there.
      bool only_replaces = alike && plans_ > 0 && is_own(write, lane) && is_own(latest, lane) && is_own(farthest, lane);
      if (alike && !only_replaces && departs() && ++plans_ <= kMostPlans) make_plan(write, latest, farthest);
      if (alike && !only_replaces && plan_.is_plain && !departs()) {
        if (parts == 1) break;
        if (plan_.keeps_latest || (plan_.keeps_other_lanes && lane_of(latest) != lane))
          std::fill_n(page.make(Page::kFarthest) + at, parts, latest);
        only_replaces = true;
      }
      if (only_replaces) {
        Cell* cells = page.make(overwrites_ ? Page::kWrite : Page::kLatest) + at;
        *cells = mine + lane;
        if (parts > 1) std::fill_n(cells, parts, mine + lane);
      } else {
        touch_lane(page, lane);
        if (raced_lane_ == lane) lanes |= std::exchange(passed_over_, 0) & ~engine::lanes_below(lane);
      }
    }
    return lanes;
  }

  // Whether a run's access comes before this one, lane for lane.
  bool settled(const Record& record) const { return is_own_warp(record) || ordering_.precedes_warp(record, own_.warp); }

  // With one cell for all lanes. Gives up on anything but the plain cases.
  bool touch_whole_run(Page& page, unsigned at) {
    bool keeps_latest = false;
    for (Page::Slot slot : {Page::kWrite, Page::kLatest, Page::kFarthest}) {
      const Cell cell = page.read(slot)[at];
      if (cell == 0 || settled(records_[record_of(cell)])) continue;
      if (conflict(records_[record_of(cell)], own_, is_shared())) return false;
      keeps_latest |= slot == Page::kLatest;
    }
    if (touch_.record != 0) remember(page, at, 0, keeps_latest);
    return true;
  }

  [[gnu::noinline]] void touch_lane(Page& page, unsigned lane) {
    const uint32_t first = (offset(lane) % Page::kBytes) >> page.shift();
    for (uint32_t at = first; at < first + (1U << (touch_.shift - page.shift())); ++at) {
      bool keeps_latest = false;
      for (Page::Slot slot : {Page::kWrite, Page::kLatest, Page::kFarthest}) {
        const Cell cell = page.read(slot)[at];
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
  const engine::Access* access_;
  const bool overwrites_;
  Plan plan_;
  unsigned plans_ = 0;
  engine::LaneMask passed_over_ = 0;  // They are taken after all if there may be a race to count.
  unsigned raced_lane_ = kLanes, raced_part_ = 0;
};

}  // namespace warpwise::checks
