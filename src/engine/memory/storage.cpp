#include "engine/memory/storage.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace warpwise::engine {
namespace {

constexpr uint64_t kSlack = 512;  // The widest vector access: 32 lanes of 16 bytes.
constexpr uint64_t kMappedFrom = 128 << 10;
constexpr uint64_t kHugePage = 2 << 20;
// Larger planes may well be sparse, and each touch of one would then cost a whole huge page.
constexpr uint64_t kHugePagesUpTo = uint64_t{2} << 30;
// Work proportional to a whole storage is done freely below this size.
constexpr uint64_t kSmall = 1 << 20;

uint64_t mapped_size(uint64_t size) {
  return size < kHugePage ? size + kSlack : (size + kSlack + kHugePage - 1) / kHugePage * kHugePage;
}

// The first offset in [begin, end) of a byte that is, or is not, 0xFF.
uint64_t find_full(const uint8_t* plane, uint64_t begin, uint64_t end) {
  const void* found = std::memchr(plane + begin, 0xFF, end - begin);
  return found != nullptr ? static_cast<const uint8_t*>(found) - plane : end;
}

uint64_t find_partial(const uint8_t* plane, uint64_t begin, uint64_t end) {
  for (uint64_t words[4]; begin + sizeof words <= end; begin += sizeof words) {
    std::memcpy(words, plane + begin, sizeof words);
    if ((words[0] & words[1] & words[2] & words[3]) != ~uint64_t{0}) break;
  }
  while (begin < end && plane[begin] == 0xFF) ++begin;
  return begin;
}

}  // namespace

uint8_t* Plane::allocate(uint64_t size) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (data() != nullptr) return data();
  void* data = nullptr;
  if (size < kMappedFrom) {
    if (posix_memalign(&data, 64, size + kSlack) != 0) throw std::bad_alloc();
    std::memset(data, 0, size + kSlack);
  } else {
    data = mmap(nullptr, mapped_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    if (size >= kHugePage && size <= kHugePagesUpTo) madvise(data, size, MADV_HUGEPAGE);
  }
  size_ = size;
  data_.store(static_cast<uint8_t*>(data), std::memory_order_release);
  return this->data();
}

void Plane::release() {
  uint8_t* data = data_.exchange(nullptr);
  if (data == nullptr) return;
  if (size_ < kMappedFrom) {
    std::free(data);
  } else {
    munmap(data, mapped_size(size_));
  }
}

Storage::Storage(uint64_t size, bool tracks_definedness, uint8_t* bytes)
    : size_(size), bytes_(bytes), tracks_definedness_(tracks_definedness) {
  set_prefix_ = tracks_definedness && bytes == nullptr ? 0 : size;
  if (bytes != nullptr) return;
  bytes_ = own_bytes_.reserve(size);
  // With a shadow, poison is supplied as unwritten bytes are read.
  if (!tracks_definedness && size <= kSmall) std::memset(bytes_, kPoison, size);
}

void Storage::write(uint64_t offset, const void* from, uint64_t count) {
  if (count == 0) return;  // The pointer may be null then.
  std::memmove(bytes_ + offset, from, count);
  overwritten(offset, count);
}

void Storage::fill(uint64_t offset, uint8_t value, uint64_t count) {
  std::memset(bytes_ + offset, value, count);
  overwritten(offset, count);
}

void Storage::read(uint64_t offset, void* to, uint64_t count) const {
  if (count == 0) return;
  auto* out = static_cast<uint8_t*>(to);
  std::memmove(out, bytes_ + offset, count);
  const uint64_t end = offset + count;
  for (uint64_t at = find_unset(offset, end); at < end; at = find_unset(at, end)) {
    const uint64_t gap_end = find_set(at, end);
    if (!has_origins()) {
      std::memset(out + (at - offset), kPoison, gap_end - at);
      at = gap_end;
    }
    for (uint64_t next = 0; at < gap_end; at = next) {
      next = std::min(at / 4 * 4 + 4, gap_end);
      if (origin(at) == 0) std::memset(out + (at - offset), kPoison, next - at);
    }
  }
}

void Storage::copy(uint64_t offset, const Storage& from, uint64_t from_offset, uint64_t count, OriginId origin) {
  const uint64_t end = from_offset + count;
  const bool overlaps = &from == this && offset < end && from_offset < offset + count;
  from.read(from_offset, bytes_ + offset, count);
  overwritten(offset, count);
  if (overlaps) return;  // The source's shadows are gone, and CUDA leaves such a copy undefined.
  if (from.errors() != nullptr) {
    std::memcpy(error_plane() + offset, from.errors() + from_offset, count);
    error_sizes |= from.error_sizes;
    if (from.lossy_origin != 0) lossy_origin = from.lossy_origin.load();
  }
  for (uint64_t at = from.find_unset(from_offset, end); at < end; at = from.find_unset(at, end)) {
    const uint64_t gap_end = from.find_set(at, end);
    copy_gap(offset + (at - from_offset), from, at, gap_end - at, origin);
    at = gap_end;
  }
}

// None of these bytes is wholly set.
void Storage::copy_gap(uint64_t offset, const Storage& from, uint64_t from_offset, uint64_t count, OriginId origin) {
  if (!tracks_definedness_) return;
  if (offset < set_prefix()) spell_out_prefix();
  const uint8_t* bits = from.set_.data();
  bits != nullptr ? std::memcpy(set_plane() + offset, bits + from_offset, count)
                  : std::memset(set_plane() + offset, 0, count);
  auto* origins = reinterpret_cast<OriginId*>(origins_.reserve(size_));
  const auto* known = reinterpret_cast<const OriginId*>(from.origins_.data());
  // A word takes the origin of the last of its bytes.
  for (uint64_t word = offset / 4; word * 4 < offset + count; ++word) {
    const uint64_t last = from_offset + (std::min(word * 4 + 3, offset + count - 1) - offset);
    origins[word] = known != nullptr && known[last / 4] != 0 ? known[last / 4] : origin;
  }
}

uint64_t Storage::find_set(uint64_t begin, uint64_t end) const {
  if (begin < set_prefix()) return begin;
  return set_.data() != nullptr ? find_full(set_.data(), begin, end) : end;
}

uint64_t Storage::find_unset(uint64_t begin, uint64_t end) const {
  begin = std::max(begin, set_prefix());
  if (begin >= end) return end;
  return set_.data() != nullptr ? find_partial(set_.data(), begin, end) : begin;
}

uint64_t Storage::unset_bits(uint64_t offset, unsigned count) const {
  const uint64_t prefix = set_prefix();
  const uint8_t* plane = set_.data();
  uint64_t bits = 0;
  for (uint64_t at = std::max(offset, prefix); at < offset + count; ++at) {
    const uint8_t unset = plane != nullptr ? ~plane[at] : 0xFF;
    bits |= uint64_t{unset} << 8 * (at - offset);
  }
  return bits;
}

OriginId Storage::origin(uint64_t offset) const {
  return has_origins() ? reinterpret_cast<const OriginId*>(origins_.data())[offset / 4] : 0;
}

void Storage::mark_set(uint64_t offset, uint64_t count) {
  if (offset + count > set_prefix()) std::memset(set_plane() + offset, 0xFF, count);
}

void Storage::mark_unset(uint64_t offset, unsigned count, uint64_t unset_bits, OriginId origin) {
  if (!tracks_definedness_) return;
  if (offset < set_prefix()) spell_out_prefix();
  auto* origins = reinterpret_cast<OriginId*>(origins_.reserve(size_));
  uint8_t* plane = set_plane();
  for (uint64_t at = offset; at < offset + count; ++at, unset_bits >>= 8) {
    if ((unset_bits & 0xFF) != 0) origins[at / 4] = origin;
    plane[at] = ~static_cast<uint8_t>(unset_bits);
  }
}

void Storage::mark_unwritten(uint64_t offset, uint64_t count) {
  ++changes;
  if (!tracks_definedness_) return;
  if (count == size_) set_prefix_.store(0, std::memory_order_release);
  if (offset < set_prefix()) spell_out_prefix();
  if (set_.data() != nullptr) std::memset(set_.data() + offset, 0, count);
  if (has_origins()) std::memset(origins_.data() + offset / 4 * 4, 0, (count + 3) / 4 * 4);
}

void Storage::extend_prefix() {
  // A large buffer that keeps receiving unset bytes would be scanned and spelt out again for every launch.
  if (set_prefix() == size_ || (has_origins() && size_ > kSmall)) return;
  set_prefix_.store(find_unset(0, size_), std::memory_order_release);
  if (set_prefix() == size_ && size_ > kSmall) set_.release();
}

void Storage::forget_shadows() {
  ++changes;
  set_prefix_ = size_;
  for (Plane* plane : {&set_, &origins_, &errors_}) plane->release();
  lossy_origin = 0;
  error_sizes = 0;
}

void Storage::release() {
  forget_shadows();
  own_bytes_.release();
}

void Storage::overwritten(uint64_t offset, uint64_t count) {
  ++changes;
  if (count == size_) return forget_shadows();
  if (errors() != nullptr) std::memset(errors() + offset, 0, count);
  if (offset > set_prefix()) return mark_set(offset, count);
  set_prefix_ = std::max(set_prefix(), offset + count);
}

void Storage::spell_out_prefix() {
  std::scoped_lock lock(prefix_mutex_);
  std::memset(set_plane(), 0xFF, set_prefix());
  set_prefix_.store(0, std::memory_order_release);
}

}  // namespace warpwise::engine
