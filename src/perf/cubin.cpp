#include "perf/cubin.hpp"

#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "perf/code/line_table.hpp"

namespace warpwise::perf {
namespace {

using Bytes = std::span<const uint8_t>;

// The section .nv.info is a run of these. Only the sized format has `size` bytes of payload after it.
struct Attribute {
  uint8_t format, kind;
  uint16_t size;
};
constexpr uint8_t kSizedFormat = 4, kRegisterCountKind = 0x2f, kFrameSizeKind = 0x11;

// The payload of an attribute that describes one function.
struct FunctionValue {
  uint32_t symbol, value;
};

class Cubin {
 public:
  // libelf only reads an image that is opened in memory.
  explicit Cubin(Bytes image) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(const_cast<char*>(reinterpret_cast<const char*>(image.data())), image.size()));
  }

  Bytes contents(std::string_view name) const {
    const Elf_Data* data = elf_rawdata(section_named(name), nullptr);
    if (data == nullptr || data->d_buf == nullptr) return {};
    return {static_cast<const uint8_t*>(data->d_buf), data->d_size};
  }

  std::optional<uint32_t> attribute_of(std::string_view symbol, uint8_t kind) const {
    const Bytes info = contents(".nv.info");
    for (size_t offset = 0; offset + sizeof(Attribute) + sizeof(FunctionValue) <= info.size();) {
      Attribute attribute;
      std::memcpy(&attribute, &info[offset], sizeof attribute);
      offset += sizeof attribute;
      if (attribute.format != kSizedFormat) continue;
      FunctionValue payload;
      std::memcpy(&payload, &info[offset], sizeof payload);
      if (attribute.kind == kind && symbol_name(payload.symbol) == symbol) return payload.value;
      offset += attribute.size;
    }
    return std::nullopt;
  }

  // The flags changed their layout with version 8 of NVIDIA's ABI.
  uint32_t target() const {
    GElf_Ehdr header;
    if (gelf_getehdr(elf_.get(), &header) == nullptr) return 0;
    return header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xFF;
  }

  // Where in a section the address of a symbol is to be filled in.
  std::optional<size_t> relocation_of(const std::string& section, std::string_view symbol) const {
    GElf_Rela with_addend;
    Elf_Data* data = elf_getdata(section_named(".rela" + section), nullptr);
    for (int index = 0; gelf_getrela(data, index, &with_addend) != nullptr; ++index) {
      if (symbol_name(GELF_R_SYM(with_addend.r_info)) == symbol) return with_addend.r_offset;
    }
    GElf_Rel plain;
    data = elf_getdata(section_named(".rel" + section), nullptr);
    for (int index = 0; gelf_getrel(data, index, &plain) != nullptr; ++index) {
      if (symbol_name(GELF_R_SYM(plain.r_info)) == symbol) return plain.r_offset;
    }
    return std::nullopt;
  }

 private:
  std::string_view text(size_t table, size_t offset) const {
    const char* found = elf_strptr(elf_.get(), table, offset);
    return found != nullptr ? found : "";
  }

  Elf_Scn* section_named(std::string_view name) const {
    size_t names = 0;
    if (elf_getshdrstrndx(elf_.get(), &names) != 0) return nullptr;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr header;
      if (gelf_getshdr(section, &header) != nullptr && text(names, header.sh_name) == name) return section;
    }
    return nullptr;
  }

  std::string_view symbol_name(uint32_t index) const {
    Elf_Scn* table = section_named(".symtab");
    GElf_Shdr header;
    GElf_Sym symbol;
    if (gelf_getshdr(table, &header) == nullptr) return {};
    if (gelf_getsym(elf_getdata(table, nullptr), static_cast<int>(index), &symbol) == nullptr) return {};
    return text(header.sh_link, symbol.st_name);
  }

  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
};

Bytes bytes_of(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

}  // namespace

std::optional<uint32_t> compiled_registers(std::span<const uint8_t> cubin, std::string_view symbol) {
  return Cubin(cubin).attribute_of(symbol, kRegisterCountKind);
}

std::optional<CompiledKernel> read_compiled_kernel(std::string_view cubin, const std::string& symbol) {
  const Cubin file(bytes_of(cubin));
  const auto registers = file.attribute_of(symbol, kRegisterCountKind);
  if (!registers) return std::nullopt;
  const Bytes text = file.contents(".text." + symbol);
  CompiledKernel kernel{
      file.target(), *registers, file.attribute_of(symbol, kFrameSizeKind).value_or(0), {text.begin(), text.end()}};
  const std::string table = ".nv_debug_line_sass";
  if (const auto start = file.relocation_of(table, symbol)) {
    kernel.ptx_lines = read_line_sequence(file.contents(table), *start + sizeof(uint64_t), text.size());
  }
  return kernel;
}

std::string read_embedded_ptx(std::string_view cubin) {
  const Cubin file(bytes_of(cubin));
  const Bytes lines = file.contents(".nv_debug_ptx_txt");
  std::string text(lines.begin(), lines.end());
  std::ranges::replace(text, '\0', '\n');
  return text;
}

}  // namespace warpwise::perf
