#include "runtime/streams.hpp"

#include "ptx/binary.hpp"
#include "runtime/call.hpp"
#include "runtime/graph.hpp"
#include "runtime/launch.hpp"
#include "runtime/transfer.hpp"

namespace warpwise::runtime {
namespace {

// Only a non-blocking stream can overtake work that was queued before the stream existed.
bool can_create_non_blocking_streams() {
  try {
    return std::ranges::any_of(ptx::inspect_binary("/proc/self/exe").imports,
                               [](const std::string& name) { return name.starts_with("cudaStreamCreateWith"); });
  } catch (const ptx::Error&) {
    return true;
  }
}

// Allocating and freeing in a stream count as writes of the whole buffer: every other use must lie between them.
class LifetimeJob final : public Job {
 public:
  LifetimeJob(std::shared_ptr<Buffer> buffer, std::optional<report::HostSite> freed_at)
      : buffer_(std::move(buffer)), freed_at_(std::move(freed_at)) {}

  State advance(Effects& effects) override {
    engine::Allocation& allocation = buffer_->allocation;
    if (freed_at_) {
      buffer_->heap.mark_freed(*buffer_, *freed_at_);
    } else if (allocation.freed.exchange(false)) {
      allocation.storage.mark_unwritten(0, allocation.size);
    }
    effects.footprint.push_back({&allocation, true, {0, allocation.size}});
    return State::kFinished;
  }

 private:
  std::shared_ptr<Buffer> buffer_;
  std::optional<report::HostSite> freed_at_;
};

// Fills in the operation that carries out a command.
struct Prepare {
  Context& context;
  const Source& source;
  Operation& operation;

  void operator()(const Nothing&) {}
  void operator()(const ChildGraph&) {}
  void operator()(const RecordEvent&) {}
  void operator()(KernelLaunch& launch) {
    operation.activity.kernel = launch.function->kernel;
    operation.job = launch_job(context, std::move(launch), source.site);
  }
  void operator()(const Copy& copy) {
    operation.job = copy_job(context, copy, source, copy.may_reuse_source && !runs_at_once());
  }
  void operator()(const Fill& fill) { operation.job = fill_job(context, fill, source); }
  void operator()(StreamCallback& callback) { operation.host_function = std::move(callback.call); }
  void operator()(const HostCall& host) {
    operation.host_function = [host](cudaError_t status) {
      if (status == cudaSuccess) host.function(host.argument);
    };
  }
  void operator()(const WaitEvent& wait) {
    if (wait.event->recorded) operation.after.push_back(wait.event->recorded);
  }
  void operator()(const AllocateMemory& allocate) {
    context.heap.take_back(*allocate.buffer);  // A graph may free on launch what its last launch left.
    context.heap.give(allocate.buffer);
    operation.job = std::make_unique<LifetimeJob>(allocate.buffer, std::nullopt);
  }
  void operator()(const FreeMemory& free) {
    const auto buffer = context.heap.held(free.address, Family::kDevice);
    context.heap.take_back(*buffer);
    operation.job = std::make_unique<LifetimeJob>(buffer, source.site);
  }

  bool runs_at_once() const {
    return context.scheduler.tail(operation.activity.moment.timeline)->reached &&
           std::ranges::all_of(operation.after, [](const Mark& mark) { return mark->reached; });
  }
};

}  // namespace

Streams::Streams(Context& context)
    : context_(context), legacy_(create(cudaStreamDefault, checks::host::kDefaultStream)) {
  may_overlap_ = can_create_non_blocking_streams();
}

std::shared_ptr<Stream> Streams::create(unsigned flags, std::string_view role) {
  auto stream = std::make_shared<Stream>(context_.scheduler);
  stream->flags = flags;
  stream->role = role;
  may_overlap_ = true;
  return stream;
}

std::shared_ptr<Stream> Streams::find(const Call& call, cudaStream_t handle) {
  if (handle == nullptr) handle = call.per_thread_default ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return legacy_;
  if (handle != cudaStreamPerThread) return Stream::from(handle);
  std::shared_ptr<Stream>& stream = per_thread_[std::this_thread::get_id()];
  if (!stream) stream = create(cudaStreamDefault, "its thread's own default stream");
  return stream;
}

void Streams::add_implicit_order(const Stream& stream, Marks& after) const {
  if (is_legacy(stream)) {
    for (const uint32_t timeline : since_legacy_) after.push_back(context_.scheduler.tail(timeline));
  } else if (stream.blocking()) {
    after.push_back(context_.scheduler.tail(legacy_->timeline));
  }
}

Marks Streams::predecessors(const Stream& stream) const {
  Marks marks{context_.scheduler.tail(stream.timeline)};
  add_implicit_order(stream, marks);
  return marks;
}

Mark Streams::enqueue(Stream& stream, Command command, const Source& source, Marks after, bool awaited) {
  Operation operation{.after = std::move(after)};
  operation.activity = {source.call, nullptr, source.site, stream.role, stream.created_at, {stream.timeline}};
  operation.activity.awaited = awaited;
  add_implicit_order(stream, operation.after);
  std::visit(Prepare{context_, source, operation}, command);
  if (is_legacy(stream)) {
    since_legacy_.clear();
  } else if (stream.blocking()) {
    since_legacy_.insert(stream.timeline);
  }

  Mark mark = context_.scheduler.enqueue(stream.timeline, std::move(operation));
  if (const auto* child = std::get_if<ChildGraph>(&command)) return child->graph->run(context_, stream, mark);
  if (const auto* record = std::get_if<RecordEvent>(&command)) {
    record->event->recorded = mark;
    record->event->recorded_when = std::chrono::steady_clock::now();
    record->event->captured = {};
  }
  return mark;
}

Mark submit(Call& call, Stream& stream, Command command, bool awaited) {
  Context& context = call.context;
  if (stream.capturing.capture) {
    context.captures.add(call, stream, std::move(command));
    return nullptr;
  }
  if (context.streams.is_legacy(stream)) context.captures.forbid_legacy_stream();
  return context.streams.enqueue(stream, std::move(command), call.source(), {}, awaited);
}

Mark submit(Call& call, cudaStream_t stream, Command command) {
  return submit(call, *call.stream(stream), std::move(command));
}

void record_event(Call& call, cudaEvent_t event, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  if (stream->capturing.capture) return Captures::record(*stream, *Event::from(event));
  submit(call, *stream, RecordEvent{Event::from(event)});
}

void free_now(Call& call, uint64_t address, Family family) {
  if (address == 0) return;
  Heap& heap = call.context.heap;
  call.context.captures.forbid_unless_relaxed();
  const auto buffer = heap.held(address, family);
  synchronize_device(call);
  heap.take_back(*buffer);
  heap.mark_freed(*buffer, call.site());
}

void synchronize_device(Call& call) { call.context.scheduler.wait(call.context.scheduler.tails(), call.site()); }

}  // namespace warpwise::runtime
