// How near a launch comes to the limits of the device.
#pragma once

#include <span>
#include <vector>

#include "perf/finished_launch.hpp"

namespace warpwise::perf {

// The floating-point operations of one thread in a PTX block, by the unit that does them.
struct Arithmetic {
  double single = 0, double_precision = 0;
  double tensor = 0, tensor_as_halves = 0;  // The second is the products of halves that would take as long.
};
std::vector<Arithmetic> count_arithmetic(const engine::Kernel& kernel);

report::Throughput throughput_of(const FinishedLaunch& launch, std::span<const Arithmetic> arithmetic);

// Those that are in use, the longest first.
std::vector<report::UnitLoad> unit_loads_of(const Estimate& estimate);

}  // namespace warpwise::perf
