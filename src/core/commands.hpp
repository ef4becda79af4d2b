// What can be put into a stream. A command is a value, so a graph can keep it and run it again.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "checks/host/transfer.hpp"
#include "core/error.hpp"
#include "core/library_command.hpp"
#include "device/shape.hpp"

namespace warpwise::core {

struct Buffer;
struct Condition;
struct Event;
struct Function;
struct Graph;

struct Nothing {};

struct KernelLaunch {
  Function* function = nullptr;
  device::Dim3 grid, block;
  uint64_t dynamic_shared_bytes = 0;
  std::vector<uint8_t> parameters;
  bool cooperative = false;
  const void* named_by = nullptr;  // The address or the handle that the program gave for the kernel.
  std::optional<device::Dim3> cluster;
  bool dependent = false;               // It may start before the launch ahead of it has ended.
  engine::Observer* runtime = nullptr;  // While it runs: what answers its calls of the device runtime.
};

using checks::host::Extent;
using checks::host::Pitched;

// Where the program says that a copy's ends are.
enum class Direction : int { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice, kInferred };

struct Copy {
  Pitched to, from;
  Extent extent;
  Direction direction = Direction::kInferred;
  std::any as_given;              // In the words of the program's API, if the above do not say it all.
  bool may_reuse_source = false;  // The program may change a pageable source once the call returns; not so in a graph.
  bool may_reuse_any_source = false;
  bool returns_when_staged = false;  // Its call waits for the stream, but not for the copy itself.
};

struct Fill {
  Pitched to;
  Extent extent;
  uint32_t value = 0, element_bytes = 1;
};

struct HostCall {
  void (*function)(void*) = nullptr;
  void* argument = nullptr;
};

struct StreamCallback {
  std::function<void(Status)> call;
};

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

struct WaitEvent {
  std::shared_ptr<Event> event;
};

struct RecordEvent {
  std::shared_ptr<Event> event;
};

struct AllocateMemory {
  std::shared_ptr<Buffer> buffer;
};

struct FreeMemory {
  uint64_t address = 0;
};

// A node that runs one of its bodies, or none, as its condition says by then.
struct Conditional {
  enum class Kind : uint8_t { kIf, kWhile, kSwitch, kReset };  // The last gives the condition its default value.

  Kind kind = Kind::kIf;
  std::shared_ptr<Condition> condition;
  std::vector<std::shared_ptr<Graph>> bodies;
  std::any as_given;  // What the program's API has handed out for the bodies.
};

using Command = std::variant<Nothing, KernelLaunch, Copy, Fill, HostCall, StreamCallback, ChildGraph, WaitEvent,
                             RecordEvent, AllocateMemory, FreeMemory, LibraryCall, Conditional>;

// The call that made a command.
struct Source {
  std::string_view call;
  report::HostSite site;
};

}  // namespace warpwise::core
