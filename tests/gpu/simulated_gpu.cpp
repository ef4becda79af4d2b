#include "simulated_gpu.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "gpu/replay/server.hpp"

namespace warpwise::gpu {
namespace {

using namespace std::chrono_literals;

void run_grid(const Kernel& kernel, const Shape& shape) {
  for (uint64_t block = 0; block < shape.grid.volume(); ++block) kernel.run_block(shape, shape.grid.position(block));
}

class SimulatedLaunch final : public PausedLaunch {
 public:
  SimulatedLaunch(const Heap& heap, const Kernel& kernel) : heap_(heap), kernel_(kernel) {}

  Shape shape() const override { return kernel_.shape; }
  ShapeLimits limits() const override { return small_gpu(); }
  std::vector<Region> regions() const override { return regions_of(heap_.allocations(), kernel_.arguments); }

  Buffer allocate(uint64_t bytes) override { return {static_cast<char*>(std::malloc(bytes)), std::free}; }

  std::vector<Tally> run_pass(Pass pass, const std::vector<Span>& spans, double tolerance) override {
    std::vector<Tally> tallies;
    tallies.reserve(spans.size());
    for (const Span& span : spans) tallies.push_back(apply_pass(pass, span, tolerance, 0, 1));
    return tallies;
  }

  Trial run(const Shape& shape) override {
    try {
      run_grid(kernel_, shape);
    } catch (const Fault&) {
      return {Verdict::kFaults};
    }
    const double misfit = std::abs(std::log2(static_cast<double>(shape.block.volume()) / 128));
    return {Verdict::kSame, 1e5 * (1 + misfit) + 1e3 * static_cast<double>(shape.grid.volume())};
  }

  void flush_cache() override {}
  double clock_ratio() override { return 1; }

 private:
  const Heap& heap_;
  const Kernel& kernel_;
};

class ForkedProgram final : public Restartable {
 public:
  ForkedProgram(Heap& heap, const std::vector<Kernel>& kernels) : heap_(heap), kernels_(kernels) {}

  void start(const std::map<std::string, std::string>& environment) override {
    ++outcome.starts;
    outcome.ended_right = false;
    child_ = fork();
    if (child_ != 0) return;
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    _exit(run_program(heap_, kernels_) ? EXIT_SUCCESS : EXIT_FAILURE);
  }

  bool running() override {
    if (int status = 0; child_ != 0 && waitpid(child_, &status, WNOHANG) == child_) {
      outcome.ended_right = status == 0;
      child_ = 0;
    }
    return child_ != 0;
  }

  void stop() override {
    if (!running()) return;
    kill(child_, SIGKILL);
    waitpid(std::exchange(child_, 0), nullptr, 0);
  }

  Tuned outcome;

 private:
  Heap& heap_;
  const std::vector<Kernel>& kernels_;
  pid_t child_ = 0;
};

}  // namespace

ShapeLimits small_gpu() {
  ShapeLimits limits{1024, {1024, 1024, 64}, {INT32_MAX, 65535, 65535}, 49152};
  limits.resident_blocks.fill(1);
  return limits;
}

char* Heap::reserve(size_t bytes) {
  constexpr size_t kAlignment = 512;
  char* start = &bytes_[used_];
  allocations_.push_back({reinterpret_cast<uintptr_t>(start), bytes, bytes_.size() - used_ - bytes});
  used_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return start;
}

Argument pointer(const std::string& type, const void* address) {
  const char* bytes = reinterpret_cast<const char*>(&address);
  return {type, {bytes, bytes + sizeof address}};
}

std::function<void(const Shape&, device::Dim3)> for_each_thread(const std::function<void(uint64_t, uint64_t)>& body) {
  return [body](const Shape& shape, device::Dim3 block) {
    for (uint64_t y = 0; y < shape.block.y; ++y) {
      for (uint64_t x = 0; x < shape.block.x; ++x) body(block.x * shape.block.x + x, block.y * shape.block.y + y);
    }
  };
}

bool run_program(Heap& heap, const std::vector<Kernel>& kernels) {
  const std::optional<ReplayServer> server = ReplayServer::from_environment();
  for (uint64_t key = 0; key < kernels.size(); ++key) {
    const std::vector<char> before = heap.bytes();
    if (server && server->stops_at(key)) {
      server->serve(key, [&] { return std::make_unique<SimulatedLaunch>(heap, kernels[key]); });
    }
    if (heap.bytes() != before) return false;
    run_grid(kernels[key], kernels[key].shape);
  }
  return true;
}

Tuned tune(Heap& heap, const std::vector<Kernel>& kernels, double tolerance) {
  std::vector<report::LaunchRecord> launches(kernels.size());
  for (uint64_t key = 0; key < kernels.size(); ++key) launches[key].replay_key = key;
  ForkedProgram program(heap, kernels);
  tune_launches(launches, program, {.replay{tolerance}}, {.program = 60s}, [](const report::Progress&) {});
  for (const report::LaunchRecord& launch : launches) program.outcome.tunings.push_back(*launch.tuning);
  return program.outcome;
}

}  // namespace warpwise::gpu
