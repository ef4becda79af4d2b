// Runs the kernels of a small PTX file on the engine alone, with no nvcc, no runtime and no check.
//
//   Harness harness("memory.ptx");
//   const Allocation& out = harness.allocate(32 * sizeof(int));
//   const Result result = harness.run("fill", {.block = {32, 1, 1}}, {out.address});
//   EXPECT_EQ(download<int>(out), ...);
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/decode/program.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::engine::test {

struct Result {
  std::vector<FaultKind> fault_kinds() const;

  Outcome outcome = Outcome::kFinished;  // After kStalled, the launch was given up.
  DeviceError error = DeviceError::kNone;
  std::string unsupported;
  std::vector<Fault> faults;
  std::vector<Access> accesses;  // Of global and shared memory, block after block.
  unsigned block_barriers = 0;
};

class Harness {
 public:
  // One thread, this processor's best vector path, and both shadows.
  static MachineOptions default_options();

  // The file lies in tests/engine/ptx.
  explicit Harness(const std::string& file, const MachineOptions& options = default_options());
  explicit Harness(ptx::Module module, const MachineOptions& options = default_options());

  Machine& machine() { return machine_; }
  const Kernel& kernel(const std::string& name);

  // Device memory that nothing has written.
  Allocation& allocate(uint64_t bytes);
  template <class T>
  Allocation& upload(const std::vector<T>& values) {
    Allocation& allocation = allocate(values.size() * sizeof(T));
    allocation.storage.write(0, values.data(), allocation.size);
    return allocation;
  }

  // Each argument is cut to the size of its parameter. The observers watch beside the one that fills the Result.
  Result run(const std::string& name, LaunchConfig config, const std::vector<uint64_t>& arguments = {},
             std::vector<Observer*> observers = {});

 private:
  Machine machine_;
  Program program_;
};

template <class T>
std::vector<T> download(const Allocation& allocation) {
  std::vector<T> values(allocation.size / sizeof(T));
  allocation.storage.read(0, values.data(), values.size() * sizeof(T));
  return values;
}

// {element(0), element(1), ...}
template <class Element>
auto tabulate(int count, Element element) {
  std::vector<decltype(element(0))> values;
  values.reserve(count);
  for (int at = 0; at < count; ++at) values.push_back(element(at));
  return values;
}

}  // namespace warpwise::engine::test
