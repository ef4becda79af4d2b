// What the driver does not offer. Closed libraries such as cuBLAS, and static runtimes that could not be replaced, go
// straight to the driver and ask for its undocumented interfaces. The stack then shows who asked.
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>

#include <array>
#include <span>

#include "front/driver/api.hpp"
#include "ptx/binary.hpp"

namespace {

struct ClosedLibrary {
  std::string_view file, name;
};
constexpr std::array<ClosedLibrary, 11> kClosedLibraries = {{{"/libcublas", "cuBLAS"},
                                                             {"/libcufft", "cuFFT"},
                                                             {"/libcurand", "cuRAND's host API"},
                                                             {"/libcusparse", "cuSPARSE"},
                                                             {"/libcusolver", "cuSOLVER"},
                                                             {"/libcudnn", "cuDNN"},
                                                             {"/libcutensor", "cuTENSOR"},
                                                             {"/libnpp", "NPP"},
                                                             {"/libnvjpeg", "nvJPEG"},
                                                             {"/libnccl", "NCCL"},
                                                             {"/libcupti", "CUPTI"}}};

// The outermost one on the stack, with the function if it has a name.
std::string closed_caller() {
  std::array<void*, 128> frames{};
  std::string caller;
  for (void* frame : std::span(frames.data(), backtrace(frames.data(), frames.size()))) {
    Dl_info place{};
    if (dladdr(frame, &place) == 0) continue;
    for (const auto& [file, name] : kClosedLibraries) {
      if (std::string_view(place.dli_fname).find(file) == std::string_view::npos) continue;
      caller = place.dli_sname != nullptr ? fmt::format("{} ({})", name, place.dli_sname) : std::string(name);
    }
  }
  return caller;
}

// They ask for the undocumented interfaces too, and carry on without them.
bool is_compiler(std::string_view file) {
  return std::ranges::any_of(std::array{"/libnvrtc", "/libnvJitLink", "/libnvvm"},
                             [&](const char* name) { return file.find(name) != std::string_view::npos; });
}

void refuse_closed_caller() {
  const std::string caller = closed_caller();
  if (caller.empty()) return;
  warpwise::front::reporter().refuse(
      fmt::format("the program calls {}, a closed library that needs a real GPU", caller),
      "warpwise runs kernels that are compiled with the program; `warpwise time` can time this one on a GPU");
}

void refuse_stripped_runtime(const link_map& file, const char* name) {
  using namespace warpwise;
  try {
    const ptx::Binary binary = ptx::inspect_binary(file.l_name[0] != 0 ? file.l_name : "/proc/self/exe");
    if (binary.runtime != ptx::Runtime::kStatic || binary.names_runtime) return;
  } catch (const ptx::Error&) {
    return;
  }
  front::reporter().refuse(fmt::format("{} {}", name, ptx::kStrippedRuntime), ptx::kStrippedAdvice);
}

}  // namespace

CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  Dl_info caller{};
  link_map* file = nullptr;
  if (dladdr1(__builtin_return_address(0), &caller, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) != 0 &&
      !is_compiler(caller.dli_fname)) {
    refuse_closed_caller();
    refuse_stripped_runtime(*file, caller.dli_fname);
  }
  warpwise::core::offer(table, nullptr);
  return CUDA_ERROR_NOT_FOUND;
}

extern "C" void warpwise_refuse_driver(const char* name) {
  refuse_closed_caller();
  warpwise::front::reporter().refuse(fmt::format("{} is not supported", name),
                                     "docs/runtime.md lists the calls of the driver API that are");
}
