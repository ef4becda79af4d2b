// The pageable memory that graphs copy from or to. A graph keeps only the address, so the memory must outlive it.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "checks/host/transfer.hpp"

namespace warpwise::checks::host {

// Safe to use from several threads.
class GraphSources {
 public:
  // A copy of this pageable operand is put into a graph.
  void watch(const Operand& operand);
  // The program is about to free these bytes of its heap.
  void before_free(uint64_t address, uint64_t size);
  // When that copy runs. The finding's message follows the name of the call.
  std::optional<report::Finding> judge(const Operand& operand);

 private:
  std::recursive_mutex mutex_;
  std::map<uint64_t, report::HostSite> freed_at_;  // By the operand's address; empty while it is alive.
  std::atomic<bool> watches_any_ = false;
};

}  // namespace warpwise::checks::host
