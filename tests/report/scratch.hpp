#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace warpwise {

// A new folder that is the current one for the length of a test.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "warpwise-test-XXXXXX";
    folder_ = std::filesystem::canonical(mkdtemp(pattern.data()));
    std::filesystem::current_path(folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::filesystem::current_path(previous_);
    std::filesystem::remove_all(folder_);
  }

  const std::filesystem::path& folder() const { return folder_; }

  // Returns the file's absolute path.
  std::string write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
    return folder_ / name;
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path(), folder_;
};

}  // namespace warpwise
