// The containers in which nvcc embeds device code, and the PTX inside them. All of these throw Error on damaged input.
// To ask what an executable file holds, see binary.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/error.hpp"

namespace warpwise::ptx {

// One translation unit's PTX for one target. It points into the fat binary's bytes.
struct Image {
  enum class Compression : uint8_t { kNone, kLz4, kZstd };

  uint32_t target = 0;         // 90 for compute_90.
  bool arch_specific = false;  // compute_90a
  Compression compression = Compression::kNone;
  std::string_view stored;
  uint64_t text_bytes = 0;  // As a compressed image's header states it.

  std::string bytes() const;
  std::string text() const;  // Without the padding.
};

// One translation unit's device code.
struct FatBinary {
  std::vector<Image> images;  // Empty if it was built for real architectures only.
  bool has_machine_code = false;
  std::vector<Image> cubins;

  // The image that a GPU of this compute capability would compile, or failing that the oldest. Null without PTX.
  const Image* best_image(uint32_t capability = 90) const;
};

// Reads the fat binaries that lie one after another in `bytes`, as in a .fatbin file or a .nv_fatbin section.
std::vector<FatBinary> read_fat_binaries(std::string_view bytes);

// Reads what a program passed to __cudaRegisterFatBinary. That is one translation unit, or after -rdc all those that
// were linked together: their modules refer to each other through .extern, .visible and .weak names.
std::vector<FatBinary> read_registered(const void* wrapper);

}  // namespace warpwise::ptx
