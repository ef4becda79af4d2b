// The known GPUs. A new card is one entry in kCards, and a new compute capability one Architecture.
//
// An architecture's figures are from two tables in NVIDIA's CUDA C++ Programming Guide, "Technical Specifications per
// Compute Capability" and "Throughput of Native Arithmetic Instructions", in an edition that covers it. Each card names
// the source of its own.
#include <algorithm>

#include "device/profile.hpp"

namespace warpwise::device {
namespace {

constexpr uint32_t kKiB = 1024, kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = uint64_t{1024} * kMiB;

constexpr Architecture kTesla{
    .major = 1,
    .minor = 1,
    .cores_per_multiprocessor = 8,
    .doubles_per_cycle = 8,  // It computes them as floats.
    .wide_conversions_per_cycle = 8,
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
    .doubles_per_cycle = 4,
    .wide_conversions_per_cycle = 4,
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
constexpr Architecture modern(uint32_t capability, uint32_t cores, uint32_t doubles, uint32_t warps, uint32_t blocks,
                              uint32_t shared_kib, uint32_t l1_kib) {
  const uint32_t reserved = capability >= 80 ? kKiB : 0;
  return {
      .major = capability / 10,
      .minor = capability % 10,
      .cores_per_multiprocessor = cores,
      .doubles_per_cycle = doubles,
      .wide_conversions_per_cycle = std::min(doubles, 16U),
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

constexpr Architecture kPascal = modern(61, 128, 4, 64, 32, 96, 48);
constexpr Architecture kVolta = modern(70, 64, 32, 64, 32, 96, 128);
constexpr Architecture kTuring = modern(75, 64, 2, 32, 16, 64, 64);
constexpr Architecture kAmpere80 = modern(80, 64, 32, 64, 32, 164, 192);
constexpr Architecture kAmpere86 = modern(86, 128, 2, 48, 16, 100, 128);
constexpr Architecture kAda = modern(89, 128, 2, 48, 24, 100, 128);
constexpr Architecture kHopper = modern(90, 128, 64, 64, 32, 228, 256);
constexpr Architecture kBlackwell100 = modern(100, 128, 64, 64, 32, 228, 256);
constexpr Architecture kBlackwell120 = modern(120, 128, 2, 48, 24, 100, 128);

// What a data sheet says.
struct Card {
  std::string_view name, title;
  const Architecture& architecture;
  uint32_t multiprocessors, clock_mhz, memory_clock_mhz, memory_bus_bits;
  uint64_t memory_bytes;
  uint32_t l2_bytes, tensor_products_per_cycle;
  enum Use : uint8_t { kDesktop, kServer } use;
  std::string_view source;
};

constexpr std::string_view kProductPage = "NVIDIA's product page", kDataSheet = "NVIDIA's data sheet";
constexpr std::string_view kAmperePaper = "NVIDIA's GA102 white paper", kAdaPaper = "NVIDIA's Ada white paper";
constexpr std::string_view kBlackwellPaper = "NVIDIA's RTX Blackwell white paper";
constexpr std::string_view kDriver = "the card's driver, and NVIDIA's Hopper white paper for the tensor cores";

constexpr Card kCards[] = {
    {"8600m-gt", "GeForce 8600M GT", kTesla, 4, 950, 400, 128, 256 * kMiB, 0, 0, Card::kDesktop, kProductPage},
    {"9800-gt", "GeForce 9800 GT", kTesla, 14, 1500, 900, 256, 512 * kMiB, 0, 0, Card::kDesktop, kProductPage},
    {"quadro-fx-1800", "Quadro FX 1800", kTesla, 8, 1375, 800, 192, 768 * kMiB, 0, 0, Card::kDesktop, kDataSheet},
    {"gts-450", "GeForce GTS 450", kFermi, 4, 1566, 1804, 128, kGiB, 256 * kKiB, 0, Card::kDesktop, kProductPage},
    {"gtx-1050", "NVIDIA GeForce GTX 1050", kPascal, 5, 1455, 3504, 128, 2 * kGiB, kMiB, 0, Card::kDesktop,
     kProductPage},
    {"v100", "Tesla V100-SXM2-16GB", kVolta, 80, 1530, 877, 4096, 16 * kGiB, 6 * kMiB, 512, Card::kServer,
     "NVIDIA's Volta white paper"},
    {"t4", "Tesla T4", kTuring, 40, 1590, 5001, 256, 16 * kGiB, 4 * kMiB, 512, Card::kServer,
     "NVIDIA's Turing white paper"},
    {"a100", "NVIDIA A100-SXM4-80GB", kAmpere80, 108, 1410, 1593, 5120, 80 * kGiB, 40 * kMiB, 1024, Card::kServer,
     "NVIDIA's A100 white paper and data sheet"},
    {"a10g", "NVIDIA A10G", kAmpere86, 80, 1710, 6251, 384, 24 * kGiB, 6 * kMiB, 256, Card::kServer, kDataSheet},
    {"rtx-3060", "NVIDIA GeForce RTX 3060", kAmpere86, 28, 1777, 7501, 192, 12 * kGiB, 2304 * kKiB, 256, Card::kDesktop,
     kProductPage},
    {"rtx-3080", "NVIDIA GeForce RTX 3080", kAmpere86, 68, 1710, 9501, 320, 10 * kGiB, 5 * kMiB, 256, Card::kDesktop,
     kAmperePaper},
    {"rtx-3090", "NVIDIA GeForce RTX 3090", kAmpere86, 82, 1695, 9751, 384, 24 * kGiB, 6 * kMiB, 256, Card::kDesktop,
     kAmperePaper},
    {"l4", "NVIDIA L4", kAda, 58, 2040, 6251, 192, 24 * kGiB, 48 * kMiB, 512, Card::kServer, kAdaPaper},
    {"l40s", "NVIDIA L40S", kAda, 142, 2520, 9001, 384, 48 * kGiB, 96 * kMiB, 512, Card::kServer, kDataSheet},
    {"rtx-4060", "NVIDIA GeForce RTX 4060", kAda, 24, 2460, 8501, 128, 8 * kGiB, 24 * kMiB, 256, Card::kDesktop,
     kProductPage},
    {"rtx-4070", "NVIDIA GeForce RTX 4070", kAda, 46, 2475, 10501, 192, 12 * kGiB, 36 * kMiB, 256, Card::kDesktop,
     kBlackwellPaper},
    {"rtx-4090", "NVIDIA GeForce RTX 4090", kAda, 128, 2520, 10501, 384, 24 * kGiB, 72 * kMiB, 256, Card::kDesktop,
     kAdaPaper},
    {"h100", "NVIDIA H100 80GB HBM3", kHopper, 132, 1980, 2619, 5120, 85017493504, 50 * kMiB, 2048, Card::kServer,
     kDriver},
    {"h200", "NVIDIA H200", kHopper, 132, 1980, 3201, 6016, 150109880320, 60 * kMiB, 2048, Card::kServer, kDriver},
    {"rtx-5070", "NVIDIA GeForce RTX 5070", kBlackwell120, 48, 2512, 14001, 192, 12 * kGiB, 48 * kMiB, 256,
     Card::kDesktop, kBlackwellPaper},
    {"rtx-5090", "NVIDIA GeForce RTX 5090", kBlackwell120, 170, 2407, 14001, 512, 32 * kGiB, 96 * kMiB, 256,
     Card::kDesktop, kBlackwellPaper},
    {"b200", "NVIDIA B200", kBlackwell100, 148, 1965, 3996, 7680, 180 * kGiB, 129536 * kKiB, 4096, Card::kServer,
     "NVIDIA's Blackwell Tuning Guide, and the driver's figures as owners published them"},
};

Profile profile_of(const Card& card) {
  Profile profile{.name = card.name,
                  .title = card.title,
                  .source = card.source,
                  .provenance = card.name == "h100" ? Provenance::kCalibrated : Provenance::kDataSheet,
                  .architecture = card.architecture,
                  .multiprocessors = card.multiprocessors,
                  .clock_mhz = card.clock_mhz,
                  .memory_clock_mhz = card.memory_clock_mhz,
                  .memory_bus_bits = card.memory_bus_bits,
                  .memory_bytes = card.memory_bytes,
                  .l2_bytes = card.l2_bytes,
                  .tensor_products_per_cycle = card.tensor_products_per_cycle,
                  .ecc = card.use == Card::kServer,
                  .watchdog = card.use == Card::kDesktop};
  profile.speed = data_sheet_speed(profile);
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

}  // namespace warpwise::device
