// Device code as the program hands it over: registered as it starts, or loaded while it runs. A library belongs to no
// device. Each device that needs it makes a module of it (modules.hpp).
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/handles.hpp"
#include "engine/memory/memory.hpp"
#include "ptx/fatbin.hpp"

namespace warpwise::core {

class Device;
class Process;
struct Function;
struct Library;

// A kernel by name, on whichever device it is launched.
struct LibraryKernel : Handled {
  static constexpr const char* kNoun = "a kernel";

  LibraryKernel(Handles& handles, Library& library, std::string symbol)
      : Handled(handles), library(library), symbol(std::move(symbol)) {}

  Library& library;
  const std::string symbol;
};

struct Library : Handled {
  static constexpr const char* kNoun = "a library";

  using Handled::Handled;

  LibraryKernel& kernel(const std::string& symbol);

  // One of the two: what nvcc's code registered, which is read only when first used, or copies of what was loaded.
  const void* wrapper = nullptr;
  std::vector<std::string> images;

  bool cuda12 = false;
  const Context* owner = nullptr;                                 // If it ends with a context.
  std::vector<std::pair<void**, std::string>> managed_variables;  // Where the host looks for each one's address.
  std::map<std::string, std::shared_ptr<LibraryKernel>> kernels;
};

// Collects pieces of code that are to be loaded as one.
struct Linker : Handled {
  static constexpr const char* kNoun = "a link state";

  using Handled::Handled;

  std::vector<std::string> images;
  std::string output;
};

class Libraries {
 public:
  explicit Libraries(Process& process) : process_(process) {}

  Library& register_library(const void* wrapper, bool cuda12);
  void register_kernel(Library& library, const void* host, const char* symbol);
  void register_variable(Library& library, const void* host, const char* symbol);
  // Its file is being closed. What was decoded stays, since findings and graphs may still refer to it.
  void unregister(const Library& library);

  // Copies of PTX text, a fat binary or a cubin, which lies in memory or in a file. These throw if it is none of them.
  static std::vector<std::string> read_images(const void* image);
  static std::vector<std::string> read_file(const std::string& path);
  Library& load(std::vector<std::string> images, const Context* owner);
  void unload(Library& library, const report::HostSite& site);
  void unload_all(const Context& owner);
  // The PTX that this device would take from each image, as one text that `load` accepts.
  std::string link(const std::vector<std::string>& images, const Device& device) const;

  // A compiler in this process has made this cubin from this PTX, which can therefore run in its place.
  void note_cubin(const void* cubin, std::string ptx);
  // Throws if an image is damaged.
  std::vector<ptx::FatBinary> units_of(const Library& library) const;

  // `name` is the address of a kernel's host function, or the handle of a kernel or a function. Throws if it is not.
  Function& function(const void* name, Device& device) const;
  // Throws unless `host` stands for a variable.
  engine::Allocation& variable(const void* host, Device& device) const;

 private:
  std::vector<ptx::FatBinary> units_of(const std::vector<std::string>& images) const;

  Process& process_;
  std::map<const Library*, std::shared_ptr<Library>> libraries_;
  std::unordered_map<const void*, LibraryKernel*> kernels_;
  std::unordered_map<const void*, std::pair<Library*, std::string>> variables_;
  std::unordered_map<std::string, std::string> ptx_of_cubins_;  // By digest.
};

}  // namespace warpwise::core
