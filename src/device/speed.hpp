// The constants of the time model.
#pragma once

namespace warpwise::device {

// One number for each kind of unit in a multiprocessor.
struct PerUnit {
  double integer = 0, single = 0;
  double multiply = 0;  // The half of the float units that also multiplies integers.
  double double_precision = 0, wide_conversion = 0, special = 0, matrix = 0;
  double shuffle = 0, shared = 0, constant = 0, texture = 0, barrier = 0, branch = 0;
};

inline constexpr double PerUnit::*kUnits[] = {
    &PerUnit::integer, &PerUnit::single,   &PerUnit::double_precision, &PerUnit::special, &PerUnit::matrix,
    &PerUnit::shuffle, &PerUnit::shared,   &PerUnit::constant,         &PerUnit::texture, &PerUnit::barrier,
    &PerUnit::branch,  &PerUnit::multiply, &PerUnit::wide_conversion,
};

// bench/calibrate prints these under the same names. Cycles are those of the shader clock.
struct Speed {
  double launch_ns = 0;       // An empty launch among others in a stream.
  double block_start_ns = 0;  // Between the starts of two blocks, over the whole device.
  double block_turn_ns = 0;   // From a block's end until its successor runs in the same place.

  double issue_cycles = 0;  // Per warp instruction, in a multiprocessor.
  PerUnit busy;             // Cycles for which one pass of a warp occupies a multiprocessor's units of a kind.
  PerUnit latency;          // Cycles until its result is ready.

  double l1_latency_ns = 0, l2_latency_ns = 0, memory_latency_ns = 0;
  double l1_line_cycles = 0;               // To look up one 128-byte line.
  double multiprocessor_bytes_per_ns = 0;  // Between one multiprocessor and L2.
  double l2_bytes_per_ns = 0, l2_store_bytes_per_ns = 0;
  double l2_lines_per_ns = 0, l2_store_lines_per_ns = 0;  // Requests for one word of a line.
  double memory_bytes_per_ns = 0;
  double memory_scattered_per_ns = 0;         // Reads of one word each, at random.
  double atomic_ns = 0, float_atomic_ns = 0;  // Between two atomics on one address.
  double atomic_sectors_per_ns = 0;           // Atomics spread over many.
  double host_bytes_per_ns = 0;
};

struct Profile;

// The constants measured on an H100, scaled by what the data sheet says of this card's units, clocks and memory.
Speed data_sheet_speed(const Profile& profile);

}  // namespace warpwise::device
