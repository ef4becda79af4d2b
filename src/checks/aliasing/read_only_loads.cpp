// Loads through the read-only path of bytes that the launch has written. That cache is not kept up to date, so neither
// a barrier nor the thread's own order makes the new value visible.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "checks/byte_masks.hpp"
#include "checks/check.hpp"
#include "checks/fault_log.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::checks {
namespace {

// The bytes of one buffer that the launch has written: a bit for each.
class Written {
 public:
  explicit Written(uint64_t size) : words_(reinterpret_cast<uint64_t*>(plane_.reserve(size / 8 + 8))) {}

  // Threads that run blocks side by side must lock each word that they change.
  void add(const engine::Access& access, bool parallel) {
    each_byte_mask(access, [&](uint64_t run, uint64_t mask) {
      if (!parallel) {
        words_[run] |= mask;
      } else if ((~word(run) & mask) != 0) {
        std::atomic_ref(words_[run]).fetch_or(mask);
      }
    });
  }

  engine::LaneMask lanes_that_meet(const engine::Access& access) const {
    uint64_t met = 0;
    each_byte_mask(access, [&](uint64_t run, uint64_t mask) { met |= word(run) & mask; });
    engine::LaneMask lanes = 0;
    for (unsigned lane : engine::EachLane(met != 0 ? access.lanes : 0)) {
      const uint64_t at = access.base + access.offsets[lane];
      lanes |= (word(at / 64) & byte_mask(at, access.width)) != 0 ? engine::lane_bit(lane) : 0;
    }
    return lanes;
  }

  std::atomic<const engine::Site*> writer = nullptr;  // One of them.

 private:
  uint64_t word(uint64_t run) const { return std::atomic_ref(words_[run]).load(std::memory_order_relaxed); }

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
        written->add(access, parallel_);
      } else if (written->writer.load(std::memory_order_relaxed) != nullptr) {
        const engine::LaneMask stale = written->lanes_that_meet(access);
        if (stale != 0) all_.note(access, block_, stale, written->writer);
      }
    }

   private:
    StaleLoads& all_;
    const engine::Launch& launch_;
    const bool parallel_ = launch_.machine().options().jobs > 1;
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
