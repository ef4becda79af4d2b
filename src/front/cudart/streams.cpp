// Streams, events and capture
#include <bit>

#include "core/graph.hpp"
#include "front/cudart/api.hpp"

using namespace warpwise;
using namespace warpwise::cudart;

namespace {

constexpr int kLeastPriority = 0, kGreatestPriority = -5;

void create_stream(Call& call, cudaStream_t* handle, unsigned flags, int priority) {
  require_flags(flags, cudaStreamNonBlocking);
  const auto stream = call.device().streams.create(flags != cudaStreamNonBlocking);
  stream->priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  stream->created_at = call.site();
  stream->number = ++call.process.created_streams;
  stream->context = call.context().handle();
  given(handle) = call.hand_out(stream);
}

void create_event(Call& call, cudaEvent_t* handle, unsigned flags) {
  require_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
  require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0,
          "is given cudaEventInterprocess without cudaEventDisableTiming");
  const auto event = call.make<Event>(call.device());
  event->timed = (flags & cudaEventDisableTiming) == 0;
  given(handle) = call.hand_out(event);
}

// What the host must wait for until a stream or an event is done, and the device whose error it then learns.
struct Work {
  Marks marks;
  Device& device;
};

Work work_in(Call& call, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  Captures::forbid_waiting_for(*stream);
  call.process.captures.forbid_unless_relaxed(call);
  // Work in a blocking stream follows the legacy stream's, but waiting for an idle one does not wait for that.
  return {stream->is_legacy() ? stream->predecessors() : Marks{call.process.scheduler.tail(stream->timeline)},
          stream->device};
}

Work work_before(Call& call, cudaEvent_t handle) {
  const auto event = call.find<Event>(handle);
  Captures::forbid_waiting_for(*event);
  call.process.captures.forbid_unless_relaxed(call);
  return {event->recorded ? Marks{event->recorded} : Marks{}, event->device};
}

void wait_for(Call& call, const Work& work) {
  call.process.scheduler.wait(work.marks, work.device.health, call.site());
  work.device.heap.trim_pools();
}

Status query(Call& call, const Work& work) {
  return call.process.scheduler.poll(work.marks, work.device.health, call.site()) ? Status::kSuccess
                                                                                  : Status::kNotReady;
}

std::shared_ptr<Event> timer(Call& call, cudaEvent_t handle) {
  auto event = call.find<Event>(handle);
  Captures::forbid_waiting_for(*event);
  require(event->recorded != nullptr, "is given an event that was never recorded", Status::kInvalidResourceHandle);
  require(event->timed, "is given an event that was created with cudaEventDisableTiming",
          Status::kInvalidResourceHandle);
  return event;
}

void warn_of_early_reading(Call& call) {
  call.report({.kind = report::Kind::kMissingSync,
               .severity = report::Severity::kWarning,
               .message = "reads an event that the host has not waited for",
               .help = "on a GPU this fails with cudaErrorNotReady while the work runs: call "
                       "cudaEventSynchronize first"});
}

std::shared_ptr<Stream> capturable(Call& call, cudaStream_t handle) {
  auto stream = call.stream(handle);
  if (stream->is_legacy()) {
    misuse(Status::kStreamCaptureUnsupported, "cannot capture the default stream", "create a stream and capture that");
  }
  return stream;
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  if (stream.is_legacy() && stream.device.process.captures.holds_up_legacy_stream(stream.device))
    fail(Status::kStreamCaptureImplicit);  // A way to ask whether it may be used.
  const auto& capture = stream.capturing.capture;
  if (!capture) return cudaStreamCaptureStatusNone;
  return capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

void require_capture(const Stream& stream) {
  require(stream.capturing.capture != nullptr, "is given a flag for external events outside a capture",
          Status::kIllegalState);
}

void extend_frontier(CapturePoint& point, std::span<const cudaGraphNode_t> nodes) {
  for (cudaGraphNode_t node : nodes) point.frontier.push_back(point.capture->graph->node(node).handle());
}

// Valid until the thread asks again.
const cudaGraphEdgeData* default_edges(size_t count) {
  thread_local std::vector<cudaGraphEdgeData> edges;
  if (edges.size() < count) edges.resize(count);
  return edges.data();
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return serve([&](Call& call) { create_stream(call, stream, cudaStreamDefault, 0); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return serve([&](Call& call) { create_stream(call, stream, flags, 0); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return serve([&](Call& call) { create_stream(call, stream, flags, priority); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return serve([&](Call& call) { call.find<Stream>(stream)->destroy(); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return serve_despite_errors([&](Call&) {
    offer(least, kLeastPriority);
    offer(greatest, kGreatestPriority);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return serve([&](Call& call) { given(priority) = call.stream(stream)->priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return serve(
      [&](Call& call) { given(flags) = call.stream(stream)->blocking ? cudaStreamDefault : cudaStreamNonBlocking; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return serve([&](Call& call) { given(id) = call.stream(stream)->handle().value; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return serve([&](Call& call) { given(device) = call.stream(stream)->device.ordinal; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                   const cudaLaunchAttributeValue* value) {
  return serve(
      [&](Call& call) { call.stream(stream)->attributes[id] = std::bit_cast<Attributes::mapped_type>(given(value)); });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID id, cudaLaunchAttributeValue* value) {
  return serve(
      [&](Call& call) { given(value) = std::bit_cast<cudaLaunchAttributeValue>(call.stream(stream)->attributes[id]); });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return serve([&](Call& call) { call.stream(to)->attributes = call.stream(from)->attributes; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return serve([&](Call& call) { wait_for(call, work_in(call, stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return serve([&](Call& call) { return query(call, work_in(call, stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event_handle, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, cudaEventWaitExternal);
    const auto stream = call.stream(handle);
    const auto event = call.find<Event>(event_handle);
    if (flags == cudaEventWaitExternal) require_capture(*stream);
    if (flags == cudaEventWaitDefault && (stream->capturing.capture || event->captured.capture)) {
      Captures::wait(*capturable(call, handle), *event);
    } else {
      submit(call, *stream, WaitEvent{event});
    }
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
  return serve([&](Call& call) { submit(call, stream, HostCall{&given(function), argument}); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* argument, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    given(function);
    submit(call, stream,
           StreamCallback{[=](Status status) { function(stream, static_cast<cudaError_t>(status), argument); }});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return serve([&](Call& call) { create_event(call, event, cudaEventDefault); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return serve([&](Call& call) { create_event(call, event, flags); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return serve([&](Call& call) { call.find<Event>(event)->destroy(); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return serve([&](Call& call) { record_event(call, event, stream); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, cudaEventRecordExternal);
    if (flags == cudaEventRecordDefault) return record_event(call, event, stream);
    require_capture(*call.stream(stream));
    submit(call, stream, RecordEvent{call.find<Event>(event)});
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return serve([&](Call& call) { wait_for(call, work_before(call, event)); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return serve([&](Call& call) { return query(call, work_before(call, event)); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start_handle, cudaEvent_t stop_handle) {
  return serve([&](Call& call) {
    const auto start = timer(call, start_handle), stop = timer(call, stop_handle);
    require(&start->device == &stop->device, "is given events of two devices", Status::kInvalidResourceHandle);
    if (!start->recorded->reached || !stop->recorded->reached) return Status::kNotReady;
    if (!call.process.scheduler.host_has_waited_for(stop->recorded)) warn_of_early_reading(call);
    // With no work on the device between the two, the program is timing its own code.
    std::chrono::duration<double, std::nano> elapsed(stop->recorded->ns - start->recorded->ns);
    if (elapsed.count() == 0) {
      elapsed = stop->recorded_when - start->recorded_when;
    } else {
      call.process.reporter.send(report::Remark{"the program's event timers return predicted time, not measured time"});
    }
    given(milliseconds) = std::chrono::duration<float, std::milli>(elapsed).count();
    return Status::kSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return serve([&](Call& call) {
    call.process.captures.begin(*capturable(call, stream), call.make<Graph>(), static_cast<CaptureMode>(mode));
  });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* /*edges*/, size_t count,
                                          cudaStreamCaptureMode mode) {
  return serve([&](Call& call) {
    const auto stream = capturable(call, handle);
    call.process.captures.begin(*stream, call.find<Graph>(graph), static_cast<CaptureMode>(mode));
    extend_frontier(stream->capturing, {dependencies, count});
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return serve([&](Call& call) {
    offer(graph, nullptr);
    const auto captured = call.process.captures.end(*call.stream(stream));
    if (graph != nullptr) *graph = call.hand_out(captured);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return serve([&](Call& call) { given(status) = capture_status(*call.stream(stream)); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  return serve([&](Call& call) {
    const auto stream = call.stream(handle);
    given(status) = capture_status(*stream);
    CapturePoint& point = stream->capturing;
    if (!point.capture) return;
    offer(id, point.capture->id);
    offer(graph, point.capture->graph->handle());
    offer(dependencies, reinterpret_cast<const cudaGraphNode_t*>(point.frontier.data()));
    offer(edges, default_edges(point.frontier.size()));
    offer(count, point.frontier.size());
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData* /*edges*/, size_t count, unsigned flags) {
  return serve([&](Call& call) {
    CapturePoint& point = call.stream(handle)->capturing;
    require(point.capture != nullptr, "is given a stream that is not being captured", Status::kIllegalState);
    const std::vector nodes(dependencies, dependencies + count);  // They may be the frontier itself.
    if (flags == cudaStreamSetCaptureDependencies) point.frontier.clear();
    extend_frontier(point, nodes);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return serve_despite_errors([&](Call& call) {
    const auto wanted = static_cast<CaptureMode>(given(mode));
    *mode = static_cast<cudaStreamCaptureMode>(std::exchange(call.thread.capture_mode, wanted));
  });
}
