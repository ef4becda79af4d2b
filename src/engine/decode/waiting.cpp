// The passes that find where a thread may be waiting for another.
#include <algorithm>
#include <unordered_map>

#include "engine/decode/flow_graph.hpp"

namespace warpwise::engine {
namespace {

bool reads_memory(const Node& node) { return node.role == Role::kLoad || node.role == Role::kAtomic; }

bool may_be_on_stack(const Node& access) { return access.space == Space::kLocal || access.space == Space::kGeneric; }

// Whether another thread could notice that the node has run.
bool is_noticeable(const Node& node, const Site& site) {
  if (node.control == Control::kBarrier || node.control == Control::kCollective) return true;
  return node.flow == Flow::kMemory && node.space != Space::kLocal && !site.facts.is(Operation::kLoad);
}

// Looks at what the exits and the effects of one loop depend on within it.
class LoopSlice {
 public:
  LoopSlice(const FlowGraph& graph, const Kernel& kernel, uint32_t head)
      : graph_(graph), kernel_(kernel), head_(head), end_(graph.blocks[head].loop_end), visited_(end_ - head) {}

  LoopKind classify() {
    for (uint32_t at = head_; at < end_; ++at) {
      for (const Node& node : graph_.blocks[at].nodes) {
        for (Reg output : node.outputs) definitions_.emplace(output, std::pair(at, &node));
        stores_to_stack_ |= node.role == Role::kStore && may_be_on_stack(node);
        if (node.control == Control::kCall) polls_ = changes_itself_ = true;
      }
    }
    for (uint32_t at = head_; at < end_; ++at) {
      if (std::ranges::any_of(graph_.blocks[at].successors, [&](uint32_t to) { return !inside(to); })) add_branch(at);
    }
    follow_all();
    const bool polls = polls_;
    // A loop that gives a signal on its thousandth trip does more than wait.
    for (uint32_t at = head_; at < end_ && !changes_itself_; ++at) {
      for (const Node& node : graph_.blocks[at].nodes) {
        if (is_noticeable(node, kernel_.sites[node.site])) add_node(at, node);
      }
    }
    follow_all();
    return !changes_itself_ ? LoopKind::kWaits : polls ? LoopKind::kPolls : LoopKind::kWorks;
  }

 private:
  bool inside(uint32_t block) const { return block >= head_ && block < end_; }

  void add_branch(uint32_t block) {
    if (!inside(block) || visited_[block - head_]) return;
    visited_[block - head_] = true;
    add_node(block, graph_.blocks[block].nodes.back());
  }

  void add_node(uint32_t block, const Node& node) {
    open_.insert(open_.end(), node.inputs.begin(), node.inputs.end());
    for (uint32_t controller : graph_.controllers[block]) add_branch(controller);
  }

  void follow_all() {
    while (!open_.empty()) {
      const Reg reg = open_.back();
      open_.pop_back();
      follow(reg);
    }
  }

  void follow(Reg reg) {
    const auto [begin, end] = definitions_.equal_range(reg);
    for (auto entry = begin; entry != end; ++entry) {
      const auto [block, node] = entry->second;
      const bool strong = reads_memory(*node) && kernel_.sites[node->site].order != Order::kWeak;
      // The thread itself may be changing what it loads from its stack, even if that is volatile.
      const bool own_memory = node->role == Role::kLoad && may_be_on_stack(*node) && (!strong || stores_to_stack_);
      changes_itself_ |= graph_.live_in[head_].has(reg) || node->role == Role::kClock || own_memory;
      polls_ |= strong || node->role == Role::kClock;
      add_node(block, *node);
    }
    definitions_.erase(reg);
  }

  const FlowGraph& graph_;
  const Kernel& kernel_;
  uint32_t head_, end_;
  std::vector<bool> visited_;
  std::unordered_multimap<Reg, std::pair<uint32_t, const Node*>> definitions_;
  std::vector<Reg> open_;
  bool polls_ = false, changes_itself_ = false, stores_to_stack_ = false;
};

template <class Visit>
void for_each_node_backwards(const FlowGraph& graph, Visit visit) {
  for (auto block = graph.blocks.rbegin(); block != graph.blocks.rend(); ++block) {
    std::for_each(block->nodes.rbegin(), block->nodes.rend(), visit);
  }
}

}  // namespace

void classify_loops(FlowGraph& graph, const Kernel& kernel) {
  for (uint32_t head = 0; head < graph.blocks.size(); ++head) {
    if (graph.blocks[head].loop_end != 0) graph.blocks[head].loop = LoopSlice(graph, kernel, head).classify();
  }
}

// Shared memory counts as one variable. What goes onto the stack may go to another function, and so may decide
// anything.
void trace_results(const FlowGraph& graph, Kernel& kernel) {
  const Code& code = *kernel.code;
  std::vector<bool> read(code.registers.size()), decides(code.registers.size());
  const auto any_output = [](const Node& node, const std::vector<bool>& has) {
    return std::ranges::any_of(node.outputs, [&](Reg reg) { return has[reg]; });
  };
  bool shared_decides = false;
  for (bool changed = true; std::exchange(changed, false);) {
    for_each_node_backwards(graph, [&](const Node& node) {
      const bool stores = node.role == Role::kStore, shared = node.space == Space::kShared;
      const bool to_stack =
          stores && may_be_on_stack(node) && (node.space == Space::kLocal || code.pointers[node.pointer].not_global);
      const bool deciding = node.control == Control::kBranch || node.control == Control::kSwitch || to_stack ||
                            (stores && shared && shared_decides) || any_output(node, decides);
      if (deciding && shared && reads_memory(node)) changed |= !std::exchange(shared_decides, true);
      for (Reg input : node.inputs) {
        changed |= deciding && !decides[input];
        read[input] = true;
        if (deciding) decides[input] = true;
      }
    });
  }
  for_each_node_backwards(graph, [&](const Node& node) {
    if (!reads_memory(node)) return;
    kernel.sites[node.site].result_is_read |= any_output(node, read);
    kernel.sites[node.site].decides_branch |= any_output(node, decides);
  });
}

// A plain load need not see another thread's store unless a fence comes first, so a loop of them alone cannot wait.
void find_listening_steps(const FlowGraph& graph, Kernel& kernel, uint32_t routine) {
  Code& code = *kernel.code;
  const auto listens = [&](const Site& site) {
    if (site.facts.is(Operation::kFence)) return site.order != Order::kWeak;
    const bool on_chip = site.facts.has(Modifier::kShared) || site.facts.has(Modifier::kLocal);
    return site.order != Order::kWeak && site.result_is_read && !on_chip;
  };
  uint32_t loops_end = 0;
  for (uint32_t at = 0; at < graph.blocks.size(); ++at) {
    const FlowBlock& block = graph.blocks[at];
    loops_end = std::max(loops_end, block.loop_end);
    if ((at < loops_end || routine != 0) &&
        std::ranges::any_of(std::span(kernel.sites).subspan(block.first_site, block.site_count), listens)) {
      code.listening_steps.push_back(code.routines[routine].entry + at);
      code.may_wait = true;
    }
  }
}

}  // namespace warpwise::engine
