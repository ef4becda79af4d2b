// A run of device bytes with its shadow planes: an allocation, a shared variable, or the stacks of a warp.
//
// Definedness is one shadow bit per data bit, 1 for set, so that an untouched plane means "never written". Most
// buffers are filled from the front and stay filled, so a prefix length stands for the plane where it can, and such a
// buffer has no plane at all. A word that was written with unset bits has an origin, which a fresh word lacks.
//
// The error plane holds, in the place and type of each float or double, what must be added to it to get the result of
// exact arithmetic.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace warpwise::engine {

// What unwritten memory holds: as an int or a float it is large and negative, and so never looks like an answer.
inline constexpr uint8_t kPoison = 0xCD;

// Zero-filled memory that costs nothing until it is touched. Vector loads may run a little past its end.
class Plane {
 public:
  Plane() = default;
  Plane(const Plane&) = delete;
  Plane& operator=(const Plane&) = delete;
  ~Plane() { release(); }

  // Null until `reserve` has been called.
  uint8_t* data() const { return data_.load(std::memory_order_acquire); }
  // Safe from several threads at once. Throws std::bad_alloc.
  uint8_t* reserve(uint64_t size) {
    uint8_t* data = this->data();
    return data != nullptr ? data : allocate(size);
  }
  void release();

 private:
  uint8_t* allocate(uint64_t size);

  std::atomic<uint8_t*> data_ = nullptr;
  uint64_t size_ = 0;
};

using OriginId = uint32_t;  // Into Machine::origins(); 0 for none.

class Storage {
 public:
  // With `bytes`, the storage is a view of memory that belongs to someone else.
  Storage(uint64_t size, bool tracks_definedness, uint8_t* bytes = nullptr);

  uint64_t size() const { return size_; }
  uint8_t* bytes() const { return bytes_; }

  // The host's transfers. They keep the planes right, and unwritten bytes read as poison.
  void write(uint64_t offset, const void* from, uint64_t count);
  void read(uint64_t offset, void* to, uint64_t count) const;
  void fill(uint64_t offset, uint8_t value, uint64_t count);
  // Unset bytes that have no origin yet get `origin`.
  void copy(uint64_t offset, const Storage& from, uint64_t from_offset, uint64_t count, OriginId origin);

  // Every byte below this offset is set.
  uint64_t set_prefix() const { return set_prefix_.load(std::memory_order_acquire); }
  // The first offset in [begin, end) whose byte is (or is not) wholly set; `end` if there is none.
  uint64_t find_set(uint64_t begin, uint64_t end) const;
  uint64_t find_unset(uint64_t begin, uint64_t end) const;
  // The unset bits of a value of up to 8 bytes.
  uint64_t unset_bits(uint64_t offset, unsigned count) const;
  OriginId origin(uint64_t offset) const;
  bool has_origins() const { return origins_.data() != nullptr; }
  uint8_t* set_plane() { return set_.reserve(size_); }

  void mark_set(uint64_t offset, uint64_t count);
  void mark_unset(uint64_t offset, unsigned count, uint64_t unset_bits, OriginId origin);
  void mark_unwritten(uint64_t offset, uint64_t count);
  // Lengthens the prefix over what kernels have written since. Only while nothing else uses the storage.
  void extend_prefix();
  // The same, for a write that began within the prefix.
  void lengthen_prefix(uint64_t end) { set_prefix_.store(end, std::memory_order_release); }

  uint8_t* errors() const { return errors_.data(); }  // Null while every error is zero.
  uint8_t* error_plane() { return errors_.reserve(size_); }
  // Declares every byte set and exact, as when the host may have written any of them.
  void forget_shadows();
  void release();

  // The instruction that last cost a value stored here most of its digits: an index into Machine::origins().
  std::atomic<OriginId> lossy_origin = 0;
  // The sizes, 4 and 8, of the values that have errors here, or-ed together.
  std::atomic<uint8_t> error_sizes = 0;
  // Grows with each of the host's transfers and each loss of the shadows. Whoever else writes may add to it.
  uint64_t changes = 0;

 private:
  void overwritten(uint64_t offset, uint64_t count);
  void copy_gap(uint64_t offset, const Storage& from, uint64_t from_offset, uint64_t count, OriginId origin);
  void spell_out_prefix();

  uint64_t size_;
  uint8_t* bytes_;
  bool tracks_definedness_;
  std::atomic<uint64_t> set_prefix_;
  Plane own_bytes_, set_, origins_, errors_;
  std::mutex prefix_mutex_;
};

}  // namespace warpwise::engine
