// Runs of one program with other macros and arguments.
#pragma once

#include <string>
#include <vector>

#include "cli/program.hpp"

namespace warpwise::cli {

inline constexpr size_t kMostVariants = 256;

class Sweep {
 public:
  struct Run {
    std::string label;  // "TILE=16 n=1024"; empty without a sweep.
    ProgramOptions program;
  };

  // Each takes "NAME=A,B,C". They throw Error.
  void add_macro(const std::string& text) { add(text, true); }
  void add_argument(const std::string& text) { add(text, false); }

  bool empty() const { return axes_.empty(); }

  // Every combination, the last option varying fastest. An argument's value replaces `{NAME}` among the program's
  // arguments; without that placeholder, `--NAME VALUE` is added.
  std::vector<Run> runs(const ProgramOptions& program) const;

 private:
  struct Axis {
    std::string name;
    std::vector<std::string> values;
    bool is_macro;
  };

  void add(const std::string& text, bool is_macro);

  std::vector<Axis> axes_;
  size_t variants_ = 1;
};

}  // namespace warpwise::cli
