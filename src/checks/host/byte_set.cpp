#include "checks/host/byte_set.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "checks/byte_masks.hpp"

namespace warpwise::checks::host {

ByteSet& ByteSet::operator=(ByteSet&& other) noexcept {
  runs_ = std::move(other.runs_);
  chunks_ = std::move(other.chunks_);
  shared_ = std::move(other.shared_);
  recent_chunks_ = std::exchange(other.recent_chunks_, {});
  begin_ = std::exchange(other.begin_, UINT64_MAX);
  end_ = std::exchange(other.end_, 0);
  return *this;
}

ByteSet::Chunks& ByteSet::own_chunks() {
  if (shared_) chunks_ = *std::exchange(shared_, nullptr);
  return chunks_;
}

void ByteSet::widen(uint64_t begin, uint64_t end) {
  begin_ = std::min(begin_, begin);
  end_ = std::max(end_, end);
}

void ByteSet::add_run(uint64_t begin, uint64_t end) {
  if (begin >= end) return;
  widen(begin, end);
  auto next = runs_.upper_bound(begin);
  const bool continues = next != runs_.begin() && std::prev(next)->second >= begin;
  uint64_t& run_end = (continues ? std::prev(next) : runs_.emplace_hint(next, begin, end))->second;
  run_end = std::max(run_end, end);
  for (; next != runs_.end() && next->first <= run_end; next = runs_.erase(next)) {
    run_end = std::max(run_end, next->second);
  }
}

void ByteSet::add_mask(uint64_t begin, uint64_t mask) {
  const uint64_t first = begin / kChunkBytes * kChunkBytes;
  auto*& chunk = recent_chunks_[first / kChunkBytes % recent_chunks_.size()];
  if (chunk == nullptr || chunk->first != first) chunk = &*own_chunks().try_emplace(first).first;
  chunk->second[(begin - first) / 64] |= mask;
  widen(begin + std::countr_zero(mask), begin + std::bit_width(mask));
}

void ByteSet::add(uint64_t begin, uint64_t end) {
  if (end - begin >= kChunkBytes / 16) return add_run(begin, end);
  while (begin < end) {
    const uint64_t count = std::min(end - begin, 64 - begin % 64);
    add_mask(begin / 64 * 64, byte_mask(begin, count));
    begin += count;
  }
}

void ByteSet::add(const ByteSet& other) {
  widen(other.begin_, other.end_);
  for (const auto& [begin, end] : other.runs_) add_run(begin, end);
  for (const auto& [first, bits] : other.chunks()) {
    Chunk& chunk = own_chunks()[first];
    std::ranges::transform(chunk, bits, chunk.begin(), [](uint64_t a, uint64_t b) { return a | b; });
  }
}

// kChunkBytes if there is none.
uint64_t ByteSet::find_bit(const Chunk& chunk, uint64_t from, bool value) {
  uint64_t wanted = UINT64_MAX << from % 64;
  for (uint64_t word = from / 64; word < chunk.size(); ++word, wanted = UINT64_MAX) {
    const uint64_t found = (value ? chunk[word] : ~chunk[word]) & wanted;
    if (found != 0) return word * 64 + std::countr_zero(found);
  }
  return kChunkBytes;
}

void ByteSet::compact() {
  constexpr size_t kFewRuns = 8;
  recent_chunks_ = {};
  std::erase_if(chunks_, [&](const auto& entry) {
    const auto& [first, chunk] = entry;
    std::array<std::pair<uint64_t, uint64_t>, kFewRuns> runs{};
    uint64_t begin = find_bit(chunk, 0, true);
    for (auto& run : runs) {
      run = {begin, find_bit(chunk, begin, false)};
      begin = find_bit(chunk, run.second, true);
    }
    if (begin != kChunkBytes) return false;
    for (const auto& run : runs) add_run(first + run.first, first + run.second);
    return true;
  });
  if (!chunks_.empty()) shared_ = std::make_shared<const Chunks>(std::exchange(chunks_, {}));
}

void ByteSet::each_run(const std::function<void(uint64_t, uint64_t)>& visit) const {
  for (const auto& [begin, end] : runs_) visit(begin, end);
  for (const auto& [first, chunk] : chunks()) {
    for (uint64_t end = 0, begin = 0; (begin = find_bit(chunk, end, true)) != kChunkBytes;) {
      end = find_bit(chunk, begin, false);
      visit(first + begin, first + end);
    }
  }
}

std::optional<uint64_t> ByteSet::first_in(uint64_t begin, uint64_t end) const {
  if (begin >= end_ || end <= begin_) return std::nullopt;
  uint64_t found = end;
  const auto next = runs_.upper_bound(begin);
  if (next != runs_.end()) found = std::min(found, next->first);
  if (next != runs_.begin() && std::prev(next)->second > begin) found = begin;
  for (auto chunk = chunks().lower_bound(begin / kChunkBytes * kChunkBytes);
       chunk != chunks().end() && chunk->first < found; ++chunk) {
    const uint64_t bit = find_bit(chunk->second, std::max(begin, chunk->first) - chunk->first, true);
    if (bit != kChunkBytes) found = std::min(found, chunk->first + bit);
  }
  return found < end ? std::optional(found) : std::nullopt;
}

std::optional<uint64_t> ByteSet::any_in_common(const ByteSet& other) const {
  if (other.begin_ >= end_ || other.end_ <= begin_) return std::nullopt;
  for (const auto& [begin, end] : runs_) {
    if (const auto common = other.first_in(begin, end)) return common;
  }
  for (const auto& [first, chunk] : chunks()) {
    auto run = other.runs_.upper_bound(first);
    if (run != other.runs_.begin()) --run;
    for (; run != other.runs_.end() && run->first < first + kChunkBytes; ++run) {
      if (const auto common = first_in(run->first, run->second)) return common;
    }
    const auto twin = other.chunks().find(first);
    for (uint64_t word = 0; twin != other.chunks().end() && word < chunk.size(); ++word) {
      if (const uint64_t both = chunk[word] & twin->second[word]) return first + word * 64 + std::countr_zero(both);
    }
  }
  return std::nullopt;
}

}  // namespace warpwise::checks::host
