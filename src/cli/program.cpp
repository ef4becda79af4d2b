#include "cli/program.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "cli/error.hpp"
#include "cli/values.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;

// The first bytes of a file that is readable and not empty.
std::string read_head(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  if (fs::is_directory(path))
    throw Error(fmt::format("{} is a folder", path), "name the .cu files in it, or a built program");
  if (!fs::is_regular_file(path)) throw Error(fmt::format("{} is not a regular file", path));
  std::array<char, 4> head{};
  const auto size = std::ifstream(path, std::ios::binary).read(head.data(), head.size()).gcount();
  return {head.data(), static_cast<size_t>(size)};
}

void check_source(const std::string& path) {
  if (!is_compiler_input(path)) {
    throw Error(fmt::format("{} is not a source file", path), "a program's own arguments go after --");
  }
  const std::string head = read_head(path);
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    throw Error(fmt::format("{} is saved as UTF-16, which nvcc cannot read", path), "save it as UTF-8");
  }
}

// A bare name means the file in the current folder, and failing that a command such as ctest or python3.
fs::path find_executable(const std::string& name) {
  const bool is_command = name.find('/') == std::string::npos && !fs::exists(name);
  std::string path = is_command ? find_on_path(name).value_or(name).string() : name;
  const std::string head = read_head(path);
  if (!head.starts_with("\177ELF") && !head.starts_with("#!")) {
    throw Error(fmt::format("{} is neither a source file nor a Linux program", name),
                "a CUDA source file's name must end in .cu, in lower case, and a script must start with #!");
  }
  if (access(path.c_str(), X_OK) != 0) throw Error(fmt::format("{} is not executable", name), "use `chmod +x`");
  return path;
}

// With the Python on PATH, which is the active environment's, whatever the script's first line says.
Invocation python_script(const std::string& path) {
  read_head(path);
  const auto python = find_on_path("python3");
  if (!python) throw Error("cannot find python3 on PATH", "activate the environment that the script needs");
  return {*python, {*python, path.starts_with('-') ? "./" + path : path}};
}

}  // namespace

void add_program_options(Command& command, ProgramOptions& options) {
  const auto append_to = [](std::vector<std::string>& list) {
    return [&list](const std::string& value) { list.push_back(value); };
  };
  command.take_nvcc_flag = append_to(options.nvcc_flags);
  command.take_program_argument = append_to(options.arguments);
  command.options.push_back(
      {"FILE", "FILE", "Source files, or a program, script or test runner", append_to(options.inputs)});
  command.options.push_back({"--nvcc", "FLAG", "Pass any other flag to nvcc", append_to(options.nvcc_flags)});
  command.options.push_back(
      {"--timeout", "SECONDS", "Stop the program after this long, and exit with 124",
       [&options](const std::string& value) { options.timeout_seconds = parse_positive(value); }});
}

Program prepare_program(const ProgramOptions& options, Target target, const std::string& architecture) {
  const auto& inputs = options.inputs;
  if (inputs.empty()) throw Error("no program was given", "name its .cu files, or a built program");
  if (inputs.size() == 1 && access(inputs.front().c_str(), F_OK) == 0 && read_head(inputs.front()).empty()) {
    throw Error(fmt::format("{} is empty", inputs.front()));
  }

  Program program;
  if (is_compiler_input(inputs.front())) {
    for (const std::string& input : inputs) check_source(input);
    program.sources = inputs;
    program.invocation = {compile({inputs, options.nvcc_flags, target, architecture}),
                          {fs::path(inputs.front()).stem()}};
  } else {
    const bool is_script = inputs.front().ends_with(".py");
    if (is_script) program.sources = {inputs.front()};
    program.invocation =
        is_script ? python_script(inputs.front()) : Invocation{find_executable(inputs.front()), {inputs.front()}};
    if (inputs.size() > 1 || !options.nvcc_flags.empty()) {
      throw Error(fmt::format("{} is {}, so `{}` has no use", inputs.front(), is_script ? "a script" : "already built",
                              inputs.size() > 1 ? inputs[1] : options.nvcc_flags.front()),
                  "a program's own arguments go after --");
    }
  }
  auto& arguments = program.invocation.arguments;
  arguments.insert(arguments.end(), options.arguments.begin(), options.arguments.end());
  return program;
}

}  // namespace warpwise::cli
