// All that a command starts runs after it, one job at a time and depth first: a grid's children in the order of its
// blocks and their calls, then its tail launches. That keeps every order that CUDA promises. It is one operation to the
// checks between streams, so races between a grid and its children, or between two children, go unseen.
#include "core/nested_work.hpp"

#include "core/launch.hpp"
#include "core/library_job.hpp"
#include "core/transfer.hpp"
#include "engine/execute/device_runtime.hpp"

namespace warpwise::core {
namespace {

struct Pending {
  Command command;
  Source source;
};

// Answers the calls of one grid. The thread that runs the launch holds the process's lock meanwhile.
class GridRuntime final : public engine::DeviceRuntime {
 public:
  explicit GridRuntime(Module& module) : module_(module), process_(module.device.process) {}

  Answer serve(const engine::RuntimeCall& request) override {
    const std::scoped_lock lock(mutex_);
    Call call(process_, thread_, "a kernel's call of the runtime");
    call.set_site(request.site);
    try {
      return answer(call, request);
    } catch (ApiError& error) {
      const bool bad_shape = error.finding && error.finding->kind == report::Kind::kInvalidLaunch;
      if (error.finding) call.report(std::move(*error.finding));
      const Status status = bad_shape ? Status::kInvalidConfiguration : error.code;
      return {static_cast<uint64_t>(last_errors_[{request.block, request.thread}] = status)};
    }
  }

  // In the order in which they are to run.
  std::vector<Pending> take_children() {
    std::vector<Pending> children;
    children.reserve(children_.size());
    for (auto& [turn, child] : children_) children.push_back(std::move(child));
    return children;
  }

 private:
  Answer answer(Call& call, const engine::RuntimeCall& request) {
    using enum engine::RuntimeFunction;
    const auto& given = request.arguments;
    switch (request.function) {
      case kGetParameterBuffer:
        return {open_launch(request)};
      case kLaunch:
        return add(request, given[1], close_launch(call, given[0]), "cudaLaunchDevice");
      case kCopy: {
        const Copy copy{{given[0]}, {given[1]}, {given[2]}, Direction::kDeviceToDevice};
        validate(call, copy);
        return add(request, given[4], copy, "cudaMemcpyAsync");
      }
      case kFill: {
        const Fill fill{{given[0]}, {given[2]}, static_cast<uint8_t>(given[1])};
        validate(call, fill);
        return add(request, given[3], fill, "cudaMemsetAsync");
      }
      case kGetLastError:
      case kPeekAtLastError:
        return take_error(request);
      case kGetDevice:
        return {0, static_cast<uint64_t>(module_.device.ordinal)};
      case kGetDeviceCount:
        return {0, process_.devices.size()};
      case kCreateHandle:
        return {0, process_.handles.next_value()};
      case kKeepAllocation:
        if (given[1] == 0) fail(Status::kMemoryAllocation);
        return {0, given[1]};
      case kSetConditional:
        call.find<Condition>(pointer_to(given[0]))->value = given[1];
        return {};
      default:
        return {};
    }
  }

  Answer add(const engine::RuntimeCall& request, uint64_t stream, Command command, std::string_view name) {
    constexpr uint64_t kTailLaunchStream = 3;
    children_.insert({{stream == kTailLaunchStream, request.block}, {std::move(command), {name, request.site}}});
    return {};
  }

  Answer take_error(const engine::RuntimeCall& request) {
    const auto found = last_errors_.find({request.block, request.thread});
    if (found == last_errors_.end()) return {};
    const Answer answer{static_cast<uint64_t>(found->second)};
    if (request.function == engine::RuntimeFunction::kGetLastError) last_errors_.erase(found);
    return answer;
  }

  // Returns the address of a buffer for the arguments.
  uint64_t open_launch(const engine::RuntimeCall& request) {
    const auto& given = request.arguments;
    const auto shape = [&](size_t at) {
      return device::Dim3{uint32_t(given[at]), uint32_t(given[at + 1]), uint32_t(given[at + 2])};
    };
    const std::string* symbol = module_.program->kernel_at(given[0]);
    Function* function = symbol != nullptr ? &module_.function(*symbol) : nullptr;
    constexpr uint64_t kMostParameterBytes = 4096;
    const engine::Allocation* buffer = process_.machine.memory().allocate(
        engine::MemoryKind::kHeap, function != nullptr ? function->kernel->parameter_bytes : kMostParameterBytes,
        request.site);
    if (buffer == nullptr) return 0;
    open_[buffer->address] = {function != nullptr ? function->handle() : Handle{}, shape(1), shape(4), given[7]};
    return buffer->address;
  }

  KernelLaunch close_launch(Call& call, uint64_t address) {
    const auto opened = open_.extract(address);
    require(!opened.empty(), "is given something that is not a buffer of parameters");
    engine::Allocation& buffer = *process_.machine.memory().find(address);
    const std::vector<uint8_t> arguments(buffer.storage.bytes(), buffer.storage.bytes() + buffer.size);
    process_.machine.memory().release(buffer, call.site());
    opened.mapped().packed_arguments = arguments;
    return prepare_launch(call, module_.device, opened.mapped());
  }

  Module& module_;
  Process& process_;
  std::mutex mutex_;
  Thread thread_;
  std::map<uint64_t, LaunchCall> open_;                          // By their buffers of parameters.
  std::multimap<std::pair<bool, uint64_t>, Pending> children_;   // By whether it is a tail launch, and by block.
  std::map<std::pair<uint64_t, uint32_t>, Status> last_errors_;  // By block and thread.
};

class NestedJob final : public Job {
 public:
  NestedJob(Device& device, Pending first) : device_(device) { stack_.push_back(std::move(first)); }

  // A loop may be waiting for the host, so it gives others a turn now and then.
  State advance(Effects& effects) override {
    constexpr unsigned kJobsInTurn = 1 << 14;
    for (unsigned done = 0; done < kJobsInTurn; ++done) {
      if (!job_ && (stack_.empty() || effects.error != Status::kSuccess || device_.health.failed()))
        return State::kFinished;
      if (!job_) start_next();
      if (!job_) continue;
      const State state = job_->advance(current_);
      if (state != State::kFinished) return done > 0 ? State::kMoved : state;
      finish_current(effects);
    }
    return State::kMoved;
  }

  void give_up(Effects& effects) override {
    if (!job_) return;
    job_->give_up(current_);
    finish_current(effects);
  }

 private:
  void push(std::vector<Pending> work) { std::move(work.rbegin(), work.rend(), std::back_inserter(stack_)); }

  void push(const Graph& graph) {
    std::vector<Pending> work;
    work.reserve(graph.conditions.size() + graph.nodes.size());
    for (const auto& condition : graph.conditions) work.push_back({Conditional{Conditional::Kind::kReset, condition}});
    for (const auto& node : graph.nodes) {
      if (node->enabled) work.push_back({node->command, node->source});
    }
    push(std::move(work));
  }

  void decide(const Conditional& node, const Source& source) {
    using enum Conditional::Kind;
    uint32_t& value = node.condition->value;
    if (node.kind == kReset) return void(value = node.condition->default_value.value_or(value));
    const size_t body = node.kind == kSwitch ? value : value != 0 ? 0 : 1;
    if (body >= node.bodies.size()) return;
    if (node.kind == kWhile) stack_.push_back({node, source});
    push(*node.bodies[body]);
  }

  void start_next() {
    auto [command, source] = std::move(stack_.back());
    stack_.pop_back();
    if (auto* launch = std::get_if<KernelLaunch>(&command)) {
      if (launch->function->calls_runtime) launch->runtime = &runtime_.emplace(launch->function->module);
      job_ = launch_job(std::move(*launch), source.site);
    } else if (const auto* copy = std::get_if<Copy>(&command)) {
      job_ = copy_job(device_, *copy, source, false);
    } else if (const auto* fill = std::get_if<Fill>(&command)) {
      job_ = fill_job(device_, *fill, source);
    } else if (auto* library = std::get_if<LibraryCall>(&command)) {
      job_ = library_job(device_, std::move(*library), source);
    } else if (const auto* child = std::get_if<ChildGraph>(&command)) {
      child->graph->sort();
      push(*child->graph);
    } else if (const auto* conditional = std::get_if<Conditional>(&command)) {
      decide(*conditional, source);
    }
  }

  void finish_current(Effects& effects) {
    job_.reset();
    if (runtime_) push(runtime_->take_children());
    runtime_.reset();
    Effects done = std::exchange(current_, {});
    effects.ns += done.ns;
    effects.error = done.error;
    effects.output += done.output;
    effects.error_output += done.error_output;
    for (checks::host::Use& use : done.footprint) {
      if (use.allocation->freed) continue;
      const auto [place, added] =
          places_.try_emplace({use.allocation->serial, use.writes, use.strength, use.site}, effects.footprint.size());
      added ? effects.footprint.push_back(std::move(use)) : effects.footprint[place->second].bytes.add(use.bytes);
    }
  }

  Device& device_;
  std::vector<Pending> stack_;  // The next is last.
  std::optional<GridRuntime> runtime_;
  std::unique_ptr<Job> job_;
  Effects current_;
  // Where the footprint has each kind of use, so that a loop does not lengthen it.
  std::map<std::tuple<uint64_t, bool, checks::host::Strength, const engine::Site*>, size_t> places_;
};

}  // namespace

std::unique_ptr<Job> nested_job(Device& device, Command command, const Source& source) {
  return std::make_unique<NestedJob>(device, Pending{std::move(command), source});
}

}  // namespace warpwise::core
