#include "checks/race/history.hpp"

#include <thread>

namespace warpwise::checks {

void Page::lock() {
  constexpr unsigned kSpins = 200;
  for (unsigned tries = 0; locked_.load(std::memory_order_relaxed) || locked_.exchange(true, std::memory_order_acquire);
       ++tries) {
    if (tries > kSpins) std::this_thread::yield();
  }
}

Cell* Page::add(Slot slot) {
  slots_[slot].resize(count_);
  views_[slot] = slots_[slot].data();
  return slots_[slot].data();
}

void Page::reshape(unsigned shift, bool in_runs) {
  if (count_ == 0) {
    for (std::vector<Cell>& slot : slots_) slot.clear();
    views_.fill(kNoCells.data());
    shift_ = shift;
    in_runs_ = in_runs;
    count_ = (bytes_ >> shift) / (in_runs ? engine::kLanes : 1);
    return;
  }
  const unsigned split = shift < shift_ ? shift_ - shift : 0;
  shift_ -= split;
  count_ = bytes_ >> shift_;
  thread_local std::vector<Cell> old;
  for (std::vector<Cell>& slot : slots_) {
    if (slot.empty()) continue;
    old.assign(slot.begin(), slot.end());
    slot.resize(count_);
    Cell* cells = slot.data();
    views_[&slot - slots_.data()] = cells;
    if (in_runs_ && split == 0) {
      for (const Cell run : old) {
        for (unsigned lane = 0; lane < engine::kLanes; ++lane) *cells++ = run != 0 ? run + lane : 0;
      }
      continue;
    }
    for (uint32_t at = 0; at < count_; ++at) {
      const uint32_t location = at >> split;
      const Cell cell = old[in_runs_ ? location / engine::kLanes : location];
      cells[at] = in_runs_ && cell != 0 ? cell + location % engine::kLanes : cell;
    }
  }
  in_runs_ = false;
}

uint32_t RecordTable::claim() {
  std::scoped_lock lock(mutex_);
  if (claimed_ >= kChunks) {
    claimed_ = kChunks + 1;
    return 0;
  }
  if (chunks_ == nullptr) chunks_ = reinterpret_cast<Record**>(directory_.reserve(kChunks * sizeof(Record*)));
  if (chunks_[claimed_] == nullptr) chunks_[claimed_] = owned_.emplace_back(std::make_unique<Record[]>(kChunk)).get();
  return kChunk * claimed_++;
}

GlobalHistory::Directory GlobalHistory::directory(const engine::Allocation& allocation) {
  std::scoped_lock lock(mutex_);
  const uint64_t pages = allocation.size / Page::kBytes + 1;
  // Nobody tells us when a kernel frees one of these. Once it is used again, it takes over its own pages, emptied.
  if (allocation.kind == engine::MemoryKind::kHeap) {
    const uint64_t before = std::exchange(heap_serials_[&allocation], allocation.serial);
    if (auto earlier = directories_.extract(before != allocation.serial ? before : 0)) {
      for (Page* page : std::span(reinterpret_cast<Directory>(earlier.mapped().data()), pages)) {
        if (page != nullptr) page->clear();
      }
      earlier.key() = allocation.serial;
      directories_.insert(std::move(earlier));
    }
  }
  return reinterpret_cast<Directory>(directories_[allocation.serial].reserve(pages * sizeof(Page*)));
}

Page& GlobalHistory::add_page(std::atomic<Page*>& entry) {
  std::scoped_lock lock(mutex_);
  if (entry == nullptr) {
    if (entries_.size() == pages_.size()) pages_.emplace_back();
    entry = &pages_[entries_.size()];
    entries_.push_back(&entry);
  }
  return *entry;
}

void GlobalHistory::clear() {
  for (std::atomic<Page*>* entry : entries_) entry->exchange(nullptr, std::memory_order_relaxed)->clear();
  entries_.clear();
  for (const auto& [block, serial] : std::exchange(heap_serials_, {})) directories_.erase(serial);
  records.clear();
}

}  // namespace warpwise::checks
