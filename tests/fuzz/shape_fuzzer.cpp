#include <cstdlib>
#include <limits>

#include "cli/error.hpp"
#include "cli/values.hpp"
#include "report/text.hpp"

using namespace warpwise;

namespace {

void try_shape(std::string_view text) {
  constexpr uint32_t kMost = std::numeric_limits<uint32_t>::max();
  const auto extents = cli::parse_extents(text, 1, kMost);
  const auto [x, y, z] = extents;
  const device::Dim3 shape{static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
  if (cli::parse_extents(report::format_shape(shape), 0, kMost) != extents) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (text.find('/') == std::string_view::npos) {
    try_shape(text);
  } else {
    cli::parse_traced_thread(text);
  }
  return 0;
} catch (const cli::Error&) {
  return 0;
}
