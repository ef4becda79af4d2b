// Pieces of one allocation that the program's own allocator has declared, through NVTX. Each has bounds and a lifetime.
//
// An address that can come from only one parameter is held to that parameter's piece. Any other access to a declared
// pool must lie in some piece. A bad access is reported but still carried out, as it would be on hardware.
#pragma once

#include <map>

#include "checks/host/transfer.hpp"

namespace warpwise::checks::host {

class Pieces {
 public:
  explicit Pieces(report::Sink& sink) : sink_(sink) {}

  void add_pool(uint64_t address, uint64_t size) { pools_[address] = address + size; }
  // Its pieces count as released. Unless it `stays`, nothing is known of its addresses from then on.
  void empty_pool(uint64_t address, bool stays, const report::HostSite& site);
  // It takes the place of whatever it overlaps.
  void add(uint64_t address, uint64_t size, report::HostSite site);
  void release(uint64_t address, const report::HostSite& site);
  void on_free(const engine::Allocation& allocation) {
    forget(allocation.address, allocation.address + allocation.size);
  }

  // Its message follows the name of the call.
  std::optional<report::Finding> judge(const Operand& operand) const;
  // Null while nothing is declared.
  std::unique_ptr<engine::Observer> observe() const;

 private:
  class Observer;
  class Watcher;
  struct Piece {
    uint64_t begin = 0, end = 0;
    report::HostSite declared_at, released_at;
    bool released = false;

    bool holds(uint64_t first, uint64_t count) const { return !released && begin <= first && first + count <= end; }
  };

  const Piece* piece_at(uint64_t address) const;
  // The end of the pool that has this address, or 0.
  uint64_t end_of_pool(uint64_t address) const;
  void forget(uint64_t begin, uint64_t end);
  // `piece` is the one that the access was meant for, if any.
  static report::Finding describe(const Piece* piece, uint64_t address, uint64_t size, bool writes);

  report::Sink& sink_;
  std::map<uint64_t, uint64_t> pools_;  // Begin to end.
  std::map<uint64_t, Piece> pieces_;    // By address. No two overlap.
};

}  // namespace warpwise::checks::host
