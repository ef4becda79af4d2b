// The known GPUs. A new card is one entry in kCards, and a new compute capability one Architecture.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "device/profile.hpp"

namespace warpwise::device {
namespace {

constexpr uint32_t kKiB = 1024, kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = uint64_t{1024} * kMiB;

constexpr Architecture kTesla{
    .major = 1,
    .minor = 1,
    .cores_per_multiprocessor = 8,
    .max_threads_per_block = 512,
    .max_block = {512, 512, 64},
    .max_grid = {65535, 65535, 1},
    .max_warps_per_multiprocessor = 24,
    .max_blocks_per_multiprocessor = 8,
    .registers_per_multiprocessor = 8192,
    .registers_per_block = 8192,
    .max_registers_per_thread = 124,
    .warp_unit = 2,
    .shared_bytes_per_multiprocessor = 16 * kKiB,
    .shared_bytes_per_block = 16 * kKiB,
    .shared_bytes_per_block_opt_in = 16 * kKiB,
    .shared_unit = 512,
    .textures = {8192, 1 << 27, {65536, 32768}, {2048, 2048, 2048}, 8192, 512, 256},
};

constexpr Architecture kFermi{
    .major = 2,
    .minor = 1,
    .cores_per_multiprocessor = 48,
    .max_grid = {65535, 65535, 65535},
    .max_warps_per_multiprocessor = 48,
    .max_blocks_per_multiprocessor = 8,
    .registers_per_multiprocessor = 32768,
    .registers_per_block = 32768,
    .max_registers_per_thread = 63,
    .register_unit = 64,
    .warp_unit = 2,
    .shared_bytes_per_multiprocessor = 48 * kKiB,
    .shared_bytes_per_block_opt_in = 48 * kKiB,
    .l1_bytes = 16 * kKiB,
    .textures = {65536, 1 << 27, {65536, 65535}, {2048, 2048, 2048}, 16384, 2048},
};

// From Pascal on, only these few numbers differ.
constexpr Architecture modern(uint32_t capability, uint32_t cores, uint32_t warps, uint32_t blocks, uint32_t shared_kib,
                              uint32_t l1_kib) {
  const uint32_t reserved = capability >= 80 ? kKiB : 0;
  return {
      .major = capability / 10,
      .minor = capability % 10,
      .cores_per_multiprocessor = cores,
      .max_warps_per_multiprocessor = warps,
      .max_blocks_per_multiprocessor = blocks,
      .shared_bytes_per_multiprocessor = shared_kib * kKiB,
      .shared_bytes_per_block_opt_in = capability >= 70 ? shared_kib * kKiB - reserved : 48 * kKiB,
      .reserved_shared_bytes = reserved,
      .shared_unit = capability >= 80 ? 128U : 256U,
      .l1_bytes = l1_kib * kKiB,
      .textures = {131072, 1 << 28, {131072, 65536}, {16384, 16384, 16384}, 32768, 2048},
  };
}

constexpr Architecture kPascal = modern(61, 128, 64, 32, 96, 48);
constexpr Architecture kTuring = modern(75, 64, 32, 16, 64, 64);
constexpr Architecture kAmpere80 = modern(80, 64, 64, 32, 164, 192);
constexpr Architecture kAmpere86 = modern(86, 128, 48, 16, 100, 128);
constexpr Architecture kAda = modern(89, 128, 48, 24, 100, 128);
constexpr Architecture kHopper = modern(90, 128, 64, 32, 228, 256);
constexpr Architecture kBlackwell100 = modern(100, 128, 64, 32, 228, 256);
constexpr Architecture kBlackwell120 = modern(120, 128, 48, 24, 100, 128);

// What a data sheet says.
struct Card {
  std::string_view name, title;
  const Architecture& architecture;
  uint32_t multiprocessors, clock_mhz, memory_clock_mhz, memory_bus_bits;
  uint64_t memory_bytes;
  uint32_t l2_bytes;
  enum Use : uint8_t { kDesktop, kServer } use;
};

constexpr Card kCards[] = {
    {"8600m-gt", "GeForce 8600M GT", kTesla, 4, 950, 400, 128, 256 * kMiB, 0, Card::kDesktop},
    {"9800-gt", "GeForce 9800 GT", kTesla, 14, 1500, 900, 256, 512 * kMiB, 0, Card::kDesktop},
    {"quadro-fx-1800", "Quadro FX 1800", kTesla, 8, 1375, 800, 192, 768 * kMiB, 0, Card::kDesktop},
    {"gts-450", "GeForce GTS 450", kFermi, 4, 1566, 1804, 128, kGiB, 256 * kKiB, Card::kDesktop},
    {"gtx-1050", "NVIDIA GeForce GTX 1050", kPascal, 5, 1455, 3504, 128, 2 * kGiB, kMiB, Card::kDesktop},
    {"t4", "Tesla T4", kTuring, 40, 1590, 5001, 256, 15 * kGiB, 4 * kMiB, Card::kServer},
    {"a100", "NVIDIA A100-SXM4-80GB", kAmpere80, 108, 1410, 1593, 5120, 80 * kGiB, 40 * kMiB, Card::kServer},
    {"rtx-3060", "NVIDIA GeForce RTX 3060", kAmpere86, 28, 1777, 7501, 192, 12 * kGiB, 2304 * kKiB, Card::kDesktop},
    {"l4", "NVIDIA L4", kAda, 58, 2040, 6251, 192, 22 * kGiB, 48 * kMiB, Card::kServer},
    {"rtx-4090", "NVIDIA GeForce RTX 4090", kAda, 128, 2520, 10501, 384, 24 * kGiB, 72 * kMiB, Card::kDesktop},
    {"h100", "NVIDIA H100 80GB HBM3", kHopper, 132, 1980, 2619, 5120, 85017493504, 50 * kMiB, Card::kServer},
    {"rtx-5090", "NVIDIA GeForce RTX 5090", kBlackwell120, 170, 2407, 14001, 512, 32 * kGiB, 96 * kMiB, Card::kDesktop},
    {"b200", "NVIDIA B200", kBlackwell100, 148, 1965, 3996, 7680, 178 * kGiB, 126 * kMiB, Card::kServer},
};

Profile profile_of(const Card& card) {
  Profile profile{.name = card.name,
                  .title = card.title,
                  .architecture = card.architecture,
                  .multiprocessors = card.multiprocessors,
                  .clock_mhz = card.clock_mhz,
                  .memory_clock_mhz = card.memory_clock_mhz,
                  .memory_bus_bits = card.memory_bus_bits,
                  .memory_bytes = card.memory_bytes,
                  .l2_bytes = card.l2_bytes,
                  .ecc = card.use == Card::kServer,
                  .watchdog = card.use == Card::kDesktop};
  const Speed* measured = calibrated_speed(card.name);
  profile.provenance = measured != nullptr ? Provenance::kCalibrated : Provenance::kDataSheet;
  profile.speed = measured != nullptr ? *measured : data_sheet_speed(profile);
  return profile;
}

}  // namespace

std::span<const Profile> profiles() {
  // An array, because launches may still be finishing while the process destroys its static objects.
  static const auto all = [] {
    std::array<Profile, std::size(kCards)> profiles;
    std::ranges::transform(kCards, profiles.begin(), profile_of);
    return profiles;
  }();
  return all;
}

const Profile* find_profile(std::string_view name) {
  const auto found = std::ranges::find(profiles(), name, &Profile::name);
  return found == profiles().end() ? nullptr : &*found;
}

const Profile& profile_named(std::string_view name) {
  if (const Profile* profile = find_profile(name)) return *profile;
  std::string known;
  for (const Profile& profile : profiles()) known += fmt::format("{}{}", known.empty() ? "" : ", ", profile.name);
  throw std::invalid_argument(fmt::format("unknown device '{}'; the known ones are {}", name, known));
}

}  // namespace warpwise::device
