#include "core/transfer.hpp"

#include <cstring>

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"

namespace warpwise::core {
namespace {

using checks::host::Operand;
using checks::host::Refusal;
using checks::host::Transfer;
using engine::Allocation;

Operand operand_of(Process& process, const Pitched& place, const Extent& extent, bool written) {
  Operand operand{process.machine.memory().find(place.address), place, extent, written};
  if (operand.pageable()) return operand;
  operand.unmapped = process.virtual_memory.is_reservation(*operand.allocation) &&
                     !process.virtual_memory.is_mapped(place.address, operand.span());
  operand.allocated_by_graph = operand.allocation->freed && process.buffers.buffer_of(*operand.allocation) != nullptr;
  return operand;
}

// The destination comes first.
std::array<Operand, 2> operands_of(Process& process, const Copy& copy) {
  std::array operands{operand_of(process, copy.to, copy.extent, true),
                      operand_of(process, copy.from, copy.extent, false)};
  if (copy.direction == Direction::kInferred) return operands;
  const bool both = copy.direction == Direction::kDeviceToDevice;
  operands[0].said_to_be_device = both || copy.direction == Direction::kHostToDevice;
  operands[1].said_to_be_device = both || copy.direction == Direction::kDeviceToHost;
  return operands;
}

std::array<Operand, 1> operands_of(Process& process, const Fill& fill) {
  std::array operands{operand_of(process, fill.to, fill.extent, true)};
  operands[0].said_to_be_device = true;
  return operands;
}

void request(Call& call, std::span<const Operand> operands, Status bad_pitch = Status::kInvalidValue) {
  const Refusal refusal =
      call.process.suite.on_transfer({Transfer::Stage::kRequested, call.name, call.site(), operands}).refusal;
  if (refusal != Refusal::kNone) fail(refusal == Refusal::kPitch ? bad_pitch : Status::kInvalidValue);
}

// The memory of a queued transfer, or of one in a graph, may have been freed since the call. Returns whether it may
// run.
bool announce(Process& process, const Source& source, std::span<const Operand> operands, Effects& effects) {
  auto verdict = process.suite.on_transfer({Transfer::Stage::kRunning, source.call, source.site, operands});
  effects.footprint = std::move(verdict.footprint);
  if (verdict.refusal == Refusal::kNone) process.sampling.after_transfer(operands);
  return verdict.refusal == Refusal::kNone;
}

class CopyJob final : public Job {
 public:
  CopyJob(Device& device, const Copy& copy, Source source, bool staged)
      : device_(device),
        source_(std::move(source)),
        operands_(operands_of(device.process, copy)),
        in_graph_(!copy.may_reuse_source) {
    if (staged && from_.pageable() && !to_.pageable()) stage();
  }

  State advance(Effects& effects) override {
    if (to_.extent.empty() || (device_.health.failed() && to_.on_host())) return State::kFinished;
    if (in_graph_ && outlived_host_memory()) return State::kFinished;
    if (!announce(device_.process, source_, operands_, effects)) return State::kFinished;
    const engine::OriginId origin = from_.on_device() && to_.on_device() ? origin_of_source() : 0;
    to_.extent.each_row(
        [&](uint64_t row, uint64_t slice) { copy_row(to_.offset(row, slice), from_.offset(row, slice), origin); });
    if (to_.on_device() && !from_.on_device()) device_.process.suite.unset_memory.on_upload(to_, source_.site);
    const auto route =
        to_.on_host() || from_.on_host() ? perf::Transfer::kAcrossHostLink : perf::Transfer::kWithinDevice;
    effects.ns = perf::transfer_ns(device_.profile, route, to_.extent.bytes());
    return State::kFinished;
  }

 private:
  bool outlived_host_memory() const {
    Process& process = device_.process;
    for (const Operand& operand : operands_) {
      auto finding = operand.pageable() ? process.graph_sources.judge(operand) : std::nullopt;
      if (!finding) continue;
      process.reporter.add(checks::host::about_call(source_.call, source_.site, std::move(*finding)));
      if (!to_.pageable()) process.suite.excuse(*to_.allocation);
      return true;
    }
    return false;
  }

  // The program may reuse a pageable source as soon as the call returns.
  void stage() {
    const Extent& extent = from_.extent;
    staged_.reserve(extent.bytes());
    extent.each_row([&](uint64_t row, uint64_t slice) {
      const auto* first = static_cast<const uint8_t*>(pointer_to(from_.offset(row, slice)));
      staged_.insert(staged_.end(), first, first + extent.row_bytes);
    });
    from_.place = {address_of(staged_.data()), extent.row_bytes, extent.row_bytes * extent.rows};
  }

  engine::OriginId origin_of_source() const {
    const Allocation& source = *from_.allocation;
    if (source.storage.set_prefix() == source.size) return 0;
    return device_.process.machine.origins().intern({&device_.process, source.serial, 0}, [&] {
      return engine::Origin{
          .memory = engine::describe(source), .serial = source.serial, .allocated_at = source.allocated_at};
    });
  }

  void copy_row(uint64_t to, uint64_t from, engine::OriginId origin) const {
    const uint64_t count = to_.extent.row_bytes;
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

  Device& device_;
  const Source source_;
  std::array<Operand, 2> operands_;
  Operand &to_ = operands_[0], &from_ = operands_[1];
  const bool in_graph_;
  std::vector<uint8_t> staged_;
};

class FillJob final : public Job {
 public:
  FillJob(Device& device, const Fill& fill, Source source)
      : device_(device), source_(std::move(source)), to_(operands_of(device.process, fill)[0]), fill_(fill) {}

  State advance(Effects& effects) override {
    if (fill_.extent.empty() || to_.pageable()) return State::kFinished;
    if (!announce(device_.process, source_, {&to_, 1}, effects)) return State::kFinished;
    fill_.extent.each_row([&](uint64_t row, uint64_t slice) { fill_row(to_.offset(row, slice)); });
    effects.ns = perf::transfer_ns(device_.profile, perf::Transfer::kFill, fill_.extent.bytes());
    return State::kFinished;
  }

 private:
  void fill_row(uint64_t offset) const {
    engine::Storage& storage = to_.allocation->storage;
    storage.fill(offset, fill_.value, fill_.extent.row_bytes);
    if (fill_.element_bytes == 1 || fill_.value == 0) return;
    for (uint64_t at = offset; at < offset + fill_.extent.row_bytes; at += fill_.element_bytes) {
      std::memcpy(storage.bytes() + at, &fill_.value, fill_.element_bytes);
    }
  }

  Device& device_;
  const Source source_;
  const Operand to_;
  const Fill fill_;
};

// A transfer in the legacy stream also takes its turn on each other device whose memory it touches.
std::vector<Device*> other_devices(const Stream& stream, std::span<const Operand> operands) {
  std::vector<Device*> others;
  const Process& process = stream.device.process;
  if (!stream.is_legacy() || process.devices.size() == 1) return others;
  for (const Operand& operand : operands) {
    Device* owner =
        operand.on_device() ? process.buffers.device_of(*operand.allocation, operand.place.address) : nullptr;
    if (owner != nullptr && owner != &stream.device) others.push_back(owner);
  }
  return others;
}

void wait_for_turn(Call& call, const Stream& stream, Marks ahead) {
  if (stream.is_legacy()) call.process.captures.forbid_legacy_stream(stream.device);
  std::ranges::copy(stream.predecessors(), std::back_inserter(ahead));
  call.process.scheduler.wait(ahead, stream.device.health, call.site());
}

template <class CopyOrFill>
void submit_transfer(Call& call, const CopyOrFill& command, std::optional<Handle> handle, bool waits) {
  const auto stream = call.stream(handle.value_or(nullptr));
  if (command.extent.empty()) return;
  validate(call, command);
  if (!handle) Captures::forbid_waiting_for(*stream);
  const std::vector<Device*> others = other_devices(*stream, operands_of(call.process, command));
  Marks after;
  for (const Device* other : others)
    std::ranges::copy(other->streams.legacy->predecessors(), std::back_inserter(after));
  if constexpr (std::is_same_v<CopyOrFill, Copy>) {
    if (command.returns_when_staged) wait_for_turn(call, *stream, after);
  }
  const Mark mark = submit(call, *stream, command, std::move(after), waits);
  for (const Device* other : others) other->streams.legacy->enqueue(Nothing{}, {}, {mark});
  if (mark && waits) call.process.scheduler.wait({&mark, 1}, stream->device.health, call.site());
}

}  // namespace

void validate(Call& call, const Copy& copy) {
  require(copy.direction >= Direction::kHostToHost && copy.direction <= Direction::kInferred,
          "is given an unknown direction", Status::kInvalidMemcpyDirection);
  if (copy.extent.empty()) return;
  const auto operands = operands_of(call.process, copy);
  request(call, operands, Status::kInvalidPitchValue);
  if (copy.may_reuse_source || !call.process.reporter.wants(report::Kind::kUseAfterFree)) return;
  for (const Operand& operand : operands) {
    if (operand.pageable()) call.process.graph_sources.watch(operand);
  }
}

void validate(Call& call, const Fill& fill) {
  if (!fill.extent.empty()) request(call, operands_of(call.process, fill));
}

void validate_range(Call& call, uint64_t address, uint64_t size) {
  Operand range = operand_of(call.process, {address}, {size}, false);
  range.said_to_be_device = true;
  request(call, {&range, 1});
}

void transfer(Call& call, Copy copy, std::optional<Handle> stream) {
  copy.may_reuse_source = !call.stream(stream.value_or(nullptr))->capturing.capture;
  const auto [to, from] = operands_of(call.process, copy);
  const bool always_waits =
      to.pageable() || (to.on_host() && from.on_host()) || (copy.may_reuse_any_source && !from.pageable());
  copy.returns_when_staged = !stream && to.on_device() && from.pageable();
  submit_transfer(call, copy, stream,
                  always_waits || (!stream && !copy.returns_when_staged && !(to.on_device() && from.on_device())));
}

void transfer(Call& call, const Fill& fill, std::optional<Handle> stream) {
  submit_transfer(call, fill, stream, !stream && !operands_of(call.process, fill)[0].on_device());
}

std::unique_ptr<Job> copy_job(Device& device, const Copy& copy, const Source& source, bool staged) {
  return std::make_unique<CopyJob>(device, copy, source, staged);
}

std::unique_ptr<Job> fill_job(Device& device, const Fill& fill, const Source& source) {
  return std::make_unique<FillJob>(device, fill, source);
}

}  // namespace warpwise::core
