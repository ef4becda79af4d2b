// What `tune` learned about one launch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/shape.hpp"

namespace warpwise::report {

// What stands between <<< and >>>.
struct Shape {
  device::Dim3 grid, block;
  uint32_t shared_bytes = 0;

  bool operator==(const Shape&) const = default;
};

// How a shape's grid was chosen.
enum class GridRule : uint8_t {
  kCovering,    // As many threads as the original launch had.
  kUnchanged,   // The original grid, for kernels whose blocks each loop over their own share.
  kGridStride,  // Sized to the GPU, for kernels that loop over the grid.
};

// How a shape's result compares with that of the original launch.
enum class Verdict : uint8_t { kSame, kDiffers, kWritesMore, kOutOfBounds, kFaults, kTimesOut, kRefused };

struct Timing {
  double median_ns = 0;
  double spread_ns = 0;  // The interquartile range.
  uint32_t samples = 0;
};

struct TriedShape {
  Shape shape;
  GridRule rule = GridRule::kCovering;
  Verdict verdict = Verdict::kSame;
  Timing timing;  // Only for kSame.
};

// A larger grid that writes output which the original launch leaves out.
struct Shortfall {
  device::Dim3 grid;
  uint64_t elements = 0;
};

struct Tuning {
  std::string obstacle;            // Why the launch could not be tuned. Nothing else is set then.
  std::vector<TriedShape> shapes;  // The original first.
  size_t best = 0;                 // 0 unless another shape beats the original by more than the noise.
  std::optional<Shortfall> shortfall;
  std::optional<double> throttled_to;  // The lowest clock seen, as a share of the peak, if that was low.
  bool out_of_time = false;            // The budget ended before every shape had been tried.

  const TriedShape& original() const { return shapes.front(); }
  const TriedShape& advised() const { return shapes[best]; }
  double speedup() const { return best == 0 ? 1 : original().timing.median_ns / advised().timing.median_ns; }
};

// As JSON and CSV spell them.
std::string_view name(GridRule rule);
std::string_view name(Verdict verdict);

std::string_view describe(Verdict verdict);     // "changes the result"
std::string launch_syntax(const Shape& shape);  // "<<<dim3(64, 64), dim3(16, 16)>>>"

// For each number of threads per block, ascending: the fastest shape with the right result, or else one that failed.
std::vector<const TriedShape*> best_by_block_size(const Tuning& tuning);

}  // namespace warpwise::report
