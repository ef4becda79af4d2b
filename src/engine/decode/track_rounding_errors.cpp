// Gives each register that can hold a float a second one for its rounding error, and adds the nodes that compute it.
#include <algorithm>
#include <numeric>
#include <set>

#include "engine/decode/decode_kernel.hpp"
#include "engine/isa/opcodes.hpp"
#include "engine/isa/rounding_errors.hpp"
#include "engine/shadow/rounding_error.hpp"

namespace warpwise::engine {
namespace {

constexpr Reg kNoRegister = ~0U;

bool is_arithmetic(ErrorRule rule) { return rule >= ErrorRule::kAdd && rule <= ErrorRule::kConvertUnsigned; }
bool converts_integer(ErrorRule rule) {
  return rule == ErrorRule::kConvertSigned || rule == ErrorRule::kConvertUnsigned;
}

// The maths library's pow is known by the function that it calls for doubles, and by one of its constants for floats.
bool is_part_of_pow(const ptx::Instruction& instruction) {
  constexpr uint64_t kLowPartOfLog2E = 0x32A55E34;
  return std::ranges::any_of(instruction.operands, [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::kFloat32 ? operand.bits == kLowPartOfLog2E
                                                        : operand.name == "__internal_accurate_pow";
  });
}

// With -G, the maths library's functions are called, and the instruction after the call loads the result.
bool loads_result_of(std::span<const Site> sites, uint32_t site, const std::set<std::string_view>& functions) {
  const Site &own = sites[site], &before = sites[site - (site > 0)];
  const std::vector<ptx::Operand>& call = before.instruction->operands;
  return own.facts.is(Operation::kLoad) && before.facts.is(Operation::kCall) && call.size() > 1 &&
         functions.contains(call[1].name);
}

bool gives_whole_number(std::span<const Site> sites, uint32_t site) {
  static const std::set<std::string_view> kFunctions = {"floor", "floorf", "rint", "rintf", "nearbyint",
                                                        "trunc", "truncf", "ceil", "ceilf", "nearbyintf"};
  if (sites[site].facts.is(Operation::kConvert)) return sites[site].facts.has(Modifier::kRoundToInteger);
  return loads_result_of(sites, site, kFunctions);
}

class ErrorTracker {
 public:
  ErrorTracker(FlowGraph& graph, KernelBuilder& builder)
      : graph_(graph),
        builder_(builder),
        first_(graph.first_register),
        families_(builder.code.registers.size() - first_),
        float_sizes_(families_.size()),
        matters_(families_.size()),
        errors_(families_.size(), kNoRegister) {
    std::iota(families_.begin(), families_.end(), 0);
  }

  void run() {
    for (const FlowBlock& block : graph_.blocks) {
      for (const Node& node : block.nodes) survey(node);
    }
    for (size_t at = 0; at < families_.size(); ++at) float_sizes_[family(at)] |= float_sizes_[at];
    find_registers_that_matter();
    for (FlowBlock& block : graph_.blocks) {
      nodes_.clear();
      for (Node& node : block.nodes) instrument(std::move(node));
      block.nodes.swap(nodes_);
    }
  }

 private:
  unsigned bits(Reg reg) const { return builder_.code.registers[reg].bits; }
  bool can_hold_float(Reg reg) const {
    return builder_.code.registers[reg].home == Register::Home::kFunction && bits(reg) >= 32 &&
           reg - first_ < families_.size();
  }

  // Registers that are copied to one another are a family: floats travel through untyped registers too.
  uint32_t family(uint32_t member) {
    while (families_[member] != member) member = families_[member] = families_[families_[member]];
    return member;
  }

  void survey(const Node& node) {
    const bool moves = node.error == ErrorRule::kCopy || node.error == ErrorRule::kShuffle;
    const bool typed =
        is_arithmetic(node.error) || (node.error != ErrorRule::kNone && node.element.kind == Type::Class::kFloat);
    if (!node.outputs.empty() && gives_whole_number(builder_.kernel.sites, node.site)) {
      whole_numbers_.insert(node.outputs[0]);
    }
    if (node.error == ErrorRule::kNegate && whole_numbers_.contains(node.inputs[0]))
      negated_wholes_.insert(node.outputs[0]);
    Reg previous = kNoRegister;
    const auto visit = [&](Reg reg) {
      if (!can_hold_float(reg)) return;
      if (typed) float_sizes_[reg - first_] |= bits(reg) / 8;
      if (moves && previous != kNoRegister) families_[family(reg - first_)] = family(previous - first_);
      previous = reg;
    };
    std::ranges::for_each(node.outputs, visit);
    for (size_t at = 0; at < node.inputs.size() && !converts_integer(node.error); ++at) {
      if (at >= 32 || (node.steering >> at & 1) == 0) visit(node.inputs[at]);
    }
  }

  unsigned float_sizes(Reg reg) { return can_hold_float(reg) ? float_sizes_[family(reg - first_)] : 0; }
  bool tracked(Reg reg) { return float_sizes(reg) != 0 && matters_[reg - first_]; }

  // An error is judged only once it is in memory. Floats that end as integers or conditions need none. Those that end
  // as halves do, to say where a NaN arose.
  void find_registers_that_matter() {
    std::vector<std::vector<const Node*>> definitions(families_.size());
    std::vector<const Node*> open;
    for (const FlowBlock& block : graph_.blocks) {
      for (const Node& node : block.nodes) {
        if (node.error == ErrorRule::kStore || node.error == ErrorRule::kAtomicAdd) open.push_back(&node);
        const Facts& facts = builder_.kernel.sites[node.site].facts;
        if (facts.is(Operation::kConvert) && facts.type == kTypeOf<float> &&
            (facts.has(Modifier::kHalf) || facts.has(Modifier::kBfloat)))
          open.push_back(&node);
        const bool moves = node.error == ErrorRule::kCopy || node.error == ErrorRule::kShuffle;
        if (!moves && (!is_arithmetic(node.error) || converts_integer(node.error))) continue;
        for (Reg output : node.outputs) {
          if (can_hold_float(output)) definitions[output - first_].push_back(&node);
        }
      }
    }
    while (!open.empty()) {
      const Node& node = *open.back();
      open.pop_back();
      for (Reg input : node.inputs) {
        if (float_sizes(input) == 0 || matters_[input - first_]) continue;
        matters_[input - first_] = true;
        open.insert(open.end(), definitions[input - first_].begin(), definitions[input - first_].end());
      }
    }
  }

  Reg error_output(Reg reg) {
    if (!tracked(reg)) return builder_.new_register(bits(reg));
    Reg& error = errors_[reg - first_];
    if (error == kNoRegister) error = builder_.new_register(bits(reg));
    return error;
  }

  // An infinity in the kernel's text counts as one that arose there: the maths library makes its NaNs from them.
  Reg error_input(Reg reg) {
    if (tracked(reg)) return error_output(reg);
    const bool wide = bits(reg) == 64;
    const uint64_t literal = builder_.literal(reg).value_or(0), sign = uint64_t{1} << (bits(reg) - 1);
    const uint64_t infinity = wide ? 0x7FF0000000000000 : 0x7F800000,
                   nan_of_pow = wide ? 0xFFF8000000000000 : 0x7FFFFFFF;
    if (const OriginId pow = literal == nan_of_pow ? latest_pow() : 0; pow != 0) {
      return builder_.constant(infinity | infinity >> 1 | (pow & kNanPayload), bits(reg));
    }
    return builder_.constant((literal & ~sign) == infinity ? sign | infinity : 0, bits(reg));
  }

  // Only pow returns its NaN as a literal, where the rest of the library computes one.
  OriginId latest_pow() const {
    const std::vector<Site>& sites = builder_.kernel.sites;
    for (uint32_t at = site_ + 1; at-- > 0;) {
      if (sites[at].function != sites[site_].function) break;
      if (!is_part_of_pow(*sites[at].instruction)) continue;
      const std::vector<report::Location> lines = sites[at].user_lines();
      Origin origin{.source = Origin::Source::kArithmetic, .kernel = builder_.kernel.name};
      if (!lines.empty()) origin.loaded_at = lines[0];
      return builder_.program.machine().origins().intern({&builder_.kernel, at, 0}, [&] { return origin; });
    }
    return 0;
  }

  bool rounds_on_purpose(const Node& node) const {
    const bool fused = node.error == ErrorRule::kFusedMultiplyAdd, subtracts = node.error == ErrorRule::kSubtract;
    if (!fused && !subtracts && node.error != ErrorRule::kAdd) return false;
    const Reg last = node.inputs.back();
    Addition addition{.bits = bits(node.outputs[0]),
                      .subtracts_whole_number =
                          (subtracts && whole_numbers_.contains(last)) || (fused && negated_wholes_.contains(last))};
    if (const auto literal = builder_.literal(last)) {
      addition.literal =
          addition.bits == 64 ? std::bit_cast<double>(*literal) : std::bit_cast<float>(static_cast<uint32_t>(*literal));
    }
    return builder_.options.precision_policy.rounds_on_purpose(addition);
  }

  // With -G, __fadd_rn and its kin are called. The last term is the last argument to be stored.
  bool is_rounded_by_call(const Node& load) const {
    static const std::set<std::string_view> kFunctions = {"__fadd_rn", "__dadd_rn", "__fsub_rn", "__dsub_rn",
                                                          "__fmaf_rn", "__fma_rn",  "fmaf",      "fma"};
    if (!loads_result_of(builder_.kernel.sites, load.site, kFunctions) || latest_stored_ == kNoRegister) return false;
    return rounds_on_purpose({.outputs = load.outputs, .inputs = {latest_stored_}, .error = ErrorRule::kAdd});
  }

  void add_shadow(const Node& of, unsigned result_bits, std::vector<Reg> outputs, std::vector<Reg> inputs,
                  uint8_t elements = 0) {
    const VectorPath path = builder_.options.vector_path;
    const Handler run = is_arithmetic(of.error)
                            ? rounding_error_handler(of.error, result_bits, inputs.size() / 2, bits(of.inputs[0]), path)
                            : memory_error_handler(of.error, result_bits, elements, path);
    nodes_.push_back({.run = run,
                      .outputs = std::move(outputs),
                      .inputs = std::move(inputs),
                      .site = of.site,
                      .flow = Flow::kClean,
                      .error = of.error,
                      .elements = elements});
  }

  void declare_exact(Reg reg, uint32_t site) {
    if (!tracked(reg)) return;
    nodes_.push_back(copy_node(builder_, error_output(reg), builder_.constant(0, bits(reg)), site));
  }

  std::vector<Reg> errors_of(std::span<const Reg> regs, bool as_outputs) {
    std::vector<Reg> errors;
    for (Reg reg : regs) errors.push_back(as_outputs ? error_output(reg) : error_input(reg));
    return errors;
  }

  void instrument(Node node) {
    site_ = node.site;
    const bool produces = std::ranges::any_of(node.outputs, [&](Reg reg) { return tracked(reg); });
    if (node.role == Role::kStore) latest_stored_ = node.inputs.back();
    if (node.error == ErrorRule::kStore) return instrument_store(std::move(node));
    if (node.error == ErrorRule::kAtomicAdd || (produces && is_arithmetic(node.error) && !rounds_on_purpose(node))) {
      return instrument_arithmetic(std::move(node));
    }
    if (node.error == ErrorRule::kShuffle) {
      // Always, so that any two shuffles have the same operands and can meet.
      node.inputs.push_back(error_input(node.inputs[1]));
      node.outputs.push_back(error_output(node.outputs[0]));
    } else if (produces && node.error == ErrorRule::kCopy) {
      Node twin = node;
      twin.outputs = errors_of(node.outputs, true);
      for (size_t at = 0; at < node.inputs.size(); ++at) {
        if ((node.steering >> at & 1) == 0) twin.inputs[at] = error_input(node.inputs[at]);
      }
      twin.flow = Flow::kClean;
      nodes_.push_back(std::move(twin));
    } else if (produces && node.error == ErrorRule::kLoad && !is_rounded_by_call(node)) {
      nodes_.push_back(node);
      return add_shadow(node, node.element.bits, errors_of(node.outputs, true), {}, node.outputs.size());
    } else {
      for (Reg output : node.outputs) declare_exact(output, node.site);
    }
    nodes_.push_back(std::move(node));
  }

  void instrument_store(Node node) {
    std::vector<Reg> operands(node.inputs.begin() + 1, node.inputs.end());
    // An untyped store may hold half of a double, or two floats. Errors move bit for bit, but must be read by type.
    unsigned sizes = 0;
    for (Reg reg : operands) sizes |= float_sizes(reg);
    if (sizes != 0 && node.element.kind == Type::Class::kFloat) sizes = node.element.bytes();
    node.stores_errors = std::has_single_bit(sizes);
    nodes_.push_back(node);
    if (!node.stores_errors) return;
    for (Reg error : errors_of(std::span(node.inputs).subspan(1), false)) operands.push_back(error);
    add_shadow(node, node.element.bits, {}, std::move(operands), node.inputs.size() - 1);
    nodes_.back().float_bytes = sizes;
  }

  void instrument_arithmetic(Node node) {
    const Reg result = node.outputs[0];
    if (const Handler joint = joint_handler(node.error, bits(result), builder_.options.vector_path);
        joint != nullptr && node.mode == 0) {
      node.detail = std::exchange(node.run, joint);
      node.outputs.push_back(error_output(result));
      for (Reg error : errors_of(node.inputs, false)) node.inputs.push_back(error);
      return nodes_.push_back(std::move(node));
    }
    // The rule needs the inputs after the node has run.
    if (std::ranges::find(node.inputs, result) != node.inputs.end())
      node.outputs[0] = builder_.new_register(bits(result));
    node.stores_errors = true;
    nodes_.push_back(node);
    if (node.error == ErrorRule::kAtomicAdd) {
      add_shadow(node, bits(result), {}, {node.outputs[0], node.inputs[1], error_input(node.inputs[1])});
      declare_exact(result, node.site);
    } else {
      std::vector<Reg> values = node.inputs;
      if (node.error == ErrorRule::kOpaque) values.resize(1);
      std::vector<Reg> operands = {node.outputs[0]};
      operands.insert(operands.end(), values.begin(), values.end());
      for (Reg error : errors_of(values, false)) operands.push_back(error);
      add_shadow(node, bits(result), {error_output(result)}, std::move(operands));
    }
    if (node.outputs[0] != result) nodes_.push_back(copy_node(builder_, result, node.outputs[0], node.site));
  }

  FlowGraph& graph_;
  KernelBuilder& builder_;
  const Reg first_;
  std::vector<uint32_t> families_;
  std::vector<uint8_t> float_sizes_;  // 4 and 8, or-ed together.
  std::vector<bool> matters_;
  std::vector<Reg> errors_;
  std::set<Reg> whole_numbers_, negated_wholes_;  // The results of floor and its kin.
  std::vector<Node> nodes_;
  Reg latest_stored_ = kNoRegister;
  uint32_t site_ = 0;  // Of the node in hand.
};

}  // namespace

void track_rounding_errors(FlowGraph& graph, KernelBuilder& builder) { ErrorTracker(graph, builder).run(); }

}  // namespace warpwise::engine
