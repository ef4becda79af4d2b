// Where a mistake that is already reported has left bytes unset, so that what follows from them is no second mistake.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/shadow/origins.hpp"

namespace warpwise::checks {

struct Excuse {
  enum class Cause : uint8_t {
    // These leave a hole in a buffer, and hold until a later launch stores to it.
    kSkippedStore,
    kRefusedCall,
    // These hold for one launch.
    kEarlyRead,  // It raced with a write, and came first.
    kBrokenBarrier,
  };
  Cause cause = Cause::kSkippedStore;
  uint64_t serial = 0;  // Of an allocation. 0 is the shared and local memory of one launch, and its shuffles.
  std::string kernel;   // Whose launch it was.
  uint64_t begin = 0, end = ~uint64_t{0};
};

class Excuses {
 public:
  explicit Excuses(const engine::Origins& origins) : origins_(origins) {}

  void add(Excuse excuse);
  void begin_launch();
  // A launch has stored to the allocation, or it was freed: holes that are older than that launch are its own affair.
  void end_holes(uint64_t serial);

  // Whether bytes of the allocation may be unwritten for a known reason.
  bool covers_hole(uint64_t serial, uint64_t begin, uint64_t end) const;
  // Whether the unset bytes were excused when they were read, however long ago that was.
  bool covers(const engine::Origin& origin);
  bool has(Excuse::Cause cause, const std::string& kernel) const;

 private:
  struct Entry {
    Excuse excuse;
    uint64_t launch = 0;
  };
  using Identity = std::tuple<uint64_t, std::string, uint32_t>;  // What was read, and on which line.

  static Identity identity_of(const engine::Origin& origin);
  void adopt_origins();

  const engine::Origins& origins_;
  std::vector<Entry> live_;
  std::map<Identity, Excuse::Cause> excused_;
  uint64_t launch_ = 0;
  size_t examined_ = 1;  // Origins below this were held against all the live excuses.
};

}  // namespace warpwise::checks
