// Branches, calls and the ways in which a thread ends. The scheduler carries these out.
#include <algorithm>

#include "engine/execute/grid.hpp"
#include "engine/isa/runtime_calls.hpp"
#include "report/symbols.hpp"

namespace warpwise::engine {
namespace {

using Kind = ptx::Operand::Kind;

Node& end_block(Decoder& d, Control control, std::vector<Reg> inputs = {}) {
  d.take("uni");
  Node& node = d.emit(nullptr, {}, std::move(inputs), Flow::kClean);
  node.control = control;
  return node;
}

void bra(Decoder& d) {
  if (d.operand(0).kind != Kind::kLabel) d.refuse();
  end_block(d, Control::kJump).targets = {d.function.block_of_label(d.operand(0).index)};
}

void brx(Decoder& d) {
  if (!d.take("idx") || d.operand(1).kind != Kind::kLabel) d.refuse();
  Node& node = end_block(d, Control::kSwitch, {d.input(0, kTypeOf<uint32_t>)});
  for (uint32_t label : d.function.source.labels[d.operand(1).index].targets)
    node.targets.push_back(d.function.block_of_label(label));
  if (node.targets.empty()) d.refuse();
}

void call(Decoder& d) {
  d.take("uni");
  const ptx::Operand* results = d.operand(0).kind == Kind::kList ? &d.operand(0) : nullptr;
  const size_t at = results != nullptr ? 1 : 0;
  const ptx::Operand& target = d.operand(at);
  const ptx::Operand* arguments =
      at + 1 < d.operand_count() && d.operand(at + 1).kind == Kind::kList ? &d.operand(at + 1) : nullptr;
  for (const ptx::Operand* list : {results, arguments}) {
    if (list != nullptr &&
        std::ranges::any_of(list->elements, [](const auto& e) { return e.kind != Kind::kVariable; })) {
      throw Unsupported("a call that passes values in registers");
    }
  }
  FunctionContext& function = d.function;
  if (target.kind != Kind::kSymbol) {
    function.add_indirect_callees();
    end_block(d, Control::kCall, {d.input(target, kTypeOf<uint64_t>)}).caller_frame_bytes = function.frame_bytes();
    return;
  }
  if (call_runtime(d, target.name, results, arguments)) return;
  const std::optional<uint32_t> callee = function.add_callee(target.name);
  if (!callee) {
    if (call_builtin(d, target.name, results, arguments)) return;
    const bool launches = target.name.find("cudaCDP") != std::string::npos || target.name.starts_with("cuda") ||
                          target.name.starts_with("__cuda_syscall_cnp");
    throw Unsupported((launches ? "the device runtime's `" : "a call of `") + report::signature_of(target.name).name +
                      "`");
  }
  Node& node = end_block(d, Control::kCall);
  node.caller_frame_bytes = function.frame_bytes();
  node.callee = *callee;
}

void ret(Decoder& d) { end_block(d, d.function.source.is_kernel ? Control::kExit : Control::kReturn); }
void exit(Decoder& d) { end_block(d, Control::kExit); }

void trap(Decoder& d) {
  d.emit([](const Op& op, Warp& warp, LaneMask lanes) { warp.block->trap(op, warp, lanes, DeviceError::kTrap); }, {},
         {}, Flow::kClean);
  exit(d);
}

// There is no debugger or profiler to signal.
void signal(Decoder& d) { d.take("mask"); }

void refuse_to_run(const Op& op, Warp& warp, LaneMask lanes) {
  warp.block->grid->refuse(*warp.blame(op.site, lanes), op.node->text);
  warp.block->ended = true;
}

constexpr Opcode kOpcodes[] = {
    {"bra", Operation::kBranch, Cost::kBranch, bra},  {"brx", Operation::kSwitch, Cost::kBranch, brx},
    {"call", Operation::kCall, Cost::kBranch, call},  {"ret", Operation::kReturn, Cost::kBranch, ret},
    {"exit", Operation::kExit, Cost::kBranch, exit},  {"trap", Operation::kTrap, Cost::kBranch, trap},
    {"brkpt", Operation::kTrap, Cost::kBranch, trap}, {"pmevent", Operation::kHint, Cost::kFree, signal},
};

}  // namespace

Node refusal_node(std::string what, uint32_t site) {
  return {.run = refuse_to_run, .site = site, .flow = Flow::kClean, .text = std::move(what)};
}

std::span<const Opcode> control_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
