#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace warpwise::report {

// Turns the paths that compilers recorded back into paths as the user would write them: an input as it was given, a
// file beside or below an input in the same manner, and any other file under the current folder as a relative path.
class PathSpeller {
 public:
  explicit PathSpeller(std::vector<std::string> inputs = {}) : inputs_(std::move(inputs)) {}

  const std::string& spell(const std::string& recorded);

 private:
  std::string find_spelling(const std::string& recorded) const;

  std::vector<std::string> inputs_;
  std::map<std::string, std::string> spellings_;
};

}  // namespace warpwise::report
