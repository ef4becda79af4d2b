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
  *size = kBufferBytes;
  *most_records = 0;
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
}

}  // namespace

CuptiError::CuptiError(CUptiResult result) : std::runtime_error(name_of(result)) {}

void deliver_activity_to(ActivityReader& reader) {
  the_reader = &reader;
  check(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
}

}  // namespace warpwise::gpu
