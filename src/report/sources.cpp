#include "report/sources.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "report/text.hpp"

namespace warpwise::report {

std::string read_file(const std::string& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (error) return {};
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), static_cast<std::streamsize>(size)).gcount());
  return bytes;
}

std::vector<std::string> split_lines(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

const std::vector<std::string>& Sources::lines(const std::string& file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  if (is_new) entry->second = split_lines(read_file(file));
  return entry->second;
}

std::string_view Sources::line(const Location& location) {
  const auto& all = lines(location.file);
  return location.line >= 1 && location.line <= all.size() ? trimmed(all[location.line - 1]) : std::string_view();
}

}  // namespace warpwise::report
