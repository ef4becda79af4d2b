#include "perf/profiler.hpp"

#include <algorithm>

#include "device/occupancy.hpp"

namespace warpwise::perf {
namespace {

class Recorder final : public LaunchProfile {
 public:
  void finish(const engine::Launch& launch) override {
    record_ = {.kernel = launch.kernel().name, .grid = launch.config().grid, .block = launch.config().block};
    record_.engine_cpu_seconds = launch.cpu_seconds();
  }
  const report::LaunchRecord& record() const override { return record_; }

 private:
  report::LaunchRecord record_;
};

}  // namespace

struct Profiler::State {};

Profiler::Profiler(const report::Settings& /*settings*/, report::Sink& /*sink*/) {}
Profiler::~Profiler() = default;

std::unique_ptr<LaunchProfile> Profiler::observe(const engine::Kernel& /*kernel*/,
                                                 std::optional<uint32_t> /*compiled_registers*/) {
  return std::make_unique<Recorder>();
}

void Profiler::forget_kernels() {}

uint32_t registers_on(const device::Profile& profile, const engine::Kernel& kernel,
                      std::optional<uint32_t> compiled_registers) {
  if (compiled_registers && profile.architecture.targeted_by_nvcc()) return *compiled_registers;
  return std::min(kernel.live_registers, 16U);
}

double transfer_ns(const device::Profile& /*profile*/, Transfer /*transfer*/, uint64_t bytes) { return bytes / 50.0; }

}  // namespace warpwise::perf
