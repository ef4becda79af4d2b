// What is known about one kernel launch. A new field also goes into wire.cpp, and into json.cpp if it is public.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/shape.hpp"
#include "report/finding.hpp"
#include "report/tuning.hpp"

namespace warpwise::report {

// Requests, sectors and wavefronts mean what Nsight Compute's mean.
struct Counters {
  uint64_t warp_instructions = 0;
  double active_lanes = 0;  // The mean per warp instruction.
  uint64_t global_load_requests = 0, global_load_sectors = 0;
  uint64_t global_store_requests = 0, global_store_sectors = 0;
  uint64_t shared_wavefronts = 0, shared_wavefronts_ideal = 0;
  uint64_t bulk_load_bytes = 0, bulk_store_bytes = 0;

  bool operator==(const Counters&) const = default;
};

// One source line's part in a launch.
struct LineCost {
  Location location;
  double time_share = 0;  // Of the predicted time, launching aside.
  Counters counters;
};

// A launch on one of the further devices that were named.
struct Prediction {
  std::string device;
  std::optional<double> predicted_ns;  // Empty if that device cannot launch the shape.
  std::string limited_by;
};

// How near a launch comes to the limits of the device.
struct Throughput {
  double flops = 0;             // A second. A multiply-add counts as two.
  double bytes_per_second = 0;  // Of global memory, each byte once if read and once if written.
  // The device's limits for this launch's mix of types, and for the level of memory that holds its data.
  double peak_flops = 0, peak_bytes_per_second = 0;

  double peak_share() const {
    return std::max(flops > 0 ? flops / peak_flops : 0,
                    bytes_per_second > 0 ? bytes_per_second / peak_bytes_per_second : 0);
  }
};

// How long one resource of the device would need for a launch alone.
struct UnitLoad {
  std::string name;  // As `limited_by` spells it.
  double ns = 0;
};

// The bytes that each level of memory serves.
struct CacheTraffic {
  double shared_bytes = 0, l1_bytes = 0, l2_bytes = 0, memory_bytes = 0;
};

// Who chose a launch's shape and started it.
enum class LaunchOrigin : uint8_t { kProgram, kLibrary, kGraph };

struct LaunchRecord {
  std::string kernel;  // Demangled, with template arguments, without parameters or return type.
  uint64_t count = 1;  // Of equal launches folded into this record. Times are then their mean.
  device::Dim3 grid, block;

  // From `run`.
  std::optional<double> engine_cpu_seconds;
  std::optional<uint64_t>
      blocks_run;             // Fewer than the grid's under --sample. The counters are scaled up to all of them.
  uint64_t replayed = 0;      // Of `count`, those that repeated an earlier launch and were not run again,
  uint64_t only_counted = 0;  // and those that --sample did not run at all.
  bool averaged = false;      // The launches differ, and the counters are their means.
  std::optional<double> occupancy;
  std::optional<double> predicted_ns;
  std::string limited_by;
  std::optional<Counters> counters;
  uint32_t registers = 0;
  uint64_t shared_bytes = 0;
  std::vector<Prediction> other_devices;
  std::optional<Throughput> throughput;
  std::string lower_bound;  // What the predicted time leaves out, if anything: "printf".
  // Only for a kernel's first launches.
  std::string reason;  // Why it takes the predicted time, in lower case and without a full stop.
  std::vector<LineCost> lines;
  // And only when a page will be drawn.
  std::vector<UnitLoad> unit_loads;
  std::optional<CacheTraffic> cache_traffic;

  // From `time` and `tune`.
  std::optional<double> measured_ns;
  std::optional<Location> location;  // Of the launch in the host's code. Under `run`, only for a library's kernel.
  LaunchOrigin origin = LaunchOrigin::kProgram;
  uint64_t replay_key = 0;  // Finds the launch again in another run.
  // The command adds these, so they are not sent.
  std::string variant;  // Of a sweep: "TILE=16 n=1024".
  std::optional<double> spread_ns, total_ns;
  std::optional<Tuning> tuning;
};

}  // namespace warpwise::report
