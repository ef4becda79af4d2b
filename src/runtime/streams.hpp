// Streams and events, and the order that CUDA promises between them.
#pragma once

#include <chrono>
#include <map>
#include <thread>

#include "runtime/commands.hpp"
#include "runtime/heap.hpp"
#include "runtime/scheduler.hpp"

namespace warpwise::runtime {

class Call;
class Context;
struct Capture;

using Attributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

// A place in a graph that is being captured: the nodes that the next one will depend on.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<cudaGraphNode_t> frontier;
  std::vector<cudaGraphEdgeData> edges;  // What cudaStreamGetCaptureInfo last returned.
};

struct Stream : Handled<Stream, cudaStream_t> {
  static constexpr const char* kNoun = "a stream";

  explicit Stream(Scheduler& scheduler) : scheduler(scheduler), timeline(scheduler.open_timeline()) {}
  ~Stream() { scheduler.close_timeline(timeline); }

  bool blocking() const { return (flags & cudaStreamNonBlocking) == 0; }

  Scheduler& scheduler;
  const uint32_t timeline;
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  std::string_view role;  // For one that the program did not create.
  report::HostSite created_at;
  Attributes attributes;
  CapturePoint capturing;
};

struct Event : Handled<Event, cudaEvent_t> {
  static constexpr const char* kNoun = "an event";

  unsigned flags = cudaEventDefault;
  Mark recorded;
  std::chrono::steady_clock::time_point recorded_when;
  CapturePoint captured;  // If it was last recorded during a capture.
};

class Streams {
 public:
  explicit Streams(Context& context);

  std::shared_ptr<Stream> create(unsigned flags, std::string_view role = {});
  std::shared_ptr<Stream> find(const Call& call, cudaStream_t handle);
  bool is_legacy(const Stream& stream) const { return &stream == legacy_.get(); }

  // Runs the command after all that is in the stream and after `after`.
  Mark enqueue(Stream& stream, Command command, const Source& source, Marks after = {}, bool awaited = false);
  // What new work in the stream would wait for.
  Marks predecessors(const Stream& stream) const;

  // Whether this program can have two operations under way at once.
  bool may_overlap() const { return may_overlap_; }

 private:
  void add_implicit_order(const Stream& stream, Marks& after) const;

  Context& context_;
  std::shared_ptr<Stream> legacy_;
  std::map<std::thread::id, std::shared_ptr<Stream>> per_thread_;
  std::set<uint32_t>
      since_legacy_;  // The timelines of blocking streams with work that the legacy stream does not follow.
  bool may_overlap_;
};

// Puts a command into the stream, or into its graph during a capture, and then returns null.
Mark submit(Call& call, Stream& stream, Command command, bool awaited = false);
Mark submit(Call& call, cudaStream_t stream, Command command);

void record_event(Call& call, cudaEvent_t event, cudaStream_t stream);
void synchronize_device(Call& call);
// Waits for the device first, as cudaFree does. A null address is no error.
void free_now(Call& call, uint64_t address, Family family);

}  // namespace warpwise::runtime
