#include "checks/host/footprint.hpp"

#include <algorithm>

#include "engine/execute/launch.hpp"

namespace warpwise::checks::host {
namespace {

Strength strength_of(const engine::Access& access) {
  const engine::Site& site = *access.site;
  if (site.order == engine::Order::kWeak && access.kind != engine::AccessKind::kAtomic) return Strength::kPlain;
  const bool signals = site.order == engine::Order::kVolatile || site.scope == engine::Scope::kSystem;
  return signals ? Strength::kSignal : Strength::kAtomic;
}

bool is_followed(Coverage coverage, uint64_t block, uint64_t blocks) {
  constexpr uint64_t kAtEachEnd = 4, kStride = 61;  // A prime, so that the blocks between do not line up in a column.
  if (coverage != Coverage::kSomeBlocks) return coverage == Coverage::kEveryBlock;
  return block < kAtEachEnd || blocks - block <= kAtEachEnd || block % kStride == 0;
}

// Accesses that agree in this share one Use, so an unrolled loop costs no more than a rolled one.
struct Key {
  Key(const engine::Allocation* allocation, const engine::Site& site, bool writes, Strength strength)
      : serial(allocation->serial), writes(writes), strength(strength) {
    const int32_t source = site.instruction->source;
    line = source < 0 ? 0 : site.module->lines[source].line;
  }
  explicit Key(const Use& use) : Key(use.allocation, *use.site, use.writes, use.strength) {}
  auto operator<=>(const Key&) const = default;

  uint64_t serial;
  uint32_t line;
  bool writes;
  Strength strength;
};

}  // namespace

class FootprintObserver::Watcher final : public engine::BlockObserver {
 public:
  Watcher(FootprintObserver& owner, size_t sites, uint64_t blocks) : owner_(owner), blocks_(blocks), last_use_(sites) {}
  ~Watcher() override {
    owner_.fences_system_ |= fences_system_;
    for (auto& [key, use] : uses_) owner_.footprint_.push_back(std::move(use));
  }

  uint32_t begin_block(uint64_t block) override {
    device_memory_ = is_followed(owner_.coverage_, block, blocks_);
    return device_memory_ || owner_.host_memory_ ? engine::kGlobalEvents | engine::kSyncEvents : 0;
  }

  void before_access(const engine::Access& access) override {
    if (access.allocation == nullptr || !(device_memory_ || access.allocation->host_visible())) return;
    ByteSet& bytes = use_of(access).bytes;
    if (access.pattern != engine::Access::Pattern::kScattered) return bytes.add(access.base, access.base + access.span);
    for (const unsigned lane : engine::EachLane(access.lanes)) {
      bytes.add(access.base + access.offsets[lane], access.base + access.offsets[lane] + access.width);
    }
  }

  void on_fence(const engine::Site& site, uint32_t /*warp*/, engine::LaneMask /*lanes*/) override {
    fences_system_ |= site.scope == engine::Scope::kSystem;
  }

 private:
  Use& use_of(const engine::Access& access) {
    const bool writes = access.kind != engine::AccessKind::kLoad;
    Use*& last = last_use_[access.site->index];
    if (last != nullptr && last->allocation == access.allocation && last->writes == writes) return *last;
    Use fresh{access.allocation, writes, {}, strength_of(access), access.site};
    last = &uses_.try_emplace(Key(fresh), std::move(fresh)).first->second;
    return *last;
  }

  FootprintObserver& owner_;
  const uint64_t blocks_;
  bool device_memory_ = false;  // In this block.
  std::map<Key, Use> uses_;
  std::vector<Use*> last_use_;  // By site.
  bool fences_system_ = false;
};

std::unique_ptr<engine::BlockObserver> FootprintObserver::watch(const engine::Launch& launch) {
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
