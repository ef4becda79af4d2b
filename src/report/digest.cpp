#include "report/digest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace warpwise::report {

std::string digest(std::string_view bytes) {
  return fmt::format("{:0{}x}", XXH3_64bits(bytes.data(), bytes.size()), kDigestLength);
}

}  // namespace warpwise::report
