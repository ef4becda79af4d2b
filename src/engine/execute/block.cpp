// Setting a block up for a launch, and for each of its indices.
#include "engine/execute/block.hpp"

#include <algorithm>
#include <cstring>

#include "engine/code/vector.hpp"
#include "engine/execute/grid.hpp"
#include "engine/execute/special_registers.hpp"
#include "engine/memory/addresses.hpp"

namespace warpwise::engine {
namespace {

// Our frames hold arguments that the hardware passes in registers, so recursion gets this much, and this many times the
// program's own limit. That limit is enforced on the hardware's frames (calls.cpp).
constexpr uint32_t kRecursionBytes = 32 << 10, kRecursionFactor = 4;

uint64_t read_parameter(const Storage& parameters, const Preset& preset) {
  uint64_t bits = 0;
  std::memcpy(&bits, parameters.bytes() + preset.value, preset.bytes);
  const unsigned unused = 64 - 8 * preset.bytes;
  return preset.kind == Preset::Kind::kSignedParameter ? static_cast<int64_t>(bits << unused) >> unused : bits;
}

void broadcast(const Warp& warp, const Register& reg, uint64_t bits) {
  if (reg.bits == 1) {
    warp.predicate(reg.place) = bits != 0 ? kAllLanes : 0;
  } else if (reg.bits > 32) {
    std::fill_n(warp.cells<uint64_t>(reg.place), kLanes, bits);
  } else {
    std::fill_n(warp.cells<uint32_t>(reg.place), kLanes, static_cast<uint32_t>(bits));
  }
}

}  // namespace

Block::Block(const Kernel& kernel) : kernel(kernel), code(*kernel.code), accesses(code) {
  for (const Preset& preset : code.presets) {
    if (preset.kind != Preset::Kind::kSpecial) continue;
    if (special_registers()[preset.value].varies == SpecialRegister::Varies::kByBlock)
      block_presets_.push_back(&preset);
  }
}

void Block::attach(Grid& launch_grid) {
  grid = &launch_grid;
  const bool new_shape = shape_ != grid->config.block;
  fit_to_launch();
  for (const Preset& preset : code.presets) {
    const bool lasts =
        preset.kind == Preset::Kind::kLiteral || code.registers[preset.reg].home == Register::Home::kWarp;
    if (new_shape || !lasts) fill(preset);
  }
  tallies.assign(code.steps.size(), {});
  repetition_.listenings = 0;
  for (Observer* observer : grid->observers) {
    if (auto watcher = observer->watch(grid->launch)) observers_.push_back(std::move(watcher));
  }
}

void Block::fit_to_launch() {
  const LaunchConfig& config = grid->config;
  const MachineOptions& options = grid->machine.options();
  if (shape_ != config.block) {
    shape_ = config.block;
    warps.resize((shape_.volume() + kLanes - 1) / kLanes);
    registers_.release();
    register_bytes_ = code.block_bank_bytes + uint64_t{code.warp_bank_bytes} * warps.size();
    uint8_t* bank = registers_.reserve(register_bytes_);
    for (uint32_t at = 0; at < warps.size(); ++at) {
      Warp& warp = warps[at];
      warp.banks[0] = bank + code.block_bank_bytes + uint64_t{code.warp_bank_bytes} * at;
      warp.banks[1] = bank - 1;
      warp.block = this;
      warp.code = &code;
      warp.index = at;
      warp.present = lanes_below(shape_.volume() - at * kLanes);
    }
  }
  runs_alone = options.jobs == 1;
  const uint64_t extra = code.recursive ? kRecursionBytes + (config.stack_bytes + 15) / 16 * 16 * kRecursionFactor : 0;
  stack_bytes = std::min<uint64_t>(code.stack_bytes + extra, kLargestStack / 2);
  const uint64_t stacks_bytes = uint64_t{stack_bytes} * kLanes;
  for (Warp& warp : warps) {
    if (warp.stacks && warp.stacks->size() == stacks_bytes) continue;
    warp.stacks = std::make_unique<Storage>(stacks_bytes, options.tracks_definedness);
  }
  shared.begin_launch(kernel, config.dynamic_shared_bytes, options.tracks_definedness);
  accesses.begin_launch(options.vector_path);
}

void Block::fill(const Preset& preset) {
  const Register& reg = code.registers[preset.reg];
  if (preset.kind == Preset::Kind::kLiteral) return broadcast(warps[0], reg, preset.value);
  if (preset.kind != Preset::Kind::kSpecial) return broadcast(warps[0], reg, read_parameter(grid->parameters, preset));
  const SpecialRegister& special = special_registers()[preset.value];
  if (reg.home == Register::Home::kBlock) return broadcast(warps[0], reg, special.value(*this, 0));
  for (Warp& warp : warps) {
    for (unsigned lane : EachLane(warp.present)) {
      warp.write(preset.reg, lane, special.value(*this, warp.index * kLanes + lane));
    }
  }
}

void Block::detach() {
  observers_.clear();
  uint64_t ticks = 1;
  for (const Warp& warp : warps) ticks = std::max(ticks, warp.waited_ticks + warp.instructions);
  grid->machine.clock_ticks += ticks;
  for (size_t step = 0; step < tallies.size(); ++step) {
    grid->tallies[step].executions += tallies[step].executions;
    grid->tallies[step].lanes += tallies[step].lanes;
  }
  grid = nullptr;
}

void Block::join_observers_of(Block& first) {
  for (size_t at = 0; at < observers_.size(); ++at) observers_[at]->join_cluster(*first.observers_[at], rank);
}

void Block::subscribe() {
  const std::pair<Events, std::vector<BlockObserver*>*> lists[] = {
      {kGlobalEvents, &global_observers}, {kSharedEvents, &shared_observers},
      {kLocalEvents, &local_observers},   {kSyncEvents, &sync_observers},
      {kStepEvents, &step_observers_},    {kDivergenceEvents, &divergence_observers_}};
  for (const auto& [events, list] : lists) list->clear();
  for (const auto& observer : observers_) {
    const uint32_t wanted = observer->begin_block(index);
    for (const auto& [events, list] : lists) {
      if ((wanted & events) != 0) list->push_back(observer.get());
    }
  }
}

void Block::start(uint64_t block_index) {
  index = block_index;
  for (const Preset* preset : block_presets_) fill(*preset);
  shared.begin_block();
  barriers_.begin_block();
  live_warps = lanes_below(warps.size());
  repetition_.quiet_slices = repetition_.waiting_slices = 0;
  ended = false;
  for (Warp& warp : warps) {
    warp.live = warp.present;
    warp.group_count = 0;
    warp.add({code.routines[0].entry, warp.present});
    warp.instructions = warp.clock_reads = warp.waited_ticks = 0;
    warp.store_lanes = warp.exit_store_lanes = warp.traced = 0;
    warp.idle_trips = warp.long_slices = warp.unset_branches = 0;
    warp.detours.clear();
    warp.lossy_site = warp.overflow_site = warp.nan_site = nullptr;
    warp.narrow_faults = 0;
    warp.lossy_origin = warp.lossy_weight = 0;
    if (grid->machine.options().tracks_definedness) warp.unset.reset(code.shadows);
    if (stack_bytes == 0 && code.routines.size() == 1) continue;
    broadcast(warp, code.registers[code.frame], kLocalWindow);
    clear_frame(warp, code.routines[0], warp.present);
    for (auto& calls : warp.calls) calls.clear();
    for (auto& saved : warp.saved) saved.clear();
  }
  if (const auto& trace = grid->config.trace; trace && trace->block == grid->config.grid.position(index)) {
    const uint64_t thread = (uint64_t{trace->thread.z} * shape_.y + trace->thread.y) * shape_.x + trace->thread.x;
    const bool exists = thread < shape_.volume() && shape_.position(thread) == trace->thread;
    if (exists) warps[thread / kLanes].traced = lane_bit(thread % kLanes);
    traced_line = -1;
  }
  subscribe();
}

void Block::report(Fault fault, const Warp& warp) {
  fault.block = index;
  fault.warp = warp.index;
  fault.site = warp.blame(fault.site, fault.lanes);
  grid->report(fault);
}

void Block::abort(Warp& warp, DeviceError error) {
  ended = true;
  warp.live = 0;
  grid->set_error(error);
  grid->stop(Outcome::kFinished);
}

void Block::trap(const Op& op, Warp& warp, LaneMask lanes, DeviceError error, std::string condition) {
  const FaultKind kind = error == DeviceError::kAssert ? FaultKind::kAssert : FaultKind::kTrap;
  report({.kind = kind, .site = op.site, .lanes = lanes, .condition = std::move(condition)}, warp);
  grid->note_trap(*warp.blame(op.site, lanes));
  abort(warp, error);
}

}  // namespace warpwise::engine
