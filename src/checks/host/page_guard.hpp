// Makes the host trap on the pages of a managed or pinned allocation that streams are still using.
#pragma once

#include <vector>

#include "checks/host/pending_uses.hpp"

namespace warpwise::checks::host {

uint64_t page_below(uint64_t offset);
uint64_t page_above(uint64_t offset);

// All positions are offsets in the allocation.
class PageGuard {
 public:
  explicit PageGuard(uint64_t address) : address_(address) {}
  ~PageGuard() { guard({}); }
  PageGuard(const PageGuard&) = delete;
  PageGuard& operator=(const PageGuard&) = delete;

  // Written ranges trap on any access, and the others on writes. Later ranges win. Returns whether anything changed.
  bool guard(std::vector<PendingUses::Range> ranges);
  // Lets the host in until the next call of `guard` or `close`.
  void open(uint64_t begin, uint64_t end, bool for_writing);
  void close(uint64_t offset);

 private:
  void protect(uint64_t begin, uint64_t end, int protection) const;

  uint64_t address_;
  std::vector<PendingUses::Range> ranges_;
  bool opened_ = false;
};

}  // namespace warpwise::checks::host
