#include "core/libraries.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "core/process.hpp"
#include "ptx/image.hpp"
#include "report/digest.hpp"

namespace warpwise::core {
namespace {

[[noreturn]] void reject_image(const ptx::Error& error) {
  misuse(Status::kInvalidKernelImage, fmt::format("cannot read the code: {}", error.what()));
}

}  // namespace

LibraryKernel& Library::kernel(const std::string& symbol) {
  auto& known = kernels[symbol];
  if (!known) known = std::make_shared<LibraryKernel>(handles_, *this, symbol);
  return *known;
}

Library& Libraries::register_library(const void* wrapper, bool cuda12) {
  Library& library = load({}, nullptr);
  library.wrapper = wrapper;
  library.cuda12 = cuda12;
  return library;
}

// A template's kernel is registered by every file that uses it, and any one of those will do.
void Libraries::register_kernel(Library& library, const void* host, const char* symbol) {
  if (!kernels_.contains(host)) kernels_[host] = &library.kernel(symbol);
}

void Libraries::register_variable(Library& library, const void* host, const char* symbol) {
  variables_[host] = {&library, symbol};
}

void Libraries::unregister(const Library& library) {
  std::erase_if(kernels_, [&](const auto& entry) { return &entry.second->library == &library; });
  std::erase_if(variables_, [&](const auto& entry) { return entry.second.first == &library; });
}

std::vector<std::string> Libraries::read_images(const void* image) {
  require(image != nullptr, "is given a null pointer");
  try {
    const std::vector<std::string_view> images = ptx::images_at(image);
    return {images.begin(), images.end()};
  } catch (const ptx::Error& error) {
    reject_image(error);
  }
}

// No finding if the file is missing: programs look for it in several places.
std::vector<std::string> Libraries::read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(Status::kFileNotFound);
  return {(std::ostringstream() << file.rdbuf()).str()};
}

Library& Libraries::load(std::vector<std::string> images, const Context* owner) {
  auto library = std::make_shared<Library>(process_.handles);
  library->images = std::move(images);
  library->owner = owner;
  return *(libraries_[library.get()] = library);
}

void Libraries::unload(Library& library, const report::HostSite& site) {
  for (Device& device : process_.devices) device.modules.unload(library, site);
  libraries_.erase(&library);
}

void Libraries::unload_all(const Context& owner) {
  for (auto next = libraries_.begin(); next != libraries_.end();) {
    if (Library& library = *(next++)->second; library.owner == &owner) unload(library, {});
  }
}

std::string Libraries::link(const std::vector<std::string>& images, const Device& device) const {
  std::vector<std::string> texts;
  for (const ptx::FatBinary& unit : units_of(images)) {
    const ptx::Image* image = unit.choose(device.profile.architecture.capability()).ptx;
    if (image == nullptr) unsupported("code that holds no PTX");
    texts.push_back(image->text());
  }
  return ptx::join_units(texts);
}

void Libraries::note_cubin(const void* cubin, std::string ptx) {
  ptx_of_cubins_[report::digest(ptx::images_at(cubin).front())] = std::move(ptx);
}

std::vector<ptx::FatBinary> Libraries::units_of(const Library& library) const {
  return library.wrapper != nullptr ? ptx::read_registered(library.wrapper) : units_of(library.images);
}

std::vector<ptx::FatBinary> Libraries::units_of(const std::vector<std::string>& images) const {
  std::vector<ptx::FatBinary> units;
  for (const std::string& image : images) {
    const auto source = ptx_of_cubins_.find(report::digest(image));
    try {
      std::ranges::move(ptx::read_image(image, source != ptx_of_cubins_.end() ? source->second : std::string_view()),
                        std::back_inserter(units));
    } catch (const ptx::Error& error) {
      reject_image(error);
    }
  }
  return units;
}

Function& Libraries::function(const void* name, Device& device) const {
  const auto registered = kernels_.find(name);
  const LibraryKernel* kernel =
      registered != kernels_.end() ? registered->second : process_.handles.look_up<LibraryKernel>(name);
  if (kernel != nullptr) return device.modules.of(kernel->library).function(kernel->symbol);
  if (auto* function = process_.handles.look_up<Function>(name)) return *function;
  misuse(name == nullptr ? Status::kInvalidDeviceFunction : Status::kInvalidResourceHandle,
         "is given something that is not a kernel",
         "pass the name of a __global__ function, or a function of a module that is still loaded");
}

engine::Allocation& Libraries::variable(const void* host, Device& device) const {
  if (const auto entry = variables_.find(host); entry != variables_.end()) {
    const auto& [library, symbol] = entry->second;
    return device.modules.of(*library).variable(symbol);
  }
  // The host knows a managed variable by its real address.
  engine::Allocation* managed = process_.machine.memory().find(address_of(host));
  if (managed != nullptr && managed->kind == engine::MemoryKind::kManaged && !managed->name.empty()) return *managed;
  misuse(Status::kInvalidSymbol, "is given something that is not a __device__ or __constant__ variable",
         "pass the variable itself: not its address, its name in quotes or a pointer from cudaMalloc");
}

}  // namespace warpwise::core
