#include "cli/compile_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/driver_sketch.hpp"
#include "cli/values.hpp"
#include "report/sources.hpp"

namespace warpwise::cli {
namespace {

struct Hint {
  const char* symptoms;  // Any of these, separated by bars, in the compiler's output.
  const char* advice;
};

constexpr std::array kHints = {
    Hint{"member \"clockRate\"",
         "CUDA 13 removed `clockRate`: use cudaDeviceGetAttribute(&khz, cudaDevAttrClockRate, device)"},
    Hint{"member \"memoryClockRate\"",
         "CUDA 13 removed `memoryClockRate`: use cudaDeviceGetAttribute(&khz, cudaDevAttrMemoryClockRate, device)"},
    Hint{"member \"deviceOverlap\"", "CUDA 13 removed `deviceOverlap`: use `asyncEngineCount > 0`"},
    Hint{"member \"kernelExecTimeoutEnabled\"",
         "CUDA 13 removed `kernelExecTimeoutEnabled`: use cudaDeviceGetAttribute(&on, cudaDevAttrKernelExecTimeout, "
         "device)"},
    Hint{"member \"computeMode\"",
         "CUDA 13 removed `computeMode`: use cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device)"},
    Hint{"texture is not a template|\"texture\" is undefined|\"cudaBindTexture|\"cudaUnbindTexture\"",
         "CUDA 12 removed texture references: make a cudaTextureObject_t with cudaCreateTextureObject, pass it to the "
         "kernel, and read it with tex1Dfetch<T>(object, i) or tex2D<T>(object, x, y)"},
    Hint{"surface is not a template|\"cudaBindSurfaceToArray\"",
         "CUDA 12 removed surface references: make a cudaSurfaceObject_t with cudaCreateSurfaceObject"},
    Hint{"\"__shfl\"|\"__shfl_up\"|\"__shfl_down\"|\"__shfl_xor\"|'shfl' without '.sync'",
         "`__shfl` and its relatives are gone: use __shfl_sync(mask, ...), __shfl_down_sync(mask, ...) and so on, with "
         "the mask 0xffffffff if the whole warp takes part"},
    Hint{"\"__any\"|\"__all\"|\"__ballot\"|'vote' without '.sync'",
         "`__any`, `__all` and `__ballot` are gone: use __any_sync(mask, ...), __all_sync and __ballot_sync"},
    Hint{"\"cudaThreadSynchronize\"", "CUDA 13 removed `cudaThreadSynchronize`: use cudaDeviceSynchronize"},
    Hint{"\"cudaThreadExit\"", "CUDA 13 removed `cudaThreadExit`: use cudaDeviceReset"},
    Hint{
        "to \"cudaMemLocation\"",
        "in CUDA 13, cudaMemPrefetchAsync and cudaMemAdvise take cudaMemLocation{cudaMemLocationTypeDevice, device} in "
        "place of a device number, and cudaMemPrefetchAsync takes flags (0) before the stream"},
    Hint{"cutil.h: No such|cutil_inline.h: No such",
         "cutil.h left the toolkit with CUDA 5: remove the include, and call directly what CUDA_SAFE_CALL or "
         "cutilSafeCall wraps"},
    Hint{"helper_cuda.h: No such|helper_functions.h: No such|helper_math.h: No such",
         "the helper_*.h headers are in the Common folder of NVIDIA's cuda-samples: name that folder with -I"},
    Hint{"windows.h: No such|Windows.h: No such|conio.h: No such|stdafx.h: No such",
         "that header exists only on Windows: remove it, and use <chrono> for timing and getchar() for pausing"},
    Hint{
        "is not valid in an identifier|error: stray ",
        "code copied from a web page or a PDF often has no-break spaces, curly quotes or long dashes: type them again"},
    Hint{"__global__’ does not name|__global__' does not name|threadIdx’ was not declared|threadIdx' was not declared",
         "nvcc takes only .cu files for CUDA: rename the file that has kernels, or add `-x cu`"},
    Hint{"undefined reference to `cublas|undefined reference to `cufft|undefined reference to `curand|"
         "undefined reference to `cusparse|undefined reference to `cusolver",
         "name the library, as in -lcublas"},
    Hint{"cublas_v2.h: No such|cublas.h: No such|cublasLt.h: No such|cannot find -lcublas",
         "cuBLAS is a package of its own: pip install 'nvidia-cublas==13.*'"},
    Hint{"cufft.h: No such|cufftXt.h: No such|cannot find -lcufft",
         "cuFFT is a package of its own: pip install 'nvidia-cufft==12.*'"},
    Hint{"cusparse.h: No such|cusparse_v2.h: No such|cannot find -lcusparse",
         "cuSPARSE is a package of its own: pip install 'nvidia-cusparse==12.*'"},
    Hint{"cusolverDn.h: No such|cusolverSp.h: No such|cannot find -lcusolver",
         "cuSOLVER is a package of its own: pip install 'nvidia-cusolver==12.*'"},
    Hint{"Unsupported gpu architecture",
         "this nvcc does not compile for that card: leave -arch out, and choose the card to simulate with --device"},
    Hint{"not supported on .target 'sm_90'",
         "wgmma, setmaxnreg and tensormap.replace need -arch=sm_90a. That flag also compiles for plain sm_90, so put "
         "them under `#ifdef __CUDA_ARCH_FEAT_SM90_ALL`, or give -gencode=arch=compute_90a,code=compute_90a instead. "
         "warpwise does not run Blackwell's own instructions, such as tcgen05"},
    Hint{"requires --extended-lambda", "add --extended-lambda"},
    Hint{"Unresolved extern function|requires separate compilation", "add -rdc=true, and name every source file"},
    Hint{"gcc: No such file|g++: No such file|gcc: not found|cannot execute 'cc1plus'|cannot execute ‘cc1plus’",
         "nvcc needs a C++ compiler for the host: install g++"},
    Hint{"error: expected a declaration|error: this declaration has no storage class",
         "a statement seems to stand outside any function: put calls and launches inside `int main() { ... }`, and "
         "look for a `}` too many above it"},
    Hint{"identifier \"printf\" is undefined|identifier \"fprintf\" is undefined|identifier \"stderr\" is undefined",
         "add `#include <cstdio>`"},
    Hint{"identifier \"assert\" is undefined", "add `#include <cassert>`"},
    Hint{"identifier \"uint8_t\" is|identifier \"uint16_t\" is|identifier \"uint32_t\" is|identifier \"uint64_t\" is",
         "add `#include <cstdint>`"},
    Hint{"identifier \"FLT_M|identifier \"DBL_M|identifier \"FLT_EPSILON", "add `#include <cfloat>`"},
    Hint{"has no member \"cout\"|has no member \"cerr\"|identifier \"cout\" is undefined",
         "add `#include <iostream>`, and write `std::cout`"},
    Hint{"has no member \"vector\"|identifier \"vector\" is undefined",
         "add `#include <vector>`, and write `std::vector`"},
    Hint{"identifier \"half\" is|identifier \"__half\" is|identifier \"half2\" is|identifier \"__half2\" is",
         "add `#include <cuda_fp16.h>`"},
    Hint{"identifier \"__nv_bfloat16", "add `#include <cuda_bf16.h>`"},
    Hint{"identifier \"curandState", "add `#include <curand_kernel.h>`"},
};

}  // namespace

report::Failure explain_compile_error(const std::vector<std::string>& sources, std::string_view compiler_output) {
  std::vector<std::string_view> advice;
  for (const Hint& hint : kHints) {
    const auto appears = [&](const std::string& symptom) {
      return compiler_output.find(symptom) != std::string_view::npos;
    };
    if (std::ranges::any_of(split(hint.symptoms, '|'), appears)) advice.emplace_back(hint.advice);
  }
  const size_t fatal = compiler_output.find("fatal error: ");
  if (advice.empty() && compiler_output.find(": No such file", fatal) != std::string_view::npos) {
    advice.emplace_back("nvcc cannot find that header: name its folder with -I FOLDER, or put it beside the source");
  }
  return {.message = fmt::format("nvcc could not compile {}", fmt::join(sources, ", ")),
          .help = fmt::format("{}", fmt::join(advice, "\n      "))};
}

bool lacks_main(std::string_view linker_output) {
  return linker_output.find("undefined reference to `main'") != std::string_view::npos;
}

report::Failure explain_missing_main(const std::vector<std::string>& sources) {
  std::vector<std::string> names, with_kernels;
  std::vector<KernelSignature> kernels;
  for (const std::string& source : sources) {
    if (!source.ends_with(".cu")) continue;
    const auto found = find_kernels(report::read_file(source));
    if (!found.empty()) with_kernels.push_back(source);
    for (const KernelSignature& kernel : found) {
      kernels.push_back(kernel);
      names.push_back(kernel.name);
    }
  }
  const std::string fact = fmt::format("there is no `main` in {}", fmt::join(sources, ", "));
  if (kernels.empty()) return {.message = fact, .help = "name every source file of the program"};
  return {.message = fmt::format("{}, only kernels: {}", fact, fmt::join(names, ", ")),
          .help = "save this as driver.cu, fill in the sizes and the inputs, and run `warpwise run driver.cu`:\n\n" +
                  sketch_driver(with_kernels, kernels)};
}

}  // namespace warpwise::cli
