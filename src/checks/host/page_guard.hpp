// Makes the host trap on the pages of a managed or pinned allocation that streams are still using.
#pragma once

#include <cstdint>
#include <vector>

namespace warpwise::checks::host {

uint64_t page_below(uint64_t offset);
uint64_t page_above(uint64_t offset);

// All positions are offsets in the allocation. A change costs only as much as the pages that it names.
class PageGuard {
 public:
  enum class Trap : uint8_t { kNever, kOnWrites, kAlways };

  explicit PageGuard(uint64_t address) : address_(address) {}
  ~PageGuard() { open_all(); }
  PageGuard(const PageGuard&) = delete;
  PageGuard& operator=(const PageGuard&) = delete;

  // Each leaves alone the pages that are already as strict, or as lenient. Returns whether anything changed.
  bool tighten(uint64_t begin, uint64_t end, Trap trap);
  bool loosen(uint64_t begin, uint64_t end, Trap trap);

 private:
  template <class Differs>
  bool change(uint64_t begin, uint64_t end, Trap trap, Differs differs);
  void open_all();

  uint64_t address_;
  std::vector<Trap> pages_;  // Up to the last that was ever guarded.
};

}  // namespace warpwise::checks::host
