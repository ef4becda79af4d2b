#include "runtime/capture.hpp"

#include <unordered_set>

#include "runtime/call.hpp"
#include "runtime/graph.hpp"

namespace warpwise::runtime {
namespace {

[[noreturn]] void invalidate(Capture& capture, cudaError_t code, const char* what, const char* help) {
  if (std::exchange(capture.invalidated, true)) fail(code);
  misuse(code, what, help);
}

[[noreturn]] void invalidate_for_call(Capture& capture) {
  invalidate(capture, cudaErrorStreamCaptureUnsupported, "is not allowed while a stream is being captured",
             "make the call before cudaStreamBeginCapture or after cudaStreamEndCapture");
}

Capture& intact_capture(const Stream& stream) {
  if (stream.capturing.capture->invalidated) fail(cudaErrorStreamCaptureInvalidated);
  return *stream.capturing.capture;
}

// Whether the first stream follows everything that the others captured.
bool is_joined(const Capture& capture) {
  std::unordered_set<const Node*> followed;
  std::vector<const Node*> open;
  for (cudaGraphNode_t node : capture.streams.front()->capturing.frontier) open.push_back(Node::from(node).get());
  while (!open.empty()) {
    const Node* node = open.back();
    open.pop_back();
    if (followed.insert(node).second) open.insert(open.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->capturing.frontier,
                               [&](cudaGraphNode_t node) { return followed.contains(Node::from(node).get()); });
  });
}

}  // namespace

cudaStreamCaptureMode& Captures::thread_mode() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

void Captures::begin(Stream& stream, std::shared_ptr<Graph> graph, cudaStreamCaptureMode mode) {
  require(!stream.capturing.capture, "is given a stream that is already being captured", cudaErrorIllegalState);
  active_.push_back(std::make_shared<Capture>(Capture{std::move(graph), {stream.shared_from_this()}, mode}));
  stream.capturing = {active_.back()};
}

std::shared_ptr<Graph> Captures::end(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capturing.capture;
  require(capture != nullptr, "is given a stream that is not being captured", cudaErrorIllegalState);
  if (capture->streams.front().get() != &stream) {
    invalidate(*capture, cudaErrorStreamCaptureUnmatched, "is given another stream than the capture began in", "");
  }
  const bool joined = is_joined(*capture);
  for (const auto& member : std::exchange(capture->streams, {})) member->capturing = {};
  capture->ended = true;
  active_.remove(capture);

  std::shared_ptr<Graph> graph = std::move(capture->graph);
  if (capture->invalidated) fail(cudaErrorStreamCaptureInvalidated);
  if (!joined) {
    misuse(cudaErrorStreamCaptureUnjoined, "finds captured work in a stream that was never joined back",
           "record an event at the end of each side stream, and have the first stream wait for it");
  }
  return graph;
}

void Captures::add(Call& call, Stream& stream, Command command) {
  Capture& capture = intact_capture(stream);
  if (std::holds_alternative<StreamCallback>(command)) invalidate_for_call(capture);
  auto& frontier = stream.capturing.frontier;
  frontier = {capture.graph->add(std::move(command), call.source(), frontier).handle()};
}

void Captures::record(Stream& stream, Event& event) {
  intact_capture(stream);
  event.captured = stream.capturing;
}

void Captures::wait(Stream& stream, const Event& event) {
  const auto& [capture, frontier, edges] = event.captured;
  if (!capture) {
    if (!event.recorded) return;
    invalidate(intact_capture(stream), cudaErrorStreamCaptureIsolation,
               "makes a captured stream wait for an event from outside the capture",
               "wait before the capture begins, or pass cudaEventWaitExternal");
  }
  require(!capture->ended, "is given an event from a capture that has ended");
  if (!stream.capturing.capture) {
    capture->streams.push_back(stream.shared_from_this());
    stream.capturing.capture = capture;
  }
  if (&intact_capture(stream) != capture.get()) {
    invalidate(*stream.capturing.capture, cudaErrorStreamCaptureMerge, "would merge two captures", "");
  }
  for (cudaGraphNode_t node : frontier) {
    auto& own = stream.capturing.frontier;
    if (std::ranges::find(own, node) == own.end()) own.push_back(node);
  }
}

void Captures::forbid_legacy_stream() const {
  for (const auto& capture : active_) {
    if (std::ranges::none_of(capture->streams, &Stream::blocking)) continue;
    invalidate(*capture, cudaErrorStreamCaptureImplicit, "uses the default stream while another is being captured",
               "put the work into the captured stream, with the Async form of the call");
  }
}

void Captures::forbid_any() const {
  if (!active_.empty()) invalidate_for_call(*active_.front());
}

void Captures::forbid_unless_relaxed() const {
  if (thread_mode() == cudaStreamCaptureModeRelaxed) return;
  for (const auto& capture : active_) {
    const bool own = capture->thread == std::this_thread::get_id();
    const bool global = capture->mode == cudaStreamCaptureModeGlobal && thread_mode() == cudaStreamCaptureModeGlobal;
    if (own ? capture->mode != cudaStreamCaptureModeRelaxed : global) invalidate_for_call(*capture);
  }
}

void Captures::forbid_waiting_for(const Stream& stream) {
  if (stream.capturing.capture) invalidate_for_call(*stream.capturing.capture);
}

void Captures::forbid_waiting_for(const Event& event) {
  if (!event.captured.capture) return;
  invalidate(*event.captured.capture, cudaErrorCapturedEvent,
             "is given an event that was last recorded during a capture",
             "such an event only stands for an edge of the graph; record it with cudaEventRecordExternal");
}

}  // namespace warpwise::runtime
