#include "perf/cubin.hpp"

#include <gelf.h>

#include <cstring>
#include <memory>

namespace warpwise::perf {
namespace {

using Bytes = std::span<const uint8_t>;

// The section .nv.info is a run of these. Only the sized format has `size` bytes of payload after it.
struct Attribute {
  uint8_t format, kind;
  uint16_t size;
};
constexpr uint8_t kSizedFormat = 4, kRegisterCountKind = 0x2f;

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

}  // namespace

std::optional<uint32_t> compiled_registers(std::span<const uint8_t> cubin, std::string_view symbol) {
  return Cubin(cubin).attribute_of(symbol, kRegisterCountKind);
}

}  // namespace warpwise::perf
