#include <cstdlib>

#include "../ptx/invariants.hpp"
#include "ptx/parser.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  if (!is_sound(warpwise::ptx::parse({reinterpret_cast<const char*>(data), size}))) std::abort();
  return 0;
} catch (const warpwise::ptx::Error&) {
  return 0;
}
