// Everything that stands in for the one GPU of this process. One lock guards it all.
#pragma once

#include <array>
#include <mutex>

#include "device/profile.hpp"
#include "engine/execute/machine.hpp"
#include "perf/profiler.hpp"
#include "runtime/capture.hpp"
#include "runtime/heap.hpp"
#include "runtime/modules.hpp"
#include "runtime/reporter.hpp"
#include "runtime/streams.hpp"

namespace warpwise::runtime {

// What a program can set for the device. The defaults are an H100's.
struct DeviceSettings {
  std::array<size_t, 7> limits = {1024, 8650752, 8 << 20, 2, 2048, 64, 0};  // By cudaLimit.
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};

// What the program said when it created a texture or surface object.
struct TextureDescription {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
  cudaResourceViewDesc view{};
};

class Context {
 public:
  // Made on first use and never destroyed. Ends the process if the settings cannot be met.
  static Context& instance();
  static Context* existing();

  // Whether operations must tell which bytes of managed and pinned memory, or of all memory, they touch.
  bool follows_host_memory() const;
  bool follows_all_memory() const { return streams.may_overlap() && reporter.wants(report::Kind::kMissingSync); }

  std::mutex lock;
  Reporter& reporter = Reporter::instance();
  const device::Profile& profile;
  engine::Machine machine;
  checks::Suite suite{reporter.settings().checks, machine, reporter};
  checks::host::MissingSync missing_sync{machine.memory(), reporter, reporter.wants(report::Kind::kMissingSync)};
  perf::Profiler profiler{reporter.settings(), reporter};
  Scheduler scheduler{lock, suite, missing_sync};
  Heap heap{*this};
  Modules modules{*this};
  Streams streams{*this};
  Captures captures;
  DeviceSettings settings;
  std::unordered_map<uint64_t, TextureDescription> texture_descriptions;
  bool used = false;    // By any call of the API.
  bool forked = false;  // This is a child that was forked after that, and has none of the engine's threads.

 private:
  Context();
};

}  // namespace warpwise::runtime
