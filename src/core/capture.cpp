#include "core/capture.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "checks/host/pointers.hpp"
#include "core/call.hpp"
#include "core/graph.hpp"
#include "core/launch.hpp"

namespace warpwise::core {
namespace {

[[noreturn]] void invalidate(Capture& capture, Status code, const char* what, const char* help) {
  if (std::exchange(capture.invalidated, true)) fail(code);
  misuse(code, what, help);
}

[[noreturn]] void invalidate_for_call(Capture& capture) {
  invalidate(capture, Status::kStreamCaptureUnsupported, "is not allowed while a stream is being captured",
             "make the call before cudaStreamBeginCapture or after cudaStreamEndCapture");
}

Capture& intact_capture(const Stream& stream) {
  if (stream.capturing.capture->invalidated) fail(Status::kStreamCaptureInvalidated);
  return *stream.capturing.capture;
}

bool takes_turns_with_legacy_stream(const Capture& capture, const Device& device) {
  return std::ranges::any_of(capture.streams,
                             [&](const auto& stream) { return stream->blocking && &stream->device == &device; });
}

// Whether the first stream follows everything that the others captured.
bool is_joined(const Capture& capture) {
  std::unordered_set<const Node*> followed;
  std::vector<const Node*> open;
  for (Handle node : capture.streams.front()->capturing.frontier) open.push_back(&capture.graph->node(node));
  while (!open.empty()) {
    const Node* node = open.back();
    open.pop_back();
    if (followed.insert(node).second) open.insert(open.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->capturing.frontier,
                               [&](Handle node) { return followed.contains(&capture.graph->node(node)); });
  });
}

std::unordered_set<const engine::Allocation*> memory_named_in(const Graph& graph, const Buffers& buffers) {
  std::unordered_set<const engine::Allocation*> named;
  for (const auto& node : graph.nodes) {
    if (const auto* launch = std::get_if<KernelLaunch>(&node->command)) {
      std::ranges::copy(pointees_of(*launch), std::inserter(named, named.end()));
    } else if (const auto* copy = std::get_if<Copy>(&node->command)) {
      named.insert({buffers.allocation_near(copy->to.address), buffers.allocation_near(copy->from.address)});
    } else if (const auto* fill = std::get_if<Fill>(&node->command)) {
      named.insert(buffers.allocation_near(fill->to.address));
    }
  }
  return named;
}

// A stream of its own suggests that the launch is meant to run once, as when it fills a table on first use.
void report_escapes(const Capture& capture, const Graph& graph, Process& process) {
  if (capture.bystanders.empty()) return;
  const auto named = memory_named_in(graph, process.buffers);
  for (const auto& [kernel, site, in_default_stream, arguments] : capture.bystanders) {
    const auto shared =
        std::ranges::find_if(arguments, [&](const auto* allocation) { return named.contains(allocation); });
    if (shared == arguments.end()) continue;
    report::Finding finding{.kind = report::Kind::kApiMisuse,
                            .severity = in_default_stream ? report::Severity::kWarning : report::Severity::kNote,
                            .kernel = kernel->name};
    finding.message =
        fmt::format("kernel `{}` is launched during a capture but in {}, so it runs once and is not part of the graph",
                    kernel->name, in_default_stream ? "the default stream" : "a stream outside it");
    checks::host::add_note(finding, "the graph uses the same buffer, allocated at", (*shared)->allocated_at);
    finding.help = "launch it in the stream that is being captured, or before the capture if it is meant to run once";
    process.reporter.add(checks::host::about_call({}, site, std::move(finding)));
  }
}

}  // namespace

void Captures::begin(Stream& stream, std::shared_ptr<Graph> graph, CaptureMode mode) {
  require(!stream.capturing.capture, "is given a stream that is already being captured", Status::kIllegalState);
  const uint64_t id = stream.device.process.handles.next_value();
  active_.push_back(std::make_shared<Capture>(Capture{std::move(graph), {share(stream)}, mode, id}));
  stream.capturing = {active_.back()};
}

std::shared_ptr<Graph> Captures::end(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capturing.capture;
  require(capture != nullptr, "is given a stream that is not being captured", Status::kIllegalState);
  if (capture->streams.front().get() != &stream) {
    invalidate(*capture, Status::kStreamCaptureUnmatched, "is given another stream than the capture began in", "");
  }
  const bool joined = is_joined(*capture);
  for (const auto& member : std::exchange(capture->streams, {})) member->capturing = {};
  capture->ended = true;
  active_.remove(capture);

  std::shared_ptr<Graph> graph = std::move(capture->graph);
  if (capture->mode != CaptureMode::kRelaxed && capture->thread != std::this_thread::get_id()) {
    misuse(Status::kStreamCaptureWrongThread, "is called on another thread than the capture began on",
           "end it on that thread, or begin it with cudaStreamCaptureModeRelaxed");
  }
  if (capture->invalidated) fail(Status::kStreamCaptureInvalidated);
  if (!joined) {
    misuse(Status::kStreamCaptureUnjoined, "finds captured work in a stream that was never joined back",
           "record an event at the end of each side stream, and have the first stream wait for it");
  }
  report_escapes(*capture, *graph, stream.device.process);
  return graph;
}

void Captures::note_bystander(Call& call, const Stream& stream, const KernelLaunch& launch) const {
  constexpr size_t kMostKept = 256;
  for (const auto& capture : active_) {
    if (capture->thread == std::this_thread::get_id() && capture->bystanders.size() < kMostKept)
      capture->bystanders.push_back({launch.function->kernel, call.site(), !stream.role.empty(), pointees_of(launch)});
  }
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
  const auto& [capture, frontier] = event.captured;
  if (!capture) {
    if (!event.recorded) return;
    invalidate(intact_capture(stream), Status::kStreamCaptureIsolation,
               "makes a captured stream wait for an event from outside the capture",
               "wait before the capture begins, or pass cudaEventWaitExternal");
  }
  require(!capture->ended, "is given an event from a capture that has ended");
  if (!stream.capturing.capture) {
    capture->streams.push_back(share(stream));
    stream.capturing.capture = capture;
  }
  if (&intact_capture(stream) != capture.get()) {
    invalidate(*stream.capturing.capture, Status::kStreamCaptureMerge, "would merge two captures", "");
  }
  for (Handle node : frontier) {
    auto& own = stream.capturing.frontier;
    if (std::ranges::find(own, node) == own.end()) own.push_back(node);
  }
}

void Captures::forbid_legacy_stream(const Device& device) const {
  for (const auto& capture : active_) {
    if (!takes_turns_with_legacy_stream(*capture, device)) continue;
    invalidate(*capture, Status::kStreamCaptureImplicit, "uses the default stream while another is being captured",
               "put the work into the captured stream, with the Async form of the call");
  }
}

bool Captures::holds_up_legacy_stream(const Device& device) const {
  return std::ranges::any_of(active_,
                             [&](const auto& capture) { return takes_turns_with_legacy_stream(*capture, device); });
}

void Captures::forbid_in(const Stream& stream) {
  if (!stream.capturing.capture) return;
  invalidate(*stream.capturing.capture, Status::kStreamCaptureUnsupported, "cannot be captured into a graph",
             "make the call before cudaStreamBeginCapture or after cudaStreamEndCapture");
}

void Captures::forbid_any(const Device& device) const {
  for (const auto& capture : active_) {
    if (std::ranges::any_of(capture->streams, [&](const auto& stream) { return &stream->device == &device; }))
      invalidate_for_call(*capture);
  }
}

void Captures::forbid_unless_relaxed(const Call& call) const {
  if (call.thread.capture_mode == CaptureMode::kRelaxed) return;
  for (const auto& capture : active_) {
    const bool own = capture->thread == std::this_thread::get_id();
    const bool global = capture->mode == CaptureMode::kGlobal && call.thread.capture_mode == CaptureMode::kGlobal;
    if (own ? capture->mode != CaptureMode::kRelaxed : global) invalidate_for_call(*capture);
  }
}

void Captures::forbid_waiting_for(const Stream& stream) {
  if (stream.capturing.capture) invalidate_for_call(*stream.capturing.capture);
}

void Captures::forbid_waiting_for(const Event& event) {
  if (!event.captured.capture) return;
  invalidate(*event.captured.capture, Status::kCapturedEvent,
             "is given an event that was last recorded during a capture",
             "such an event only stands for an edge of the graph; record it with cudaEventRecordExternal");
}

}  // namespace warpwise::core
