#include "ptx/image.hpp"

#include <gelf.h>

#include <charconv>
#include <cstring>
#include <memory>

namespace warpwise::ptx {
namespace {

constexpr std::string_view kNextUnit = "\n// The next unit of linked code.\n", kByteOrderMark = "\xEF\xBB\xBF";

// The tables of sections and segments come last.
std::string_view cubin_at(const char* start) {
  Elf64_Ehdr header;
  std::memcpy(&header, start, sizeof header);
  return {start, std::max(header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize,
                          header.e_phoff + uint64_t{header.e_phnum} * header.e_phentsize)};
}

std::string_view ptx_section(std::string_view cubin) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(const_cast<char*>(cubin.data()), cubin.size()), elf_end);
  size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) throw Error("the cubin is truncated or damaged");
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    const char* name =
        gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf.get(), names, header.sh_name) : nullptr;
    if (name != nullptr && std::string_view(name).starts_with(".nv_debug_ptx_txt") && header.sh_offset <= cubin.size())
      return cubin.substr(header.sh_offset, header.sh_size);
  }
  return {};
}

Image text_image(std::string_view text, Image::Compression form = Image::Compression::kNone) {
  Image image{.compression = form, .stored = text};
  const size_t name = text.find("sm_", text.find(".target"));
  if (name == std::string_view::npos) throw Error("it is neither a fat binary, a cubin nor PTX with a .target");
  const char* end = text.data() + text.size();
  const char* suffix = std::from_chars(text.data() + name + 3, end, image.target).ptr;
  image.arch_specific = suffix != end && *suffix == 'a';
  image.family_specific = suffix != end && *suffix == 'f';
  return image;
}

FatBinary read_cubin(std::string_view bytes, std::string_view source) {
  FatBinary unit{.has_machine_code = true};
  const std::string_view lines = source.empty() ? ptx_section(bytes) : std::string_view();
  if (source.empty() && lines.empty()) return unit;
  const Image& ptx =
      unit.images.emplace_back(source.empty() ? text_image(lines, Image::Compression::kLines) : text_image(source));
  unit.cubins.push_back({.target = ptx.target, .arch_specific = ptx.arch_specific, .stored = bytes});
  return unit;
}

}  // namespace

std::vector<std::string_view> images_at(const void* start) {
  const auto* bytes = static_cast<const char*>(start);
  if (std::strncmp(bytes, ELFMAG, SELFMAG) == 0) return {cubin_at(bytes)};
  std::vector<std::string_view> binaries = fat_binaries_at(start);
  if (binaries.empty()) binaries.emplace_back(bytes);
  return binaries;
}

std::vector<FatBinary> read_image(std::string_view bytes, std::string_view source) {
  if (bytes.starts_with(ELFMAG)) {
    const size_t end = source.find(kNextUnit);  // A linker may have made the cubin from several.
    auto units =
        end != std::string_view::npos ? read_image(source.substr(end + kNextUnit.size())) : std::vector<FatBinary>();
    units.insert(units.begin(), read_cubin(bytes, source.substr(0, end)));
    return units;
  }
  if (is_fat_binary(bytes)) return read_fat_binaries(bytes);
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  std::vector<FatBinary> units;
  for (size_t end = 0; end != std::string_view::npos;
       bytes.remove_prefix(std::min(end + kNextUnit.size(), bytes.size()))) {
    end = bytes.find(kNextUnit);
    units.push_back({.images = {text_image(bytes.substr(0, end))}});
  }
  return units;
}

std::string join_units(std::span<const std::string> texts) {
  std::string joined;
  for (const std::string& text : texts) joined.append(joined.empty() ? "" : kNextUnit).append(text);
  return joined;
}

}  // namespace warpwise::ptx
