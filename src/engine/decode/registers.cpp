// The passes over a function's registers.
#include <algorithm>
#include <array>
#include <queue>

#include "engine/decode/flow_graph.hpp"
#include "engine/execute/unset.hpp"

namespace warpwise::engine {
namespace {

bool is_own(const Code& code, Reg reg) { return code.registers[reg].home == Register::Home::kFunction; }

RegisterSet live_out(const FlowGraph& graph, const FlowBlock& block) {
  RegisterSet live(graph.first_register, graph.end_register);
  for (uint32_t successor : block.successors) live.add(graph.live_in[successor]);
  return live;
}

void leave_unset(const Op& op, Warp& warp, LaneMask lanes) {
  const OriginId origin = origin_at(*op.site, warp, Origin::Source::kRegister);
  for (Reg reg : op.node->outputs) {
    const Register& own = warp.code->registers[reg];
    const unsigned size = own.bytes() / kLanes;
    uint8_t* bytes = warp.cells<uint8_t>(own.place);
    if (lanes == kAllLanes) std::memset(bytes, kPoison, own.bytes());
    for (unsigned lane : EachLane(lanes == kAllLanes ? 0 : lanes)) std::memset(bytes + lane * size, kPoison, size);
    warp.unset.fill(own, lanes, {~uint64_t{0}, origin});
  }
}

struct Interval {
  Reg reg = 0;
  uint32_t begin = ~0U, end = 0;
};

// From each register's first live node to its last, in the order of the blocks.
std::vector<Interval> find_intervals(const FlowGraph& graph, const Code& code) {
  std::vector<Interval> intervals(graph.end_register - graph.first_register);
  uint32_t position = 0;
  const auto extend = [&](Reg reg) {
    if (!is_own(code, reg)) return;
    Interval& interval = intervals[reg - graph.first_register];
    interval = {reg, std::min(interval.begin, position), position};
  };
  for (size_t at = 0; at < graph.blocks.size(); ++at) {
    graph.live_in[at].for_each(extend);
    for (const Node& node : graph.blocks[at].nodes) {
      ++position;
      std::ranges::for_each(node.inputs, extend);
      std::ranges::for_each(node.outputs, extend);
    }
    live_out(graph, graph.blocks[at]).for_each(extend);
    ++position;
  }
  std::erase_if(intervals, [](const Interval& interval) { return interval.begin > interval.end; });
  std::ranges::stable_sort(intervals, {}, &Interval::begin);
  return intervals;
}

}  // namespace

// A register that is only ever a copy of a literal, a parameter or a special register is replaced by it.
void propagate_constants(FlowGraph& graph, const Code& code) {
  const size_t count = code.registers.size() - graph.first_register;
  std::vector<uint32_t> definitions(count);
  std::vector<Reg> source(count, ~0U);
  for (const FlowBlock& block : graph.blocks) {
    for (const Node& node : block.nodes) {
      for (Reg output : node.outputs) {
        if (is_own(code, output)) ++definitions[output - graph.first_register];
      }
    }
  }
  const auto substitute = [&](Node& node) {
    for (Reg& input : node.inputs) {
      if (is_own(code, input) && source[input - graph.first_register] != ~0U)
        input = source[input - graph.first_register];
    }
  };
  const auto is_redundant = [&](Node& node) {
    substitute(node);
    if (node.role != Role::kCopy || is_own(code, node.inputs[0]) || !is_own(code, node.outputs[0])) return false;
    const Reg from = node.inputs[0], to = node.outputs[0];
    const bool same_size = code.registers[from].bits == code.registers[to].bits;
    if (from == code.carry || !same_size || definitions[to - graph.first_register] != 1) return false;
    source[to - graph.first_register] = from;
    return true;
  };
  for (FlowBlock& block : graph.blocks) {
    std::vector<Node> kept;
    for (Node& node : block.nodes) {
      if (!is_redundant(node)) kept.push_back(std::move(node));
    }
    block.nodes = std::move(kept);
  }
  for (FlowBlock& block : graph.blocks) std::ranges::for_each(block.nodes, substitute);
}

void find_live_registers(FlowGraph& graph, const Code& code) {
  graph.end_register = code.registers.size();
  graph.live_in.assign(graph.blocks.size(), RegisterSet(graph.first_register, graph.end_register));
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t at = graph.blocks.size(); at-- > 0;) {
      const FlowBlock& block = graph.blocks[at];
      RegisterSet live = live_out(graph, block);
      for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node) {
        for (Reg output : node->outputs) {
          if (is_own(code, output)) live.remove(output);
        }
        for (Reg input : node->inputs) {
          if (is_own(code, input)) live.add(input);
        }
      }
      changed |= live != graph.live_in[at];
      graph.live_in[at] = std::move(live);
    }
  }
}

// A variable that is read before it is assigned reaches PTX as a register that is live at the function's entry.
void unset_unassigned_registers(FlowGraph& graph, const Code& code) {
  Node node{.run = leave_unset, .site = graph.blocks[0].first_site, .flow = Flow::kClean};
  graph.live_in[0].for_each([&](Reg reg) {
    if (code.registers[reg].bits > 1) node.outputs.push_back(reg);
  });
  if (!node.outputs.empty()) graph.blocks[0].nodes.insert(graph.blocks[0].nodes.begin(), std::move(node));
}

// A linear scan. It holds with lanes at different points of the program because a place never changes its cell size,
// so each lane keeps to its own bytes.
std::vector<Reg> allocate_registers(const FlowGraph& graph, Kernel& kernel, Reg first_shadow_register) {
  Code& code = *kernel.code;
  const auto size_class = [&](Reg reg) {
    return code.registers[reg].bits == 1 ? 0 : code.registers[reg].bits <= 32 ? 1 : 2;
  };
  const auto words = [&](Reg reg) { return reg < first_shadow_register ? size_class(reg) : 0; };
  std::array<std::vector<Reg>, 3> vacant;
  std::priority_queue<std::pair<uint32_t, Reg>, std::vector<std::pair<uint32_t, Reg>>, std::greater<>> active;
  std::vector<Reg> places;
  uint32_t live_words = 0;
  for (const Interval& interval : find_intervals(graph, code)) {
    for (; !active.empty() && active.top().first < interval.begin; active.pop()) {
      vacant[size_class(active.top().second)].push_back(active.top().second);
      live_words -= words(active.top().second);
    }
    Register& reg = code.registers[interval.reg];
    if (std::vector<Reg>& pool = vacant[size_class(interval.reg)]; pool.empty()) {
      code.place_in_warp(reg);
      places.push_back(code.registers.size());
      code.registers.push_back(
          {static_cast<uint16_t>(reg.bits == 1 ? 1 : reg.bytes() / 4), Register::Home::kWarp, reg.place, reg.shadow});
    } else {
      reg.place = code.registers[pool.back()].place;
      reg.shadow = code.registers[pool.back()].shadow;
      pool.pop_back();
    }
    active.emplace(interval.end, interval.reg);
    live_words += words(interval.reg);
    kernel.live_registers = std::max(kernel.live_registers, live_words);
  }
  return places;
}

}  // namespace warpwise::engine
