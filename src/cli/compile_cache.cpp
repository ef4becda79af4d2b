#include "cli/compile_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <set>

#include "cli/error.hpp"
#include "cli/process.hpp"
#include "cli/values.hpp"
#include "report/digest.hpp"
#include "report/finding.hpp"
#include "report/sources.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;
using report::digest;
using report::kDigestLength;

constexpr auto kUnusedLifetime = std::chrono::days(30);
constexpr char kByContent = 'c', kByStatus = 's';

fs::path cache_folder() {
  if (const std::string named = environment_value("WARPWISE_CACHE"); !named.empty()) return fs::absolute(named);
  if (const std::string caches = environment_value("XDG_CACHE_HOME"); !caches.empty())
    return fs::absolute(caches) / "warpwise";
  if (const std::string home = environment_value("HOME"); !home.empty()) return fs::absolute(home) / ".cache/warpwise";
  throw Error("there is no folder for compiled programs, because HOME is not set", "name one in WARPWISE_CACHE");
}

std::string digest_of_status(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return digest("");
  return digest(
      fmt::format("{} {} {} {}", status.st_size, status.st_mode, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

// One record of the manifest: how the file is judged, its digest, and its path.
std::string fingerprint(char method, const std::string& path) {
  return method + (method == kByContent ? digest(report::read_file(path)) : digest_of_status(path)) + path;
}

// Reading a thousand toolkit headers would take most of a rerun's time.
char method_for(const std::string& path) {
  const bool is_binary = path.ends_with(".a") || path.find(".so") != std::string::npos;
  return is_binary || report::is_library_file(path) ? kByStatus : kByContent;
}

void write_file(const fs::path& path, const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; }

// Only folders that look like entries go, in case the cache was pointed at a folder with other things in it.
void remove_unused_entries(const fs::path& cache) {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(cache, error)) {
    if (entry.path().filename().native().size() != kDigestLength) continue;
    const auto used = fs::last_write_time(entry.path() / "lock", error);
    if (!error && used < fs::file_time_type::clock::now() - kUnusedLifetime) fs::remove_all(entry, error);
  }
}

}  // namespace

CacheEntry::CacheEntry(const std::vector<std::string>& recipe) {
  std::string key;
  for (const std::string& part : recipe) key += part + '\0';
  folder_ = cache_folder() / digest(key);
  // nvcc hands the paths of its outputs to a shell without quoting them properly, and splits them at commas.
  if (const size_t at = folder_.native().find_first_of("\"'$`,\n"); at != std::string::npos) {
    throw Error(fmt::format("nvcc cannot compile into {}, because of the {} in its path",
                            folder_.parent_path().string(), folder_.native()[at]),
                "name another folder in WARPWISE_CACHE");
  }

  std::error_code error;
  fs::create_directories(folder_, error);
  lock_ = open((folder_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) {
    throw Error(fmt::format("cannot keep compiled programs in {}: {}", folder_.parent_path().string(),
                            error ? error.message() : std::strerror(errno)),
                "name another folder in WARPWISE_CACHE");
  }
  flock(lock_, LOCK_EX);
  futimens(lock_, nullptr);  // Marks the entry as used.
}

CacheEntry::~CacheEntry() { close(lock_); }

bool CacheEntry::is_current() const {
  const std::string manifest = report::read_file(folder_ / "manifest");
  if (manifest.size() <= kDigestLength) return false;
  const std::string_view records = std::string_view(manifest).substr(kDigestLength);
  if (!manifest.starts_with(digest(records)) || access(program().c_str(), X_OK) != 0) return false;
  return std::ranges::all_of(split(records.substr(1), '\0'), [](const std::string& record) {
    return record == fingerprint(record.front(), record.substr(1 + kDigestLength));
  });
}

std::string CacheEntry::compiler_output() const { return report::read_file(folder_ / "output"); }

fs::path CacheEntry::begin_build() {
  remove_unused_entries(folder_.parent_path());
  fs::path scratch = folder_ / "build";
  for (const char* part : {"manifest", "output", "build"}) fs::remove_all(folder_ / part);
  fs::create_directory(scratch);
  build_start_ = fs::last_write_time(scratch);
  return scratch;
}

void CacheEntry::finish_build(const fs::path& built, const std::vector<std::string>& files_read,
                              const std::string& compiler_output) {
  if (fs::is_directory(program())) fs::remove_all(program());
  fs::rename(built, program());
  write_file(folder_ / "output", compiler_output);

  // Links stay, because the program's line information may lead through them.
  for (const auto& entry : fs::directory_iterator(folder_ / "build")) {
    if (!entry.is_symlink()) fs::remove_all(entry);
  }

  std::string records = '\0' + fingerprint(kByContent, program()) + '\0' + fingerprint(kByContent, folder_ / "output");
  for (const std::string& file : std::set(files_read.begin(), files_read.end())) {
    std::error_code error;
    const auto changed = fs::last_write_time(file, error);
    if (error) continue;  // One of the build's own temporary files.
    // A file that was saved during the build may or may not be in the program.
    if (changed > build_start_ && changed <= fs::file_time_type::clock::now()) return;
    records += '\0' + fingerprint(method_for(file), file);
  }
  write_file(folder_ / "manifest", digest(records) + records);
}

}  // namespace warpwise::cli
