// Says why a call reached our stand-in for NVIDIA's driver. Closed libraries such as cuBLAS carry a runtime of their
// own and go straight to the driver, so the stack shows which of their functions the program called.
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>

#include <array>
#include <span>

#include "runtime/reporter.hpp"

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

// A static runtime opens the driver by hand, and starts with one of these.
bool starts_a_runtime(std::string_view name) {
  return name == "cuDriverGetVersion" || name.starts_with("cuGetProcAddress");
}

}  // namespace

extern "C" [[noreturn]] __attribute__((visibility("default"))) void warpwise_refuse_driver(const char* name) {
  auto& reporter = warpwise::runtime::Reporter::instance();
  if (const std::string caller = closed_caller(); !caller.empty()) {
    reporter.refuse(
        fmt::format("the program calls {}, a closed library that needs a real GPU", caller),
        "warpwise runs kernels that are compiled with the program; `warpwise time` can time this one on a GPU");
  }
  reporter.refuse(fmt::format("the program calls {}, and the driver API is not supported", name),
                  starts_a_runtime(name) ? "if it links the static CUDA runtime, rebuild it with -cudart shared"
                                         : "warpwise runs programs that use only the runtime API");
}
