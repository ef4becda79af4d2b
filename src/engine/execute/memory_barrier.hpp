// An mbarrier, as one instruction uses it. Its own bytes are not announced as accesses: they order the others.
#pragma once

#include <cstdint>

#include "engine/execute/transfer.hpp"

namespace warpwise::engine {

class MemoryBarrier {
 public:
  // After a fault it stands for a barrier that lets everyone through.
  MemoryBarrier(const Transfer& user, Space space, uint64_t address, bool initialises = false);

  // What observers call it. 0 after a fault.
  uint64_t key() const { return key_; }

  void initialise(uint32_t count);
  // Returns the state before, as a token. With `drops`, later phases expect that many arrivals fewer.
  uint64_t arrive(uint32_t count, uint32_t expected_bytes = 0, bool drops = false);
  void expect(uint32_t bytes);
  void deliver(uint32_t bytes);
  // Whether the phase that the token or the parity names is over.
  bool has_passed(uint64_t phase);

 private:
  void tell(AsyncEvent::Kind kind, uint32_t bytes = 0) const;
  // The completion of a copy or a reduction always releases.
  bool is_relaxed() const { return user_.op.site->async == Async::kBarrier && user_.op.site->order == Order::kRelaxed; }
  void changed(bool releases);

  const Transfer& user_;
  Cursor place_;
  uint64_t key_ = 0;
  BarrierState stand_in_{}, *state_ = &stand_in_;
};

}  // namespace warpwise::engine
