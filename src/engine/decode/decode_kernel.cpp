#include "engine/decode/decode_kernel.hpp"

#include <algorithm>
#include <functional>

#include "engine/decode/decode_function.hpp"
#include "engine/execute/suspect_values.hpp"
#include "report/symbols.hpp"

namespace warpwise::engine {

std::unique_ptr<Kernel> decode_kernel(Program& program, const Program::Symbol& entry) {
  auto kernel = std::make_unique<Kernel>();
  report::Signature signature = report::signature_of(entry.function->name);
  kernel->name = std::move(signature.name);
  kernel->parameter_types = std::move(signature.parameters);
  kernel->module = entry.module;
  kernel->entry = entry.function;
  kernel->code = std::make_unique<Code>();
  KernelBuilder(program, *kernel).build(entry);
  return kernel;
}

KernelBuilder::KernelBuilder(Program& program, Kernel& kernel)
    : CodeBuilder(kernel, program.machine().options()), program(program) {}

uint32_t KernelBuilder::routine(const Program::Symbol& function) {
  const auto [entry, added] = code.routine_at.try_emplace(function.address, functions_.size());
  if (added) {
    functions_.push_back(&function);
    code.routines.emplace_back();
  }
  return entry->second;
}

uint32_t KernelBuilder::new_site(const ptx::Module& module, const ptx::Function& function,
                                 const ptx::Instruction& instruction) {
  Site site{.index = static_cast<uint32_t>(kernel.sites.size()),
            .module = &module,
            .function = &function,
            .instruction = &instruction};
  for (int32_t at = instruction.source; at >= 0 && !site.has_user_line; at = module.lines[at].inlined_at) {
    const auto [entry, added] = user_files_.try_emplace({&module, module.lines[at].file});
    if (added) {
      const auto file = module.files.find(module.lines[at].file);
      entry->second = file != module.files.end() && !report::is_library_file(file->second);
    }
    site.has_user_line = entry->second && module.lines[at].line != 0;
  }
  return kernel.sites.emplace_back(std::move(site)).index;
}

void KernelBuilder::build(const Program::Symbol& entry) {
  routine(entry);
  std::vector<FlowGraph> graphs;
  while (graphs.size() < functions_.size()) {
    const uint32_t number = graphs.size();
    graphs.push_back(decode_function(*this, *functions_[number], number));
    run_passes(graphs.back(), number);
  }
  for (Code::Scratch* scratch : {&code.shadow_scratch, &code.meeting_scratch}) {
    for (auto& operand : *scratch) operand = {fixed_register(1), fixed_register(32), fixed_register(64)};
  }
  trace_data_dependence(graphs, kernel);
  lay_out_shared_memory();
  size_stack(graphs);
  lay_out(graphs);
}

void KernelBuilder::run_passes(FlowGraph& graph, uint32_t routine) {
  order_blocks(graph);
  propagate_constants(graph, code);
  find_controllers(graph);
  trace_pointers(graph, kernel);
  find_live_registers(graph, code);
  classify_loops(graph, kernel);
  trace_results(graph, kernel);
  if (options.tracks_definedness) unset_unassigned_registers(graph, code);
  const Reg first_shadow_register = code.registers.size();
  if (options.tracks_precision) {
    watch_narrow_floats(graph, *this);
    track_rounding_errors(graph, *this);
  }
  find_live_registers(graph, code);
  code.routines[routine].saved = allocate_registers(graph, kernel, first_shadow_register);
  graph.live_in = {};
}

// Also decides which routines must save their registers: those that can reach themselves.
void KernelBuilder::size_stack(const std::vector<FlowGraph>& graphs) {
  enum State : uint8_t { kNew, kOpen, kDone };
  std::vector<State> states(graphs.size());
  std::vector<uint32_t> needs(graphs.size());
  const std::function<uint32_t(uint32_t)> need = [&](uint32_t routine) {
    code.recursive |= states[routine] == kOpen;
    if (states[routine] != kNew) return needs[routine];
    states[routine] = kOpen;
    uint32_t deepest = graphs[routine].argument_bytes;
    for (uint32_t callee : graphs[routine].callees) deepest = std::max(deepest, need(callee));
    states[routine] = kDone;
    return needs[routine] = code.routines[routine].frame_bytes + deepest;
  };
  code.stack_bytes = align_up(need(0), kFrameAlignment);
  kernel.local_bytes = code.routines[0].frame_bytes;

  for (uint32_t routine = 0; routine < graphs.size(); ++routine) {
    std::vector<bool> reached(graphs.size());
    for (std::vector<uint32_t> open = graphs[routine].callees; code.recursive && !open.empty();) {
      const uint32_t callee = open.back();
      open.pop_back();
      if (!reached[callee]) open.insert(open.end(), graphs[callee].callees.begin(), graphs[callee].callees.end());
      reached[callee] = true;
    }
    if (!reached[routine]) code.routines[routine].saved.clear();
  }
}

void KernelBuilder::lay_out(Node moved) {
  for (const auto* operands : {&moved.outputs, &moved.inputs}) {
    for (Reg reg : *operands) moved.shadows |= code.registers[reg].shadow_bit();
  }
  const Node& node = code.nodes.emplace_back(std::move(moved));
  Op& op = code.ops.emplace_back(code.lay_out(node, kernel.sites[node.site]));
  if (options.tracks_definedness) watch_division(op, code);
  const size_t operands = node.outputs.size() + node.inputs.size();
  if (node.flow != Flow::kMemory || node.inputs.empty() || operands > Op::kCacheKey) return;
  const auto key = cache_keys_.try_emplace({node.inputs[0], node.space, node.role, operands << 8 | node.element.bits},
                                           cache_keys_.size() + 1);
  op.at[Op::kCacheKey] = 2 * key.first->second + (node.wide_address ? 1 : 0);
  code.cache_keys = cache_keys_.size();
}

void KernelBuilder::lay_out(std::vector<FlowGraph>& graphs) {
  size_t nodes = 0;
  for (const FlowGraph& graph : graphs) {
    for (const FlowBlock& block : graph.blocks) nodes += block.nodes.size();
  }
  code.ops.reserve(nodes);
  for (size_t routine = 0; routine < graphs.size(); ++routine) {
    const uint32_t entry = code.routines[routine].entry = code.steps.size();
    find_listening_steps(graphs[routine], kernel, routine);
    for (FlowBlock& block : graphs[routine].blocks) {
      for (uint32_t& successor : block.successors) successor += entry;
      for (Site& site : std::span(kernel.sites).subspan(block.first_site, block.site_count)) {
        site.basic_block = code.steps.size();
      }
      if (block.nodes.back().control == Control::kSwitch) block.nodes.back().targets = block.successors;
      Step step{.begin = code.ops.data() + code.ops.size(), .loop = block.loop, .instructions = block.site_count};
      for (Node& node : block.nodes) lay_out(std::move(node));
      const Node& last = code.nodes.back();
      step.end = &code.ops.back();
      step.control = last.control;
      step.plain_barrier = last.control == Control::kBarrier && (last.mode & ~kBarrierAligned) == 0 &&
                           literal(last.inputs[0]) == 0 && literal(last.inputs[1]) == 0;
      if (!block.successors.empty())
        std::tie(step.next, step.taken) = std::tie(block.successors.front(), block.successors.back());
      code.may_wait |= step.loop != LoopKind::kWorks;
      code.steps.push_back(step);
      kernel.basic_blocks.push_back({block.first_site, block.site_count, std::move(block.successors)});
    }
  }
}

}  // namespace warpwise::engine
