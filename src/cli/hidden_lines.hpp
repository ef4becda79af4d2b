// In Shift-JIS, Big5 and GBK the second byte of a character can be a backslash. At the end of a comment, the compiler
// takes it to continue the comment, and silently drops the next line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpwise::cli {

bool hides_next_line(std::string_view line);

// Throws Error if one of the user's headers among `files` has such a comment. The source itself is passed over, because
// it can be compiled from a mended copy.
void refuse_hidden_lines(const std::vector<std::string>& files, const std::string& source);

}  // namespace warpwise::cli
