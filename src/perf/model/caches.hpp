// How far down the memory hierarchy each instruction's requests go.
//
// The caches are taken to be as a repeated launch finds them: L1 empty, and L2 holding the launch's data if that fits.
#pragma once

#include <cstdint>
#include <vector>

#include "perf/model/workload.hpp"

namespace warpwise::perf {

struct Misses {
  double l2_share = 0;         // Of its sectors, which L1 does not serve.
  double buffer_bytes = 0;     // The extent of all that the launch reads, or writes, of that allocation.
  double l2_requests = 0;      // That wait for L2,
  double memory_requests = 0;  // and for memory too.
  double memory_bytes = 0;     // Moved in order,
  double memory_bursts = 0;    // or at random.
};

class CacheModel {
 public:
  CacheModel(const Target& target, const Workload& workload, const Placement& placement);

  Misses misses(const Traffic& traffic) const;  // For one of the workload's accesses to global or local memory.
  double footprint_bytes() const { return footprint_bytes_; }
  double moved_bytes() const;
  double spilled_share() const { return spilled_share_; }

 private:
  // What the launch reads of one allocation, or what it writes.
  struct BufferUse {
    uint64_t allocation = 0;
    bool written = false;
    uint64_t first_address = 0, end_address = 0, allocation_bytes = 0;
    double requested_bytes = 0;

    double bytes() const;
  };
  void add_to_use(const Traffic& traffic, bool written);
  const BufferUse* find_use(uint64_t allocation, bool written) const;

  double evicted_share(const Traffic& traffic, double cache_bytes, double warps) const;
  void add_l1_misses(const Traffic& traffic, Misses& misses) const;
  void add_l2_misses(const Traffic& traffic, Misses& misses) const;

  Misses local_misses(const Traffic& traffic) const;

  const Placement& placement_;
  double l1_bytes_, l2_bytes_, warps_per_multiprocessor_;
  std::vector<BufferUse> uses_;
  double local_bytes_ = 0;  // Of the threads on one multiprocessor.
  double footprint_bytes_ = 0;
  double spilled_share_ = 0;  // Of the footprint, which L2 does not keep from one launch to the next.
};

// From the first byte that an instruction touched to the last.
double range_bytes(const Traffic& traffic);

}  // namespace warpwise::perf
