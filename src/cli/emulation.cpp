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

void check_runnable(const std::string& path, const ptx::Binary& binary) {
  const bool lacks_ptx = binary.has_device_code && !binary.has_ptx;
  if (binary.runtime == ptx::Runtime::kStatic) {
    throw Error(fmt::format("{} has the static CUDA runtime built in, which warpwise cannot stand in for", path),
                lacks_ptx ? "rebuild it with `nvcc -cudart shared -arch=sm_90 -g -lineinfo`, since it has no PTX either"
                          : kRebuildAdvice);
  }
  if (lacks_ptx) {
    throw Error(fmt::format("{} has machine code for its kernels but no PTX", path),
                "rebuild it with `-arch=sm_90`, or add `-gencode arch=compute_90,code=compute_90`");
  }
}

}  // namespace

void substitute_runtime(Program& program) {
  Invocation& invocation = program.invocation;
  if (program.sources.empty() && ptx::is_elf(invocation.program)) {
    const ptx::Binary binary = inspect(invocation.program);
    check_runnable(invocation.program, binary);
    // The loader searches a DT_RPATH before LD_LIBRARY_PATH, but takes a library that is already loaded before either.
    for (const std::string& library : binary.needed) {
      if (binary.has_rpath && library.starts_with("libcudart.so."))
        prepend(invocation, "LD_PRELOAD", private_library(library));
    }
  }
  prepend(invocation, "LD_LIBRARY_PATH", private_library("libcudart.so.13").parent_path());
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
