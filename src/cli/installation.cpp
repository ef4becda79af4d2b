#include "cli/installation.hpp"

#include <fmt/core.h>

#include "cli/error.hpp"
#include "cli/process.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNvccInWheel = "nvidia/cu13/bin/nvcc";

fs::path prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

// pip puts NVIDIA's wheels under the same prefix as ours, and a build from a checkout links to them in `cuda`.
std::vector<fs::path> nvcc_candidates() {
  std::vector<fs::path> candidates = {find_on_path("nvcc").value_or(""), prefix() / "cuda/bin/nvcc"};
  std::error_code error;
  for (const fs::path& python : fs::directory_iterator(prefix() / "lib", error)) {
    if (!python.filename().native().starts_with("python3")) continue;
    for (const char* packages : {"site-packages", "dist-packages"})
      candidates.push_back(python / packages / kNvccInWheel);
  }
  candidates.push_back(prefix() / kNvccInWheel);
  candidates.emplace_back("/usr/local/cuda/bin/nvcc");
  return candidates;
}

fs::path find_runtime(const fs::path& toolkit) {
  for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu"}) {
    for (const char* name : {"libcudart.so.13", "libcudart.so.12"}) {
      if (fs::exists(toolkit / folder / name)) return toolkit / folder / name;
    }
  }
  return {};
}

Toolkit toolkit_of(fs::path nvcc) {
  // nvcc finds its own parts relative to the path that it was started by, so a link to it may not work.
  if (const fs::path target = fs::canonical(nvcc); target.filename() == "nvcc") nvcc = target;
  return {nvcc, find_runtime(nvcc.parent_path().parent_path())};
}

}  // namespace

fs::path private_library(const std::string& name) {
  fs::path path = prefix() / "lib/warpwise" / name;
  if (!fs::exists(path)) throw Error(fmt::format("{} is missing", path.string()), "build or install warpwise again");
  return path;
}

Toolkit find_toolkit() {
  if (const std::string named = environment_value("WARPWISE_NVCC"); !named.empty()) {
    if (!fs::is_regular_file(named)) throw Error(fmt::format("WARPWISE_NVCC names {}, which is not a file", named));
    return toolkit_of(named);
  }
  // One without a runtime that we know may be too old, or only a wrapper, so it is the last resort.
  std::optional<Toolkit> doubtful;
  for (const fs::path& nvcc : nvcc_candidates()) {
    if (!fs::is_regular_file(nvcc)) continue;
    Toolkit toolkit = toolkit_of(nvcc);
    if (!toolkit.runtime.empty()) return toolkit;
    if (!doubtful) doubtful = toolkit;
  }
  if (doubtful) return *doubtful;
  throw Error("cannot find nvcc, NVIDIA's compiler",
              "put it on PATH or name it in WARPWISE_NVCC; the warpwise wheel brings its own");
}

}  // namespace warpwise::cli
