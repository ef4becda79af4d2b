// CUPTI's activity records: what the GPU ran and when, and what the program allocated.
#pragma once

#include <cupti.h>

#include <functional>
#include <stdexcept>

namespace warpwise::gpu {

class CuptiError : public std::runtime_error {
 public:
  explicit CuptiError(CUptiResult result);
};

inline void check(CUptiResult result) {
  if (result != CUPTI_SUCCESS) throw CuptiError(result);
}

// Later versions of CUPTI only append fields to these.
using KernelActivity = CUpti_ActivityKernel10;
using MemoryActivity = CUpti_ActivityMemory4;

// Records arrive in batches, on any thread. The reader must outlive the process's last CUDA call.
class ActivityReader {
 public:
  virtual ~ActivityReader() = default;
  virtual void read(const KernelActivity& kernel) = 0;
  virtual void read(const MemoryActivity& /*memory*/) {}
  virtual void count_dropped(size_t records) = 0;  // CUPTI had no room for them.
};

// Once per process.
void deliver_activity_to(ActivityReader& reader);

// Delivers every record, even those of kernels that have not finished.
CUptiResult flush_all_activity();

}  // namespace warpwise::gpu
