// Who last touched each location.
//
// A cell names one access: a Record and a lane. A location has three: its last weak write, and two of the reads and
// strong writes since. A page's locations are as large as its narrowest access so far. While whole warps touch aligned
// runs of 32 locations, one cell stands for each run; the first access that breaks the pattern spreads the page out.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "checks/race/ordering.hpp"
#include "engine/memory/memory.hpp"

namespace warpwise::checks {

using Cell = uint32_t;  // 0 for none.
constexpr Cell cell_of(uint32_t record, unsigned lane) { return record * engine::kLanes + lane; }
constexpr uint32_t record_of(Cell cell) { return cell / engine::kLanes; }
constexpr unsigned lane_of(Cell cell) { return cell % engine::kLanes; }

class Page {
 public:
  static constexpr unsigned kBits = 12, kBytes = 1 << kBits;
  enum Slot : uint8_t { kWrite, kLatest, kFarthest };

  // A page at the end of a small object needs fewer cells.
  explicit Page(uint64_t bytes = kBytes)
      : bytes_(std::min<uint64_t>(std::bit_ceil(std::max<uint64_t>(bytes, kLeastBytes)), kBytes)) {}

  void clear() {
    count_ = 0;
    shift_ = kUnused;
  }
  // Makes the locations no larger than 2^shift bytes, and spreads them out unless the access fits a run.
  void prepare(unsigned shift, bool fills_run) {
    if (shift < shift_ || (in_runs_ && !(fills_run && shift == shift_))) reshape(shift, fills_run);
  }
  bool in_runs() const { return in_runs_; }
  unsigned shift() const { return shift_; }
  const Cell* read(Slot slot) const { return views_[slot]; }
  Cell* make(Slot slot) { return holds(slot) ? const_cast<Cell*>(views_[slot]) : add(slot); }
  // Whether the slot holds anything anywhere on the page.
  bool holds(Slot slot) const { return views_[slot] != kNoCells.data(); }

  void lock();
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  static constexpr unsigned kLeastBytes = 16 * engine::kLanes;  // The widest run.
  static constexpr std::array<Cell, kBytes> kNoCells{};

  static constexpr uint8_t kUnused = 0xFF;

  void reshape(unsigned shift, bool in_runs);
  Cell* add(Slot slot);

  std::array<const Cell*, 3> views_{};  // Each slot's cells, or kNoCells.
  uint16_t bytes_;
  uint16_t count_ = 0;  // Of cells in a slot.
  uint8_t shift_ = kUnused;
  bool in_runs_ = false;
  std::atomic<bool> locked_ = false;
  std::array<std::vector<Cell>, 3> slots_;
};

// Records that any thread may read while others add more.
class RecordTable {
 public:
  static constexpr uint32_t kChunk = 1024, kChunks = (uint32_t{1} << 27) / kChunk;

  const Record& operator[](uint32_t number) const { return chunks_[number / kChunk][number % kChunk]; }
  Record& operator[](uint32_t number) { return chunks_[number / kChunk][number % kChunk]; }
  // The number of the first record of a chunk that the caller may fill, or 0 when there is none left.
  uint32_t claim();
  void clear() { claimed_ = 1; }
  bool overflowed() const { return claimed_ > kChunks; }

 private:
  engine::Plane directory_;
  Record** chunks_ = nullptr;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Record[]>> owned_;
  uint32_t claimed_ = 1;
};

// The pages of global memory that one launch has touched. Kept for the next launch, so that it allocates nothing.
class GlobalHistory {
 public:
  using Directory = std::atomic<Page*>*;

  Directory directory(const engine::Allocation& allocation);
  Page& page(Directory directory, uint64_t number) {
    Page* page = directory[number].load(std::memory_order_acquire);
    return page != nullptr ? *page : add_page(directory[number]);
  }
  void clear();
  void forget(const engine::Allocation& allocation) { directories_.erase(allocation.serial); }

  RecordTable records;

 private:
  Page& add_page(std::atomic<Page*>& entry);

  std::mutex mutex_;
  std::unordered_map<uint64_t, engine::Plane> directories_;  // By serial.
  std::unordered_map<const engine::Allocation*, uint64_t> heap_serials_;
  std::deque<Page> pages_;
  std::vector<std::atomic<Page*>*> entries_;  // Those that point to the pages in use, which are the first.
};

}  // namespace warpwise::checks
