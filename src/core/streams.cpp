#include "core/streams.hpp"

#include <fmt/core.h>

#include "core/call.hpp"
#include "core/graph.hpp"
#include "core/launch.hpp"
#include "core/library_job.hpp"
#include "core/nested_work.hpp"
#include "core/transfer.hpp"

namespace warpwise::core {
namespace {

// Allocating and freeing in a stream count as writes of the whole buffer: every other use must lie between them.
class LifetimeJob final : public Job {
 public:
  LifetimeJob(std::shared_ptr<Buffer> buffer, std::optional<report::HostSite> freed_at)
      : buffer_(std::move(buffer)), freed_at_(std::move(freed_at)) {}

  State advance(Effects& effects) override {
    engine::Allocation& allocation = buffer_->allocation;
    if (freed_at_) {
      buffer_->device.process.buffers.mark_freed(*buffer_, *freed_at_);
    } else if (allocation.freed.exchange(false)) {
      allocation.storage.mark_unwritten(0, allocation.size);
    }
    effects.footprint.push_back(
        {.allocation = &allocation, .writes = true, .bytes = {0, allocation.size}, .lifetime = true});
    return State::kFinished;
  }

 private:
  std::shared_ptr<Buffer> buffer_;
  std::optional<report::HostSite> freed_at_;
};

// Fills in the operation that carries out a command.
struct Prepare {
  Process& process;
  Device& device;
  const Source& source;
  Operation& operation;

  void operator()(const Nothing&) {}
  void operator()(const ChildGraph&) {}
  void operator()(const RecordEvent&) {}
  void operator()(KernelLaunch& launch) {
    device.settings.printf_fixed |= launch.function->prints;
    device.settings.heap_fixed |= launch.function->uses_heap;
    operation.activity.kernel = launch.function->kernel;
    operation.job = launch.function->calls_runtime ? nested_job(device, std::move(launch), source)
                                                   : launch_job(std::move(launch), source.site);
  }
  void operator()(Conditional& node) { operation.job = nested_job(device, std::move(node), source); }
  void operator()(const Copy& copy) {
    if (copy.returns_when_staged) operation.activity.staged_bytes = copy.extent.bytes();
    operation.job = copy_job(device, copy, source, copy.may_reuse_source && !runs_at_once());
  }
  void operator()(const Fill& fill) { operation.job = fill_job(device, fill, source); }
  void operator()(LibraryCall& library) { operation.job = library_job(device, std::move(library), source); }
  void operator()(StreamCallback& callback) { operation.host_function = std::move(callback.call); }
  void operator()(const HostCall& host) {
    operation.host_function = [host](Status status) {
      if (status == Status::kSuccess) host.function(host.argument);
    };
  }
  void operator()(const WaitEvent& wait) {
    if (wait.event->recorded) operation.after.push_back(wait.event->recorded);
  }
  void operator()(const AllocateMemory& allocate) {
    process.buffers.take_back(*allocate.buffer);  // A graph may free on launch what its last launch left.
    process.buffers.give(allocate.buffer);
    operation.job = std::make_unique<LifetimeJob>(allocate.buffer, std::nullopt);
  }
  void operator()(const FreeMemory& free) {
    const auto buffer = process.buffers.held(free.address, Family::kDevice);
    process.buffers.take_back(*buffer);
    operation.job = std::make_unique<LifetimeJob>(buffer, source.site);
  }

  bool runs_at_once() const {
    return process.scheduler.tail(operation.activity.moment.timeline)->reached &&
           std::ranges::all_of(operation.after, [](const Mark& mark) { return mark->reached; });
  }
};

}  // namespace

Stream::Stream(Handles& handles, Device& device, bool blocking, std::string_view role)
    : Handled(handles),
      device(device),
      timeline(device.process.scheduler.open_timeline(device.health)),
      blocking(blocking),
      role(role) {}

Stream::~Stream() { device.process.scheduler.close_timeline(timeline); }

bool Stream::is_legacy() const { return this == device.streams.legacy.get(); }

void Stream::add_implicit_order(Marks& after) const {
  const Scheduler& scheduler = device.process.scheduler;
  if (is_legacy()) {
    for (const uint32_t other : device.streams.since_legacy) after.push_back(scheduler.tail(other));
  } else if (blocking) {
    after.push_back(scheduler.tail(device.streams.legacy->timeline));
  }
}

Marks Stream::predecessors() const {
  Marks marks{device.process.scheduler.tail(timeline)};
  add_implicit_order(marks);
  return marks;
}

Mark Stream::enqueue(Command command, const Source& source, Marks after, bool awaited) {
  Operation operation{.after = std::move(after)};
  operation.activity = {source.call, nullptr, source.site, role, created_at, {timeline}};
  operation.activity.awaited = awaited;
  operation.activity.stream_number = number;
  const auto* launch = std::get_if<KernelLaunch>(&command);
  operation.activity.overtakes =
      std::exchange(ends_with_launch_, launch != nullptr) && launch != nullptr && launch->dependent;
  add_implicit_order(operation.after);
  std::visit(Prepare{device.process, device, source, operation}, command);
  if (is_legacy()) {
    device.streams.since_legacy.clear();
  } else if (blocking) {
    device.streams.since_legacy.insert(timeline);
  }

  Mark mark = device.process.scheduler.enqueue(timeline, std::move(operation));
  if (const auto* child = std::get_if<ChildGraph>(&command)) return child->graph->run(*this, mark);
  if (const auto* record = std::get_if<RecordEvent>(&command)) {
    record->event->recorded = mark;
    record->event->recorded_when = std::chrono::steady_clock::now();
    record->event->captured = {};
  }
  return mark;
}

Streams::Streams(Device& device)
    : legacy(std::make_shared<Stream>(device.process.handles, device, true, checks::host::kDefaultStream)) {}

std::shared_ptr<Stream> Streams::create(bool blocking, std::string_view role) const {
  Process& process = legacy->device.process;
  process.may_overlap = true;
  return std::make_shared<Stream>(process.handles, legacy->device, blocking, role);
}

Mark submit(Call& call, Stream& stream, Command command, Marks after, bool awaited) {
  if (stream.capturing.capture) {
    Captures::add(call, stream, std::move(command));
    return nullptr;
  }
  if (stream.is_legacy()) call.process.captures.forbid_legacy_stream(stream.device);
  if (const auto* launch = std::get_if<KernelLaunch>(&command))
    call.process.captures.note_bystander(call, stream, *launch);
  return stream.enqueue(std::move(command), call.source(), std::move(after), awaited);
}

Mark submit(Call& call, Handle stream, Command command) {
  return submit(call, *call.stream(stream), std::move(command));
}

void record_event(Call& call, Handle event_handle, Handle stream_handle) {
  const auto stream = call.stream(stream_handle);
  const auto event = call.find<Event>(event_handle);
  require_same_device(*stream, event->device, "an event");
  if (stream->capturing.capture) return Captures::record(*stream, *event);
  submit(call, *stream, RecordEvent{event});
}

void require_same_device(const Stream& stream, const Device& device, std::string_view what) {
  if (&stream.device == &device) return;
  misuse(
      Status::kInvalidResourceHandle,
      fmt::format("is given {} for device {}, but a stream of device {}", what, device.ordinal, stream.device.ordinal),
      "streams, events and kernels belong to the device that was current when they were made: call cudaSetDevice "
      "first");
}

}  // namespace warpwise::core
