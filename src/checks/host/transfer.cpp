#include "checks/host/transfer.hpp"

#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"

namespace warpwise::checks::host {
namespace {

using engine::Allocation;
using report::Finding;
using report::Kind;

constexpr uint64_t kNullPageBytes = 1 << 16;  // Linux maps nothing below this.

const char* action(const Operand& end) { return end.written ? "writes" : "reads"; }
const char* role(const Operand& end) { return end.written ? "destination" : "source"; }

std::string overrun_advice(const Operand& end) {
  const uint64_t size = end.allocation->size;
  if (end.place.address != end.allocation->address)
    return "an offset added to a pointer counts elements, and the size bytes";
  if (size != 0 && end.span() % size == 0 && end.span() / size <= 16) {
    return fmt::format("that is {} times the buffer: was it allocated without `sizeof`, or is the size scaled twice?",
                       end.span() / size);
  }
  return "compare the size with the allocation's; both count bytes";
}

Finding overrun(const Operand& end) {
  const auto offset = static_cast<int64_t>(end.place.address - end.allocation->address);
  const std::string place = offset == 0 ? (end.written ? "to" : "from") : fmt::format("at offset {} of", offset);
  return about(end.allocation, Kind::kOutOfBounds,
               fmt::format("{} {} bytes {} {}", action(end), end.span(), place, describe(*end.allocation)),
               overrun_advice(end));
}

std::optional<Finding> check_pageable(const Operand& end) {
  if (end.place.address < kNullPageBytes) {
    return about(nullptr, Kind::kApiMisuse, fmt::format("is given a null pointer as its {}", role(end)),
                 "allocate the memory first, and check that the allocation succeeded");
  }
  if (engine::Memory::in_arena(end.place.address)) {
    return about(nullptr, Kind::kOutOfBounds,
                 fmt::format("{} at {:#x}, far from any allocation", action(end), end.place.address),
                 "check the offset that was added to the pointer");
  }
  if (!end.said_to_be_device.value_or(false)) return std::nullopt;
  return about(nullptr, Kind::kApiMisuse, fmt::format("needs device memory as its {}, but gets host memory", role(end)),
               "the destination comes first and the direction must match, or be cudaMemcpyDefault; pass the device "
               "pointer itself, not its address, and use cudaMemcpyToSymbol for a __device__ variable");
}

std::optional<Finding> check_pointer(const Operand& end) {
  const Allocation* allocation = end.allocation;
  if (allocation == nullptr) return check_pageable(end);
  if (allocation->freed) {
    return about(allocation, Kind::kUseAfterFree,
                 fmt::format("{} {} that was freed", action(end), describe(*allocation)),
                 "free the buffer after its last use");
  }
  if (!allocation->contains(end.place.address, end.span())) return overrun(end);
  if (end.unmapped) {
    return about(allocation, Kind::kOutOfBounds,
                 fmt::format("{} reserved addresses where nothing is mapped", action(end)),
                 "reserved addresses have no memory until cuMemMap gives them some");
  }
  if (allocation->host_visible() || end.said_to_be_device.value_or(true)) return std::nullopt;
  Finding finding = about(
      allocation, Kind::kApiMisuse,
      fmt::format("is told that its {} is on the host, but it is {} on the device", role(end), describe(*allocation)),
      "CUDA leaves a mismatched direction undefined: correct it, or use cudaMemcpyDefault");
  finding.severity = report::Severity::kWarning;
  return finding;
}

std::optional<Finding> check_overlap(const Operand& to, const Operand& from) {
  const uint64_t distance =
      std::max(to.place.address, from.place.address) - std::min(to.place.address, from.place.address);
  if (distance == 0 || distance >= to.span()) return std::nullopt;
  return about(to.allocation, Kind::kApiMisuse,
               fmt::format("copies {} bytes between ranges that overlap by {}", to.span(), to.span() - distance),
               "a copy moves its bytes in no set order: go through a second buffer");
}

std::optional<Finding> check_pitch(const Operand& end) {
  if (end.extent.rows <= 1 || end.extent.row_bytes <= end.place.pitch) return std::nullopt;
  return about(nullptr, Kind::kApiMisuse,
               fmt::format("is given rows of {} bytes but a pitch of {}", end.extent.row_bytes, end.place.pitch),
               "the width and both pitches count bytes, and a pitch is at least the width");
}

}  // namespace

uint64_t Operand::span() const {
  using Wide = unsigned __int128;
  const Wide rows = Wide{extent.rows - 1} * place.pitch, slices = Wide{extent.slices - 1} * place.slice_pitch;
  return std::max(rows, slices) > UINT64_MAX ? UINT64_MAX
                                             : std::min<Wide>(rows + slices + extent.row_bytes, UINT64_MAX);
}

Refusal check_operands(const Transfer& transfer, report::Sink& sink) {
  const bool running = transfer.stage == Transfer::Stage::kRunning;
  // Warnings were given when the transfer was requested.
  const auto refuses = [&](std::optional<Finding> finding) {
    const bool error = finding && finding->severity == report::Severity::kError;
    if (error || (finding && !running)) sink.add(about_call(transfer.call, transfer.site, std::move(*finding)));
    return error;
  };
  for (const Operand& end : transfer.operands) {
    if (refuses(check_pitch(end))) return Refusal::kPitch;
  }
  // Pageable memory first: if the direction is the wrong way round, that end is the error.
  for (const bool pageable : {true, false}) {
    for (const Operand& end : transfer.operands) {
      if (end.pageable() != pageable || (running ? pageable : end.allocated_by_graph)) continue;
      if (refuses(check_pointer(end))) return Refusal::kPointer;
    }
  }
  const Operand &to = transfer.operands.front(), &from = transfer.operands.back();
  if (!running && to.extent.bytes() == to.extent.row_bytes) refuses(check_overlap(to, from));
  return Refusal::kNone;
}

Use use_of(const Operand& operand) {
  Use use{operand.allocation, operand.written};
  const Extent& extent = operand.extent;
  if (operand.span() == extent.bytes()) {
    use.bytes = {operand.offset(0, 0), operand.offset(0, 0) + extent.bytes()};
  } else {
    extent.each_row([&](uint64_t row, uint64_t slice) {
      use.bytes.add(operand.offset(row, slice), operand.offset(row, slice) + extent.row_bytes);
    });
  }
  return use;
}

}  // namespace warpwise::checks::host
