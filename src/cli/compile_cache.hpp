// Compiled programs, kept by what they were made from.
//
// An entry is a folder named after the recipe: the compiler, its flags and the names of the sources. Its manifest
// lists a fingerprint of the program and of every file that the build read. The manifest is written last and must
// match in full, so an entry that is stale, half made or damaged is simply built again.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpwise::cli {

class CacheEntry {
 public:
  // Waits until no other run holds the entry, and holds it until destroyed. Throws Error.
  explicit CacheEntry(const std::vector<std::string>& recipe);
  ~CacheEntry();
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;

  bool is_current() const;
  std::filesystem::path program() const { return folder_ / "program"; }
  std::string compiler_output() const;

  // Returns an empty folder to build in.
  std::filesystem::path begin_build();

  // Takes over the program `built`. A run that has already started the old one is not disturbed.
  void finish_build(const std::filesystem::path& built, const std::vector<std::string>& files_read,
                    const std::string& compiler_output);

 private:
  std::filesystem::path folder_;
  int lock_ = -1;
  std::filesystem::file_time_type build_start_;
};

}  // namespace warpwise::cli
