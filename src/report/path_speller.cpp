#include "report/path_speller.hpp"

#include <optional>

namespace warpwise::report {
namespace {

namespace fs = std::filesystem;

// The path of `file`, which is canonical, starting with `folder` as spelt; nothing if it lies elsewhere.
std::optional<fs::path> spelt_from(const fs::path& folder, const fs::path& file) {
  std::error_code error;
  const fs::path relative = file.lexically_relative(fs::canonical(folder / ".", error));
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return folder / relative;
}

}  // namespace

const std::string& PathSpeller::spell(const std::string& recorded) {
  const auto [entry, is_new] = spellings_.try_emplace(recorded);
  if (is_new) entry->second = find_spelling(recorded);
  return entry->second;
}

std::string PathSpeller::find_spelling(const std::string& recorded) const {
  std::error_code error;
  const fs::path file = fs::canonical(recorded, error);
  if (error) return recorded;
  for (const std::string& input : inputs_) {
    if (fs::equivalent(input, file, error)) return input;
  }
  for (const std::string& input : inputs_) {
    if (const auto path = spelt_from(fs::path(input).parent_path(), file)) return *path;
  }
  return spelt_from("", file).value_or(file);
}

}  // namespace warpwise::report
