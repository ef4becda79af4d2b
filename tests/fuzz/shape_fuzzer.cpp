#include <cstdlib>

#include "cli/error.hpp"
#include "cli/values.hpp"
#include "report/text.hpp"

using namespace warpwise;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  cli::parse_traced_thread(text);
  return 0;
} catch (const cli::Error&) {
  return 0;
}
