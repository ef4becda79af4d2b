// An exact set of offsets in an allocation.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

namespace warpwise::checks::host {

// Long ranges are kept as runs and everything else as bitmaps, so a set takes at most an eighth of the bytes that it
// spans, however scattered they are, and next to nothing when they are contiguous.
class ByteSet {
 public:
  ByteSet() = default;
  ByteSet(uint64_t begin, uint64_t end) { add_run(begin, end); }
  ByteSet(const ByteSet& other)
      : runs_(other.runs_), chunks_(other.chunks_), shared_(other.shared_), begin_(other.begin_), end_(other.end_) {}
  ByteSet& operator=(const ByteSet& other) { return *this = ByteSet(other); }
  ByteSet(ByteSet&& other) noexcept { *this = std::move(other); }
  ByteSet& operator=(ByteSet&& other) noexcept;

  void add(uint64_t begin, uint64_t end);
  void add(const ByteSet& other);
  // Adds the bytes that the mask, which is not 0, picks among the 64 from `begin`, a multiple of 64.
  void add_mask(uint64_t begin, uint64_t mask);
  // Turns bitmaps that hold only a few runs into runs. Until the set is changed, its copies share the others.
  void compact();

  bool empty() const { return begin_ >= end_; }
  // The least range that holds every member.
  uint64_t begin() const { return begin_; }
  uint64_t end() const { return end_; }

  std::optional<uint64_t> first_in(uint64_t begin, uint64_t end) const;
  std::optional<uint64_t> any_in_common(const ByteSet& other) const;
  // Visits all members, in an order that is the same each time. Runs may overlap.
  void each_run(const std::function<void(uint64_t begin, uint64_t end)>& visit) const;
  // About how much memory the set takes.
  uint64_t weight() const { return 64 * runs_.size() + sizeof(Chunk) * chunks().size(); }
  // True only of equal sets, and always of sets that were built in the same way.
  bool same_as(const ByteSet& other) const {
    return runs_ == other.runs_ && (&chunks() == &other.chunks() || chunks() == other.chunks());
  }

 private:
  static constexpr uint64_t kChunkBytes = 16384;
  using Chunk = std::array<uint64_t, kChunkBytes / 64>;
  using Chunks = std::map<uint64_t, Chunk>;  // By first offset.

  const Chunks& chunks() const { return shared_ ? *shared_ : chunks_; }
  Chunks& own_chunks();
  static uint64_t find_bit(const Chunk& chunk, uint64_t from, bool value);
  void add_run(uint64_t begin, uint64_t end);
  void widen(uint64_t begin, uint64_t end);

  std::map<uint64_t, uint64_t> runs_;  // Begin to end; no two touch.
  Chunks chunks_;
  std::shared_ptr<const Chunks> shared_;  // In place of those.
  std::array<std::pair<const uint64_t, Chunk>*, 8> recent_chunks_{};
  uint64_t begin_ = UINT64_MAX, end_ = 0;
};

}  // namespace warpwise::checks::host
