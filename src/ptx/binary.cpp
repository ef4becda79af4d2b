#include "ptx/binary.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>

#include "ptx/fatbin.hpp"

namespace warpwise::ptx {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) throw Error("cannot open it: " + std::generic_category().message(errno));
    elf_version(EV_CURRENT);
    elf_ = elf_begin(descriptor_, ELF_C_READ_MMAP, nullptr);
  }
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile() {
    elf_end(elf_);
    close(descriptor_);
  }

  bool has_magic() const {
    char magic[SELFMAG] = {};
    return pread(descriptor_, magic, SELFMAG, 0) == SELFMAG && std::string_view(magic, SELFMAG) == ELFMAG;
  }
  Elf* get() const { return elf_; }

 private:
  int descriptor_;
  Elf* elf_ = nullptr;
};

template <typename T>
T* intact(T* part) {
  if (part == nullptr) throw Error("the file is truncated or damaged");
  return part;
}

// What the sections show, before it is judged.
struct Survey {
  Elf* elf;
  Binary binary;
  bool has_runtime_text = false;

  void read_libraries(Elf_Data* data, size_t strings) {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_NEEDED) binary.needed.emplace_back(intact(elf_strptr(elf, strings, entry.d_un.d_val)));
    }
  }

  void read_imports(Elf_Data* data, size_t strings) {
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (symbol.st_shndx == SHN_UNDEF) binary.imports.emplace_back(intact(elf_strptr(elf, strings, symbol.st_name)));
    }
  }

  void find_runtime(Elf_Data* data, size_t strings) {
    GElf_Sym symbol;
    for (int i = 1; !binary.names_runtime && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      binary.names_runtime =
          symbol.st_shndx != SHN_UNDEF &&
          std::string_view(intact(elf_strptr(elf, strings, symbol.st_name))) == "__cudaRegisterFatBinary";
    }
  }

  void read_section(Elf_Scn* section, size_t names) {
    GElf_Shdr header;
    intact(gelf_getshdr(section, &header));
    if (header.sh_type == SHT_DYNAMIC) read_libraries(intact(elf_getdata(section, nullptr)), header.sh_link);
    if (header.sh_type == SHT_DYNSYM) read_imports(intact(elf_getdata(section, nullptr)), header.sh_link);
    if (header.sh_type == SHT_SYMTAB) find_runtime(intact(elf_getdata(section, nullptr)), header.sh_link);
    if (header.sh_type != SHT_PROGBITS) return;

    const std::string_view name = intact(elf_strptr(elf, names, header.sh_name));
    const Elf_Data* data = intact(elf_rawdata(section, nullptr));
    const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
    if (name == ".nv_fatbin" || name == "__nv_relfatbin") {
      binary.has_device_code |= !read_fat_binaries(bytes).empty();
    } else if (name == ".rodata") {
      // The runtime's table of error names stays in a stripped file.
      has_runtime_text = bytes.find("cudaErrorInsufficientDriver") != std::string_view::npos;
    }
  }

  Runtime runtime() const {
    // Device code alone tells nothing: nvcc links some into programs that only use the driver.
    if (binary.has_device_code && std::ranges::count(binary.imports, "__cudaRegisterFatBinary") > 0)
      return Runtime::kShared;
    if (binary.names_runtime) return Runtime::kStatic;
    if (std::ranges::any_of(binary.needed, [](const std::string& name) { return name.starts_with("libcudart.so"); })) {
      return Runtime::kShared;
    }
    return has_runtime_text ? Runtime::kStatic : Runtime::kNone;
  }
};

}  // namespace

bool is_elf(const std::string& path) { return access(path.c_str(), R_OK) == 0 && ElfFile(path).has_magic(); }

Binary inspect_binary(const std::string& path) {
  const ElfFile file(path);
  if (!file.has_magic()) throw Error("it is not an ELF executable");
  GElf_Ehdr header;
  intact(gelf_getehdr(file.get(), &header));
  // The table of sections comes last in the file, so a truncated one lacks it.
  if (header.e_shoff != 0) intact(elf_nextscn(file.get(), nullptr));

  Survey survey{file.get()};
  size_t names = 0;
  elf_getshdrstrndx(file.get(), &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    survey.read_section(section, names);
  }
  survey.binary.runtime = survey.runtime();
  return survey.binary;
}

}  // namespace warpwise::ptx
