#include "report/source_frames.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

namespace warpwise::report {
namespace {

// Separate debug files belong to system libraries, and libdw's own search for them may go to the network.
int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
  return -1;
}
constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = find_no_debug_file};

// Appends the functions around `address`, outermost first. dwarf_getscopes would miss the bodies of lambdas, which are
// filed under a function whose own addresses lie elsewhere.
bool find_functions(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die child;
  for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) > 0) {
      if (is_function) functions.push_back(child);
      find_functions(&child, address, functions);
      return true;
    }
    if (functions.empty() && find_functions(&child, address, functions)) return true;
  }
  return false;
}

Dwarf_Word number(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

Location locate(Dwarf_Die* unit, const char* file, uint32_t line) {
  if (file == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return {file[0] == '/' || folder == nullptr ? file : std::string(folder) + "/" + file, line};
}

std::vector<SourceFrame> frames_in(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  Dwarf_Files* files = nullptr;
  int line = 0;
  if (dwarf_lineno(row, &line) != 0 || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return {};
  Location location = locate(unit, dwarf_linesrc(row, nullptr, nullptr), line);

  std::vector<Dwarf_Die> functions;
  find_functions(unit, address, functions);
  if (functions.empty()) return {{"", location}};

  std::vector<SourceFrame> frames;
  for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
    const char* name = dwarf_diename(&*function);
    frames.push_back({name != nullptr ? name : "", location});
    location = locate(unit, dwarf_filesrc(files, number(&*function, DW_AT_call_file), nullptr, nullptr),
                      number(&*function, DW_AT_call_line));
  }
  return frames;
}

std::filesystem::path folder_of(Dwfl_Module* module) {
  const char* path = dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return std::filesystem::path(path != nullptr ? path : "").parent_path();
}

class DebugInformation {
 public:
  const std::vector<SourceFrame>& frames(uintptr_t address) {
    std::scoped_lock lock(mutex_);
    auto [entry, added] = frames_.try_emplace(address);
    if (added) entry->second = read(address);
    return entry->second;
  }

 private:
  // Each managed or pinned buffer is a mapping of /dev/zero, and libdw would take minutes to list thousands of those.
  void report_mapped_files() {
    std::ifstream all("/proc/self/maps");
    std::string kept;
    for (std::string line; std::getline(all, line);) {
      if (line.find(" /dev/zero") == std::string::npos) kept += line + '\n';
    }
    if (std::FILE* maps = fmemopen(kept.data(), kept.size(), "r")) {
      dwfl_linux_proc_maps_report(process_, maps);
      std::fclose(maps);
    }
  }

  Dwfl_Module* find_module(uintptr_t address) {
    Dwfl_Module* module = dwfl_addrmodule(process_, address);
    Dwarf_Addr begin = 0, end = 0;
    if (module != nullptr) dwfl_module_info(module, nullptr, &begin, &end, nullptr, nullptr, nullptr, nullptr);
    if (begin <= address && address < end) return module;
    dwfl_report_begin(process_);  // A library may have been loaded since the last look.
    report_mapped_files();
    dwfl_report_end(process_, nullptr, nullptr);
    return dwfl_addrmodule(process_, address);
  }

  // Our libraries have a folder to themselves. Code that is linked into the program itself counts as the program's.
  bool is_ours(Dwfl_Module* module) {
    Dwfl_Module* self = find_module(reinterpret_cast<uintptr_t>(&source_frames));
    return self != find_module(getauxval(AT_ENTRY)) && folder_of(module) == folder_of(self);
  }

  std::vector<SourceFrame> read(uintptr_t address) {
    Dwfl_Module* module = find_module(address);
    if (module == nullptr || is_ours(module)) return {};
    // Unit by unit, since clang writes no index of addresses.
    Dwarf_Addr bias = 0;
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
      if (dwarf_haspc(unit, address - bias) > 0) return frames_in(unit, address - bias);
    }
    return {};
  }

  std::mutex mutex_;
  Dwfl* process_ = dwfl_begin(&kCallbacks);
  std::map<uintptr_t, std::vector<SourceFrame>> frames_;
};

}  // namespace

const std::vector<SourceFrame>& source_frames(uintptr_t address) {
  static auto& information = *new DebugInformation;  // Leaks are located while the process exits.
  return information.frames(address);
}

}  // namespace warpwise::report
