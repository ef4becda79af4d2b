#include "cli/compile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "cli/compile_advice.hpp"
#include "cli/compile_cache.hpp"
#include "cli/console.hpp"
#include "cli/error.hpp"
#include "cli/hidden_lines.hpp"
#include "cli/installation.hpp"
#include "cli/process.hpp"
#include "report/sources.hpp"
#include "report/text.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::array kSourceExtensions = {".cu", ".cpp", ".cc", ".cxx", ".c"};
constexpr std::array kObjectExtensions = {".o", ".a", ".so"};
constexpr std::array kCompilerVariables = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",  "NVCC_CCBIN",  "CPATH",
                                           "C_INCLUDE_PATH",     "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"};

bool has_extension(const fs::path& file, const auto& extensions) {
  return std::ranges::any_of(extensions, [&](const char* extension) { return file.extension() == extension; });
}

bool has_flag(const Words& flags, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return std::ranges::find(names, flag.substr(0, flag.find('='))) != names.end();
  });
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool names_architecture(const Words& flags) {
  return has_flag(flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"});
}

Words flags_for(const Build& build) {
  Words flags = build.nvcc_flags;
  std::erase(flags, "-lcudart");  // The runtime is our choice.
  if (!names_architecture(flags)) flags.push_back("-arch=" + build.architecture);
  if (!has_flag(flags, {"-g", "--debug"})) flags.emplace_back("-g");
  if (!has_flag(flags, {"-G", "--device-debug", "-lineinfo", "--generate-line-info"})) flags.emplace_back("-lineinfo");
  return flags;
}

// NVIDIA's wheels keep their libraries where neither nvcc nor the loader looks. The program's own search path comes
// after LD_LIBRARY_PATH, so our libraries still take the place of these.
Words runtime_flags(Target target, const Toolkit& toolkit) {
  if (toolkit.runtime.empty()) return {target == Target::kEngine ? "-cudart=shared" : "-cudart=static"};
  const std::string libraries = toolkit.runtime.parent_path();
  const Words folder = {"-L" + libraries, "-Xlinker", "--enable-new-dtags,\"-rpath=" + libraries + "\""};
  if (target == Target::kGpu) return folder + Words{"-cudart=static"};
  return folder + Words{"-cudart=shared"};
}

Words recipe_for(const Build& build, const Toolkit& toolkit) {
  Words recipe = {WARPWISE_VERSION, fs::current_path()};
  for (const fs::path& tool : {toolkit.nvcc, find_on_path("g++").value_or("")}) {
    std::error_code missing;
    recipe = recipe + Words{tool, std::to_string(fs::last_write_time(tool, missing).time_since_epoch().count())};
  }
  for (const char* variable : kCompilerVariables) recipe.push_back(environment_value(variable));
  return recipe + flags_for(build) + runtime_flags(build.target, toolkit) + build.sources;
}

// The files in the first rule of a dependency file. nvcc and the linker both put one on each line.
Words read_dependencies(const fs::path& path) {
  Words files;
  for (const std::string& line : report::split_lines(report::read_file(path))) {
    const bool continues = line.ends_with('\\');
    std::string file(report::trimmed(std::string_view(line).substr(0, line.size() - continues)));
    if (files.empty()) file.erase(0, file.find(": ") == std::string::npos ? file.size() : file.find(": ") + 2);
    for (size_t at = 0; (at = file.find("\\ ", at)) != std::string::npos;) file.erase(at, 1);
    files.push_back(file);
    if (!continues) break;
  }
  return files;
}

// With `-x cu`, nvcc would take the objects for sources.
Words without_language(Words flags) {
  for (auto flag = flags.begin(); flag != flags.end();) {
    const bool value_follows = (*flag == "-x" || *flag == "--x") && flag + 1 != flags.end();
    flag = has_flag({*flag}, {"-x", "--x"}) ? flags.erase(flag, flag + 1 + value_follows) : flag + 1;
  }
  return flags;
}

// A source may need a newer card than the one whose speed is asked for. It then runs as it would on Hopper, and the
// report says so.
struct TooOldForSource {};

bool has_fallback(const Build& build) {
  return build.target == Target::kEngine && build.architecture != kNewestArchitecture &&
         !names_architecture(build.nvcc_flags);
}

// One build, in a scratch folder.
class Compilation {
 public:
  Compilation(const Build& build, Toolkit toolkit, fs::path scratch)
      : build_(build), toolkit_(std::move(toolkit)), scratch_(std::move(scratch)), files_read_(build.sources) {}

  void make(CacheEntry& entry) {
    Words objects;
    for (const std::string& source : build_.sources) {
      const fs::path stem = scratch_ / std::to_string(objects.size());
      objects.push_back(has_extension(source, kSourceExtensions) ? compile_source(source, stem)
                                                                 : link_to(source, stem));
    }
    progress_.show({.title = "linking"});
    name_libraries();
    const std::string program = scratch_ / "program", dependencies = scratch_ / "program.d";
    const bool linked =
        run_nvcc(objects + without_language(flags_for(build_)) + runtime_flags(build_.target, toolkit_) +
                 Words{"-L" + scratch_.string(), "-L" + (scratch_ / "driver").string()} +
                 Words{"-o", program, "-Xlinker", "\"--dependency-file=" + dependencies + "\""});
    if (!linked) fail();
    entry.finish_build(program, files_read_ + read_dependencies(dependencies), output_);
  }

 private:
  // The linker looks for libNAME.so, which NVIDIA's wheels lack, and a machine without a GPU has no driver at all.
  void name_libraries() const {
    fs::create_directory_symlink(private_library("libcuda.so").parent_path(), scratch_ / "driver");
    if (toolkit_.runtime.empty()) return;
    for (const fs::path& library : fs::directory_iterator(toolkit_.runtime.parent_path())) {
      std::error_code exists;
      if (library.stem().extension() == ".so") fs::create_symlink(library, scratch_ / library.stem(), exists);
    }
  }

  static std::string link_to(const fs::path& file, const fs::path& stem) {
    const std::string link = stem.string() + file.extension().string();
    fs::create_symlink(fs::absolute(file), link);
    return link;
  }

  // nvcc hands the path of a source to a shell without quoting it properly. A source with such a path, or with
  // a comment that hides a line, is compiled from a copy, which names the original and finds the headers beside it.
  static Words name_source(const fs::path& source, const fs::path& stem) {
    const std::string path = source.string() + fs::absolute(source).string() + fs::canonical(source).string();
    const bool is_plain = path.find_first_of("\"'$`\\,\n") == std::string::npos && !path.starts_with('-');
    const Words lines = report::split_lines(report::read_file(source));
    if (is_plain && std::ranges::none_of(lines, hides_next_line)) return {source};

    const std::string copy = stem.string() + "-copy" + source.extension().string();
    std::ofstream file(copy, std::ios::binary);
    const bool ptx_can_name_it = path.find_first_of("\"\n") == std::string::npos;
    file << "#line 1 " << std::quoted(ptx_can_name_it ? fs::absolute(source).string() : link_to(source, stem)) << '\n';
    for (const std::string& line : lines) file << line << (hides_next_line(line) ? ".\n" : "\n");
    const fs::path folder = fs::absolute(source).parent_path();
    if (is_plain) return {copy, "-I" + folder.string()};
    fs::create_directory_symlink(folder, stem);
    return {copy, "-I" + stem.string()};
  }

  std::string compile_source(const std::string& source, const fs::path& stem) {
    progress_.show({.title = "compiling " + source});
    const std::string object = stem.string() + ".o", dependencies = stem.string() + ".d";
    const bool compiled = run_nvcc(name_source(source, stem) + flags_for(build_) +
                                   Words{"-c", "-o", object, "-MD", "-MT", "object", "-MF", dependencies});
    const Words files = read_dependencies(dependencies);
    refuse_hidden_lines(files, source);  // Also after a failure, which a hidden line may have caused.
    if (!compiled) fail();
    files_read_ = files_read_ + files;
    return object;
  }

  bool run_nvcc(const Words& arguments) {
    const Captured nvcc = capture({.program = toolkit_.nvcc,
                                   .arguments = Words{toolkit_.nvcc} + arguments,
                                   .environment = {{"TMPDIR", scratch_}, {"LC_MESSAGES", "C"}}});
    output_ += nvcc.output;
    return nvcc.status == 0;
  }

  [[noreturn]] void fail() {
    progress_.clear();
    if (has_fallback(build_)) throw TooOldForSource();
    if (lacks_main(output_)) throw Error(explain_missing_main(build_.sources));
    print_to_stderr(report::valid_utf8(output_));
    throw Error(explain_compile_error(build_.sources, output_));
  }

  const Build& build_;
  Toolkit toolkit_;
  fs::path scratch_;
  Words files_read_;
  std::string output_;
  ProgressBar progress_;
};

// Such a source compiles without a word, and its kernels then do nothing.
void remark_on_hopper_code(const Build& build) {
  if (std::ranges::any_of(build.nvcc_flags, [](const std::string& flag) { return flag.find("_90a") != flag.npos; }))
    return;
  for (const std::string& source : build.sources) {
    if (!source.ends_with(".cu") || report::read_file(source).find("__CUDA_ARCH_FEAT_SM90_ALL") == source.npos)
      continue;
    print_to_stderr(fmt::format(
        "note: the code of {} under __CUDA_ARCH_FEAT_SM90_ALL is left out: add -arch=sm_90a to run it\n", source));
  }
}

}  // namespace

fs::path compile(const Build& build) {
  const Toolkit toolkit = find_toolkit();
  CacheEntry entry(recipe_for(build, toolkit));
  try {
    if (!entry.is_current()) Compilation(build, toolkit, entry.begin_build()).make(entry);
  } catch (const TooOldForSource&) {
    const Build newer{build.sources, build.nvcc_flags, build.target};
    Compilation(newer, toolkit, entry.begin_build()).make(entry);
  }
  print_to_stderr(report::valid_utf8(entry.compiler_output()));
  remark_on_hopper_code(build);
  return entry.program();
}

bool is_compiler_input(const fs::path& file) {
  return has_extension(file, kSourceExtensions) || has_extension(file, kObjectExtensions);
}

}  // namespace warpwise::cli
