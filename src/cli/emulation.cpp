#include "cli/emulation.hpp"

#include <fmt/core.h>

#include "cli/error.hpp"
#include "cli/installation.hpp"
#include "ptx/binary.hpp"

namespace warpwise::cli {
namespace {

void prepend(Invocation& invocation, const char* variable, const std::string& path) {
  auto& value = invocation.environment.try_emplace(variable, environment_value(variable)).first->second;
  value = value.empty() ? path : path + ":" + value;
}

ptx::Binary inspect(const std::string& path) {
  try {
    return ptx::inspect_binary(path);
  } catch (const ptx::Error& error) {
    throw Error(fmt::format("cannot run {}: {}", path, error.what()), "build it again");
  }
}

// Missing PTX is left to the first use of a kernel: nvcc links some empty machine code into every program.
void check_runnable(const std::string& path, const ptx::Binary& binary) {
  if (binary.runtime == ptx::Runtime::kStatic && !binary.names_runtime) {
    throw Error(fmt::format("{} {}", path, ptx::kStrippedRuntime), ptx::kStrippedAdvice);
  }
}

}  // namespace

// The oldest cards have no compiler any more.
std::string architecture_for(const device::Profile& profile) {
  const device::Architecture& architecture = profile.architecture;
  const bool before_hopper = architecture.targeted_by_nvcc() && architecture.major < 9;
  return before_hopper ? fmt::format("sm_{}", architecture.capability()) : kNewestArchitecture;
}

void substitute_runtime(Program& program) {
  Invocation& invocation = program.invocation;
  if (program.sources.empty() && ptx::is_elf(invocation.program))
    check_runnable(invocation.program, inspect(invocation.program));
  const std::filesystem::path preloaded = private_library("libwarpwise_static.so");
  prepend(invocation, "LD_LIBRARY_PATH", preloaded.parent_path());
  // LD_PRELOAD is split at spaces, but a bare name is looked for in the folder above.
  prepend(invocation, "LD_PRELOAD",
          preloaded.native().find(' ') == std::string::npos ? preloaded : preloaded.filename());
  prepend(invocation, "PYTHONPATH", private_library("python"));
  prepend(invocation, "ASAN_OPTIONS", "verify_asan_link_order=0");  // That library passes every allocation on.
  if (environment_value("NVTX_INJECTION64_PATH").empty())
    invocation.environment["NVTX_INJECTION64_PATH"] = private_library("libwarpwise_nvtx.so");
#ifdef WARPWISE_SANITIZER_RUNTIME
  prepend(invocation, "LD_PRELOAD", WARPWISE_SANITIZER_RUNTIME);  // It must be the first library of the process.
  prepend(invocation, "ASAN_OPTIONS", "detect_leaks=0:handle_segv=0:allocator_may_return_null=1");
#endif
}

void start_under_gdb(Invocation& invocation) {
  const auto gdb = find_on_path("gdb");
  if (!gdb) throw Error("cannot find gdb", "install it, or leave out --gdb");
  auto& arguments = invocation.arguments;
  arguments.front() = invocation.program;
  // The runtime uses SIGSEGV to see the host touch device memory.
  arguments.insert(arguments.begin(),
                   {"gdb", "-quiet", "-return-child-result", "-ex", "handle SIGSEGV nostop noprint pass", "-ex", "run",
                    "-ex", "backtrace", "--args"});
  if (const auto preload = invocation.environment.extract("LD_PRELOAD"))  // It is for the program, not for gdb.
    arguments.insert(arguments.begin() + 1, {"-ex", "set environment LD_PRELOAD=" + preload.mapped()});
  invocation.program = *gdb;
}

}  // namespace warpwise::cli
