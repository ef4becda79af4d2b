#include "checks/host/page_guard.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace warpwise::checks::host {
namespace {

int protection_of(const PendingUses::Range& range) { return range.written ? PROT_NONE : PROT_READ; }

}  // namespace

uint64_t page_below(uint64_t offset) { return offset / getpagesize() * getpagesize(); }
uint64_t page_above(uint64_t offset) { return page_below(offset + getpagesize() - 1); }

void PageGuard::protect(uint64_t begin, uint64_t end, int protection) const {
  mprotect(reinterpret_cast<void*>(address_ + page_below(begin)), page_above(end) - page_below(begin), protection);
}

bool PageGuard::guard(std::vector<PendingUses::Range> ranges) {
  for (auto& range : ranges) range = {page_below(range.begin), page_above(range.end), range.written};
  if (ranges == ranges_ && !opened_) return false;
  for (const auto& range : ranges_) protect(range.begin, range.end, PROT_READ | PROT_WRITE);
  for (const auto& range : ranges) protect(range.begin, range.end, protection_of(range));
  ranges_ = std::move(ranges);
  opened_ = false;
  return true;
}

void PageGuard::open(uint64_t begin, uint64_t end, bool for_writing) {
  opened_ = true;
  for (const auto& range : ranges_) {
    const uint64_t from = std::max(begin, range.begin), to = std::min(end, range.end);
    if (from < to && (for_writing || range.written))
      protect(from, to, for_writing ? PROT_READ | PROT_WRITE : PROT_READ);
  }
}

void PageGuard::close(uint64_t offset) {
  for (const auto& range : ranges_) {
    if (range.begin <= offset && offset < range.end) protect(offset, offset + 1, protection_of(range));
  }
}

}  // namespace warpwise::checks::host
