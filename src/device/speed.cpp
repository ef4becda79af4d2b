#include "device/speed.hpp"

#include <algorithm>

#include "device/profile.hpp"

namespace warpwise::device {
namespace {

// From bench/calibrate/recorded/h100.txt. A branch occupies no unit beyond its issue slot.
constexpr Speed kH100{
    .launch_ns = 1888,
    .block_start_ns = 0.6019,
    .block_turn_ns = 147,
    .issue_cycles = 0.2516,
    .busy = {.integer = 0.5176,
             .single = 0.2752,
             .multiply = 0.5006,
             .double_precision = 0.5018,
             .wide_conversion = 2.126,
             .special = 2.004,
             .matrix = 0.9112,
             .shuffle = 1.005,
             .shared = 1.008,
             .constant = 2.004,
             .texture = 4.048,
             .barrier = 2.089},
    .latency = {.integer = 4.238,
                .single = 4.146,
                .multiply = 4.169,
                .double_precision = 8.121,
                .wide_conversion = 18,
                .special = 16.95,
                .matrix = 34.28,
                .shuffle = 26.06,
                .shared = 22.99,
                .constant = 28.06,
                .texture = 93.28,
                .barrier = 20.42,
                .branch = 20.19},
    .l1_latency_ns = 20.05,
    .l2_latency_ns = 146.7,
    .memory_latency_ns = 352.2,
    .l1_line_cycles = 0.2708,
    .multiprocessor_bytes_per_ns = 221.8,
    .l2_bytes_per_ns = 8188,
    .l2_store_bytes_per_ns = 4143,
    .l2_lines_per_ns = 134.5,
    .l2_store_lines_per_ns = 64.12,
    .memory_bytes_per_ns = 2996,
    .memory_scattered_per_ns = 33.54,
    .atomic_ns = 0.7317,
    .float_atomic_ns = 1.755,
    .atomic_sectors_per_ns = 91.02,
    .host_bytes_per_ns = 48.41,
};
constexpr double kH100Multiprocessors = 132, kH100Ghz = 1.98, kH100PeakBytesPerNs = 3352.32;
constexpr double kProductsPerMatrixPass = 16 * 8 * 8;

// A multiprocessor's results per cycle become cycles per warp.
constexpr double cycles_at(double results_per_cycle) { return kWarpSize / results_per_cycle; }

void scale_units(const Profile& profile, Speed& speed) {
  const Architecture& architecture = profile.architecture;
  speed.busy.single *= 128.0 / architecture.cores_per_multiprocessor;
  speed.busy.double_precision *= 64.0 / architecture.doubles_per_cycle;
  speed.busy.wide_conversion *= 16.0 / architecture.wide_conversions_per_cycle;
  if (architecture.doubles_per_cycle < 16) speed.latency.double_precision = speed.latency.wide_conversion = 48;
  // Without tensor cores, the float units would have to do a matrix instruction's products.
  const double products =
      profile.tensor_products_per_cycle > 0 ? profile.tensor_products_per_cycle : architecture.cores_per_multiprocessor;
  speed.busy.matrix = std::max(speed.busy.matrix, kProductsPerMatrixPass / products);
}

// L2 is taken to serve each multiprocessor as the H100's does, but never more than 4 times as fast as memory.
void scale_memory(const Profile& profile, Speed& speed) {
  const double clock = profile.clock_ghz() / kH100Ghz;
  const double memory = profile.peak_bytes_per_ns() / kH100PeakBytesPerNs;
  const double cache = std::min(clock * profile.multiprocessors / kH100Multiprocessors, 1.6 * memory);
  for (double* time : {&speed.block_start_ns, &speed.block_turn_ns, &speed.l1_latency_ns, &speed.l2_latency_ns,
                       &speed.atomic_ns, &speed.float_atomic_ns}) {
    *time /= clock;
  }
  for (double* rate : {&speed.l2_bytes_per_ns, &speed.l2_store_bytes_per_ns, &speed.l2_lines_per_ns,
                       &speed.l2_store_lines_per_ns, &speed.atomic_sectors_per_ns}) {
    *rate *= cache;
  }
  speed.multiprocessor_bytes_per_ns *= clock;
  speed.memory_bytes_per_ns *= memory;
  speed.memory_scattered_per_ns *= memory;
  speed.host_bytes_per_ns /= profile.architecture.major >= 9 ? 1 : profile.architecture.major == 8 ? 2 : 4;
}

// Before Kepler every instruction went down one long pipeline, at a shader clock that ran twice as fast as the
// schedulers. No data sheet gives the cost of a branch: it is what a trip of an empty loop took, as the owners of a
// 9800 GT and a GTS 450 published it.
void describe_early_card(const Profile& profile, Speed& speed) {
  const bool tesla = profile.architecture.major == 1;
  const double pipeline = 22;
  for (const auto unit : kUnits) speed.latency.*unit = pipeline;
  speed.latency.special = speed.latency.double_precision = 2 * pipeline;
  speed.issue_cycles = speed.busy.integer = cycles_at(tesla ? 8 : 32);
  speed.busy.multiply = cycles_at(tesla ? 8 : 16);
  speed.busy.special = cycles_at(tesla ? 2 : 8);
  speed.busy.shared = speed.busy.shuffle = 2;
  speed.busy.barrier = 4;
  speed.busy.branch = tesla ? 33.5 : 13.5;
  speed.launch_ns = tesla ? 10000 : 5000;
  speed.memory_latency_ns = 400 / profile.clock_ghz();
  speed.host_bytes_per_ns = tesla ? 3 : 6;
  if (!tesla) return;
  // There are no caches, so every access waits for memory, which reaches about two thirds of its peak.
  speed.l1_latency_ns = speed.l2_latency_ns = speed.memory_latency_ns;
  speed.memory_bytes_per_ns = profile.peak_bytes_per_ns() * 2 / 3;
  speed.block_turn_ns = pipeline / profile.clock_ghz();
  speed.atomic_ns = speed.float_atomic_ns = speed.memory_latency_ns;
}

}  // namespace

Speed data_sheet_speed(const Profile& profile) {
  Speed speed = kH100;
  scale_units(profile, speed);
  scale_memory(profile, speed);
  if (profile.architecture.major < 3) describe_early_card(profile, speed);
  return speed;
}

}  // namespace warpwise::device
