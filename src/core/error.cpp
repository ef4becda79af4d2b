#include "core/error.hpp"

#include <fmt/core.h>

namespace warpwise::core {

void fail(Status code) { throw ApiError{code}; }

void misuse(Status code, std::string what, std::string help) {
  throw ApiError{
      code, report::Finding{.kind = report::Kind::kApiMisuse, .message = std::move(what), .help = std::move(help)}};
}

void unsupported(const std::string& what) { throw Unsupported{what}; }

void require_flags(unsigned long long flags, unsigned long long known) {
  if ((flags & ~known) != 0)
    misuse(Status::kInvalidValue, fmt::format("does not know the flags {:#x}", flags & ~known));
}

}  // namespace warpwise::core
