// The calls that a kernel makes of CUDA's runtime, to launch kernels or to steer its graph. The engine only passes them
// on, to the one of the launch's observers that is a DeviceRuntime.
#pragma once

#include <array>
#include <cstdint>

#include "engine/execute/events.hpp"

namespace warpwise::engine {

enum class RuntimeFunction : uint8_t {
  kGetParameterBuffer,
  kLaunch,
  kCopy,
  kFill,
  kGetLastError,
  kPeekAtLastError,
  kGetDevice,
  kGetDeviceCount,
  kCreateHandle,  // Of a stream or an event.
  kUseHandle,     // Records, waits for or destroys one.
  kKeepAllocation,
  kSetConditional,
};

struct RuntimeCall {
  RuntimeFunction function = RuntimeFunction::kLaunch;
  std::array<uint64_t, 8> arguments{};  // A dim3 is three of them.
  uint64_t block = 0;
  uint32_t thread = 0;
  report::HostSite site;
};

class DeviceRuntime : public Observer {
 public:
  struct Answer {
    uint64_t returned = 0;
    uint64_t stored = 0;  // Where the first argument points, for a function that gives a result there.
  };
  // Called on any of the engine's threads.
  virtual Answer serve(const RuntimeCall& call) = 0;
};

bool calls_device_runtime(const Kernel& kernel);

}  // namespace warpwise::engine
