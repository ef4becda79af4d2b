// What a copy or a memset tells the checks about the memory that it touches. Suite::on_transfer takes it.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "checks/host/footprint.hpp"
#include "report/finding.hpp"

namespace warpwise::checks::host {

struct Extent {
  uint64_t row_bytes = 0, rows = 1, slices = 1;

  uint64_t bytes() const { return row_bytes * rows * slices; }
  bool empty() const { return row_bytes == 0 || rows == 0 || slices == 0; }
  template <class Visit>
  void each_row(Visit visit) const {
    for (uint64_t slice = 0; slice < slices; ++slice) {
      for (uint64_t row = 0; row < rows; ++row) visit(row, slice);
    }
  }
};

// Where the rows of an extent lie.
struct Pitched {
  uint64_t address = 0, pitch = 0, slice_pitch = 0;
};

struct Operand {
  bool pageable() const { return allocation == nullptr; }
  // Managed memory is neither.
  bool on_device() const { return !pageable() && !allocation->host_visible(); }
  bool on_host() const { return !on_device() && (pageable() || allocation->kind != engine::MemoryKind::kManaged); }
  // In the allocation, or for pageable memory an address.
  uint64_t offset(uint64_t row, uint64_t slice) const {
    return place.address - (pageable() ? 0 : allocation->address) + row * place.pitch + slice * place.slice_pitch;
  }
  // From the first byte to the end of the last; all ones if that overflows.
  uint64_t span() const;

  engine::Allocation* allocation = nullptr;  // As Memory::find gives it.
  Pitched place;
  Extent extent;
  bool written = false;
  std::optional<bool> said_to_be_device;
  bool unmapped = false;            // Some of its addresses are reserved but have no memory behind them.
  bool allocated_by_graph = false;  // So whether it exists shows only when the transfer runs.
};

// Each transfer is shown twice: when the program asks for it, and when its turn in the stream has come.
struct Transfer {
  enum class Stage : uint8_t { kRequested, kRunning };

  Stage stage = Stage::kRequested;
  std::string_view call;
  report::HostSite site;
  std::span<const Operand> operands;  // The destination first.
};

enum class Refusal : uint8_t { kNone, kPointer, kPitch };

struct Verdict {
  Refusal refusal = Refusal::kNone;
  Footprint footprint;  // Of a transfer that runs.
};

// Reports what is wrong with the operands, and says whether CUDA would refuse them.
Refusal check_operands(const Transfer& transfer, report::Sink& sink);
Use use_of(const Operand& operand);

}  // namespace warpwise::checks::host
