// Streams, events and capture
#include "runtime/call.hpp"
#include "runtime/graph.hpp"

using namespace warpwise;
using namespace warpwise::runtime;

namespace {

constexpr int kLeastPriority = 0, kGreatestPriority = -5;

void create_stream(Call& call, cudaStream_t* handle, unsigned flags, int priority) {
  require_flags(flags, cudaStreamNonBlocking);
  const auto stream = call.context.streams.create(flags);
  stream->priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  stream->created_at = call.site();
  given(handle) = stream->hand_out();
}

void create_event(cudaEvent_t* handle, unsigned flags) {
  require_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
  const auto event = std::make_shared<Event>();
  event->flags = flags;
  given(handle) = event->hand_out();
}

// What the host must wait for until the stream, or the event, is done.
Marks awaited(Call& call, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  Captures::forbid_waiting_for(*stream);
  call.context.captures.forbid_unless_relaxed();
  return call.context.streams.predecessors(*stream);
}

Marks awaited(cudaEvent_t handle) {
  const auto event = Event::from(handle);
  Captures::forbid_waiting_for(*event);
  return event->recorded ? Marks{event->recorded} : Marks{};
}

cudaError_t query(Call& call, const Marks& marks) {
  return call.context.scheduler.poll(marks, call.site()) ? cudaSuccess : cudaErrorNotReady;
}

std::shared_ptr<Event> timer(cudaEvent_t handle) {
  auto event = Event::from(handle);
  Captures::forbid_waiting_for(*event);
  require(event->recorded != nullptr, "is given an event that was never recorded", cudaErrorInvalidResourceHandle);
  require((event->flags & cudaEventDisableTiming) == 0,
          "is given an event that was created with cudaEventDisableTiming", cudaErrorInvalidResourceHandle);
  return event;
}

void warn_of_early_reading(Call& call) {
  report_call(call.source(), {.kind = report::Kind::kMissingSync,
                              .severity = report::Severity::kWarning,
                              .message = "reads an event that the host has not waited for",
                              .help = "on a GPU this fails with cudaErrorNotReady while the work runs: call "
                                      "cudaEventSynchronize first"});
}

std::shared_ptr<Stream> capturable(Call& call, cudaStream_t handle) {
  auto stream = call.stream(handle);
  if (call.context.streams.is_legacy(*stream)) {
    misuse(cudaErrorStreamCaptureUnsupported, "cannot capture the default stream", "create a stream and capture that");
  }
  return stream;
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  const auto& capture = stream.capturing.capture;
  if (!capture) return cudaStreamCaptureStatusNone;
  return capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

void extend_frontier(CapturePoint& point, std::span<const cudaGraphNode_t> nodes) {
  for (cudaGraphNode_t node : nodes) point.frontier.push_back(point.capture->graph->node(node).handle());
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
  return serve([&](Call&) { Stream::from(stream)->destroy(); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return answer([&](Call&) {
    offer(least, kLeastPriority);
    offer(greatest, kGreatestPriority);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return serve([&](Call& call) { given(priority) = call.stream(stream)->priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return serve([&](Call& call) { given(flags) = call.stream(stream)->flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return serve([&](Call& call) { given(id) = address_of(call.stream(stream)->handle()); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return serve([&](Call& call) {
    call.stream(stream);
    given(device) = 0;
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                   const cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) { call.stream(stream)->attributes[id] = given(value); });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID id, cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) { given(value) = call.stream(stream)->attributes[id]; });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return serve([&](Call& call) { call.stream(to)->attributes = call.stream(from)->attributes; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return serve([&](Call& call) { call.context.scheduler.wait(awaited(call, stream), call.site()); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return serve([&](Call& call) { return query(call, awaited(call, stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event_handle, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, cudaEventWaitExternal);
    const auto stream = call.stream(handle);
    const auto event = Event::from(event_handle);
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
    submit(call, stream, StreamCallback{[=](cudaError_t status) { function(stream, status, argument); }});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return serve([&](Call&) { create_event(event, cudaEventDefault); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return serve([&](Call&) { create_event(event, flags); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return serve([&](Call&) { Event::from(event)->destroy(); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return serve([&](Call& call) { record_event(call, event, stream); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, cudaEventRecordExternal);
    if (flags == cudaEventRecordDefault) return record_event(call, event, stream);
    submit(call, stream, RecordEvent{Event::from(event)});
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return serve([&](Call& call) { call.context.scheduler.wait(awaited(event), call.site()); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return serve([&](Call& call) { return query(call, awaited(event)); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start_handle, cudaEvent_t stop_handle) {
  return serve([&](Call& call) {
    const auto start = timer(start_handle), stop = timer(stop_handle);
    if (!start->recorded->reached || !stop->recorded->reached) return cudaErrorNotReady;
    if (!call.context.scheduler.host_has_waited_for(stop->recorded)) warn_of_early_reading(call);
    // With no work on the device between the two, the program is timing its own code.
    std::chrono::duration<double, std::nano> elapsed(stop->recorded->ns - start->recorded->ns);
    if (elapsed.count() == 0) {
      elapsed = stop->recorded_when - start->recorded_when;
    } else {
      call.context.reporter.send(report::Remark{"the program's event timers return predicted time, not measured time"});
    }
    given(milliseconds) = std::chrono::duration<float, std::milli>(elapsed).count();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return serve(
      [&](Call& call) { call.context.captures.begin(*capturable(call, stream), std::make_shared<Graph>(), mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* /*edges*/, size_t count,
                                          cudaStreamCaptureMode mode) {
  return serve([&](Call& call) {
    const auto stream = capturable(call, handle);
    call.context.captures.begin(*stream, Graph::from(graph), mode);
    extend_frontier(stream->capturing, {dependencies, count});
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return serve([&](Call& call) {
    offer(graph, nullptr);
    const auto captured = call.context.captures.end(*call.stream(stream));
    if (graph != nullptr) *graph = captured->hand_out();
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
    point.edges.resize(point.frontier.size());
    offer(id, point.capture->id);
    offer(graph, point.capture->graph->handle());
    offer(dependencies, point.frontier.data());
    offer(edges, point.edges.data());
    offer(count, point.frontier.size());
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData* /*edges*/, size_t count, unsigned flags) {
  return serve([&](Call& call) {
    CapturePoint& point = call.stream(handle)->capturing;
    require(point.capture != nullptr, "is given a stream that is not being captured", cudaErrorIllegalState);
    const std::vector nodes(dependencies, dependencies + count);  // They may be the frontier itself.
    if (flags == cudaStreamSetCaptureDependencies) point.frontier.clear();
    extend_frontier(point, nodes);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return answer([&](Call&) { std::swap(given(mode), Captures::thread_mode()); });
}
