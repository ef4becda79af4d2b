#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "report/finding.hpp"

namespace warpwise::report {

// The bytes of a regular file. Empty if it is anything else, or cannot be read.
std::string read_file(const std::string& path);

// The lines of a text as a compiler counts them, without a byte-order mark and without line ends.
std::vector<std::string> split_lines(std::string_view text);

// The source files that findings point into, each read once. Lines keep the bytes that the file has.
class Sources {
 public:
  const std::vector<std::string>& lines(const std::string& file);  // None if the file cannot be read.
  std::string_view line(const Location& location);                 // Without indentation; empty if there is none.

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace warpwise::report
