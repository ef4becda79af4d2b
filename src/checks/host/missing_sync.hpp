// missing-sync: two operations, or an operation and the host, touch the same byte and nothing orders them.
//
// Operations really run one after another, so order is judged by vector clocks and not by what this run did. Each
// operation's footprint is kept until the host has waited for it, and is compared with every later one that its clock
// leaves unordered. Meanwhile its pages in managed and pinned memory are protected. A trap there is judged by the exact
// byte, and an innocent access to a page in use is single-stepped so that the page stays protected.
//
// All host threads share one clock, since the locks between them cannot be seen. Operations that meet in atomics or
// flags are taken to have synchronised there, and so are two that were reported, which keeps consequences quiet. A
// write keeps a digest of its bytes, which shows whether an unordered one stored the same values.
#pragma once

#include <mutex>
#include <unordered_map>

#include "checks/host/page_guard.hpp"
#include "checks/host/pending_uses.hpp"
#include "checks/host/traps.hpp"

namespace warpwise::checks::host {

// Safe to use from several threads.
class MissingSync final : public TrapHandler {
 public:
  // Without `reports` it only keeps the clocks and tells what kernels wrote. It always reports the host's accesses to
  // memory that is not the host's.
  MissingSync(const engine::Memory& memory, report::Sink& sink, bool reports);

  // What the host has waited for is compared with nothing any more, so clocks can leave it out and stay short.
  void drop_host_knowledge(Clock& clock) const;
  bool host_has_waited_for(const Clock& clock) const;

  // An operation has finished. Returns its clock, with whatever it turned out to follow.
  Clock record(Activity activity, Footprint footprint);
  // The host has waited for all that `clock` covers. Returns the managed and pinned memory that kernels wrote for it.
  std::vector<engine::Allocation*> hand_over(const Clock& clock);
  // The host frees the allocation without waiting. The finding's message follows the name of the call.
  std::optional<report::Finding> judge_free(engine::Allocation& allocation);
  // Before the allocation is released.
  void forget(engine::Allocation& allocation);

  // A system call cannot trap, it fails. So its buffer is judged and opened beforehand.
  void before_system_call(uint64_t address, uint64_t size, bool writes);
  Resume on_access(uint64_t address, bool writes) override;
  void after_step(uint64_t address) override;

 private:
  struct Watched {
    explicit Watched(const engine::Allocation& allocation) : serial(allocation.serial), pages(allocation.address) {}
    const uint64_t serial;
    PendingUses uses;
    PageGuard pages;
  };

  void follow_signals(Activity& activity, const Use& use);
  void report_conflicts(Activity& activity, const Use& use);
  void judge_host_access(engine::Allocation& allocation, uint64_t offset, uint64_t size, bool writes);
  void retire(const Clock& clock);
  bool retire(engine::Allocation& allocation, Moment moment);
  void report_overtaking(const Activity& activity, const Footprint& footprint);
  void keep(PendingUses::Entry entry, bool briefly);
  static void guard_again(Watched& watched, uint64_t begin, uint64_t end);
  Watched* find(engine::Allocation* allocation);

  const engine::Memory& memory_;
  report::Sink& sink_;
  const bool reports_;
  mutable std::recursive_mutex mutex_;
  Clock host_;
  std::unordered_map<engine::Allocation*, Watched> watched_;
  std::unordered_map<uint32_t, std::set<engine::Allocation*>> used_by_;  // Which of those each timeline has uses in.
  std::vector<engine::Allocation*> written_for_host_;
  bool has_other_streams_ = false;
  uint32_t steps_left_;
};

}  // namespace warpwise::checks::host
