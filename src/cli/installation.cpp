#include "cli/installation.hpp"

#include <fmt/core.h>

#include "cli/error.hpp"
#include "cli/process.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;

fs::path prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path find_nvcc() {
  if (const std::string named = environment_value("WARPWISE_NVCC"); !named.empty()) {
    if (!fs::is_regular_file(named)) throw Error(fmt::format("WARPWISE_NVCC names {}, which is not a file", named));
    return named;
  }
  if (const auto on_path = find_on_path("nvcc")) return *on_path;
  for (const fs::path& candidate : {prefix() / "lib/warpwise/cuda/bin/nvcc", fs::path("/usr/local/cuda/bin/nvcc")}) {
    if (fs::is_regular_file(candidate)) return candidate;
  }
  throw Error("cannot find nvcc, NVIDIA's compiler",
              "put it on PATH or name it in WARPWISE_NVCC; the warpwise wheel brings its own");
}

fs::path find_runtime(const fs::path& toolkit) {
  for (const char* folder : {"lib64", "lib"}) {
    for (const char* name : {"libcudart.so.13", "libcudart.so.12"}) {
      if (fs::exists(toolkit / folder / name)) return toolkit / folder / name;
    }
  }
  return {};
}

}  // namespace

fs::path private_library(const std::string& name) {
  fs::path path = prefix() / "lib/warpwise" / name;
  if (!fs::exists(path)) throw Error(fmt::format("{} is missing", path.string()), "build or install warpwise again");
  return path;
}

Toolkit find_toolkit() {
  // nvcc finds its own parts relative to the path that it was started by, so a link to it does not work.
  fs::path nvcc = find_nvcc();
  if (const fs::path target = fs::canonical(nvcc); target.filename() == "nvcc") nvcc = target;
  return {nvcc, find_runtime(nvcc.parent_path().parent_path())};
}

}  // namespace warpwise::cli
