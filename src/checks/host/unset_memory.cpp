#include "checks/host/unset_memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "engine/code/code.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"

namespace warpwise::checks::host {
namespace {

using engine::Allocation;
using engine::MemoryKind;

constexpr uint64_t kWordBytes = sizeof kFreshWord;

// Calls `visit(begin, end)` for each run of fresh words. Real data holds one such word now and then, so a run takes
// two, unless the range has room for only one.
template <class Visit>
void each_fresh_run(const engine::Storage& storage, uint64_t begin, uint64_t end, Visit visit) {
  const auto* words = reinterpret_cast<const uint32_t*>(storage.bytes());
  const uint64_t first = (begin + kWordBytes - 1) / kWordBytes, last = end / kWordBytes;
  for (uint64_t at = first; at < last; at += 2) {
    if (words[at] != kFreshWord) continue;
    const uint64_t from = at > first && words[at - 1] == kFreshWord ? at - 1 : at;
    while (at + 1 < last && words[at + 1] == kFreshWord) ++at;
    if (at > from || last - first == 1) visit(from * kWordBytes, (at + 1) * kWordBytes);
  }
}

// With an origin the bytes keep their values, so a program may carry them to the device and back.
void mark_unset(engine::Storage& storage, uint64_t begin, uint64_t end, engine::OriginId origin) {
  for (uint64_t at = begin; at < end; at += sizeof(uint64_t))
    storage.mark_unset(at, std::min(end - at, sizeof(uint64_t)), UINT64_MAX, origin);
}

// Such a kernel may read what the host writes while it runs.
bool may_hear_from_host(const engine::Kernel& kernel) {
  return engine::waits_anywhere(kernel) || std::ranges::any_of(kernel.sites, [](const engine::Site& site) {
           return site.scope == engine::Scope::kSystem ||
                  (site.order == engine::Order::kVolatile && !site.facts.has(engine::Modifier::kShared));
         });
}

}  // namespace

// The host can write to managed and pinned memory unseen, so its fresh words are unset for one launch only. They also
// become the zeros that a GPU would most likely have found.
class UnsetMemory::FirstLaunch final : public engine::Observer {
 public:
  explicit FirstLaunch(UnsetMemory& owner) : owner_(owner) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override {
    if (std::exchange(begun_, true)) return nullptr;
    const std::vector<Allocation*> reached = take_reached(launch);
    const bool marks = !reached.empty() && !may_hear_from_host(launch.kernel());
    for (Allocation* allocation : reached) {
      each_fresh_run(allocation->storage, 0, allocation->size, [&](uint64_t begin, uint64_t end) {
        for (uint64_t at = begin; at < end; at += kWordBytes) {
          uint32_t expected = kFreshWord;  // Another thread may be filling its own part.
          std::atomic_ref(*reinterpret_cast<uint32_t*>(allocation->storage.bytes() + at))
              .compare_exchange_strong(expected, 0);
        }
        if (!marks) return;
        if (marked_.empty() || marked_.back().first != allocation)
          marked_.emplace_back(allocation, owner_.origin_of(*allocation, {}));
        mark_unset(allocation->storage, begin, end, marked_.back().second);
      });
    }
    return nullptr;
  }

  void finish(const engine::Launch& /*launch*/) override {
    for (const auto& [allocation, origin] : marked_) {
      engine::Storage& storage = allocation->storage;
      const uint64_t end = storage.size();
      for (uint64_t at = storage.find_unset(0, end); at < end; at = storage.find_unset(at, end)) {
        const uint64_t count = std::min(kWordBytes - at % kWordBytes, end - at);
        if (storage.origin(at) == origin) storage.mark_set(at, count);
        at += count;
      }
      if (storage.errors() == nullptr && storage.find_unset(0, end) == end) storage.forget_shadows();
    }
  }

 private:
  std::vector<Allocation*> take_reached(const engine::Launch& launch) {
    std::vector<Allocation*> reached;
    const std::vector<uint8_t>& parameters = launch.config().parameters;
    for (size_t offset = 0; offset + sizeof(uint64_t) <= parameters.size(); offset += sizeof(uint64_t)) {
      uint64_t address = 0;
      std::memcpy(&address, &parameters[offset], sizeof address);
      Allocation* allocation = launch.machine().memory().find(address);
      if (allocation != nullptr &&
          owner_.fresh_managed_.erase(allocation->serial) + owner_.fresh_pinned_.erase(allocation->serial) != 0)
        reached.push_back(allocation);
    }
    // A pointer that the kernel loads may lead to any managed buffer.
    if (std::ranges::any_of(launch.kernel().code->pointers, &engine::Pointer::unknown)) {
      for (const auto& [serial, allocation] : std::exchange(owner_.fresh_managed_, {})) reached.push_back(allocation);
    }
    return reached;
  }

  UnsetMemory& owner_;
  bool begun_ = false;
  std::vector<std::pair<Allocation*, engine::OriginId>> marked_;
};

void UnsetMemory::on_allocate(Allocation& allocation) {
  if (!enabled_ || !allocation.host_visible() || allocation.size > kMostFilledBytes) return;
  std::fill_n(reinterpret_cast<uint32_t*>(allocation.storage.bytes()), allocation.size / kWordBytes, kFreshWord);
  (allocation.kind == MemoryKind::kManaged ? fresh_managed_ : fresh_pinned_).emplace(allocation.serial, &allocation);
}

void UnsetMemory::on_free(const Allocation& allocation) {
  fresh_managed_.erase(allocation.serial);
  fresh_pinned_.erase(allocation.serial);
}

void UnsetMemory::on_upload(const Operand& to, const report::HostSite& site) {
  if (!enabled_ || to.extent.bytes() > kMostFilledBytes) return;
  engine::Storage& storage = to.allocation->storage;
  engine::OriginId origin = 0;
  to.extent.each_row([&](uint64_t row, uint64_t slice) {
    const uint64_t offset = to.offset(row, slice);
    each_fresh_run(storage, offset, offset + to.extent.row_bytes, [&](uint64_t begin, uint64_t end) {
      if (origin == 0) origin = origin_of(*to.allocation, site);
      mark_unset(storage, begin, end, origin);
    });
  });
}

std::unique_ptr<engine::Observer> UnsetMemory::observe() {
  return fresh_managed_.empty() && fresh_pinned_.empty() ? nullptr : std::make_unique<FirstLaunch>(*this);
}

engine::OriginId UnsetMemory::origin_of(const Allocation& allocation, const report::HostSite& uploaded_at) {
  return machine_.origins().intern({this, allocation.serial, 0}, [&] {
    return engine::Origin{.memory = describe(allocation),
                          .serial = allocation.serial,
                          .from_host = true,
                          .allocated_at = allocation.allocated_at,
                          .uploaded_at = uploaded_at};
  });
}

}  // namespace warpwise::checks::host
