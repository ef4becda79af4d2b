#include "engine/decode/decode_function.hpp"

#include <algorithm>
#include <set>

#include "engine/decode/read_facts.hpp"
#include "engine/isa/opcodes.hpp"
#include "engine/memory/addresses.hpp"
#include "report/symbols.hpp"

namespace warpwise::engine {
namespace {

using Kind = ptx::Operand::Kind;
constexpr Reg kUnused = ~0U;

// Stands for the end of a body, which control may run off.
const ptx::Instruction kImpliedReturn{.opcode = "ret"};

}  // namespace

FlowGraph decode_function(KernelBuilder& builder, const Program::Symbol& symbol, uint32_t routine) {
  return FunctionDecoder(builder, symbol, routine).decode();
}

FunctionDecoder::FunctionDecoder(KernelBuilder& builder, const Program::Symbol& symbol, uint32_t routine)
    : FunctionContext(builder, *symbol.module, *symbol.function),
      kernel_builder_(builder),
      routine_(routine),
      registers_(source.registers.size(), kUnused) {}

FlowGraph FunctionDecoder::decode() {
  graph_.first_register = builder.code.registers.size();
  if (source.is_kernel) lay_out_kernel_parameters();
  lay_out_frame();
  split_depots();
  site_ = builder.kernel.sites.size();
  current_ = new_block();
  for (const ptx::Instruction& instruction : source.body) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind != Kind::kLabel || instruction.opcode == "call") continue;
      const std::vector<uint32_t>& table = source.labels[operand.index].targets;
      for (uint32_t label : table.empty() ? std::vector{operand.index} : table) block_of_label(label);
    }
  }
  for (uint32_t index = 0; index <= source.body.size(); ++index) decode_instruction(index);
  append({.site = site_, .control = Control::kExit});
  graph_.blocks.pop_back();
  return std::move(graph_);
}

void FunctionDecoder::lay_out_kernel_parameters() {
  Kernel& kernel = builder.kernel;
  for (const ptx::Operand& parameter : source.parameters) {
    if (parameter.kind != Kind::kVariable) continue;
    const ptx::Variable& variable = source.variables[parameter.index];
    const uint32_t offset = kernel_parameters_[parameter.index] = align_up(kernel.parameter_bytes, variable.alignment);
    kernel.parameters.push_back({offset, static_cast<uint32_t>(variable.size)});
    kernel.parameter_bytes = offset + variable.size;
  }
}

uint32_t FunctionDecoder::new_object(uint32_t begin, uint32_t size) {
  builder.code.local_objects.push_back({begin, size});
  return builder.code.local_objects.size() - 1;
}

// Returns where the variable ends.
uint32_t FunctionDecoder::place_in_frame(uint32_t variable, uint32_t offset) {
  const ptx::Variable& declared = source.variables[variable];
  offset = align_up(offset, declared.alignment);
  places_[variable] = {new_object(offset, declared.size), offset};
  return offset + declared.size;
}

void FunctionDecoder::lay_out_frame() {
  const auto place_all = [&](const std::vector<ptx::Operand>& operands, uint32_t offset) {
    for (const ptx::Operand& operand : operands) {
      if (operand.kind == Kind::kVariable) offset = place_in_frame(operand.index, offset);
    }
    return offset;
  };
  Routine& routine = builder.code.routines[routine_];
  uint32_t end = source.is_kernel ? 0 : place_all(source.parameters, place_all(source.results, 0));
  end = routine.locals_begin = align_up(end, kFrameAlignment);
  for (uint32_t variable = 0; variable < source.variables.size(); ++variable) {
    if (source.variables[variable].space == Space::kLocal) end = place_in_frame(variable, end);
  }
  routine.frame_bytes = align_up(end, kFrameAlignment);
  for (const ptx::Instruction& instruction : source.body) {
    if (instruction.opcode != "call") continue;
    end = routine.frame_bytes;
    for (const ptx::Operand& list : instruction.operands) end = place_all(list.elements, end);
    graph_.argument_bytes = std::max(graph_.argument_bytes, end - routine.frame_bytes);
  }
}

// nvcc merges a function's local variables into one depot, and takes the address of each as `add.u64 r, %SP, offset`.
// Those offsets are the variables' bounds; each such sum is made to point into an object of its own.
void FunctionDecoder::split_depots() {
  std::map<uint32_t, uint32_t> depot_of;                                // By register.
  std::map<uint32_t, std::map<uint32_t, std::vector<uint32_t>>> users;  // By depot and offset.
  for (uint32_t index = 0; index < source.body.size(); ++index) {
    const ptx::Instruction& instruction = source.body[index];
    const std::vector<ptx::Operand>& operands = instruction.operands;
    if (operands.size() < 2 || operands[0].kind != Kind::kRegister) continue;
    const ptx::Operand& from = operands[1];
    if (from.kind == Kind::kVariable && source.variables[from.index].name.starts_with("__local_depot")) {
      depot_of[operands[0].index] = from.index;
    } else if (from.kind != Kind::kRegister || !depot_of.contains(from.index)) {
      continue;
    } else if (instruction.opcode == "cvta") {
      depot_of[operands[0].index] = depot_of[from.index];
    } else if (instruction.spelling() == "add.u64" && operands.size() == 3 && operands[2].kind == Kind::kInteger &&
               operands[2].bits < source.variables[depot_of[from.index]].size) {
      users[depot_of[from.index]][operands[2].bits].push_back(index);
    }
  }
  for (const auto& [depot, by_offset] : users) {
    const Place whole = places_[depot];
    for (auto entry = by_offset.begin(); entry != by_offset.end(); ++entry) {
      const uint32_t end = std::next(entry) != by_offset.end() ? std::next(entry)->first : source.variables[depot].size;
      const uint32_t object = new_object(whole.offset + entry->first, end - entry->first);
      for (uint32_t index : entry->second) depot_offsets_[index] = local_offset(object - whole.object, entry->first);
    }
  }
}

Reg FunctionDecoder::reg(uint32_t index) {
  if (registers_[index] == kUnused)
    registers_[index] = builder.new_register(std::min<unsigned>(source.registers[index].bits, 64));
  return registers_[index];
}

Reg FunctionDecoder::upper_half(uint32_t index) {
  if (!upper_halves_.contains(index)) upper_halves_[index] = builder.new_register(64);
  return upper_halves_[index];
}

std::optional<uint32_t> FunctionDecoder::kernel_parameter(const ptx::Operand& operand) const {
  const auto found =
      operand.kind == Kind::kVariable ? kernel_parameters_.find(operand.index) : kernel_parameters_.end();
  return found != kernel_parameters_.end() ? std::optional<uint32_t>(found->second + operand.offset) : std::nullopt;
}

Address FunctionDecoder::address_of(const ptx::Operand& operand) {
  if (const auto offset = kernel_parameter(operand))
    return {builder.constant(kParameterWindow, 64), *offset, Space::kParam};
  const ptx::Variable* variable = nullptr;
  uint64_t address = 0;
  if (operand.kind == Kind::kSymbol) {
    const Program::Symbol* symbol = kernel_builder_.program.resolve(module, operand.name);
    if (symbol == nullptr)
      throw Unsupported("`" + report::demangle(operand.name) + "`, which no module with PTX defines");
    variable = symbol->variable;
    address = symbol->address;
  } else if (const auto place = places_.find(operand.index); place != places_.end()) {
    const Reg frame = source.is_kernel ? builder.constant(kLocalWindow, 64) : builder.code.frame;
    const uint64_t offset = local_offset(place->second.object, place->second.offset);
    return {frame, static_cast<int64_t>(offset) + operand.offset, Space::kLocal};
  } else {
    variable = &source.variables[operand.index];
    if (variable->space != Space::kShared) address = kernel_builder_.program.static_variable(module, *variable).address;
  }
  if (variable != nullptr && variable->space == Space::kShared) {
    return {builder.constant(builder.shared_variable(*variable), 32), operand.offset, Space::kShared};
  }
  return {builder.constant(address, 64), operand.offset, Space::kGlobal};
}

std::optional<uint32_t> FunctionDecoder::add_callee(const std::string& name) {
  const Program::Symbol* callee = kernel_builder_.program.resolve(module, name);
  if (callee == nullptr || callee->function == nullptr || callee->function->is_kernel) return std::nullopt;
  return add_routine(*callee);
}

void FunctionDecoder::add_indirect_callees() {
  for (const Program::Symbol* callee : kernel_builder_.program.indirect_targets()) add_routine(*callee);
}

uint32_t FunctionDecoder::add_routine(const Program::Symbol& callee) {
  const uint32_t routine = kernel_builder_.routine(callee);
  if (std::ranges::find(graph_.callees, routine) == graph_.callees.end()) graph_.callees.push_back(routine);
  return routine;
}

uint32_t FunctionDecoder::new_block() {
  graph_.blocks.push_back({.first_site = site_});
  return graph_.blocks.size() - 1;
}

uint32_t FunctionDecoder::block_at(uint32_t instruction) {
  if (!blocks_.contains(instruction)) blocks_[instruction] = new_block();
  return blocks_[instruction];
}

uint32_t FunctionDecoder::block_of_label(uint32_t label) { return block_at(source.labels[label].instruction); }

// A node with a control ends the current block, and begins another.
void FunctionDecoder::append(Node node) {
  const Control control = node.control;
  std::vector<uint32_t> successors = std::exchange(node.targets, {});
  graph_.blocks[current_].nodes.push_back(std::move(node));
  if (control == Control::kNone) return;
  const uint32_t next = new_block();
  const bool goes_on = control == Control::kBranch || control == Control::kCall || control == Control::kBarrier ||
                       control == Control::kCollective;
  if (goes_on) successors.insert(successors.begin(), next);
  graph_.blocks[current_].successors = std::move(successors);
  current_ = next;
}

void FunctionDecoder::jump_to(uint32_t block) {
  graph_.blocks[current_].nodes.push_back({.site = site_, .control = Control::kJump});
  graph_.blocks[current_].successors = {block};
  current_ = block;
}

std::vector<Node> FunctionDecoder::nodes_of(const ptx::Instruction& instruction, uint32_t site) {
  try {
    Decoder decoder(*this, instruction, site);
    const Opcode* opcode = find_opcode(instruction.opcode);
    read_facts(instruction, opcode != nullptr ? opcode->operation : Operation::kUnknown, decoder.site().facts);
    if (opcode == nullptr) decoder.refuse();
    decoder.site().cost = opcode->cost;
    opcode->decode(decoder);
    return decoder.finish();
  } catch (const Unsupported& unsupported) {
    return {refusal_node(unsupported.what(), site), {.site = site, .control = Control::kExit}};
  }
}

// A guard becomes a branch round the instruction, so that no handler and no pass has to know of guards.
void FunctionDecoder::decode_instruction(uint32_t index) {
  const ptx::Instruction& instruction = index < source.body.size() ? source.body[index] : kImpliedReturn;
  site_ = kernel_builder_.new_site(module, source, instruction);
  if (blocks_.contains(index)) jump_to(blocks_[index]);
  std::optional<ptx::Instruction> retargeted;
  if (depot_offsets_.contains(index)) retargeted.emplace(instruction).operands[2].bits = depot_offsets_[index];
  std::vector<Node> nodes = nodes_of(retargeted ? *retargeted : instruction, site_);

  const auto count_site = [&] {
    FlowBlock& block = graph_.blocks[current_];
    if (block.site_count++ == 0) block.first_site = site_;
  };
  const auto branch = [&](uint32_t target, bool if_set) {
    const uint32_t from = current_;
    append(
        {.inputs = {reg(instruction.guard->index)}, .site = site_, .control = Control::kBranch, .targets = {target}});
    if (!if_set) std::ranges::reverse(graph_.blocks[from].successors);
  };
  if (instruction.guard && nodes.size() == 1 && nodes[0].control == Control::kJump) {
    count_site();
    return branch(nodes[0].targets[0], !instruction.guard->negated);
  }
  const uint32_t after = instruction.guard ? new_block() : 0;
  if (instruction.guard) branch(after, instruction.guard->negated);
  count_site();
  for (Node& node : nodes) append(std::move(node));
  if (instruction.guard) jump_to(after);
}

}  // namespace warpwise::engine
