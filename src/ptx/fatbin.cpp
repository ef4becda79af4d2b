// NVIDIA does not document this format. The layouts here are those that nvcc 12 and 13 write.
#include "ptx/fatbin.hpp"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <tuple>

namespace warpwise::ptx {
namespace {

// __fatBinC_Wrapper_t in the toolkit's fatbinary_section.h.
struct Wrapper {
  static constexpr uint32_t kMagic = 0x466243B1;
  static constexpr uint32_t kLinkedVersion = 2;

  uint32_t magic;
  uint32_t version;
  const char* data;
  const char* const* prelinked;  // In the linked version, a list that ends with null.
};

struct Header {
  static constexpr uint32_t kMagic = 0xBA55ED50;

  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t payload_bytes;
};

struct EntryHeader {
  static constexpr uint16_t kPtx = 1;
  static constexpr uint16_t kCubin = 2;
  static constexpr uint64_t kLz4 = 0x2000;
  static constexpr uint64_t kZstd = 0x8000;
  static constexpr uint64_t kArchSpecific = 0x100000;
  static constexpr uint64_t kFamilySpecific = 0x200000;

  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t payload_bytes;  // With padding.
  uint32_t compressed_bytes;
  uint32_t options_offset;
  uint32_t isa_version;
  uint32_t target;
  uint32_t name_offset;
  uint32_t name_bytes;
  uint64_t flags;
  uint64_t reserved;
  uint64_t text_bytes;
};

[[noreturn]] void damaged(std::string_view reason) { throw Error(fmt::format("damaged fat binary: {}", reason)); }

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) damaged("it is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <typename T>
T peek(std::string_view bytes) {
  T value;
  take(bytes, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

template <typename T>
std::string_view take_payload(std::string_view& bytes, const T& header) {
  if (header.header_bytes < sizeof header) damaged("a header is too small");
  take(bytes, header.header_bytes);
  return take(bytes, header.payload_bytes);
}

Image make_image(const EntryHeader& entry, std::string_view payload) {
  Image image{.target = entry.target,
              .arch_specific = (entry.flags & EntryHeader::kArchSpecific) != 0,
              .family_specific = (entry.flags & EntryHeader::kFamilySpecific) != 0};
  if ((entry.flags & (EntryHeader::kLz4 | EntryHeader::kZstd)) == 0) {
    image.stored = payload;
    return image;
  }
  image.compression = (entry.flags & EntryHeader::kZstd) != 0 ? Image::Compression::kZstd : Image::Compression::kLz4;
  image.stored = take(payload, entry.compressed_bytes);
  image.text_bytes = entry.text_bytes;
  return image;
}

FatBinary take_fat_binary(std::string_view& bytes) {
  const auto header = peek<Header>(bytes);
  if (header.magic != Header::kMagic) damaged("it starts with the wrong magic number");
  FatBinary binary;
  for (std::string_view entries = take_payload(bytes, header); !entries.empty();) {
    const auto entry = peek<EntryHeader>(entries);
    const std::string_view payload = take_payload(entries, entry);
    if (entry.kind == EntryHeader::kPtx) {
      binary.images.push_back(make_image(entry, payload));
    } else {
      binary.has_machine_code = true;
      if (entry.kind == EntryHeader::kCubin) binary.cubins.push_back(make_image(entry, payload));
    }
  }
  return binary;
}

// In a running program only the header says where the fat binary ends.
std::string_view loaded_bytes(const char* data) {
  const auto header = peek<Header>({data, sizeof(Header)});
  return {data, header.header_bytes + header.payload_bytes};
}

// Neither magic number has a null byte, so this stops at the end of a shorter text.
bool starts_with(const void* start, uint32_t magic) {
  return std::strncmp(static_cast<const char*>(start), reinterpret_cast<const char*>(&magic), sizeof magic) == 0;
}

bool same_target(const Image& a, const Image& b) { return a.target == b.target && a.arch_specific == b.arch_specific; }

const Image* find_target(const std::vector<Image>& images, const Image& wanted) {
  const auto found = std::ranges::find_if(images, [&](const Image& image) { return same_target(image, wanted); });
  return found != images.end() ? &*found : nullptr;
}

// Machine code runs only within its major version.
const Image* newest_fitting(const std::vector<Image>& images, uint32_t capability, bool machine_code) {
  const Image* newest = nullptr;
  for (const Image& image : images) {
    if (image.target > capability || (image.arch_specific && image.target != capability)) continue;
    if ((machine_code || image.family_specific) && image.target / 10 != capability / 10) continue;
    if (newest == nullptr ||
        std::tie(image.target, image.arch_specific) > std::tie(newest->target, newest->arch_specific))
      newest = &image;
  }
  return newest;
}

std::string decompress(const Image& image) {
  std::string text(image.text_bytes, '\0');
  const size_t written =
      image.compression == Image::Compression::kZstd
          ? ZSTD_decompress(text.data(), text.size(), image.stored.data(), image.stored.size())
          : LZ4_decompress_safe(image.stored.data(), text.data(), static_cast<int>(image.stored.size()),
                                static_cast<int>(text.size()));
  if (written != text.size()) damaged("its PTX does not decompress");
  return text;
}

}  // namespace

std::string Image::target_name() const {
  return fmt::format("{}{}", target, arch_specific ? "a" : family_specific ? "f" : "");
}

std::string Image::bytes() const {
  if (std::max<uint64_t>(stored.size(), text_bytes) > kMaxTextBytes) {
    throw Error(fmt::format("the PTX of one source file is larger than the limit of {} MiB", kMaxTextBytes >> 20));
  }
  if (compression == Compression::kLz4 || compression == Compression::kZstd) return decompress(*this);
  std::string bytes(stored);
  if (compression == Compression::kLines) std::ranges::replace(bytes, '\0', '\n');
  return bytes;
}

std::string Image::text() const {
  std::string text = bytes();
  text.resize(std::strlen(text.c_str()));
  return text;
}

Choice FatBinary::choose(uint32_t capability) const {
  const Image* cubin = newest_fitting(cubins, capability, true);
  const Image* exact = cubin != nullptr ? find_target(images, *cubin) : newest_fitting(images, capability, false);
  return {cubin, exact != nullptr ? exact : best_image(cubin != nullptr ? cubin->target : capability),
          exact != nullptr};
}

const Image* FatBinary::compiled_from(const Choice& choice) const { return find_target(cubins, *choice.ptx); }

const Image* FatBinary::best_image(uint32_t capability) const {
  const auto best = std::ranges::min_element(images, {}, [capability](const Image& image) {
    const bool too_new = image.target > capability;
    return std::tuple(too_new, too_new ? image.target - capability : capability - image.target, image.arch_specific);
  });
  return best == images.end() ? nullptr : &*best;
}

std::vector<FatBinary> read_fat_binaries(std::string_view bytes) {
  std::vector<FatBinary> binaries;
  while (!bytes.empty()) {
    binaries.push_back(take_fat_binary(bytes));
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));  // The linker's padding.
  }
  return binaries;
}

bool is_fat_binary(std::string_view bytes) {
  return bytes.size() >= sizeof Header::kMagic && starts_with(bytes.data(), Header::kMagic);
}

std::vector<std::string_view> fat_binaries_at(const void* start) {
  if (starts_with(start, Header::kMagic)) return {loaded_bytes(static_cast<const char*>(start))};
  if (!starts_with(start, Wrapper::kMagic)) return {};
  const auto& wrapper = *static_cast<const Wrapper*>(start);
  if (wrapper.version != Wrapper::kLinkedVersion || wrapper.prelinked == nullptr) return {loaded_bytes(wrapper.data)};
  // The linker's own output is machine code only.
  std::vector<std::string_view> units;
  for (const char* const* unit = wrapper.prelinked; *unit != nullptr; ++unit) units.push_back(loaded_bytes(*unit));
  return units;
}

std::vector<FatBinary> read_registered(const void* wrapper) {
  if (!starts_with(wrapper, Wrapper::kMagic)) damaged("its wrapper starts with the wrong magic number");
  std::vector<FatBinary> units;
  for (std::string_view bytes : fat_binaries_at(wrapper)) units.push_back(take_fat_binary(bytes));
  return units;
}

}  // namespace warpwise::ptx
