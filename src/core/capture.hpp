// Stream capture: commands become nodes of a graph, and events become its edges.
#pragma once

#include <list>

#include "core/streams.hpp"

namespace warpwise::core {

// Which threads may not make calls such as cudaMalloc meanwhile: all, the capturing one, or none.
enum class CaptureMode : int { kGlobal, kThreadLocal, kRelaxed };

// A launch that the capturing thread made in a stream outside the capture.
struct Bystander {
  const engine::Kernel* kernel = nullptr;
  report::HostSite site;
  bool in_default_stream = false;
  std::vector<const engine::Allocation*> arguments;
};

struct Capture {
  std::shared_ptr<Graph> graph;
  std::vector<std::shared_ptr<Stream>> streams;  // The first began it.
  CaptureMode mode = CaptureMode::kGlobal;
  uint64_t id = 0;
  std::thread::id thread = std::this_thread::get_id();
  bool invalidated = false, ended = false;
  std::vector<Bystander> bystanders;
};

// A call that breaks a rule of capture fails, and the capture with it.
class Captures {
 public:
  void begin(Stream& stream, std::shared_ptr<Graph> graph, CaptureMode mode);
  std::shared_ptr<Graph> end(Stream& stream);

  static void add(Call& call, Stream& stream, Command command);
  // For a launch that is not captured.
  void note_bystander(Call& call, const Stream& stream, const KernelLaunch& launch) const;
  static void record(Stream& stream, Event& event);
  static void wait(Stream& stream, const Event& event);

  void forbid_legacy_stream(const Device& device) const;
  void forbid_any(const Device& device) const;
  // For a call that cannot become a node.
  static void forbid_in(const Stream& stream);
  // Whether work in the legacy stream would have to wait for a stream that is being captured.
  bool holds_up_legacy_stream(const Device& device) const;
  // For calls such as cudaMalloc, which a graph would not repeat.
  void forbid_unless_relaxed(const Call& call) const;
  static void forbid_waiting_for(const Stream& stream);
  static void forbid_waiting_for(const Event& event);

 private:
  std::list<std::shared_ptr<Capture>> active_;
};

}  // namespace warpwise::core
