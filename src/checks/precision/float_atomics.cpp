// Sums of floats that several threads make with atomics, and that round: their last digits change from run to run.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"

namespace warpwise::checks {
namespace {

bool adds_floats(const engine::Site& site) {
  return site.facts.is(engine::Operation::kAtomic) && site.facts.type.kind == ptx::Type::Class::kFloat;
}

// Two terms give one sum in either order, so it takes three. Only a sample of places is followed, and an instruction is
// left alone once it is proved to matter, or has had many tries.
class SumLog : public engine::Observer {
 public:
  SumLog(Context& context, const engine::Kernel& kernel) : context_(context), tries_left_(kernel.sites.size()) {
    for (auto& tries : tries_left_) tries = kTries;
  }

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch&) override {
    return std::make_unique<Watcher>(*this);
  }

  void finish(const engine::Launch& launch) override {
    for (const auto& [index, target] : proved_) {
      report::Finding finding{
          .kind = report::Kind::kNondeterministic,
          .severity = report::Severity::kNote,
          .message = fmt::format(
              "the sums in {} depend on the order of these atomics, so their last digits vary from run to run",
              describe(target, launch.kernel())),
          .kernel = launch.kernel().name,
          .help =
              "if runs must give the same bits, add with `warpwise::atomic_add` to a `warpwise::Accumulator` from "
              "<warpwise/accumulator.cuh>, which is exact in any order; or store each block's part, and add the parts "
              "in a second launch"};
      add_location(finding, innermost_line(launch, launch.kernel().sites[index]));
      context_.report(std::move(finding));
    }
  }

 private:
  static constexpr int kTries = 1 << 14;
  static constexpr size_t kMostPlaces = 1 << 12;
  struct Place {
    uint64_t first_thread = 0;
    uint32_t terms = 0;
    bool several_threads = false;
  };

  class Watcher : public engine::BlockObserver {
   public:
    explicit Watcher(SumLog& log) : log_(log) {}
    uint32_t begin_block(uint64_t block) override {
      block_ = block;
      return engine::kSyncEvents;
    }
    void after_strong_access(const engine::Access& access) override {
      if (adds_floats(*access.site) && access.changed &&
          log_.tries_left_[access.site->index].load(std::memory_order_relaxed) > 0)
        log_.add(access, block_);
    }

   private:
    SumLog& log_;
    uint64_t block_ = 0;
  };

  // The error plane holds what the earlier terms have lost. Halves have none, and hardly ever add exactly.
  static bool has_rounded(const engine::Access& access, uint64_t offset) {
    if (access.site->facts.has(engine::Modifier::kHalf) || access.site->facts.has(engine::Modifier::kBfloat))
      return true;
    const uint8_t* errors = access.storage->errors();
    return errors != nullptr &&
           std::any_of(errors + offset, errors + offset + access.width, [](uint8_t byte) { return byte != 0; });
  }

  void add(const engine::Access& access, uint64_t block) {
    std::scoped_lock lock(mutex_);
    --tries_left_[access.site->index];
    for (unsigned lane : engine::EachLane(access.lanes)) {
      const uint64_t offset = access.base + access.offsets[lane],
                     thread = block << 10 | (access.warp * engine::kLanes + lane);
      const std::pair key(access.address + access.offsets[lane], access.space == engine::Space::kShared ? block : 0);
      const auto entry =
          places_.size() < kMostPlaces ? places_.try_emplace(key, Place{thread}).first : places_.find(key);
      if (entry == places_.end()) continue;
      Place& place = entry->second;
      place.several_threads |= thread != place.first_thread;
      if (++place.terms < 3 || !place.several_threads || !has_rounded(access, offset)) continue;
      proved_.try_emplace(access.blamed->index,
                          engine::Target{access.space, access.allocation, access.variable, access.storage->size()});
      tries_left_[access.site->index] = 0;
      return;
    }
  }

  Context& context_;
  std::vector<std::atomic<int>> tries_left_;  // By site.
  std::mutex mutex_;
  std::map<std::pair<uint64_t, uint64_t>, Place> places_;  // By address, and for shared memory by block.
  std::map<uint32_t, engine::Target> proved_;              // By site.
};

class FloatAtomicCheck : public Check {
 public:
  using Check::Check;

  // A kernel is watched in its first few launches only.
  std::unique_ptr<engine::Observer> observe(const engine::Kernel& kernel) override {
    constexpr unsigned kWatchedLaunches = 4;
    if (std::ranges::none_of(kernel.sites, adds_floats) || ++launches_[kernel.name] > kWatchedLaunches) return nullptr;
    return std::make_unique<SumLog>(context_, kernel);
  }

 private:
  std::map<std::string, unsigned> launches_;
};

}  // namespace

std::unique_ptr<Check> check_float_atomics(Context& context) { return std::make_unique<FloatAtomicCheck>(context); }

}  // namespace warpwise::checks
