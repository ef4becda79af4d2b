#include "perf/cubin.hpp"

#include <elf.h>

#include <cstring>

namespace warpwise::perf {
namespace {

using Bytes = std::span<const uint8_t>;

// The section .nv.info is a run of these. Only the sized format has `size` bytes of payload after it.
struct Attribute {
  uint8_t format, kind;
  uint16_t size;
};
constexpr uint8_t kSizedFormat = 4, kRegisterCountKind = 0x2f;

struct RegisterCount {
  uint32_t symbol, registers;
};

Bytes slice(Bytes bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.subspan(offset, size) : Bytes{};
}

// All zeros where the bytes end early, which no later step mistakes for an answer.
template <class T>
T read(Bytes bytes, uint64_t offset) {
  T value{};
  if (const Bytes part = slice(bytes, offset, sizeof value); !part.empty())
    std::memcpy(&value, part.data(), sizeof value);
  return value;
}

class Elf {
 public:
  explicit Elf(Bytes image) : image_(image), header_(read<Elf64_Ehdr>(image, 0)) {}

  Elf64_Shdr section_named(std::string_view name) const {
    for (uint32_t index = 0; index < header_.e_shnum; ++index) {
      if (text(header_.e_shstrndx, section(index).sh_name) == name) return section(index);
    }
    return {};
  }

  Bytes contents(const Elf64_Shdr& section) const { return slice(image_, section.sh_offset, section.sh_size); }

  std::string_view symbol_name(const Elf64_Shdr& table, uint64_t index) const {
    return text(table.sh_link, read<Elf64_Sym>(contents(table), index * sizeof(Elf64_Sym)).st_name);
  }

 private:
  Elf64_Shdr section(uint64_t index) const {
    return read<Elf64_Shdr>(image_, header_.e_shoff + index * header_.e_shentsize);
  }

  std::string_view text(uint32_t table, uint64_t offset) const {
    const Bytes strings = contents(section(table));
    if (offset >= strings.size()) return {};
    const auto* first = reinterpret_cast<const char*>(&strings[offset]);
    return {first, strnlen(first, strings.size() - offset)};
  }

  Bytes image_;
  Elf64_Ehdr header_;
};

}  // namespace

std::optional<uint32_t> compiled_registers(std::span<const uint8_t> cubin, std::string_view symbol) {
  const Elf elf(cubin);
  const Elf64_Shdr symbols = elf.section_named(".symtab");
  const Bytes info = elf.contents(elf.section_named(".nv.info"));
  for (uint64_t offset = 0; offset < info.size();) {
    const auto attribute = read<Attribute>(info, offset);
    offset += sizeof attribute;
    if (attribute.format != kSizedFormat) continue;
    if (attribute.kind == kRegisterCountKind) {
      const auto count = read<RegisterCount>(info, offset);
      if (elf.symbol_name(symbols, count.symbol) == symbol) return count.registers;
    }
    offset += attribute.size;
  }
  return std::nullopt;
}

}  // namespace warpwise::perf
