// Loads through the read-only path of bytes that the launch has written. That cache is not kept up to date, so neither
// a barrier nor the thread's own order makes the new value visible.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"

namespace warpwise::checks {
namespace {

// The bytes of one buffer that the launch has written: a bit for each.
class Written {
 public:
  explicit Written(uint64_t size) : words_(reinterpret_cast<uint64_t*>(plane_.reserve(size / 8 + 8))) {}

  // An access is aligned to its width, so it lies in one word.
  void add(uint64_t offset, uint32_t width) {
    const std::atomic_ref word(words_[offset / 64]);
    if ((~word.load(std::memory_order_relaxed) & mask(offset, width)) != 0) word.fetch_or(mask(offset, width));
  }
  bool has(uint64_t offset, uint32_t width) const {
    return (std::atomic_ref(words_[offset / 64]).load(std::memory_order_relaxed) & mask(offset, width)) != 0;
  }

  std::atomic<const engine::Site*> writer = nullptr;  // One of them.

 private:
  static uint64_t mask(uint64_t offset, uint32_t width) {
    return (width < 64 ? (uint64_t{1} << width) - 1 : ~uint64_t{0}) << offset % 64;
  }

  engine::Plane plane_;
  uint64_t* words_;
};

class StaleLoads : public engine::Observer {
 public:
  explicit StaleLoads(Context& context) : context_(context) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override {
    return std::make_unique<Watcher>(*this, launch);
  }

  void finish(const engine::Launch& launch) override {
    std::map<uint64_t, report::Finding> findings;  // By buffer.
    for (const auto& [key, fault] : faults_) {
      const engine::Allocation& allocation = *fault.first.target.allocation;
      if (context_.raced.contains(allocation.serial)) continue;
      const auto [entry, added] = findings.try_emplace(allocation.serial);
      report::Finding& finding = entry->second;
      if (!added) {
        finding.count += fault.count;
        add_location(finding, innermost_line(launch, *fault.first.site), "also here");
        continue;
      }
      finding =
          finding_for(launch, fault, report::Kind::kAliasing,
                      fmt::format("a load through the read-only cache takes bytes of {} that this launch has written",
                                  describe(allocation)));
      add_location(finding, innermost_line(launch, *fault.first.other), "written here");
      note_site(finding, "allocated at", allocation.allocated_at);
      finding.help =
          "the load may give the old value: use a plain load in place of __ldg, and take __restrict__ off the pointers "
          "to this buffer";
    }
    for (auto& [serial, finding] : findings) context_.report(std::move(finding));
  }

 private:
  class Watcher : public engine::BlockObserver {
   public:
    Watcher(StaleLoads& all, const engine::Launch& launch) : all_(all), launch_(launch) {}

    uint32_t begin_block(uint64_t block) override {
      block_ = block;
      return engine::kGlobalEvents;
    }

    void before_access(const engine::Access& access) override {
      const bool loads = access.kind == engine::AccessKind::kLoad;
      if (loads && !access.site->facts.has(engine::Modifier::kReadOnlyPath)) return;
      auto& [serial, written] = known_[access.allocation->serial % known_.size()];
      if (serial != access.allocation->serial) {
        serial = access.allocation->serial;
        written = all_.written_in(launch_, *access.allocation);
      }
      if (written == nullptr) return;
      if (!loads) {
        if (written->writer.load(std::memory_order_relaxed) == nullptr) written->writer = access.blamed;
        for (unsigned lane : engine::EachLane(access.lanes))
          written->add(access.base + access.offsets[lane], access.width);
      } else if (written->writer.load(std::memory_order_relaxed) != nullptr) {
        engine::LaneMask stale = 0;
        for (unsigned lane : engine::EachLane(access.lanes))
          stale |= written->has(access.base + access.offsets[lane], access.width) ? engine::lane_bit(lane) : 0;
        if (stale != 0) all_.note(access, block_, stale, written->writer);
      }
    }

   private:
    StaleLoads& all_;
    const engine::Launch& launch_;
    uint64_t block_ = 0;
    std::array<std::pair<uint64_t, Written*>, 16> known_{};
  };

  // Null if the launch cannot both write the buffer and load it in that way.
  Written* written_in(const engine::Launch& launch, const engine::Allocation& allocation) {
    const bool both = launch.may_cache(allocation) && (launch.may_store(allocation) || launch.may_update(allocation));
    if (!both || allocation.kind == engine::MemoryKind::kHeap) return nullptr;
    std::scoped_lock lock(mutex_);
    return &written_.try_emplace(allocation.serial, allocation.size).first->second;
  }

  void note(const engine::Access& access, uint64_t block, engine::LaneMask lanes, const engine::Site* writer) {
    std::scoped_lock lock(mutex_);
    RepeatedFault& fault = faults_[{access.blamed->index, access.allocation->serial}];
    if (fault.count == 0 || std::pair(block, access.warp) < std::pair(fault.first.block, fault.first.warp)) {
      fault.first = {.site = access.blamed,
                     .block = block,
                     .warp = access.warp,
                     .lanes = lanes,
                     .target = {access.space, access.allocation},
                     .other = writer};
    }
    fault.count += engine::lane_count(lanes);
  }

  Context& context_;
  std::mutex mutex_;
  std::map<uint64_t, Written> written_;                            // By serial.
  std::map<std::pair<uint32_t, uint64_t>, RepeatedFault> faults_;  // By site and serial.
};

class ReadOnlyLoadCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel& kernel) override {
    const auto is_cached = [](const engine::Site& site) { return site.facts.has(engine::Modifier::kReadOnlyPath); };
    return std::ranges::any_of(kernel.sites, is_cached) ? std::make_unique<StaleLoads>(context_) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Check> check_read_only_loads(Context& context) { return std::make_unique<ReadOnlyLoadCheck>(context); }

}  // namespace warpwise::checks
