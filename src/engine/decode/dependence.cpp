// The passes that follow values back to where they came from.
#include <algorithm>

#include "engine/decode/flow_graph.hpp"
#include "engine/memory/addresses.hpp"

namespace warpwise::engine {
namespace {

bool accesses_memory(const Node& node) {
  return node.role == Role::kLoad || node.role == Role::kStore || node.role == Role::kAtomic;
}

// Sets of the parameters and literals that a 64-bit value is made from, a bit for each.
class PointerTracer {
 public:
  PointerTracer(FlowGraph& graph, Kernel& kernel)
      : graph_(graph), kernel_(kernel), code_(*kernel.code), sources_(code_.registers.size()) {
    const Code& code = code_;
    sources_[code.frame] = kNotGlobal;
    for (const Preset& preset : code.presets) {
      if (code.registers[preset.reg].bits == 64) sources_[preset.reg] = source_of(preset);
    }
  }

  void run() {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const FlowBlock& block : graph_.blocks) {
        for (const Node& node : block.nodes) changed |= propagate(node);
      }
    }
    std::map<std::tuple<uint64_t, Role, bool, bool>, uint32_t> known;
    for (FlowBlock& block : graph_.blocks) {
      for (Node& node : block.nodes) {
        if (!accesses_memory(node) || node.space == Space::kShared || node.space == Space::kLocal) continue;
        const Site& site = kernel_.sites[node.site];
        const bool unguarded = site.order == Order::kWeak || site.scope < Scope::kDevice ||
                               (site.order == Order::kVolatile && node.role == Role::kStore && !site.in_library());
        const bool cached = site.facts.has(Modifier::kReadOnlyPath);
        const uint64_t sources = sources_[node.inputs[0]];
        const auto [entry, added] = known.try_emplace({sources, node.role, unguarded, cached}, code_.pointers.size());
        if (added) code_.pointers.push_back(describe(sources, node.role, unguarded, cached));
        node.pointer = entry->second;
      }
    }
  }

 private:
  static constexpr uint64_t kUnknown = uint64_t{1} << 63, kNotGlobal = uint64_t{1} << 62;

  uint64_t source_of(const Preset& preset) {
    const bool literal = preset.kind == Preset::Kind::kLiteral;
    if (literal && !Memory::in_arena(preset.value)) return window_of(preset.value) != Space::kGlobal ? kNotGlobal : 0;
    if (!literal && (preset.kind == Preset::Kind::kSpecial || preset.bytes != 8)) return 0;
    if (presets_.size() == 62) return kUnknown;
    presets_.push_back(&preset);
    return uint64_t{1} << (presets_.size() - 1);
  }

  bool propagate(const Node& node) {
    uint64_t sources = 0;
    for (Reg input : node.inputs) sources |= sources_[input];
    // What is multiplied is an index, wherever it was loaded from.
    if (node.role == Role::kScale) sources &= ~kUnknown;
    const bool from_elsewhere = node.flow == Flow::kMemory || node.flow == Flow::kClean;
    const bool from_halves = node.flow == Flow::kMoveBits && node.inputs.size() > 1 && node.steering == 0;
    if (from_elsewhere || from_halves) sources = kUnknown;
    bool changed = false;
    for (Reg output : node.outputs) {
      if (code_.registers[output].bits != 64) continue;
      changed |= (sources & ~sources_[output]) != 0;
      sources_[output] |= sources;
    }
    return changed;
  }

  Pointer describe(uint64_t sources, Role role, bool unguarded, bool cached) const {
    Pointer pointer{.unknown = (sources & kUnknown) != 0,
                    .not_global = (sources & kNotGlobal) != 0,
                    .stored = role == Role::kStore,
                    .updated = role == Role::kAtomic,
                    .unguarded = unguarded,
                    .cached = cached};
    for (size_t at = 0; at < presets_.size(); ++at) {
      if ((sources >> at & 1) == 0) continue;
      if (presets_[at]->kind == Preset::Kind::kLiteral) {
        pointer.literals.push_back(presets_[at]->value);
      } else {
        pointer.parameters.push_back(presets_[at]->value);
      }
    }
    return pointer;
  }

  FlowGraph& graph_;
  const Kernel& kernel_;
  Code& code_;
  std::vector<uint64_t> sources_;
  std::vector<const Preset*> presets_;
};

// Sorts values into three levels, to answer one of two questions about each site. For `steered_by_data`, a value loaded
// from one fixed address, such as a count, stays at the first level. For `follows_data` it is data like any other.
class DataTracer {
 public:
  DataTracer(std::span<const FlowGraph> graphs, Kernel& kernel, bool Site::*question)
      : graphs_(graphs),
        kernel_(kernel),
        counts_are_data_(question == &Site::follows_data),
        levels_(kernel.code->registers.size()),
        routines_(graphs.size()) {
    for (const Preset& preset : kernel.code->presets) {
      const bool by_launch = preset.kind != Preset::Kind::kSpecial;
      levels_[preset.reg] = by_launch ? kFixed : kIndexed;
    }
  }

  void run() {
    while (std::exchange(changed_, false)) {
      for (size_t routine = 0; routine < graphs_.size(); ++routine) visit(routine);
    }
  }

 private:
  enum Level : uint8_t { kFixed, kIndexed, kData };

  void raise(Level& level, Level to) {
    changed_ |= to > level;
    level = std::max(level, to);
  }

  void visit(size_t routine) {
    const FlowGraph& graph = graphs_[routine];
    std::vector<Level>& guards = guards_[routine];
    guards.resize(graph.blocks.size());
    uint32_t loops_end = 0;
    for (uint32_t at = 0; at < graph.blocks.size(); ++at) {
      raise(guards[at], routines_[routine]);
      for (uint32_t controller : graph.controllers[at]) {
        raise(guards[at], std::max(guards[controller], levels_[graph.blocks[controller].nodes.back().inputs[0]]));
      }
      loops_end = std::max(loops_end, graph.blocks[at].loop_end);
      const bool repeats = at < loops_end || routines_[routine] != kFixed;
      const Level floor = guards[at] == kData ? kData : repeats ? kIndexed : kFixed;
      for (const Node& node : graph.blocks[at].nodes) visit(node, floor, graph);
    }
  }

  void visit(const Node& node, Level floor, const FlowGraph& graph) {
    Level level = floor;
    for (Reg input : node.inputs) level = std::max(level, levels_[input]);
    const bool on_chip = node.space == Space::kLocal || node.space == Space::kShared;
    const Pointer& pointer = kernel_.code->pointers[node.pointer];
    const bool steers = !node.inputs.empty() && (accesses_memory(node) || node.control != Control::kNone);
    const bool steered = (steers ? std::max(floor, levels_[node.inputs[0]]) : floor) == kData;
    Site& site = kernel_.sites[node.site];
    site.follows_data |= steered && counts_are_data_;
    if (node.control == Control::kCall) {
      for (uint32_t callee : node.inputs.empty() ? std::vector{node.callee} : graph.callees) {
        raise(routines_[callee], level == kData ? kData : floor);
      }
    } else if (node.role == Role::kStore || node.role == Role::kAtomic) {
      site.steered_by_data |= steered && !counts_are_data_;
      if (node.role == Role::kAtomic) level = kData;
      if (on_chip || pointer.not_global) raise(on_chip_, level);
    } else if (node.role == Role::kLoad) {
      const bool is_count = level == kFixed && !counts_are_data_;
      const Level from_global = is_count || (pointer.not_global && !pointer.unknown) ? level : kData;
      level = on_chip ? std::max(level, on_chip_) : pointer.not_global ? std::max(from_global, on_chip_) : from_global;
      // An asynchronous copy loads into shared memory.
      if (node.outputs.empty()) raise(on_chip_, level);
    } else if (node.flow == Flow::kMemory || (floor != kFixed && compares_floats(node))) {
      level = kData;
    }
    for (Reg output : node.outputs) raise(levels_[output], level);
  }

  // In a loop that is a numerical search, whose course is no more foreseeable than if it had been loaded.
  bool compares_floats(const Node& node) const {
    if (node.outputs.empty() || kernel_.code->registers[node.outputs[0]].bits != 1) return false;
    const Cost cost = kernel_.sites[node.site].cost;
    return cost == Cost::kFloat || cost == Cost::kDouble;
  }

  std::span<const FlowGraph> graphs_;
  Kernel& kernel_;
  const bool counts_are_data_;
  std::vector<Level> levels_, routines_;
  std::map<size_t, std::vector<Level>> guards_;
  Level on_chip_ = kFixed;  // Shared and local memory count as one variable.
  bool changed_ = true;
};

}  // namespace

void trace_pointers(FlowGraph& graph, Kernel& kernel) { PointerTracer(graph, kernel).run(); }

void trace_data_dependence(std::span<const FlowGraph> graphs, Kernel& kernel) {
  for (const auto question : {&Site::steered_by_data, &Site::follows_data}) DataTracer(graphs, kernel, question).run();
}

}  // namespace warpwise::engine
