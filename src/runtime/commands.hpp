// What can be put into a stream. A command is a value, so a graph can keep it and run it again.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "device/shape.hpp"
#include "report/finding.hpp"
#include "runtime/cuda_api.hpp"

namespace warpwise::runtime {

struct Buffer;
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
};

struct Extent {
  uint64_t row_bytes = 0, rows = 1, slices = 1;

  uint64_t bytes() const { return row_bytes * rows * slices; }
  bool empty() const { return row_bytes == 0 || rows == 0 || slices == 0; }
};

struct Region {
  uint64_t address = 0, pitch = 0, slice_pitch = 0;
};

struct Copy {
  Region to, from;
  Extent extent;
  cudaMemcpyKind kind = cudaMemcpyDefault;
  std::shared_ptr<const cudaMemcpy3DParms> as_given;  // If it was given in that form.
  bool may_reuse_source = false;  // The program may change a pageable source once the call returns; not so in a graph.
};

struct Fill {
  Region to;
  Extent extent;
  uint32_t value = 0, element_bytes = 1;
};

struct HostCall {
  cudaHostFn_t function = nullptr;
  void* argument = nullptr;
};

struct StreamCallback {
  std::function<void(cudaError_t)> call;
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

using Command = std::variant<Nothing, KernelLaunch, Copy, Fill, HostCall, StreamCallback, ChildGraph, WaitEvent,
                             RecordEvent, AllocateMemory, FreeMemory>;

// The call that made a command.
struct Source {
  std::string_view call;
  report::HostSite site;
};

}  // namespace warpwise::runtime
