// Turns the events of one block into uses of its cluster's history, and judges the lifetimes of blocks and barriers.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "checks/async/history.hpp"
#include "checks/async/sums.hpp"

namespace warpwise::checks::async {

class Watcher final : public engine::BlockObserver {
 public:
  // What it has found goes to `total` when it is destroyed. There is a plan if the kernel has products.
  Watcher(const engine::Launch& launch, const SumsPlan* plan, bool keeps_ordinary, Evidence& total);
  ~Watcher() override;

  void join_cluster(engine::BlockObserver& first, uint32_t rank) override;
  uint32_t begin_block(uint64_t block) override;
  void end_block(std::span<const uint64_t> warp_instructions) override;
  void before_access(const engine::Access& access) override;
  void after_strong_access(const engine::Access& access) override;
  void on_async(const engine::AsyncEvent& event) override;
  void on_warp_barrier(uint32_t warp, LaneMask) override { timeline().warp_barrier(state(warp)); }
  void on_block_barrier() override { timeline().block_barrier(rank_); }
  void on_arrive(uint64_t barrier, uint32_t warp, LaneMask) override { timeline().arrive(barrier, state(warp)); }
  void on_phase_end(uint64_t barrier) override;
  void on_pass(uint64_t barrier, uint32_t warp, LaneMask) override { timeline().pass(barrier, state(warp)); }
  void on_relaxed_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) override { on_arrive(barrier, warp, lanes); }
  void on_relaxed_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) override { on_pass(barrier, warp, lanes); }
  void on_step(uint32_t basic_block, uint32_t warp, LaneMask lanes) override {
    sums_->on_step(basic_block, warp, lanes);
  }

 private:
  struct Visit {
    Use use;
    unsigned lane = 0;
    uint32_t variable = 0, offset = 0;
  };
  struct Barrier {
    Visit initialisation;
    Wait status;  // All but who waits.
  };
  struct BlockState {
    bool exited = false;
    std::map<uint32_t, Visit> visits;  // By agent: the latest use of its memory that it must outlive.
  };
  // What the watchers of a cluster share.
  struct Common {
    Common(const engine::Launch& launch, bool keeps_ordinary, Evidence& total)
        : total(total), history(launch, timeline, evidence, keeps_ordinary) {}
    Common(const Common&) = delete;
    Common& operator=(const Common&) = delete;
    ~Common() { total.merge(evidence); }

    Evidence &total, evidence;
    Timeline timeline;
    History history;
    std::vector<BlockState> blocks{1};
    std::unordered_map<uint64_t, Barrier> barriers;
  };
  struct Blocked {
    const engine::Site* site = nullptr;
    uint64_t barrier = 0, tries = 0;
    unsigned lane = 0;
  };

  Timeline& timeline() { return common_->timeline; }
  WarpState& state(uint32_t warp) { return timeline().warp(rank_, warp); }
  Use ordinary_use(const engine::Site* site, uint32_t warp, engine::AccessKind kind, uint32_t owner);
  void end_with_group(Use& use, Queue queue);
  void issue(const engine::AsyncEvent& event);
  void use_barrier(const engine::AsyncEvent& event);
  void visit(uint32_t owner, const Visit& visit);
  void note(Hazard::Kind kind, const Visit& later, const Visit& earlier);

  const engine::Launch& launch_;
  const uint32_t warps_;
  uint32_t rank_ = 0;
  std::shared_ptr<Common> common_;
  const SumsPlan* plan_;
  std::optional<SumsTracker> sums_;
  std::vector<Blocked> blocked_;  // For each warp.
};

}  // namespace warpwise::checks::async
