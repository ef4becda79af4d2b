#include "engine/isa/decoder.hpp"

#include <algorithm>
#include <bit>

#include "engine/execute/special_registers.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

using Kind = ptx::Operand::Kind;

void run_scalar(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  uint64_t inputs[kLanes][Op::kOperands];
  for (size_t at = 0; at < node.inputs.size(); ++at) {
    const unsigned bits = warp.code->registers[node.inputs[at]].bits;
    for (unsigned lane : EachLane(lanes)) inputs[lane][at] = warp.read_at(op.at[1 + at], bits, lane);
  }
  const unsigned bits = warp.code->registers[node.outputs[0]].bits;
  for (unsigned lane : EachLane(lanes)) warp.write_at(op.at[0], bits, lane, node.scalar(inputs[lane], node.mode));
}

// Never destroyed: a program may launch kernels from the destructors of its own statics.
const ptx::Variable& reserved_shared() {
  static const auto& variable =
      *new ptx::Variable{.name = std::string(kReservedSharedName), .size = kReservedSharedBytes, .alignment = 8};
  return variable;
}

}  // namespace

Decoder::Decoder(FunctionContext& function, const ptx::Instruction& instruction, uint32_t site)
    : function(function),
      instruction(instruction),
      path(function.builder.options.vector_path),
      site_(site),
      modifiers_(instruction.modifiers.begin(), instruction.modifiers.end()) {}

bool Decoder::has(std::string_view modifier) const {
  return std::ranges::find(modifiers_, modifier) != modifiers_.end();
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<size_t> Decoder::take_any(std::initializer_list<std::string_view> modifiers) {
  const auto first = std::ranges::find_first_of(modifiers_, modifiers);
  if (first == modifiers_.end()) return std::nullopt;
  const size_t index = std::ranges::find(modifiers, *first) - modifiers.begin();
  modifiers_.erase(first);
  return index;
}

void Decoder::ignore_prefixed(std::string_view prefix) {
  std::erase_if(modifiers_, [&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

std::string_view Decoder::type_word() const {
  const auto found =
      std::ranges::find_if(modifiers_, [](std::string_view word) { return ptx::parse_type(word).has_value(); });
  if (found == modifiers_.end()) refuse();
  return *found;
}

Type Decoder::take_type() {
  const std::string_view word = type_word();
  take(word);
  return *ptx::parse_type(word);
}

// A shared address says itself whose memory it is in.
Space Decoder::take_space() {
  constexpr Space kSpaces[] = {Space::kGlobal, Space::kShared, Space::kShared, Space::kShared, Space::kLocal,
                               Space::kConst,  Space::kParam,  Space::kParam,  Space::kParam};
  const auto index = take_any(
      {"global", "shared", "shared::cta", "shared::cluster", "local", "const", "param", "param::entry", "param::func"});
  return index ? kSpaces[*index] : Space::kGeneric;
}

void Decoder::refuse() const { throw Unsupported("the instruction `" + instruction.spelling() + "`"); }

const ptx::Operand& Decoder::operand(size_t index) const {
  if (index >= operand_count()) refuse();
  return instruction.operands[index];
}

Reg Decoder::literal_of(const ptx::Operand& operand, Type type) {
  const double value = operand.kind == Kind::kFloat64   ? std::bit_cast<double>(operand.bits)
                       : operand.kind == Kind::kFloat32 ? std::bit_cast<float>(static_cast<uint32_t>(operand.bits))
                                                        : static_cast<double>(static_cast<int64_t>(operand.bits));
  if (type == kTypeOf<float> && operand.kind != Kind::kFloat32) {
    return constant(std::bit_cast<uint32_t>(static_cast<float>(value)), 32);
  }
  if (type == kTypeOf<double> && operand.kind != Kind::kFloat64) return constant(std::bit_cast<uint64_t>(value), 64);
  return constant(operand.bits, type.bits);
}

Reg Decoder::resize(Reg reg, unsigned wanted) {
  if ((bits(reg) == 1) != (wanted == 1)) refuse();
  if ((bits(reg) > 32) == (wanted > 32)) return reg;
  const Reg resized = temporary(std::max(wanted, 32U));
  change_cell_size(*this, resized, reg, false);
  return resized;
}

Reg Decoder::input(const ptx::Operand& operand, Type type) {
  if (type.bits > 64) refuse();
  switch (operand.kind) {
    case Kind::kRegister: {
      const Reg reg = resize(function.reg(operand.index), type.bits);
      if (!operand.negated || type.bits != 1) return reg;
      const Reg opposite = temporary(1);
      invert_bits(*this, opposite, reg);
      return opposite;
    }
    case Kind::kInteger:
    case Kind::kFloat32:
    case Kind::kFloat64:
      return literal_of(operand, type);
    case Kind::kSpecial: {
      if (operand.name == kReservedSharedName)
        return constant(function.builder.shared_variable(reserved_shared()), type.bits);
      const auto all = special_registers();
      const auto special = std::ranges::find(all, operand.name, &SpecialRegister::name);
      if (special == all.end()) return read_clock(*this, operand.name, type.bits);
      return function.builder.preset({Preset::Kind::kSpecial, 0, static_cast<uint64_t>(special - all.begin())},
                                     type.bits);
    }
    case Kind::kVariable:
    case Kind::kSymbol: {
      const Address place = function.address_of(operand);
      if (const auto base = literal(place.base)) return constant(*base + place.displacement, type.bits);
      const Reg sum = temporary(64);
      add_wide(*this, sum, place.base, constant(place.displacement, 64));
      return resize(sum, type.bits);
    }
    case Kind::kSink:
      return constant(0, type.bits);
    case Kind::kVector:
      if (operand.elements.size() == 1) return input(operand.elements[0], type);
      refuse();
    default:
      refuse();
  }
}

Reg Decoder::output(const ptx::Operand& operand, Type type) {
  if (type.bits > 64) refuse();
  if (operand.kind == Kind::kSink) return temporary(type.bits);
  if (operand.kind == Kind::kVector && operand.elements.size() == 1) return output(operand.elements[0], type);
  if (operand.kind != Kind::kRegister) refuse();
  const Reg reg = function.reg(operand.index);
  if ((bits(reg) == 1) != (type.bits == 1) || (bits(reg) <= 32 && type.bits > 32)) refuse();
  if (bits(reg) <= 32 || type.bits > 32) return reg;
  widenings_.push_back({reg, temporary(32), type.kind == Type::Class::kSigned});
  return widenings_.back().from;
}

std::vector<Reg> Decoder::inputs(size_t index, Type type) {
  const ptx::Operand& whole = operand(index);
  if (type.bits == 128 && whole.kind == Kind::kRegister)
    return {function.reg(whole.index), function.upper_half(whole.index)};
  if (whole.kind != Kind::kVector) return {input(whole, type)};
  std::vector<Reg> regs;
  regs.reserve(whole.elements.size());
  for (const ptx::Operand& element : whole.elements) regs.push_back(input(element, type));
  return regs;
}

std::vector<Reg> Decoder::outputs(size_t index, Type type) {
  const ptx::Operand& whole = operand(index);
  if (type.bits == 128)
    return whole.kind == Kind::kRegister ? inputs(index, type) : std::vector{temporary(64), temporary(64)};
  if (whole.kind != Kind::kVector && whole.kind != Kind::kPair) return {output(whole, type)};
  std::vector<Reg> regs;
  regs.reserve(whole.elements.size());
  for (const ptx::Operand& element : whole.elements) regs.push_back(output(element, type));
  return regs;
}

Address Decoder::address(size_t index, Space space) {
  const ptx::Operand& whole = operand(index);
  if (whole.kind != Kind::kAddress || whole.elements.empty()) refuse();
  const ptx::Operand& base = whole.elements[0];
  Address place;
  if (base.kind == Kind::kVariable || base.kind == Kind::kSymbol) {
    place = function.address_of(base);
  } else {
    // A parameter whose address was taken lies in the parameter window or on the stack.
    place.base = base.kind == Kind::kRegister ? function.reg(base.index) : input(base, kTypeOf<uint64_t>);
    place.space = space == Space::kParam ? Space::kGeneric : space;
  }
  place.displacement += whole.offset;
  return place;
}

Reg Decoder::constant(uint64_t value, unsigned bits) { return function.builder.constant(value, bits); }
std::optional<uint64_t> Decoder::literal(Reg reg) const { return function.builder.literal(reg); }
Reg Decoder::temporary(unsigned bits) { return function.builder.new_register(bits); }
unsigned Decoder::bits(Reg reg) const { return function.builder.code.registers[reg].bits; }
Reg Decoder::carry() const { return function.builder.code.carry; }
Site& Decoder::site() { return function.builder.kernel.sites[site_]; }

Node& Decoder::emit(Handler run, std::vector<Reg> outputs, std::vector<Reg> inputs, Flow flow) {
  return nodes_.emplace_back(
      Node{.run = run, .outputs = std::move(outputs), .inputs = std::move(inputs), .site = site_, .flow = flow});
}

Node& Decoder::copy(Reg to, Reg from) { return nodes_.emplace_back(copy_node(function.builder, to, from, site_)); }

Node& Decoder::access(Handler run, Role role, const Address& address, std::vector<Reg> outputs,
                      std::vector<Reg> values) {
  values.insert(values.begin(), address.base);
  Node& node = emit(run, std::move(outputs), std::move(values), Flow::kMemory);
  node.role = role;
  node.steering = 1;
  node.space = address.space;
  node.displacement = address.displacement;
  node.wide_address = bits(address.base) > 32;
  return node;
}

Node& Decoder::scalar(Scalar meaning, Reg output, std::vector<Reg> inputs, uint32_t mode, Flow flow) {
  Node& node = emit(run_scalar, {output}, std::move(inputs), flow);
  node.scalar = meaning;
  node.mode = mode;
  return node;
}

Node* Decoder::bind(Handler run, std::initializer_list<Type> types, Flow flow) {
  if (operand_count() != types.size()) refuse();
  std::vector<Reg> sources;
  for (size_t at = 1; at < types.size(); ++at) sources.push_back(input(at, types.begin()[at]));
  return &emit(run, {output(0, *types.begin())}, std::move(sources), flow);
}

std::vector<Node> Decoder::finish() {
  if (!modifiers_.empty()) refuse();
  for (const Widening& widening : widenings_) change_cell_size(*this, widening.to, widening.from, widening.is_signed);
  return std::move(nodes_);
}

}  // namespace warpwise::engine
