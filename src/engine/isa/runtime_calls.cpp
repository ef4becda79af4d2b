#include "engine/isa/runtime_calls.hpp"

#include <algorithm>

#include "engine/execute/access.hpp"
#include "engine/execute/device_runtime.hpp"
#include "engine/execute/grid.hpp"

namespace warpwise::engine {
namespace {

using enum RuntimeFunction;

struct RuntimeEntry {
  std::string_view name;
  RuntimeFunction function;
  uint32_t stored_bytes = 0;
};

constexpr std::string_view kRuntimePrefix = "__cudaCDP2";
constexpr RuntimeEntry kRuntimeEntries[] = {
    {"GetParameterBufferV2", kGetParameterBuffer},
    {"LaunchDeviceV2", kLaunch},
    {"MemcpyAsync", kCopy},
    {"MemsetAsync", kFill},
    {"GetLastError", kGetLastError},
    {"PeekAtLastError", kPeekAtLastError},
    {"GetDevice", kGetDevice, 4},
    {"GetDeviceCount", kGetDeviceCount, 4},
    {"StreamCreateWithFlags", kCreateHandle, 8},
    {"EventCreateWithFlags", kCreateHandle, 8},
    {"StreamDestroy", kUseHandle},
    {"StreamWaitEvent", kUseHandle},
    {"EventRecord", kUseHandle},
    {"EventRecordWithFlags", kUseHandle},
    {"EventDestroy", kUseHandle},
    {"Malloc", kKeepAllocation, 8},
    {"Free", kUseHandle},
    {"cudaGraphSetConditional", kSetConditional},
};

const RuntimeEntry* runtime_entry(std::string_view name) {
  const bool prefixed = name.starts_with(kRuntimePrefix);
  if (!prefixed && !name.starts_with("cuda")) return nullptr;
  if (prefixed) name.remove_prefix(kRuntimePrefix.size());
  if (name.ends_with("_ptsz")) name.remove_suffix(std::string_view("_ptsz").size());
  const auto* found = std::ranges::find(kRuntimeEntries, name, &RuntimeEntry::name);
  return found != std::end(kRuntimeEntries) ? found : nullptr;
}

void run_runtime_call(const Op& op, Warp& warp, LaneMask lanes) {
  const RuntimeEntry& entry = kRuntimeEntries[op.node->mode];
  Block& block = *warp.block;
  DeviceRuntime* runtime = nullptr;
  for (Observer* observer : block.grid->observers) {
    if (runtime == nullptr) runtime = dynamic_cast<DeviceRuntime*>(observer);
  }
  if (runtime == nullptr) {
    block.grid->refuse(*warp.blame(op.site, lanes), "a call of the device runtime in this launch");
    block.ended = true;
    return;
  }
  ++block.effects;
  for (unsigned lane : EachLane(lanes)) {
    RuntimeCall call{entry.function, {}, block.index, warp.index * kLanes + lane};
    call.site = line_of(warp.blame(op.site, lane_bit(lane)));
    for (size_t i = 0; i < op.node->inputs.size(); ++i) call.arguments[i] = warp.read(op.node->inputs[i], lane);
    const DeviceRuntime::Answer answer = runtime->serve(call);
    if (entry.stored_bytes != 0) {
      Request request{AccessKind::kStore, Space::kGeneric, entry.stored_bytes, lane_bit(lane), {}};
      request.addresses[lane] = call.arguments[0];
      Data data;
      data[lane].put(0, entry.stored_bytes, {answer.stored});
      store_data(op, warp, request, data);
    }
    warp.write(op.node->outputs[0], lane, answer.returned);
  }
}

}  // namespace

report::HostSite line_of(const Site* site) {
  return [site]() -> std::optional<report::Location> {
    const std::vector<report::Location> lines = site->user_lines();
    return lines.empty() ? std::nullopt : std::optional(lines.front());
  };
}

bool calls_device_runtime(const Kernel& kernel) {
  return std::ranges::any_of(kernel.code->nodes, [](const Node& node) { return node.run == run_runtime_call; });
}

bool call_runtime(Decoder& d, std::string_view name, const ptx::Operand* results, const ptx::Operand* arguments) {
  const RuntimeEntry* entry = runtime_entry(name);
  // The program links NVIDIA's code for the others, of which only the texts of errors need no GPU.
  if (entry == nullptr && name.starts_with(kRuntimePrefix) && !name.starts_with("__cudaCDP2GetError"))
    throw Unsupported("a kernel's call of `cuda" + std::string(name.substr(kRuntimePrefix.size())) + "`");
  if (entry == nullptr) return false;
  const std::span<const ptx::Operand> given =
      arguments != nullptr ? arguments->elements : std::span<const ptx::Operand>{};
  // These use the heap of malloc, whose pointer then takes the place of the size.
  if (entry->name == "Free" && !call_builtin(d, "free", nullptr, arguments)) return false;
  if (entry->name == "Malloc") {
    if (given.size() != 2) return false;
    ptx::Operand size = *arguments;
    size.elements = {given[1]};
    call_builtin(d, "malloc", &size, &size);
  }

  std::vector<Reg> inputs;
  for (const ptx::Operand& argument : given) {
    const ptx::Variable& variable = d.function.source.variables[argument.index];
    const Type type = variable.type.bits >= 32 ? variable.type : kTypeOf<uint32_t>;
    Address address = d.function.address_of(argument);
    for (uint64_t at = 0; at < variable.size; at += type.bits / 8, address.displacement += type.bits / 8) {
      if (inputs.size() == RuntimeCall{}.arguments.size()) return false;
      inputs.push_back(d.temporary(type.bits));
      emit_load(d, address, type, {inputs.back()});
    }
  }
  const ptx::Operand* result = results != nullptr && !results->elements.empty() ? results->elements.data() : nullptr;
  const Type type = result != nullptr ? d.function.source.variables[result->index].type : kTypeOf<uint32_t>;
  const std::vector<Reg> outputs{d.temporary(type.bits)};
  Node& node = d.emit(run_runtime_call, outputs, inputs, Flow::kMemory);
  node.steering = (1U << inputs.size()) - 1;
  node.mode = entry - kRuntimeEntries;
  if (result != nullptr) emit_store(d, d.function.address_of(*result), type, outputs);
  return true;
}

}  // namespace warpwise::engine
