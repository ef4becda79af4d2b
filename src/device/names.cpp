// Finds a profile by what a user typed.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string>

#include "device/profile_file.hpp"

namespace warpwise::device {
namespace {

// "NVIDIA GeForce RTX-4090" becomes "4090". The numbers alone tell the known cards apart.
std::string essence(std::string_view name) {
  std::string text;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) text += static_cast<char>(std::tolower(letter));
  }
  for (const std::string_view prefix : {"nvidia", "geforce", "tesla", "quadro", "rtx", "gtx", "gts", "fx"}) {
    if (text.starts_with(prefix)) text.erase(0, prefix.size());
  }
  return text;
}

// Any start of the title will do that has the whole name: "H100 80GB".
bool answers_to(const Profile& profile, const std::string& typed) {
  const std::string name = essence(profile.name);
  return typed + "gt" == name || (typed.starts_with(name) && essence(profile.title).starts_with(typed));
}

struct Files {
  std::mutex mutex;
  std::list<ProfileFile> read;
};

// Never destroyed, because launches may still be finishing while the process destroys its static objects.
Files& files() {
  static auto* const files = new Files;
  return *files;
}

const Profile& profile_in_file(std::string_view path) {
  const std::lock_guard lock(files().mutex);
  std::list<ProfileFile>& read = files().read;
  const auto known = std::ranges::find(read, path, &ProfileFile::path);
  return known != read.end() ? known->profile() : read.emplace_back(std::string(path)).profile();
}

}  // namespace

const Profile* find_profile(std::string_view name) {
  const std::lock_guard lock(files().mutex);
  for (const ProfileFile& file : files().read) {
    if (file.profile().name == name) return &file.profile();
  }
  const std::string typed = essence(name);
  const auto found = std::ranges::find_if(profiles(), [&](const Profile& each) { return answers_to(each, typed); });
  return found == profiles().end() ? nullptr : &*found;
}

const Profile& profile_named(std::string_view name) {
  if (names_file(name)) return profile_in_file(name);
  // A file that keeps the name of the card that it was copied from must not hide that card.
  if (const auto card = std::ranges::find(profiles(), name, &Profile::name); card != profiles().end()) return *card;
  if (const Profile* profile = find_profile(name)) return *profile;
  std::string known;
  for (const Profile& profile : profiles()) known += fmt::format("{}, ", profile.name);
  throw std::invalid_argument(
      fmt::format("unknown device '{}'; the known ones are {}and a FILE.json can describe another", name, known));
}

}  // namespace warpwise::device
