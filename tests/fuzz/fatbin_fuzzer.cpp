#include "ptx/fatbin.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  for (const auto& binary : warpwise::ptx::read_fat_binaries({reinterpret_cast<const char*>(data), size})) {
    if (const auto* image = binary.best_image()) image->text();
  }
  return 0;
} catch (const warpwise::ptx::Error&) {
  return 0;
}
