// Memory and registers that are used while an asynchronous operation may still be at work on them, and what goes wrong
// between the blocks of a cluster.
//
// cp.async, bulk and tensor copies, st.async and wgmma all have one model. An operation is pending from its issue to a
// stamp (timeline.hpp): the wait for its group, or the end of a phase of its mbarrier. It must be issued after every
// conflicting use is over, and every later conflicting use must know of that stamp (history.hpp). The order in which
// we happened to run things plays no part.
//
// Blind spots:
//  - Only shared memory is followed. In global memory a copy counts as an access of its thread at the time of issue.
//  - A tensor map that a kernel has changed needs fences of its own, which are not demanded.
#include <algorithm>

#include "checks/async/watcher.hpp"
#include "checks/check.hpp"

namespace warpwise::checks {
namespace {

using engine::Async;

// A trap after so many tries in vain is a wait that has given up.
constexpr uint64_t kTriesOfBoundedWait = 1000;

class AsyncObserver : public engine::Observer {
 public:
  AsyncObserver(Context& context, const engine::Kernel& kernel) : context_(context) {
    const auto has = [&](auto wanted) { return std::ranges::any_of(kernel.sites, wanted); };
    if (has([](const engine::Site& site) { return site.async == Async::kProduct; })) plan_.emplace(kernel);
    keeps_ordinary_ = has([](const engine::Site& site) {
      return site.facts.is(engine::Operation::kMapAddress) ||
             (site.async >= Async::kBulkCopy && site.async <= Async::kProduct);
    });
  }

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override {
    return std::make_unique<async::Watcher>(launch, plan_ ? &*plan_ : nullptr, keeps_ordinary_, evidence_);
  }

  void finish(const engine::Launch& launch) override {
    const std::string& kernel = launch.kernel().name;
    for (report::Finding& finding : describe_hazards(launch, evidence_)) context_.report(std::move(finding));
    for (const auto& [key, hazard] : evidence_.hazards) {
      if (!context_.kinds.has(report::Kind::kRace) || hazard.kind > async::Hazard::Kind::kUnordered) continue;
      context_.excuses.add({Excuse::Cause::kEarlyRead, 0, kernel});
      for (const async::Use& use : {hazard.later.use, hazard.earlier.use}) {
        if (!use.is_ordinary()) context_.explained_sites.emplace(kernel, use.site->index);
      }
    }
    const bool hung = launch.error() == engine::DeviceError::kHang;
    const bool gave_up =
        launch.error() == engine::DeviceError::kTrap &&
        std::ranges::any_of(evidence_.waits, [](const async::Wait& wait) { return wait.tries >= kTriesOfBoundedWait; });
    std::erase_if(evidence_.waits, [](const async::Wait& wait) { return wait.tries < 2; });
    if (evidence_.waits.empty() || !(hung || gave_up)) return;
    context_.report(describe_waits(launch, std::move(evidence_.waits)));
    context_.explained_hangs.insert(kernel);
  }

 private:
  Context& context_;
  std::optional<async::SumsPlan> plan_;
  bool keeps_ordinary_ = false;
  async::Evidence evidence_;
};

class AsyncCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel& kernel) override {
    const bool concerned = std::ranges::any_of(kernel.sites, [](const engine::Site& site) {
      return site.async != Async::kNone || site.facts.is(engine::Operation::kMapAddress);
    });
    return concerned ? std::make_unique<AsyncObserver>(context_, kernel) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Check> check_async(Context& context) { return std::make_unique<AsyncCheck>(context); }

}  // namespace warpwise::checks
