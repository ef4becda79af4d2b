#include "checks/host/page_guard.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace warpwise::checks::host {
namespace {

bool protect(uint64_t address, uint64_t size, PageGuard::Trap trap) {
  constexpr std::array kProtections = {PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE};
  return mprotect(reinterpret_cast<void*>(address), size, kProtections[static_cast<size_t>(trap)]) == 0;
}

}  // namespace

uint64_t page_below(uint64_t offset) { return offset / getpagesize() * getpagesize(); }
uint64_t page_above(uint64_t offset) { return page_below(offset + getpagesize() - 1); }

template <class Differs>
bool PageGuard::change(uint64_t begin, uint64_t end, Trap trap, Differs differs) {
  const uint64_t page = getpagesize();
  const auto at = [&](uint64_t offset) { return pages_.begin() + std::min<uint64_t>(offset / page, pages_.size()); };
  const auto stop = at(page_above(end));
  bool changed = false;
  for (auto first = at(begin); (first = std::find_if(first, stop, differs)) != stop; changed = true) {
    const auto last = std::find_if_not(first, stop, differs);
    if (!protect(address_ + (first - pages_.begin()) * page, (last - first) * page, trap)) {
      open_all();  // Each stretch is a mapping of its own, and the process has run out of those.
      return true;
    }
    std::fill(first, last, trap);
    first = last;
  }
  return changed;
}

bool PageGuard::tighten(uint64_t begin, uint64_t end, Trap trap) {
  if (begin >= end) return false;
  pages_.resize(std::max<uint64_t>(pages_.size(), page_above(end) / getpagesize()));
  return change(begin, end, trap, [trap](Trap now) { return now < trap; });
}

bool PageGuard::loosen(uint64_t begin, uint64_t end, Trap trap) {
  return begin < end && change(begin, end, trap, [trap](Trap now) { return now > trap; });
}

void PageGuard::open_all() {
  if (!pages_.empty()) protect(address_, pages_.size() * getpagesize(), Trap::kNever);
  pages_.clear();
}

}  // namespace warpwise::checks::host
