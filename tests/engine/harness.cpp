#include "harness.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "ptx/parser.hpp"

namespace warpwise::engine::test {
namespace {

std::vector<ptx::Module> read_modules(const std::string& file) {
  std::ifstream stream(WARPWISE_PTX_FOLDER "/" + file);
  if (!stream) throw std::invalid_argument("cannot open " + file);
  return {ptx::parse(std::string(std::istreambuf_iterator<char>(stream), {}))};
}

class BlockRecorder : public BlockObserver {
 public:
  explicit BlockRecorder(Result& result) : result_(result) {}
  ~BlockRecorder() override {
    result_.accesses.insert(result_.accesses.end(), accesses_.begin(), accesses_.end());
    result_.block_barriers += barriers_;
  }

  uint32_t begin_block(uint64_t) override { return kGlobalEvents | kSharedEvents | kSyncEvents; }
  void before_access(const Access& access) override { accesses_.push_back(access); }
  void on_block_barrier() override { ++barriers_; }

 private:
  Result& result_;
  std::vector<Access> accesses_;
  unsigned barriers_ = 0;
};

class Recorder : public Observer {
 public:
  explicit Recorder(Result& result) : result_(result) {}

  std::unique_ptr<BlockObserver> watch(const Launch&) override { return std::make_unique<BlockRecorder>(result_); }
  void on_fault(const Launch&, const Fault& fault) override { result_.faults.push_back(fault); }

 private:
  Result& result_;
};

}  // namespace

std::vector<FaultKind> Result::fault_kinds() const {
  std::vector<FaultKind> kinds(faults.size());
  std::ranges::transform(faults, kinds.begin(), &Fault::kind);
  return kinds;
}

MachineOptions Harness::default_options() {
  return {.vector_path = best_vector_path(), .tracks_definedness = true, .tracks_precision = true};
}

Harness::Harness(const std::string& file, const MachineOptions& options)
    : machine_(options), program_(machine_, read_modules(file)) {}

Harness::Harness(ptx::Module module, const MachineOptions& options)
    : machine_(options), program_(machine_, {std::move(module)}) {}

const Kernel& Harness::kernel(const std::string& name) {
  const Kernel* kernel = program_.kernel(name);
  if (kernel == nullptr) throw std::invalid_argument("no kernel is named " + name);
  return *kernel;
}

Allocation& Harness::allocate(uint64_t bytes) {
  Allocation* allocation = machine_.memory().allocate(MemoryKind::kDevice, bytes, {});
  if (allocation == nullptr) throw std::bad_alloc();
  return *allocation;
}

Result Harness::run(const std::string& name, LaunchConfig config, const std::vector<uint64_t>& arguments,
                    std::vector<Observer*> observers) {
  const Kernel& entry = kernel(name);
  if (arguments.size() != entry.parameters.size()) throw std::invalid_argument("wrong number of arguments for " + name);
  config.parameters.resize(entry.parameter_bytes);
  for (size_t at = 0; at < arguments.size(); ++at) {
    const auto [offset, size] = entry.parameters[at];
    std::memcpy(&config.parameters[offset], &arguments[at], std::min<size_t>(size, sizeof(uint64_t)));
  }
  Result result;
  Recorder recorder(result);
  observers.push_back(&recorder);
  Launch launch(machine_, entry, std::move(config), std::move(observers));
  do {
    result.outcome = launch.run();
  } while (result.outcome == Outcome::kYielded);
  if (result.outcome == Outcome::kStalled) launch.give_up();
  result.error = launch.error();
  result.unsupported = launch.unsupported().description;
  return result;
}

}  // namespace warpwise::engine::test
