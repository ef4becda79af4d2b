// The histories that shadows refer to by number: where unset bytes came from, and where digits were lost.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "engine/memory/storage.hpp"
#include "report/finding.hpp"

namespace warpwise::engine {

struct Origin {
  enum class Source : uint8_t {
    kGlobalMemory,
    kBlockMemory,
    kRegister,
    kInactiveLane,
    kArithmetic,
    kDivisionByZero,  // These two give values that are defined, and almost surely not meant.
    kWrappedIndex,
  };
  Source source = Source::kGlobalMemory;
  std::string memory;   // Where unset bytes lay: "shared array `tile`".
  uint64_t serial = 0;  // Of their allocation.
  uint64_t offset = 0;  // Of the first that this instruction met there.
  bool loaded_by_library = false;
  bool from_host = false;  // They are host memory that nothing had set.
  bool guessed = false;    // A compare-and-swap returned them, whose expected value was unset too.
  report::HostSite allocated_at, uploaded_at;
  std::optional<report::Location> loaded_at;
  // The first arithmetic or atomic that consumed unset bytes, or the instruction that lost digits or made a NaN.
  bool computed = false;
  std::optional<report::Location> computed_at;
  std::string kernel;
};

class Origins {
 public:
  // Equal keys share one entry, so the table grows with the program's text and not with its running time. A key is an
  // instruction, the allocation or earlier origin that it met, and which kind of entry this is.
  using Key = std::tuple<const void*, uint64_t, uint32_t>;

  template <class Make>
  OriginId intern(const Key& key, Make make) {
    std::scoped_lock lock(mutex_);
    auto [entry, added] = ids_.try_emplace(key, origins_.size());
    if (added) origins_.push_back(make());
    return entry->second;
  }
  const Origin& operator[](OriginId id) const {
    std::scoped_lock lock(mutex_);
    return origins_[id < origins_.size() ? id : 0];
  }
  size_t size() const {
    std::scoped_lock lock(mutex_);
    return origins_.size();
  }

 private:
  mutable std::recursive_mutex mutex_;
  std::map<Key, OriginId> ids_;
  std::deque<Origin> origins_{1};
};

}  // namespace warpwise::engine
