#include "cli/hidden_lines.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/error.hpp"
#include "report/sources.hpp"
#include "report/text.hpp"

namespace warpwise::cli {

bool hides_next_line(std::string_view line) {
  const std::string_view text = report::trimmed(line);
  return text.find("//") != std::string_view::npos && text.ends_with('\\') &&
         static_cast<unsigned char>(text[text.size() - 2]) > 0x80 && report::valid_utf8(text) != text;
}

void refuse_hidden_lines(const std::vector<std::string>& files, const std::string& source) {
  for (const std::string& file : files) {
    std::error_code missing;  // A #line may name any file.
    if (report::is_library_file(file) || std::filesystem::equivalent(file, source, missing)) continue;
    const auto lines = report::split_lines(report::read_file(file));
    const auto line = std::ranges::find_if(lines, hides_next_line);
    if (line == lines.end()) continue;
    throw Error({.message = "the last character of this comment ends in the byte of a backslash, so the compiler drops "
                            "the next line",
                 .location = report::Location{file, static_cast<uint32_t>(line - lines.begin() + 1)},
                 .help = "save the file as UTF-8, or end the comment with a full stop"});
  }
}

}  // namespace warpwise::cli
