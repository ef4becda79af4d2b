// A profile as JSON: what `warpwise devices --json` writes and `--device FILE.json` reads.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "device/profile.hpp"

namespace warpwise::device {

nlohmann::ordered_json to_json(const Profile& profile);

class ProfileFile {
 public:
  // Throws std::invalid_argument with a message that names the file and the field at fault.
  explicit ProfileFile(std::string path);
  ProfileFile(const ProfileFile&) = delete;  // The profile points into its strings.
  ProfileFile& operator=(const ProfileFile&) = delete;

  const std::string& path() const { return path_; }
  const Profile& profile() const { return profile_; }

 private:
  void read(const nlohmann::ordered_json& json);

  std::string path_, name_, title_;
  Profile profile_;
};

}  // namespace warpwise::device
