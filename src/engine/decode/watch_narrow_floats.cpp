// Adds the nodes of isa/narrow_floats.hpp after the instructions that give half or bfloat16 results.
#include <algorithm>
#include <map>
#include <set>

#include "engine/decode/decode_kernel.hpp"
#include "engine/isa/mode.hpp"
#include "engine/isa/narrow_floats.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

std::optional<NarrowWatch> watch_for(const Site& site) {
  using enum Operation;
  const Facts& facts = site.facts;
  if (facts.has(Modifier::kHalf) == facts.has(Modifier::kBfloat) || facts.result_type.kind != Type::Class::kFloat)
    return std::nullopt;
  NarrowWatch watch{.bfloat = facts.has(Modifier::kBfloat), .pairs = facts.result_type.bits == 32};
  if (facts.is(kAdd, kSubtract, kMultiply, kFusedMultiplyAdd, kPowerOfTwo)) return watch;
  // As a Type, a pair of halves cannot be told from a float.
  watch.from_floats = facts.is(kConvert) && site.instruction->modifiers.back() == "f32" && facts.result_type.bits >= 16;
  if (watch.from_floats)
    return site.instruction->operands.size() == (watch.pairs ? 3 : 2) ? std::optional(watch) : std::nullopt;
  const bool multiplies_matrices = facts.is(kMma, kWmma) && !facts.has(Modifier::kLoad) && !facts.has(Modifier::kStore);
  if (!multiplies_matrices || facts.result_type.bits != 16) return std::nullopt;
  return NarrowWatch{.pairs = true, .across_lanes = true};
}

// The nodes of one instruction, seen from outside.
struct NarrowInstruction {
  uint32_t block = 0, begin = 0, end = 0, site = 0;
  NarrowWatch watch;
  std::vector<Reg> results, operands;
};

class NarrowWatcher {
 public:
  NarrowWatcher(FlowGraph& graph, KernelBuilder& builder) : graph_(graph), builder_(builder) {}

  void run() {
    for (uint32_t block = 0; block < graph_.blocks.size(); ++block) find_instructions(block);
    if (found_.empty()) return;
    link_sums();
    for (const NarrowInstruction& instruction : found_) watch_finiteness(instruction);
    for (const NarrowInstruction& instruction : found_) watch_sum(instruction);
    // From the back, so that positions stay valid.
    for (auto entry = additions_.rbegin(); entry != additions_.rend(); ++entry) {
      std::vector<Node>& nodes = graph_.blocks[entry->first.first].nodes;
      nodes.insert(nodes.begin() + entry->first.second, entry->second.begin(), entry->second.end());
    }
  }

 private:
  unsigned bits(Reg reg) const { return builder_.code.registers[reg].bits; }
  const Facts& facts_of(uint32_t site) const { return builder_.kernel.sites[site].facts; }

  void find_instructions(uint32_t block) {
    const std::vector<Node>& nodes = graph_.blocks[block].nodes;
    for (uint32_t begin = 0, end = 0; begin < nodes.size(); begin = end) {
      const auto computes = [&](uint32_t at) {
        return at < nodes.size() && nodes[at].site == nodes[begin].site && !nodes[at].outputs.empty();
      };
      while (computes(end)) ++end;
      const auto watch = end > begin ? watch_for(builder_.kernel.sites[nodes[begin].site]) : std::nullopt;
      end = std::max(end, begin + 1);
      // A product that a later sum absorbs only copies its factors.
      if (!watch || builder_.kernel.sites[nodes[begin].site].cost == Cost::kFree) continue;
      NarrowInstruction instruction{block, begin, end, nodes[begin].site, *watch, nodes[end - 1].outputs};
      std::set<Reg> assigned;
      for (const Node& node : std::span(nodes).subspan(begin, end - begin)) {
        for (size_t at = 0; at < node.inputs.size(); ++at) {
          const bool steers =
              (at < 32 && (node.steering >> at & 1) != 0) || (at == 0 && node.control == Control::kCollective);
          const bool fits = bits(node.inputs[at]) == (watch->pairs || watch->from_floats ? 32 : 16);
          if (fits && !steers && !assigned.contains(node.inputs[at])) instruction.operands.push_back(node.inputs[at]);
        }
        assigned.insert(node.outputs.begin(), node.outputs.end());
      }
      if (instruction.results.size() <= Op::kOperands) found_.push_back(std::move(instruction));
    }
  }

  // A collective ends its block.
  std::vector<Node>& after(const NarrowInstruction& instruction) {
    const FlowBlock& block = graph_.blocks[instruction.block];
    return instruction.end < block.nodes.size() ? additions_[{instruction.block, instruction.end}]
                                                : additions_[{block.successors.at(0), 0}];
  }

  void watch_finiteness(const NarrowInstruction& instruction) {
    NarrowWatch watch = instruction.watch;
    watch.results = instruction.results.size();
    Node node{.run = finiteness_handler(watch, builder_.options.vector_path),
              .inputs = instruction.results,
              .mode = pack_mode(watch),
              .site = instruction.site,
              .flow = Flow::kClean};
    std::ranges::copy_if(instruction.operands, std::back_inserter(node.inputs),
                         [&](Reg reg) { return std::ranges::count(instruction.results, reg) == 0; });
    after(instruction).push_back(std::move(node));
  }

  bool adds(const NarrowInstruction& instruction) const {
    const size_t count = instruction.operands.size();
    return facts_of(instruction.site).is(Operation::kAdd, Operation::kFusedMultiplyAdd) && (count == 2 || count == 3);
  }

  // Where a sum can go on to: through copies, and as a term of a further sum.
  void link_sums() {
    for (const FlowBlock& block : graph_.blocks) {
      for (const Node& node : block.nodes) {
        if (node.role == Role::kCopy && !node.inputs.empty()) links_.emplace(node.inputs[0], node.outputs[0]);
      }
    }
    for (const NarrowInstruction& instruction : found_) {
      if (!adds(instruction)) continue;
      for (Reg term : std::span(instruction.operands).last(instruction.operands.size() == 2 ? 2 : 1))
        links_.emplace(term, instruction.results[0]);
    }
  }

  std::set<Reg> reached_from(Reg start) const {
    std::set<Reg> reached = {start};
    for (std::vector<Reg> open = {start}; !open.empty();) {
      const auto [begin, end] = links_.equal_range(open.back());
      open.pop_back();
      for (auto link = begin; link != end; ++link) {
        if (reached.insert(link->second).second) open.push_back(link->second);
      }
    }
    return reached;
  }

  // The head of the innermost loop around the block.
  std::optional<uint32_t> loop_around(uint32_t block) const {
    for (uint32_t head = block + 1; head-- > 0;) {
      if (graph_.blocks[head].loop_end > block) return head;
    }
    return std::nullopt;
  }

  // A sum is a running one if its result comes round to it again. One step of each is watched, however often the loop
  // was unrolled, and starts afresh whenever its loop does.
  void watch_sum(const NarrowInstruction& instruction) {
    const auto head = adds(instruction) ? loop_around(instruction.block) : std::nullopt;
    if (!head || watched_.contains(instruction.results[0])) return;
    const std::set<Reg> reached = reached_from(instruction.results[0]);
    std::vector<Reg> terms = instruction.operands;
    if (terms.size() == 2 && !reached.contains(terms[1])) std::swap(terms[0], terms[1]);
    if (!reached.contains(terms.back())) return;
    watched_.insert(reached.begin(), reached.end());

    for (Reg& term : terms) {
      if (term != instruction.results[0]) continue;
      term = builder_.new_register(bits(term));
      additions_[{instruction.block, instruction.begin}].push_back(
          copy_node(builder_, term, instruction.results[0], instruction.site));
    }
    const Reg lost = builder_.new_register(64);
    Node node{.run = stall_handler(builder_.options.vector_path),
              .outputs = {lost},
              .inputs = {instruction.results[0], terms.back(), lost},
              .mode = pack_mode(instruction.watch),
              .site = instruction.site,
              .flow = Flow::kClean};
    node.inputs.insert(node.inputs.end(), terms.begin(), terms.end() - 1);
    after(instruction).push_back(std::move(node));
    for (uint32_t block = 0; block < *head; ++block) {
      const FlowBlock& entry = graph_.blocks[block];
      if (std::ranges::count(entry.successors, *head) != 0)
        additions_[{block, entry.nodes.size() - 1}].push_back(
            copy_node(builder_, lost, builder_.constant(0, 64), instruction.site));
    }
  }

  FlowGraph& graph_;
  KernelBuilder& builder_;
  std::vector<NarrowInstruction> found_;
  std::multimap<Reg, Reg> links_;
  std::set<Reg> watched_;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Node>> additions_;  // By block, and the node that they go before.
};

}  // namespace

void watch_narrow_floats(FlowGraph& graph, KernelBuilder& builder) { NarrowWatcher(graph, builder).run(); }

}  // namespace warpwise::engine
