#include "engine/memory/storage.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

#include "random.hpp"

namespace warpwise::engine {
namespace {

constexpr OriginId kStoredOrigin = 7, kCopiedOrigin = 9;

struct Byte {
  uint8_t value = kPoison, unset = 0xFF;
  bool stored_unset = false;  // Written with unset bits, as opposed to never written.
};

// A storage, and what each of its bytes should be.
class Modelled {
 public:
  explicit Modelled(uint64_t size) : storage_(size, true), model_(size) {}

  void change(tests::Random& random, const Modelled& other) {
    const uint64_t size = model_.size();
    const uint64_t offset = random.below(3) == 0 ? std::min(storage_.set_prefix(), size - 1) : random.length(size - 1);
    const uint64_t count = random.length(size - offset);
    switch (random.below(8)) {
      case 0:
        return write(offset, count, random);
      case 1:
        return fill(offset, count, random.bits());
      case 2:
        return store(offset, std::min<uint64_t>(count, 8), random.bits(), 0);
      case 3:
        return store(offset, std::min<uint64_t>(count, 8), random.bits(), random.bits() | 0x0101010101010101);
      case 4:
        return copy(offset, other, random.length(size - count), count);
      case 5:
        return storage_.extend_prefix();
      case 6:
        return unwrite(offset / 4 * 4, count / 4 * 4);
      default:
        return random.below(4) == 0 ? unwrite(0, size) : write(0, count, random);
    }
  }

  void compare(tests::Random& random) const {
    const uint64_t size = model_.size();
    std::vector<uint8_t> bytes(size);
    storage_.read(0, bytes.data(), size);
    for (uint64_t at = 0; at < size; ++at) {
      const Byte& byte = model_[at];
      ASSERT_EQ(storage_.unset_bits(at, 1), byte.unset) << "byte " << at;
      ASSERT_EQ(bytes[at] & ~byte.unset, byte.value & ~byte.unset) << "byte " << at;
      ASSERT_TRUE(at >= storage_.set_prefix() || byte.unset == 0) << "byte " << at;
      ASSERT_TRUE(!byte.stored_unset || storage_.origin(at) != 0) << "byte " << at;
      ASSERT_TRUE(byte.unset == 0 || storage_.origin(at) != 0 || bytes[at] == kPoison) << "byte " << at;
    }
    const uint64_t begin = random.below(size), end = begin + 1 + random.length(size - begin - 1);
    ASSERT_EQ(storage_.find_set(begin, end), find(begin, end, true));
    ASSERT_EQ(storage_.find_unset(begin, end), find(begin, end, false));
  }

 private:
  uint64_t find(uint64_t begin, uint64_t end, bool set) const {
    while (begin < end && (model_[begin].unset == 0) != set) ++begin;
    return begin;
  }

  void write(uint64_t offset, uint64_t count, tests::Random& random) {
    std::vector<uint8_t> bytes(count + 1);
    for (uint64_t at = 0; at < count; ++at) model_[offset + at] = {bytes[at] = random.bits(), 0};
    storage_.write(offset, bytes.data(), count);
  }

  void fill(uint64_t offset, uint64_t count, uint8_t value) {
    std::fill_n(model_.begin() + offset, count, Byte{value, 0});
    storage_.fill(offset, value, count);
  }

  // As a kernel does it.
  void store(uint64_t offset, unsigned count, uint64_t value, uint64_t unset) {
    std::memcpy(storage_.bytes() + offset, &value, count);
    unset == 0 ? storage_.mark_set(offset, count) : storage_.mark_unset(offset, count, unset, kStoredOrigin);
    for (unsigned at = 0; at < count; ++at) {
      model_[offset + at] = {static_cast<uint8_t>(value >> 8 * at), static_cast<uint8_t>(unset >> 8 * at), unset != 0};
    }
  }

  void copy(uint64_t offset, const Modelled& from, uint64_t from_offset, uint64_t count) {
    storage_.copy(offset, from.storage_, from_offset, count, kCopiedOrigin);
    std::copy_n(from.model_.begin() + from_offset, count, model_.begin() + offset);
  }

  void unwrite(uint64_t offset, uint64_t count) {
    storage_.mark_unwritten(offset, count);
    std::fill_n(model_.begin() + offset, count, Byte{});
  }

  Storage storage_;
  std::vector<Byte> model_;
};

TEST(Storage, AgreesWithAModelOfEachByte) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    tests::Random random(seed);
    const uint64_t size = 1 + random.length(200);
    Modelled storages[] = {Modelled(size), Modelled(size)};
    for (int step = 0; step < 60; ++step) {
      const uint64_t changed = random.below(2);
      storages[changed].change(random, storages[1 - changed]);
      ASSERT_NO_FATAL_FAILURE(storages[changed].compare(random)) << "seed " << seed << ", step " << step;
    }
  }
}

TEST(Storage, StaysSetWhenALargeOneDropsItsPlane) {
  constexpr uint64_t kSize = 3 << 20;
  Storage storage(kSize, true);
  storage.mark_set(kSize / 2, kSize / 2);
  storage.mark_set(0, kSize / 2);
  storage.extend_prefix();
  EXPECT_EQ(storage.set_prefix(), kSize);

  storage.mark_unset(1000, 2, 0xF000, kStoredOrigin);
  EXPECT_EQ(storage.find_unset(0, kSize), 1001U);
  EXPECT_EQ(storage.find_unset(1002, kSize), kSize);
}

}  // namespace
}  // namespace warpwise::engine
