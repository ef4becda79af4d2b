// What `warpwise explain` says about the words of the tables, and about the topics of the guide.
#pragma once

#include <span>
#include <string_view>

namespace warpwise::report {

struct Topic {
  std::string_view names;  // Separated by bars, the main one first.
  std::string_view text;
};

std::span<const Topic> topics();

}  // namespace warpwise::report
