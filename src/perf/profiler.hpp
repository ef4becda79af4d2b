// Counters, predicted times and advice, behind the few calls that the runtime makes. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "device/profile.hpp"
#include "engine/execute/launch.hpp"
#include "report/launch.hpp"
#include "report/messages.hpp"

namespace warpwise::perf {

// Watches one launch. When the launch finishes, its advice goes to the profiler's sink.
class LaunchProfile : public engine::Observer {
 public:
  // Complete once the launch has finished. `predicted_ns` is what the launch adds to its stream's clock.
  virtual const report::LaunchRecord& record() const = 0;
};

class Profiler {
 public:
  // The settings' devices must be known profiles.
  Profiler(const report::Settings& settings, report::Sink& sink);
  ~Profiler();

  // The observer for one launch. `compiled_registers` is from the kernel's cubin, if it has one, and `cubins` are those
  // of its module. The profiler keeps what it learns about the kernel, which must therefore live, with the cubins,
  // until `forget_kernels`.
  std::unique_ptr<LaunchProfile> observe(const engine::Kernel& kernel, std::optional<uint32_t> compiled_registers,
                                         std::span<const std::string> cubins = {});
  void forget_kernels();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A thread's registers on this device: the cubin's, or an estimate without one or for a card that nvcc cannot target.
uint32_t registers_on(const device::Profile& profile, const engine::Kernel& kernel,
                      std::optional<uint32_t> compiled_registers);

enum class Transfer : uint8_t { kAcrossHostLink, kWithinDevice, kFill };

// What a copy or a memset adds to its stream's clock.
double transfer_ns(const device::Profile& profile, Transfer transfer, uint64_t bytes);

}  // namespace warpwise::perf
