// Host memory that nothing has set. The host's own stores cannot be seen, so fresh memory is filled with one word, and
// what still holds that word when the device meets it counts as unset.
#pragma once

#include <map>

#include "checks/host/transfer.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::checks::host {

// As a float or half of a double it is next to zero, so host code that took it for zero keeps its sums.
inline constexpr uint32_t kFreshWord = 0x0A5C3D71;
// Larger allocations are left alone, since filling touches every page, and unset bytes slow a kernel down.
inline constexpr uint64_t kMostFilledBytes = 16 << 20;

class UnsetMemory {
 public:
  UnsetMemory(engine::Machine& machine, bool enabled) : machine_(machine), enabled_(enabled) {}

  void on_allocate(engine::Allocation& allocation);
  void on_free(const engine::Allocation& allocation);
  // Once the bytes have been copied from the host to the device.
  void on_upload(const Operand& to, const report::HostSite& site);
  // Null unless some managed or pinned memory is waiting for its first launch.
  std::unique_ptr<engine::Observer> observe();

 private:
  class FirstLaunch;

  engine::OriginId origin_of(const engine::Allocation& allocation, const report::HostSite& uploaded_at);

  engine::Machine& machine_;
  const bool enabled_;
  std::map<uint64_t, engine::Allocation*> fresh_managed_, fresh_pinned_;  // By serial.
};

}  // namespace warpwise::checks::host
