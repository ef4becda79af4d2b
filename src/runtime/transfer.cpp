#include "runtime/transfer.hpp"

#include <fmt/core.h>

#include <cstring>

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"
#include "runtime/array.hpp"

namespace warpwise::runtime {
namespace {

using checks::host::TransferEnd;
using engine::Allocation;

// From the first byte to the end of the last; all ones if that overflows.
uint64_t span_of(const Region& region, const Extent& extent) {
  using Wide = unsigned __int128;
  const Wide rows = Wide{extent.rows - 1} * region.pitch, slices = Wide{extent.slices - 1} * region.slice_pitch;
  return std::max(rows, slices) > UINT64_MAX ? UINT64_MAX
                                             : std::min<Wide>(rows + slices + extent.row_bytes, UINT64_MAX);
}

// A region with the memory that it lies in.
struct End {
  End(Context& context, const Region& region)
      : region(region), allocation(context.machine.memory().find(region.address)) {}

  bool pageable() const { return allocation == nullptr; }
  bool on_device() const { return !pageable() && !allocation->host_visible(); }
  bool on_host() const { return !on_device() && (pageable() || allocation->kind != engine::MemoryKind::kManaged); }
  // In the allocation, or for pageable memory an address.
  uint64_t offset(uint64_t row, uint64_t slice) const {
    return region.address - (pageable() ? 0 : allocation->address) + row * region.pitch + slice * region.slice_pitch;
  }
  TransferEnd checked(const Extent& extent, bool written, std::optional<bool> said_to_be_device = {}) const {
    return {allocation, region.address, span_of(region, extent), written, said_to_be_device};
  }

  Region region;
  Allocation* allocation;
};

template <class Visit>
void each_row(const Extent& extent, Visit visit) {
  for (uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (uint64_t row = 0; row < extent.rows; ++row) visit(row, slice);
  }
}

std::optional<bool> says_device(cudaMemcpyKind kind, cudaMemcpyKind one_way) {
  if (kind == cudaMemcpyDefault) return std::nullopt;
  return kind == cudaMemcpyDeviceToDevice || kind == one_way;
}

void check_pitch(const Region& region, const Extent& extent, cudaError_t code) {
  if (extent.rows > 1 && extent.row_bytes > region.pitch) {
    misuse(code, fmt::format("is given rows of {} bytes but a pitch of {}", extent.row_bytes, region.pitch),
           "the width and both pitches count bytes, and a pitch is at least the width");
  }
}

void check_end(Call& call, const TransferEnd& end) {
  // Whether a graph's memory is allocated shows only when the transfer runs.
  if (end.allocation != nullptr && end.allocation->freed && call.context.heap.buffer_of(*end.allocation) != nullptr)
    return;
  auto finding = checks::host::check_transfer(end);
  if (!finding) return;
  if (finding->severity == report::Severity::kError) throw ApiError{cudaErrorInvalidValue, std::move(finding)};
  report_call(call.source(), std::move(*finding));
}

class TransferJob : public Job {
 protected:
  TransferJob(Context& context, Source source, const Extent& extent)
      : context_(context), source_(std::move(source)), extent_(extent) {}

  // The memory of a queued transfer, or of one in a graph, may have been freed since the call.
  bool still_valid(const End& end, bool written) const {
    auto finding = end.pageable() ? std::nullopt : checks::host::check_transfer(end.checked(extent_, written));
    if (finding) report_call(source_, *finding);
    return !finding;
  }

  void add_use(Effects& effects, const End& end, bool writes) const {
    if (end.pageable()) return;
    if (!context_.follows_all_memory() && !(end.allocation->host_visible() && context_.follows_host_memory())) return;
    checks::host::Use use{end.allocation, writes};
    if (span_of(end.region, extent_) == extent_.bytes()) {
      use.bytes = {end.offset(0, 0), end.offset(0, 0) + extent_.bytes()};
    } else {
      each_row(extent_, [&](uint64_t row, uint64_t slice) {
        use.bytes.add(end.offset(row, slice), end.offset(row, slice) + extent_.row_bytes);
      });
    }
    effects.footprint.push_back(std::move(use));
  }

  Context& context_;
  const Source source_;
  const Extent extent_;
};

class CopyJob final : public TransferJob {
 public:
  CopyJob(Context& context, const Copy& copy, const Source& source, bool staged)
      : TransferJob(context, source, copy.extent), to_(context, copy.to), from_(context, copy.from) {
    if (staged && from_.pageable() && !to_.pageable()) stage();
  }

  State advance(Effects& effects) override {
    const bool device_failed = context_.scheduler.device_error() != cudaSuccess;
    if (extent_.empty() || (device_failed && to_.on_host())) return State::kFinished;
    if (!still_valid(to_, true) || !still_valid(from_, false)) return State::kFinished;
    if (!from_.on_host() && to_.on_host()) announce_download();
    const engine::OriginId origin = from_.on_device() && to_.on_device() ? origin_of_source() : 0;
    each_row(extent_,
             [&](uint64_t row, uint64_t slice) { copy_row(to_.offset(row, slice), from_.offset(row, slice), origin); });

    add_use(effects, to_, true);
    add_use(effects, from_, false);
    const auto route =
        to_.on_host() || from_.on_host() ? perf::Transfer::kAcrossHostLink : perf::Transfer::kWithinDevice;
    effects.ns = perf::transfer_ns(context_.profile, route, extent_.bytes());
    return State::kFinished;
  }

 private:
  // The program may reuse a pageable source as soon as the call returns.
  void stage() {
    staged_.reserve(extent_.bytes());
    each_row(extent_, [&](uint64_t row, uint64_t slice) {
      const auto* first = static_cast<const uint8_t*>(pointer_to(from_.offset(row, slice)));
      staged_.insert(staged_.end(), first, first + extent_.row_bytes);
    });
    from_.region = {address_of(staged_.data()), extent_.row_bytes, extent_.row_bytes * extent_.rows};
  }

  void announce_download() const {
    const Region& region = from_.region;
    const uint64_t together = region.slice_pitch == region.pitch * extent_.rows ? extent_.slices : 1;
    for (uint64_t slice = 0; slice < extent_.slices; slice += together) {
      context_.suite.on_download({from_.allocation, from_.offset(0, slice), extent_.row_bytes, extent_.rows * together,
                                  region.pitch, source_.site});
    }
  }

  engine::OriginId origin_of_source() const {
    const Allocation& source = *from_.allocation;
    if (source.storage.set_prefix() == source.size) return 0;
    return context_.machine.origins().intern({&context_, source.serial, 0}, [&] {
      return engine::Origin{
          .memory = engine::describe(source), .serial = source.serial, .allocated_at = source.allocated_at};
    });
  }

  void copy_row(uint64_t to, uint64_t from, engine::OriginId origin) const {
    const uint64_t count = extent_.row_bytes;
    if (to_.pageable()) {
      if (from_.pageable()) return void(std::memmove(pointer_to(to), pointer_to(from), count));
      return from_.allocation->storage.read(from, pointer_to(to), count);
    }
    engine::Storage& target = to_.allocation->storage;
    if (from_.pageable()) return target.write(to, pointer_to(from), count);
    if (to_.on_device()) return target.copy(to, from_.allocation->storage, from, count, origin);
    from_.allocation->storage.read(from, target.bytes() + to, count);
    target.write(to, target.bytes() + to, count);  // What the host can see counts as set.
  }

  End to_, from_;
  std::vector<uint8_t> staged_;
};

class FillJob final : public TransferJob {
 public:
  FillJob(Context& context, const Fill& fill, const Source& source)
      : TransferJob(context, source, fill.extent), to_(context, fill.to), fill_(fill) {}

  State advance(Effects& effects) override {
    if (extent_.empty() || to_.pageable() || !still_valid(to_, true)) return State::kFinished;
    each_row(extent_, [&](uint64_t row, uint64_t slice) { fill_row(to_.offset(row, slice)); });
    add_use(effects, to_, true);
    effects.ns = perf::transfer_ns(context_.profile, perf::Transfer::kFill, extent_.bytes());
    return State::kFinished;
  }

 private:
  void fill_row(uint64_t offset) const {
    engine::Storage& storage = to_.allocation->storage;
    storage.fill(offset, fill_.value, extent_.row_bytes);
    if (fill_.element_bytes == 1 || fill_.value == 0) return;
    for (uint64_t at = offset; at < offset + extent_.row_bytes; at += fill_.element_bytes) {
      std::memcpy(storage.bytes() + at, &fill_.value, fill_.element_bytes);
    }
  }

  End to_;
  Fill fill_;
};

template <class Transfer>
void submit_transfer(Call& call, const Transfer& transfer, std::optional<cudaStream_t> handle, bool waits) {
  const auto stream = call.stream(handle.value_or(nullptr));
  if (transfer.extent.empty()) return;
  validate(call, transfer);
  if (!handle) call.context.captures.forbid_waiting_for(*stream);
  const Mark mark = submit(call, *stream, transfer, waits);
  if (mark && waits) call.context.scheduler.wait({&mark, 1}, call.site());
}

void require_symbol_direction(cudaMemcpyKind kind, cudaMemcpyKind one_way) {
  require(says_device(kind, one_way).value_or(true), "is given a direction that puts the variable on the host",
          cudaErrorInvalidMemcpyDirection);
}

// One end of a cudaMemcpy3D, whose positions count elements in an array and bytes elsewhere.
Region region_3d(cudaArray_t array, const cudaPitchedPtr& pitched, const cudaPos& at, const Extent& extent) {
  require(array == nullptr || pitched.ptr == nullptr, "is given both an array and a pointer for one end");
  if (array != nullptr) {
    const auto found = Array::from(array);
    return found->region({at.x * found->element_bytes(), at.y, at.z}, extent);
  }
  require(extent.slices == 1 || at.y + extent.rows <= pitched.ysize, "copies more rows than a slice has");
  const uint64_t slice_pitch = pitched.pitch * pitched.ysize;
  return {address_of(pitched.ptr) + at.x + at.y * pitched.pitch + at.z * slice_pitch, pitched.pitch, slice_pitch};
}

}  // namespace

void validate(Call& call, const Copy& copy) {
  require(static_cast<unsigned>(copy.kind) <= cudaMemcpyDefault, "is given an unknown direction",
          cudaErrorInvalidMemcpyDirection);
  if (copy.extent.empty()) return;
  const End to(call.context, copy.to), from(call.context, copy.from);
  const TransferEnd target = to.checked(copy.extent, true, says_device(copy.kind, cudaMemcpyHostToDevice));
  const TransferEnd source = from.checked(copy.extent, false, says_device(copy.kind, cudaMemcpyDeviceToHost));
  try {
    for (const Region& region : {copy.to, copy.from}) check_pitch(region, copy.extent, cudaErrorInvalidPitchValue);
    // Pageable memory first: if the direction is the wrong way round, that end is the error.
    check_end(call, from.pageable() ? source : target);
    check_end(call, from.pageable() ? target : source);
  } catch (const ApiError&) {
    for (const Allocation* allocation : {to.allocation, from.allocation}) {
      if (allocation != nullptr) call.context.suite.excuse(*allocation);
    }
    throw;
  }
  if (copy.extent.bytes() != copy.extent.row_bytes) return;
  if (auto finding = checks::host::check_overlap(target, source)) report_call(call.source(), std::move(*finding));
}

void validate(Call& call, const Fill& fill) {
  if (fill.extent.empty()) return;
  const End to(call.context, fill.to);
  try {
    check_pitch(fill.to, fill.extent, cudaErrorInvalidValue);
    check_end(call, to.checked(fill.extent, true, true));
  } catch (const ApiError&) {
    if (!to.pageable()) call.context.suite.excuse(*to.allocation);
    throw;
  }
}

void transfer(Call& call, Copy copy, std::optional<cudaStream_t> stream) {
  copy.may_reuse_source = !call.stream(stream.value_or(nullptr))->capturing.capture;
  const End to(call.context, copy.to), from(call.context, copy.from);
  const bool always_waits = to.pageable() || (to.on_host() && from.on_host());
  submit_transfer(call, copy, stream, always_waits || (!stream && !(to.on_device() && from.on_device())));
}

void transfer(Call& call, const Fill& fill, std::optional<cudaStream_t> stream) {
  submit_transfer(call, fill, stream, !stream && !End(call.context, fill.to).on_device());
}

std::unique_ptr<Job> copy_job(Context& context, const Copy& copy, const Source& source, bool staged) {
  return std::make_unique<CopyJob>(context, copy, source, staged);
}

std::unique_ptr<Job> fill_job(Context& context, const Fill& fill, const Source& source) {
  return std::make_unique<FillJob>(context, fill, source);
}

Copy linear_copy(void* to, const void* from, size_t count, cudaMemcpyKind kind) {
  return {{address_of(to)}, {address_of(from)}, {count}, kind};
}

Copy copy_to_symbol(Call& call, const void* symbol, const void* from, size_t count, size_t offset,
                    cudaMemcpyKind kind) {
  const uint64_t address = call.context.modules.variable(symbol).address;
  require_symbol_direction(kind, cudaMemcpyHostToDevice);
  return linear_copy(pointer_to(address + offset), from, count, kind);
}

Copy copy_from_symbol(Call& call, void* to, const void* symbol, size_t count, size_t offset, cudaMemcpyKind kind) {
  const uint64_t address = call.context.modules.variable(symbol).address;
  require_symbol_direction(kind, cudaMemcpyDeviceToHost);
  return linear_copy(to, pointer_to(address + offset), count, kind);
}

Copy copy_3d(const cudaMemcpy3DParms& parameters) {
  const auto& [from_array, from_at, from_pointer, to_array, to_at, to_pointer, size, kind] = parameters;
  cudaArray_t array = from_array != nullptr ? from_array : to_array;
  const Extent extent{size.width * (array != nullptr ? Array::from(array)->element_bytes() : 1), size.height,
                      size.depth};
  Copy copy{{}, {}, extent, kind, std::make_shared<cudaMemcpy3DParms>(parameters)};
  if (extent.empty()) return copy;
  copy.to = region_3d(to_array, to_pointer, to_at, extent);
  copy.from = region_3d(from_array, from_pointer, from_at, extent);
  return copy;
}

}  // namespace warpwise::runtime
