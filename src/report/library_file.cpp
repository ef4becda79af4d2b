// Tells the toolkit's and the system's headers from the user's own files.
//
// A path is judged by its shape first, because a binary may have been built on another machine, and then by what lies
// beside it, which finds a toolkit or a copy of CCCL in any folder.
#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>

#include "report/finding.hpp"

namespace warpwise::report {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSystemFolders = {"/usr/include/", "/usr/lib/gcc/", "/usr/lib/cuda/", "/opt/cuda/include/"};

constexpr std::array kLibraryParts = {
    "/targets/x86_64-linux/include/",  // NVIDIA's installers and conda.
    "/targets/sbsa-linux/include/",
    "/targets/aarch64-linux/include/",
    "-packages/nvidia/",  // NVIDIA's wheels.
    "/include/cccl/",
    "/include/c++/",
    "/sysroot/usr/include/",
    "/libsanitizer/",  // The sanitizers of GCC and Clang, which wrap functions such as memcpy and pthread_create.
    "/compiler-rt/",
    ".cudafe1.",  // What nvcc generates.
    "/tmpxft_",
    "-packages/torch/",  // Python's frameworks, the code that they generate, and what runs a script.
    "-packages/triton/",
    "-packages/numba/",
    "-packages/numba_cuda/",
    "-packages/numpy/",
    "-packages/cuda/",
    "-packages/cupy/",
    "-packages/cupyx/",
    "-packages/_pytest/",
    "-packages/pluggy/",
    "/torchinductor_",
    "/warpwise/python/warpwise/",
    "<generated>",
};

// Code that Python has made from a string, and its standard library.
bool is_pythons_own(const std::string& path) {
  return path.starts_with('<') ||
         (path.find("/python3.") != std::string::npos && path.ends_with(".py") &&
          path.find("/lib") != std::string::npos && path.find("-packages/") == std::string::npos);
}

// A folder of this name that holds this file is a library.
struct Landmark {
  const char* folder;
  const char* file;
};
constexpr std::array kLandmarks = {Landmark{"include", "cuda_runtime_api.h"}, Landmark{"cub", "util_ptx.cuh"},
                                   Landmark{"thrust", "device_vector.h"}, Landmark{"cuda", "std/atomic"}};

bool has_library_shape(const std::string& path) {
  const auto contains = [&](const char* part) { return path.find(part) != std::string::npos; };
  return std::ranges::any_of(kSystemFolders, [&](const char* folder) { return path.starts_with(folder); }) ||
         std::ranges::any_of(kLibraryParts, contains) || (path.starts_with("/usr/local/cuda") && contains("/include/"));
}

bool lies_under_landmark(const fs::path& path) {
  for (fs::path folder = path.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
    for (const Landmark& landmark : kLandmarks) {
      std::error_code unreadable;
      if (folder.filename() == landmark.folder && fs::exists(folder / landmark.file, unreadable)) return true;
    }
  }
  return false;
}

}  // namespace

bool is_library_file(std::string_view path) {
  // Never destroyed: a program may call CUDA from its own static destructors.
  static auto& verdicts = *new std::map<std::string, bool, std::less<>>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (const auto known = verdicts.find(path); known != verdicts.end()) return known->second;

  const fs::path normal = fs::path(path).lexically_normal();
  return verdicts[std::string(path)] =
             has_library_shape(normal) || is_pythons_own(normal) || lies_under_landmark(normal);
}

}  // namespace warpwise::report
