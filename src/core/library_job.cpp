#include "core/library_job.hpp"

#include <fmt/core.h>

#include <atomic>
#include <exception>

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/workers.hpp"

namespace warpwise::core {
namespace {

// Some of an operand's bytes, in the form that the checks take.
using Piece = checks::host::Operand;

// Axes whose runs touch or overlap become part of the run, so that a dense operand is one row.
std::pair<uint64_t, std::vector<Axis>> simplify_axes(const LibraryOperand& operand) {
  std::vector<Axis> sorted = operand.axes, kept;
  std::erase_if(sorted, [](const Axis& axis) { return axis.count == 1 || axis.stride_bytes == 0; });
  std::ranges::sort(sorted, {}, &Axis::stride_bytes);
  uint64_t run = operand.element_bytes;
  for (const Axis& axis : sorted) {
    if (axis.stride_bytes <= run) {
      run += (axis.count - 1) * axis.stride_bytes;
    } else if (!kept.empty() && axis.stride_bytes == kept.back().count * kept.back().stride_bytes) {
      kept.back().count *= axis.count;
    } else {
      kept.push_back(axis);
    }
  }
  return {run, kept};
}

// The operand must have elements, and lie within the allocation.
std::vector<Piece> pieces_of(const LibraryOperand& operand, engine::Allocation& allocation) {
  std::vector<Piece> pieces;
  if (operand.part) {
    for (uint64_t line = 0; line < operand.axes[1].count; ++line) {
      const auto [first, end] = operand.part(line);
      if (first >= end) continue;
      const uint64_t address = operand.address + line * operand.axes[1].stride_bytes + first * operand.element_bytes;
      pieces.push_back({&allocation, {address}, {(end - first) * operand.element_bytes}, operand.written()});
    }
    return pieces;
  }
  auto [run, axes] = simplify_axes(operand);
  axes.resize(std::max<size_t>(axes.size(), 2));
  pieces.push_back({&allocation,
                    {operand.address, axes[0].stride_bytes, axes[1].stride_bytes},
                    {run, axes[0].count, axes[1].count},
                    operand.written()});
  for (const Axis& axis : std::span(axes).subspan(2)) {
    const size_t inner = pieces.size();
    for (size_t i = inner; i < inner * axis.count; ++i) {
      pieces.push_back(Piece(pieces[i - inner]));
      pieces.back().place.address += axis.stride_bytes;
    }
  }
  return pieces;
}

// From the operand's address to the end of its last element: 0 if it has none, and all ones if that overflows.
uint64_t reach_in_bytes(const LibraryOperand& operand) {
  using Wide = unsigned __int128;
  if (std::ranges::any_of(operand.axes, [](const Axis& axis) { return axis.count == 0; })) return 0;
  Wide reach = operand.element_bytes;
  if (operand.part) {
    uint64_t line = operand.axes[1].count;
    LibraryOperand::Span last;
    while (line > 0 && last.first >= last.second) last = operand.part(--line);
    if (last.first >= last.second) return 0;
    reach = reach * last.second + Wide{line} * operand.axes[1].stride_bytes;
  } else {
    for (const Axis& axis : operand.axes) reach += std::min<Wide>(Wide{axis.count - 1} * axis.stride_bytes, UINT64_MAX);
  }
  return std::min<Wide>(reach, UINT64_MAX);
}

std::optional<report::Finding> check_place(const LibraryOperand& operand, const engine::Allocation* allocation,
                                           uint64_t reach) {
  using checks::host::about;
  using report::Kind;
  const char* verb = operand.written() ? "writes" : "reads";
  if (operand.address == 0) {
    return about(nullptr, Kind::kApiMisuse, fmt::format("is given a null pointer as `{}`", operand.name),
                 "allocate the memory first, and check that the allocation succeeded");
  }
  if (allocation == nullptr && engine::Memory::in_arena(operand.address)) {
    return about(nullptr, Kind::kOutOfBounds, fmt::format("{} `{}` far from any allocation", verb, operand.name),
                 "check the offset that was added to the pointer");
  }
  if (allocation == nullptr) {
    return about(nullptr, Kind::kHostPointer,
                 fmt::format("needs `{}` on the device, but gets host memory", operand.name),
                 "pass memory from cudaMalloc; for a scalar, check the pointer mode");
  }
  if (allocation->freed) {
    return about(allocation, Kind::kUseAfterFree,
                 fmt::format("{} `{}` in {} that was freed", verb, operand.name, describe(*allocation)),
                 "free the buffer after its last use");
  }
  if (allocation->contains(operand.address, reach)) return std::nullopt;
  const auto offset = static_cast<int64_t>(operand.address - allocation->address);
  return about(allocation, Kind::kOutOfBounds,
               fmt::format("{} `{}` over {} bytes{} of {}", verb, operand.name, reach,
                           offset != 0 ? fmt::format(" from offset {}", offset) : "", describe(*allocation)),
               "compare the dimensions, strides and element type of the call with the size of the allocation");
}

double operations_per_ns(const device::Profile& profile, Arithmetic arithmetic) {
  constexpr double kPerWarp = 2 * device::kWarpSize, kPerMatrixPass = 2 * 16 * 8 * 16;
  const device::PerUnit& busy = profile.speed.busy;
  const double single = kPerWarp / busy.single, matrix = busy.matrix > 0 ? kPerMatrixPass / busy.matrix : 0;
  const std::array per_cycle = {single, kPerWarp / busy.double_precision, std::max(single, matrix / 2),
                                std::max(single, matrix), std::max(single, matrix * 2)};
  return per_cycle[static_cast<size_t>(arithmetic)] * profile.multiprocessors * profile.clock_ghz();
}

class LibraryJob final : public Job {
 public:
  LibraryJob(Device& device, LibraryCall command, Source source)
      : process_(device.process), command_(std::move(command)), source_(std::move(source)) {}

  State advance(Effects& effects) override {
    bool sound = admit(command_.operands);
    if (sound && command_.further_operands) sound = admit(command_.further_operands(run_));
    if (!sound) {
      for (const engine::Allocation* output : outputs_) process_.suite.excuse(*output);
      effects.error = Status::kIllegalAddress;
      return State::kFinished;
    }
    const bool skipped = process_.sampling.skips_library_call(command_.operations);
    if (!skipped) command_.compute(run_);
    for (const Piece& piece : pieces_) {
      if (piece.written) mark_written(piece);
    }
    process_.sampling.after_transfer(pieces_, skipped);
    for (auto& [key, use] : uses_) effects.footprint.push_back(std::move(use));
    effects.ns = estimate_ns(process_.profile);
    send_record(effects.ns, skipped);
    return State::kFinished;
  }

 private:
  // Returns whether all lie within their memory. Only the first that does not is reported.
  bool admit(const std::vector<LibraryOperand>& operands) {
    bool sound = true;
    for (const LibraryOperand& operand : operands) {
      engine::Allocation* allocation = process_.machine.memory().find(operand.address);
      if (allocation != nullptr && operand.written()) outputs_.push_back(allocation);
      run_.pointers.push_back(nullptr);
      const uint64_t reach = reach_in_bytes(operand);
      if (reach == 0 || !sound) continue;
      if (auto finding = check_place(operand, allocation, reach)) {
        report(std::move(*finding));
        sound = false;
      } else {
        run_.pointers.back() = allocation->storage.bytes() + (operand.address - allocation->address);
        sound = show_to_checks(operand, *allocation);
      }
    }
    return sound;
  }

  bool show_to_checks(const LibraryOperand& operand, engine::Allocation& allocation) {
    using Access = LibraryOperand::Access;
    bool must_be_set = operand.access == Access::kRead || operand.access == Access::kUpdate;
    for (Piece& piece : pieces_of(operand, allocation)) {
      piece.unmapped = process_.virtual_memory.is_reservation(allocation) &&
                       !process_.virtual_memory.is_mapped(piece.place.address, piece.span());
      auto verdict = process_.suite.on_transfer(
          {checks::host::Transfer::Stage::kRunning, source_.call, source_.site, {&piece, 1}});
      if (verdict.refusal != checks::host::Refusal::kNone) return false;
      for (checks::host::Use& use : verdict.footprint) {
        const auto [entry, added] = uses_.try_emplace({allocation.serial, use.writes}, std::move(use));
        if (!added) entry->second.bytes.add(use.bytes);  // NOLINT(bugprone-use-after-move): moved only if added.
      }
      if (must_be_set && report_unset(operand, piece)) must_be_set = false;
      pieces_.push_back(piece);
      // What it builds on is read too.
      if (operand.access == Access::kUpdate) pieces_.emplace_back(piece).written = false;
      bytes_ += static_cast<double>(piece.extent.bytes()) * (operand.access == Access::kUpdate ? 2 : 1);
    }
    return true;
  }

  // Returns whether the piece has unset bytes.
  bool report_unset(const LibraryOperand& operand, const Piece& piece) {
    const engine::Allocation& allocation = *piece.allocation;
    if (allocation.storage.set_prefix() >= piece.offset(0, 0) + piece.span()) return false;
    std::optional<uint64_t> unset;
    piece.extent.each_row([&](uint64_t row, uint64_t slice) {
      if (unset) return;
      const uint64_t begin = piece.offset(row, slice), end = begin + piece.extent.row_bytes;
      if (const uint64_t at = allocation.storage.find_unset(begin, end); at < end) unset = at;
    });
    if (!unset) return false;
    const engine::OriginId id = allocation.storage.origin(*unset);
    const engine::Origin& origin = process_.machine.origins()[id];
    const bool from_elsewhere = id != 0 && origin.source == engine::Origin::Source::kGlobalMemory;
    // What a bad read gives belongs to no allocation.
    const uint64_t serial = from_elsewhere ? origin.serial : allocation.serial;
    if ((from_elsewhere && serial == 0) || process_.suite.is_excused(serial)) return true;
    const uint64_t element = (*unset - (operand.address - allocation.address)) / operand.element_bytes;
    report::Finding finding = checks::host::about(
        &allocation, report::Kind::kUninitialized,
        fmt::format("reads `{0}`, but `{0}[{1}]` in {2} is unset", operand.name, element, describe(allocation)),
        operand.written()
            ? "the call builds on what its output holds: fill that first, or pass 0 as `beta` if it has one"
            : "fresh device memory is not zero: fill it with cudaMemset, a copy or a kernel first");
    if (id != 0 && origin.loaded_at) finding.notes.push_back({"it comes from unset bytes read at", origin.loaded_at});
    process_.suite.explain_unset(serial, finding);
    report(std::move(finding));
    return true;
  }

  static void mark_written(const Piece& piece) {
    engine::Storage& storage = piece.allocation->storage;
    piece.extent.each_row([&](uint64_t row, uint64_t slice) {
      storage.write(piece.offset(row, slice), storage.bytes() + piece.offset(row, slice), piece.extent.row_bytes);
    });
  }

  void report(report::Finding finding) const {
    if (process_.reporter.wants(finding.kind))
      process_.reporter.add(checks::host::about_call(source_.call, source_.site, std::move(finding)));
  }

  double estimate_ns(const device::Profile& profile) const {
    constexpr double kShareOfPeak = 0.8;
    const double computing = command_.operations / operations_per_ns(profile, command_.arithmetic) / kShareOfPeak;
    return profile.speed.launch_ns + std::max(computing, bytes_ / profile.speed.memory_bytes_per_ns);
  }

  void send_record(double ns, bool skipped) const {
    constexpr const char* kLimit = "estimate";
    report::LaunchRecord record{.kernel = std::string(source_.call), .grid = {0, 0, 0}, .block = {0, 0, 0}};
    record.predicted_ns = ns;
    record.only_counted = skipped ? 1 : 0;
    record.limited_by = kLimit;
    record.reason =
        "a library call is computed on the host, so its time is estimated from its arithmetic and its bytes";
    record.origin = report::LaunchOrigin::kLibrary;
    record.location = checks::host::resolve(source_.site);
    for (const std::string& name : std::span(process_.reporter.settings().devices).subspan(1))
      record.other_devices.push_back({name, estimate_ns(device::profile_named(name)), kLimit});
    process_.reporter.send(record);
  }

  Process& process_;
  const LibraryCall command_;
  const Source source_;
  LibraryRun run_{process_.machine};
  std::vector<const engine::Allocation*> outputs_;
  std::vector<Piece> pieces_;
  std::map<std::pair<uint64_t, bool>, checks::host::Use> uses_;  // By allocation, and whether it is written.
  double bytes_ = 0;
};

}  // namespace

unsigned LibraryRun::threads() const { return machine.options().jobs; }

void LibraryRun::in_parallel(uint64_t count, const std::function<void(uint64_t)>& body) const {
  std::atomic<uint64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (uint64_t index = next++; index < count; index = next++) body(index);
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  const bool shared = count > 1 && threads() > 1;
  if (shared) machine.workers().start(std::min<uint64_t>(count, threads()) - 1, work);
  work();
  if (shared) machine.workers().finish();
  if (failure) std::rethrow_exception(failure);
}

std::unique_ptr<Job> library_job(Device& device, LibraryCall command, const Source& source) {
  return std::make_unique<LibraryJob>(device, std::move(command), source);
}

}  // namespace warpwise::core
