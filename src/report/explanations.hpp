#pragma once

#include <string_view>

#include "report/finding.hpp"

namespace warpwise::report {

// What `warpwise explain` teaches about a kind of finding.
struct Explanation {
  Kind kind;
  Severity severity;         // The usual one. A milder case of an error is a warning or a note.
  std::string_view summary;  // In lower case and without a full stop.
  std::string_view cause;
  std::string_view faulty, fixed;
};

const Explanation& explanation_of(Kind kind);

}  // namespace warpwise::report
