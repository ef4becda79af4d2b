// Streams and events, and the order that CUDA promises between them.
#pragma once

#include <array>
#include <chrono>
#include <map>

#include "core/commands.hpp"
#include "core/heap.hpp"
#include "core/scheduler.hpp"

namespace warpwise::core {

struct Capture;

// Launch attributes that change no result are only kept, so that the program can read them back.
using Attributes = std::map<int, std::array<std::byte, 64>>;

// A place in a graph that is being captured: the nodes that the next one will depend on.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<Handle> frontier;
};

class Stream : public Handled {
 public:
  static constexpr const char* kNoun = "a stream";

  Stream(Handles& handles, Device& device, bool blocking, std::string_view role);
  ~Stream() override;

  // Runs the command after all that is in the stream and after `after`. `awaited`: the host is about to wait for it.
  Mark enqueue(Command command, const Source& source, Marks after = {}, bool awaited = false);
  // What new work in the stream would wait for.
  Marks predecessors() const;
  bool is_legacy() const;

  Device& device;
  const uint32_t timeline;
  const bool blocking;          // It takes turns with the legacy stream.
  const std::string_view role;  // For one that the program did not create.
  int priority = 0;
  Handle context;  // In which the program created it.
  report::HostSite created_at;
  uint32_t number = 0;  // Counts the streams that the program created.
  Attributes attributes;
  CapturePoint capturing;

 private:
  void add_implicit_order(Marks& after) const;

  bool ends_with_launch_ = false;
};

struct Event : Handled {
  static constexpr const char* kNoun = "an event";

  Event(Handles& handles, Device& device) : Handled(handles), device(device) {}

  Device& device;
  bool timed = true;
  Mark recorded;
  std::chrono::steady_clock::time_point recorded_when;
  CapturePoint captured;  // If it was last recorded during a capture.
};

// The streams of one device.
struct Streams {
  explicit Streams(Device& device);

  std::shared_ptr<Stream> create(bool blocking, std::string_view role = {}) const;

  const std::shared_ptr<Stream> legacy;
  // The timelines of blocking streams with work that the legacy stream does not follow.
  std::set<uint32_t> since_legacy;
};

// Puts a command into the stream, or into its graph during a capture, and then returns null.
Mark submit(Call& call, Stream& stream, Command command, Marks after = {}, bool awaited = false);
Mark submit(Call& call, Handle stream, Command command);

void record_event(Call& call, Handle event, Handle stream);
// `what` belongs to `device`: "an event".
void require_same_device(const Stream& stream, const Device& device, std::string_view what);

}  // namespace warpwise::core
