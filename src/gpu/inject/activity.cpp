#include "gpu/inject/activity.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace warpwise::gpu {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

ActivityReader* the_reader = nullptr;  // CUPTI's buffer callbacks carry no argument of ours.

const char* name_of(CUptiResult result) {
  const char* name = nullptr;
  return cuptiGetResultString(result, &name) == CUPTI_SUCCESS ? name : "an unknown CUPTI error";
}

void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

void report_dropped() {
  size_t dropped = 0;
  if (cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped > 0) {
    the_reader->count_dropped(dropped);
  }
}

void CUPTIAPI read_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t filled) {
  std::vector<const KernelActivity*> kernels;
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
      the_reader->read(*reinterpret_cast<const MemoryActivity*>(record));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_KERNEL || record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      kernels.push_back(reinterpret_cast<const KernelActivity*>(record));
    }
  }
  std::ranges::stable_sort(kernels, {}, [](const KernelActivity* kernel) { return kernel->correlationId; });
  for (const KernelActivity* kernel : kernels) the_reader->read(*kernel);
  std::free(buffer);
  report_dropped();
}

}  // namespace

CuptiError::CuptiError(CUptiResult result) : std::runtime_error(name_of(result)) {}

void deliver_activity_to(ActivityReader& reader) {
  the_reader = &reader;
  check(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
}

CUptiResult flush_all_activity() {
  const CUptiResult result = cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  report_dropped();
  return result;
}

}  // namespace warpwise::gpu
