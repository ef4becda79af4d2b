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
  enum class Compression : uint8_t { kNone, kLz4, kZstd, kLines };  // In the last, a null character ends each line.

  uint32_t target = 0;           // 90 for compute_90.
  bool arch_specific = false;    // compute_90a
  bool family_specific = false;  // compute_100f
  Compression compression = Compression::kNone;
  std::string_view stored;
  uint64_t text_bytes = 0;  // As a compressed image's header states it.

  std::string target_name() const;  // "90a"
  std::string bytes() const;
  std::string text() const;  // Without the padding.
};

// What a GPU would run of a fat binary, and the PTX that comes nearest to it.
struct Choice {
  const Image* cubin = nullptr;    // Null if the driver would compile PTX, or find nothing.
  const Image* ptx = nullptr;      // Null only if there is none at all.
  bool is_what_would_run = false;  // The GPU would run this PTX, or machine code that was made from it.
};

// One translation unit's device code.
struct FatBinary {
  std::vector<Image> images;  // Empty if it was built for real architectures only.
  bool has_machine_code = false;
  std::vector<Image> cubins;

  // As the driver chooses: the newest machine code that fits this compute capability, or else the newest PTX that does.
  Choice choose(uint32_t capability) const;
  // The machine code that was made from the chosen PTX, if there is any.
  const Image* compiled_from(const Choice& choice) const;
  // The newest PTX that is not too new for this compute capability, or failing that the oldest. Null without PTX.
  const Image* best_image(uint32_t capability = 90) const;
};

bool is_fat_binary(std::string_view bytes);

// In a running program: the fat binary at this address, or those of the wrapper there. Empty if it is neither.
std::vector<std::string_view> fat_binaries_at(const void* start);

// Reads the fat binaries that lie one after another in `bytes`, as in a .fatbin file or a .nv_fatbin section.
std::vector<FatBinary> read_fat_binaries(std::string_view bytes);

// Reads what a program passed to __cudaRegisterFatBinary. That is one translation unit, or after -rdc all those that
// were linked together: their modules refer to each other through .extern, .visible and .weak names.
std::vector<FatBinary> read_registered(const void* wrapper);

}  // namespace warpwise::ptx
