#include "checks/host/footprint.hpp"

#include <algorithm>

#include "checks/byte_masks.hpp"
#include "checks/host/dependent_launch.hpp"
#include "engine/execute/launch.hpp"

namespace warpwise::checks::host {
namespace {

Strength strength_of(const engine::Access& access) {
  const engine::Site& site = *access.site;
  if (site.order == engine::Order::kWeak && access.kind != engine::AccessKind::kAtomic) return Strength::kPlain;
  const bool signals = site.order == engine::Order::kVolatile || site.scope == engine::Scope::kSystem;
  return signals ? Strength::kSignal : Strength::kAtomic;
}

// Of each instruction in a sampled block. In a launch of a few long blocks, the sample would otherwise be all of it.
constexpr uint64_t kMostSampledAccesses = 256;

bool is_followed(Coverage coverage, uint64_t block, uint64_t blocks) {
  constexpr uint64_t kAtEachEnd = 4, kStride = 61;  // A prime, so that the blocks between do not line up in a column.
  if (coverage != Coverage::kSomeBlocks) return coverage == Coverage::kEveryBlock;
  return block < kAtEachEnd || blocks - block <= kAtEachEnd || block % kStride == 0;
}

// Accesses that agree in this share one Use, so an unrolled loop costs no more than a rolled one.
struct Key {
  explicit Key(const Use& use)
      : address(use.allocation->address), writes(use.writes), early(use.early), strength(use.strength) {
    const int32_t source = use.site->instruction->source;
    line = source < 0 ? 0 : use.site->module->lines[source].line;
  }
  auto operator<=>(const Key&) const = default;

  uint64_t address;
  uint32_t line;
  bool writes, early;
  Strength strength;
};

}  // namespace

class FootprintObserver::Watcher final : public engine::BlockObserver {
 public:
  Watcher(FootprintObserver& owner, size_t sites, uint64_t blocks)
      : owner_(owner), blocks_(blocks), last_use_(sites), followed_(sites) {}
  ~Watcher() override {
    owner_.fences_system_ |= fences_system_;
    for (auto& [key, use] : uses_) {
      if (use.serial == use.allocation->serial) owner_.footprint_.push_back(std::move(use));
    }
  }

  uint32_t begin_block(uint64_t block) override {
    device_memory_ = is_followed(owner_.coverage_, block, blocks_);
    if (device_memory_) std::ranges::fill(followed_, 0);
    return device_memory_ || owner_.host_memory_ ? engine::kGlobalEvents | engine::kSyncEvents : 0;
  }

  void before_access(const engine::Access& access) override {
    if (access.allocation == nullptr || !(device_memory_ || access.allocation->host_visible())) return;
    const bool samples = owner_.coverage_ == Coverage::kSomeBlocks && !access.allocation->host_visible();
    if (samples && ++followed_[access.site->index] > kMostSampledAccesses) return;
    ByteSet& bytes = use_of(access).bytes;
    if (access.pattern != engine::Access::Pattern::kScattered) return bytes.add(access.base, access.base + access.span);
    each_byte_mask(access, [&](uint64_t run, uint64_t mask) { bytes.add_mask(run * 64, mask); });
  }

  void on_fence(const engine::Site& site, uint32_t /*warp*/, engine::LaneMask /*lanes*/) override {
    fences_system_ |= site.scope == engine::Scope::kSystem;
  }

 private:
  Use& use_of(const engine::Access& access) {
    const bool writes = access.kind != engine::AccessKind::kLoad;
    Use*& last = last_use_[access.site->index];
    if (last != nullptr && last->serial == access.allocation->serial && last->writes == writes) return *last;
    Use fresh{access.allocation, writes, {}, strength_of(access), access.site};
    // CUB's merge sort reads its partitions before it waits, which is not for its user to mend.
    fresh.early = !owner_.early_sites_.empty() && owner_.early_sites_[access.site->index] &&
                  (access.site->has_user_line || !access.site->in_library());
    const Key key(fresh);
    const auto known = uses_.find(key);
    const bool is_current = known != uses_.end() && known->second.serial == fresh.serial;
    last = &(is_current ? known : uses_.insert_or_assign(key, std::move(fresh)).first)->second;
    return *last;
  }

  FootprintObserver& owner_;
  const uint64_t blocks_;
  bool device_memory_ = false;  // In this block.
  std::map<Key, Use> uses_;
  std::vector<Use*> last_use_;      // By site.
  std::vector<uint64_t> followed_;  // By site, in this block.
  bool fences_system_ = false;
};

std::unique_ptr<engine::BlockObserver> FootprintObserver::watch(const engine::Launch& launch) {
  if (dependent_ && early_sites_.empty()) early_sites_ = sites_before_wait(launch.kernel());
  return std::make_unique<Watcher>(*this, launch.kernel().sites.size(), launch.config().grid.volume());
}

Footprint FootprintObserver::take(bool stalled) {
  std::ranges::sort(footprint_, {}, [](const Use& use) { return std::pair(Key(use), use.site->index); });
  Footprint merged;
  for (Use& use : footprint_) {
    if (!merged.empty() && Key(merged.back()) == Key(use)) {
      merged.back().bytes.add(use.bytes);
    } else {
      merged.push_back(std::move(use));
    }
  }
  for (Use& use : merged) {
    use.bytes.compact();
    const bool publishes = fences_system_ && use.writes && use.allocation->host_visible();
    if (publishes || (stalled && use.strength == Strength::kAtomic)) use.strength = Strength::kSignal;
  }
  return merged;
}

}  // namespace warpwise::checks::host
