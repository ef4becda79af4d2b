// The passes over a function's control flow.
#include <algorithm>
#include <numeric>

#include "engine/decode/flow_graph.hpp"

namespace warpwise::engine {
namespace {

using Edges = std::vector<std::vector<uint32_t>>;
constexpr uint32_t kNone = ~0U;

// Of what `root` reaches. Among independent nodes, those on an earlier edge come first.
std::vector<uint32_t> reverse_postorder(const Edges& edges, uint32_t root) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(edges.size());
  std::vector<std::pair<uint32_t, size_t>> path = {{root, edges[root].size()}};
  seen[root] = true;
  while (!path.empty()) {
    auto& [node, left] = path.back();
    if (left == 0) {
      order.push_back(node);
      path.pop_back();
    } else if (const uint32_t next = edges[node][--left]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, edges[next].size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

std::vector<uint32_t> ranks_of(const std::vector<uint32_t>& order, size_t nodes) {
  std::vector<uint32_t> ranks(nodes, kNone);
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

Edges successors_of(const FlowGraph& graph) {
  Edges edges;
  for (const FlowBlock& block : graph.blocks) edges.push_back(block.successors);
  return edges;
}

Edges reversed(const Edges& edges) {
  Edges back(edges.size());
  for (uint32_t from = 0; from < edges.size(); ++from) {
    for (uint32_t to : edges[from]) back[to].push_back(from);
  }
  return back;
}

// Lanes that took a `continue` must wait at the bottom of the loop for the others, so each loop gets one back edge.
void join_back_edges(FlowGraph& graph) {
  const Edges edges = successors_of(graph), sources = reversed(edges);
  const std::vector<uint32_t> ranks = ranks_of(reverse_postorder(edges, 0), edges.size());
  for (uint32_t head = 0; head < edges.size(); ++head) {
    std::vector<uint32_t> tails;
    std::ranges::copy_if(sources[head], std::back_inserter(tails),
                         [&](uint32_t tail) { return ranks[tail] != kNone && ranks[tail] >= ranks[head]; });
    if (tails.size() < 2) continue;
    const uint32_t latch = graph.blocks.size();
    for (uint32_t tail : tails) std::ranges::replace(graph.blocks[tail].successors, head, latch);
    const uint32_t site = graph.blocks[tails.back()].nodes.back().site;
    graph.blocks.push_back({{Node{.site = site, .control = Control::kJump}}, site, 0, {head}});
  }
}

}  // namespace

// Sorts by the ranks of the enclosing loops' heads, outermost first, and then by the block's own rank.
void order_blocks(FlowGraph& graph) {
  join_back_edges(graph);
  const Edges edges = successors_of(graph), sources = reversed(edges);
  std::vector<uint32_t> order = reverse_postorder(edges, 0);
  const std::vector<uint32_t> ranks = ranks_of(order, edges.size());
  Edges keys(edges.size());
  for (uint32_t head : order) {
    std::vector<uint32_t> open = sources[head];
    while (!open.empty()) {
      const uint32_t block = open.back();
      open.pop_back();
      const bool known = !keys[block].empty() && keys[block].back() == ranks[head];
      if (ranks[block] == kNone || ranks[block] < ranks[head] || known) continue;
      keys[block].push_back(ranks[head]);
      if (block != head) open.insert(open.end(), sources[block].begin(), sources[block].end());
    }
  }
  for (uint32_t block : order) keys[block].push_back(ranks[block]);
  std::ranges::sort(
      order, {}, [&](uint32_t block) -> const auto& { return keys[block]; });
  for (uint32_t block = 0; block < edges.size(); ++block) {
    if (ranks[block] != kNone) continue;
    // Unreachable, but its sites still belong to a block.
    graph.blocks[block].nodes = {Node{.site = graph.blocks[block].nodes.back().site, .control = Control::kExit}};
    graph.blocks[block].successors.clear();
    order.push_back(block);
  }

  const std::vector<uint32_t> places = ranks_of(order, edges.size());
  std::vector<FlowBlock> blocks;
  for (uint32_t block : order) {
    blocks.push_back(std::move(graph.blocks[block]));
    for (uint32_t& successor : blocks.back().successors) {
      successor = places[successor];
      if (successor < blocks.size()) blocks[successor].loop_end = blocks.size();
    }
  }
  graph.blocks = std::move(blocks);
}

// Post-dominators by the iteration of Cooper, Harvey and Kennedy; a branch controls the blocks between each of its
// successors and its own post-dominator.
void find_controllers(FlowGraph& graph) {
  Edges edges = successors_of(graph);
  const uint32_t end = edges.size();
  for (auto& successors : edges) {
    if (successors.empty()) successors.push_back(end);
  }
  edges.emplace_back();
  const std::vector<uint32_t> order = reverse_postorder(reversed(edges), end), ranks = ranks_of(order, edges.size());
  std::vector<uint32_t> parents(edges.size(), kNone);
  parents[end] = end;
  const auto common = [&](uint32_t a, uint32_t b) {
    while (a != b) {
      uint32_t& deeper = ranks[a] > ranks[b] ? a : b;
      deeper = parents[deeper];
    }
    return a;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (uint32_t block : std::span(order).subspan(1)) {
      uint32_t parent = kNone;
      for (uint32_t successor : edges[block]) {
        if (parents[successor] != kNone) parent = parent == kNone ? successor : common(parent, successor);
      }
      changed |= std::exchange(parents[block], parent) != parent;
    }
  }
  graph.controllers.assign(end, {});
  for (uint32_t branch = 0; branch < end; ++branch) {
    if (edges[branch].size() < 2) continue;
    for (uint32_t successor : edges[branch]) {
      for (uint32_t block = successor; block != parents[branch] && block < end; block = parents[block]) {
        graph.controllers[block].push_back(branch);
      }
    }
  }
}

}  // namespace warpwise::engine
