// A GPU as data: its limits, and the constants of the time model.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "device/shape.hpp"
#include "device/speed.hpp"

namespace warpwise::device {

// The largest textures and surfaces, in elements.
struct TextureLimits {
  uint32_t width_1d = 0, linear_1d = 0;
  std::array<uint32_t, 2> extent_2d{};
  std::array<uint32_t, 3> extent_3d{};
  uint32_t layered = 0, layers = 0;  // The side of a layered texture, and how many layers it may have.
  uint32_t alignment = 512, pitch_alignment = 32;
};

// What follows from the compute capability.
struct Architecture {
  uint32_t major = 0, minor = 0;
  uint32_t cores_per_multiprocessor = 0;
  // Results of a multiprocessor: multiply-adds on doubles, and conversions to or from a 64-bit type.
  uint32_t doubles_per_cycle = 0, wide_conversions_per_cycle = 0;

  uint32_t max_threads_per_block = 1024;
  Dim3 max_block{1024, 1024, 64}, max_grid{0x7fffffff, 65535, 65535};
  uint32_t max_warps_per_multiprocessor = 0, max_blocks_per_multiprocessor = 0;

  uint32_t registers_per_multiprocessor = 65536, registers_per_block = 65536, max_registers_per_thread = 255;
  uint32_t register_unit = 256;  // Registers are handed out in multiples of this,
  uint32_t warp_unit = 4;        // from this many equal parts of the register file.

  uint32_t shared_bytes_per_multiprocessor = 0;
  uint32_t shared_bytes_per_block = 49152;
  uint32_t shared_bytes_per_block_opt_in = 0;  // After cudaFuncSetAttribute.
  uint32_t reserved_shared_bytes = 0;          // What the driver adds to each block's.
  uint32_t shared_unit = 128;
  uint32_t l1_bytes = 0;  // The cache of global memory in a multiprocessor, when blocks use no shared memory.

  uint32_t constant_bytes = 65536;
  TextureLimits textures;

  uint32_t capability() const { return major * 10 + minor; }  // 90 for 9.0.
  uint32_t max_threads_per_multiprocessor() const { return max_warps_per_multiprocessor * kWarpSize; }
  // Compute capability 1.x serves global and shared memory to half a warp at a time.
  bool moves_half_warps() const { return major == 1; }
  bool targeted_by_nvcc() const { return capability() >= 75; }
};

enum class Provenance : uint8_t { kCalibrated, kDataSheet };

struct Profile {
  std::string_view name;    // For --device: "h100".
  std::string_view title;   // As the driver names it.
  std::string_view source;  // Of the figures that do not follow from the compute capability.
  Provenance provenance = Provenance::kDataSheet;
  Architecture architecture;
  uint32_t multiprocessors = 0;
  uint32_t clock_mhz = 0, memory_clock_mhz = 0, memory_bus_bits = 0;
  uint64_t memory_bytes = 0;
  uint32_t l2_bytes = 0;
  // Dense multiply-adds of halves into floats, in a multiprocessor. 0 without tensor cores.
  uint32_t tensor_products_per_cycle = 0;
  bool ecc = false;
  bool watchdog = false;  // It usually drives a display, so the system ends launches that take too long.
  Speed speed;

  double clock_ghz() const { return clock_mhz / 1e3; }
  double peak_bytes_per_ns() const { return 2e-3 * memory_clock_mhz * memory_bus_bits / 8; }
  uint64_t resident_threads() const {
    return uint64_t{multiprocessors} * architecture.max_threads_per_multiprocessor();
  }
};

inline constexpr std::string_view kDefaultProfile = "h100";
inline constexpr double kWatchdogNs = 2e9;  // Windows' default, and the shortest in common use.

std::span<const Profile> profiles();  // Oldest first.
// Takes a name as people type it, "GeForce RTX 4090" or "4090", or that of a profile that was read from a file. Null if
// there is none.
const Profile* find_profile(std::string_view name);
// Also takes the path of a .json file. Throws std::invalid_argument with a message that lists the known names, or says
// what is wrong with the file.
const Profile& profile_named(std::string_view name);
inline bool names_file(std::string_view name) { return name.ends_with(".json"); }

}  // namespace warpwise::device
