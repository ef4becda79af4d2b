// Stream capture: commands become nodes of a graph, and events become its edges.
#pragma once

#include <list>

#include "runtime/streams.hpp"

namespace warpwise::runtime {

struct Capture {
  std::shared_ptr<Graph> graph;
  std::vector<std::shared_ptr<Stream>> streams;  // The first began it.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread = std::this_thread::get_id();
  uint64_t id = next_handle();
  bool invalidated = false, ended = false;
};

// A call that breaks a rule of capture fails, and the capture with it.
class Captures {
 public:
  void begin(Stream& stream, std::shared_ptr<Graph> graph, cudaStreamCaptureMode mode);
  std::shared_ptr<Graph> end(Stream& stream);

  static void add(Call& call, Stream& stream, Command command);
  static void record(Stream& stream, Event& event);
  static void wait(Stream& stream, const Event& event);

  void forbid_legacy_stream() const;
  void forbid_any() const;
  // For calls such as cudaMalloc, which a graph would not repeat.
  void forbid_unless_relaxed() const;
  static void forbid_waiting_for(const Stream& stream);
  static void forbid_waiting_for(const Event& event);

  static cudaStreamCaptureMode& thread_mode();

 private:
  std::list<std::shared_ptr<Capture>> active_;
};

}  // namespace warpwise::runtime
