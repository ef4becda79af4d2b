#include "perf/code/recompiler.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "report/sources.hpp"

namespace warpwise::perf {
namespace {

constexpr size_t kMostTrials = 4;  // For a kernel, however many shapes it is launched in.

// Every line keeps its number, which ties the new machine code to the kernel's sites. Empty if the kernel is missing.
std::string with_bounds(std::string ptx, const std::string& symbol, uint32_t threads, uint32_t blocks) {
  const size_t entry = ptx.find(".entry " + symbol + "("), body = ptx.find("\n{", entry);
  if (body == std::string::npos) return {};
  for (const char* directive : {".maxntid", ".reqntid", ".minnctapersm", ".maxnreg"}) {
    const size_t at = std::string_view(ptx).substr(0, body).find(directive, entry);
    if (at != std::string::npos) std::fill_n(&ptx[at], ptx.find('\n', at) - at, ' ');
  }
  return ptx.insert(body + 1,
                    fmt::format(".maxntid {} {}", threads, blocks > 0 ? fmt::format(".minnctapersm {} ", blocks) : ""));
}

// The "sm_90" of the line that names the target. Empty if there is none.
std::string_view architecture_of(std::string_view ptx) {
  ptx.remove_prefix(std::min(ptx.find("sm_", ptx.find(".target")), ptx.size()));
  return ptx.substr(0, ptx.find_first_of(", \n"));
}

// With no environment, so that nothing is preloaded into it.
void run_quietly(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  pid_t child = 0;
  const bool started = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), &arguments.back()) == 0;
  posix_spawn_file_actions_destroy(&actions);
  while (started && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// Empty on any failure.
std::string assemble(const std::string& ptxas, const std::string& ptx, const std::string& symbol) {
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "warpwise-XXXXXX";
  if (ptx.empty() || mkdtemp(folder.data()) == nullptr) return {};
  const std::string input = folder + "/trial.ptx", output = folder + "/trial.cubin";
  std::ofstream(input) << ptx;
  run_quietly(
      {ptxas, fmt::format("-arch={}", architecture_of(ptx)), "-lineinfo", "--entry", symbol, "-o", output, input});
  std::string cubin = report::read_file(output);
  std::filesystem::remove_all(folder, ignored);
  return cubin;
}

}  // namespace

const Recompiler::Result* Recompiler::under_bounds(uint32_t threads, uint32_t blocks, const device::Profile& profile) {
  const auto [place, is_new] = results_.try_emplace({threads, blocks});
  std::optional<Result>& result = place->second;
  if (is_new && results_.size() <= kMostTrials) {
    const std::string& symbol = kernel_.entry->name;
    const std::string cubin = assemble(ptxas_, with_bounds(read_embedded_ptx(cubin_), symbol, threads, blocks), symbol);
    if (const auto compiled = read_compiled_kernel(cubin, symbol))
      result = {compiled->registers, read_machine_code(kernel_, *compiled, profile)};
  }
  return result && result->code.is_compiled ? &*result : nullptr;
}

std::optional<CompiledKernel> Recompiler::for_capability(uint32_t capability) const {
  std::string ptx = read_embedded_ptx(cubin_);
  const std::string_view old = architecture_of(ptx);
  if (old.empty()) return std::nullopt;
  ptx.replace(old.data() - ptx.data(), old.size(), fmt::format("sm_{}", capability));
  return read_compiled_kernel(assemble(ptxas_, ptx, kernel_.entry->name), kernel_.entry->name);
}

}  // namespace warpwise::perf
