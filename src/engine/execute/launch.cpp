#include "engine/execute/launch.hpp"

#include <algorithm>
#include <cstring>

#include "engine/execute/grid.hpp"

namespace warpwise::engine {
namespace {

std::string join(const std::map<uint64_t, std::string>& by_block) {
  std::string text;
  for (const auto& [block, part] : by_block) text += part;
  return text;
}

}  // namespace

Launch::Launch(Machine& machine, const Kernel& kernel, LaunchConfig config, std::vector<Observer*> observers)
    : grid_(std::make_unique<Grid>(*this, machine, kernel, std::move(config), std::move(observers))) {}
Launch::~Launch() = default;

Outcome Launch::run() { return grid_->run(); }
void Launch::give_up() { grid_->give_up(); }
uint64_t Launch::epoch() const { return grid_->epoch(); }

Machine& Launch::machine() const { return grid_->machine; }
const Kernel& Launch::kernel() const { return grid_->kernel; }
const LaunchConfig& Launch::config() const { return grid_->config; }

bool Launch::same_cluster(uint64_t block, uint64_t other) const {
  const device::Dim3 a = config().grid.position(block), b = config().grid.position(other), shape = grid_->cluster_shape;
  return a.x / shape.x == b.x / shape.x && a.y / shape.y == b.y / shape.y && a.z / shape.z == b.z / shape.z;
}

DeviceError Launch::error() const { return grid_->error; }
bool Launch::is_complete() const { return grid_->is_complete(); }
const std::optional<report::Location>& Launch::trapped_at() const { return grid_->trapped_at; }
const Position& Launch::unsupported() const { return grid_->unsupported; }
const std::vector<Position>& Launch::positions() const { return grid_->positions; }
std::string Launch::standard_output() const { return join(grid_->output); }
std::string Launch::standard_error() const { return join(grid_->error_output); }
std::span<const Launch::Tally> Launch::tallies() const { return grid_->tallies; }
bool Launch::fed_non_finite() const { return grid_->fed_non_finite; }
uint64_t Launch::blocks_run() const { return grid_->blocks_run(); }
double Launch::cpu_seconds() const { return grid_->cpu_seconds; }
bool Launch::may_store(const Allocation& allocation) const { return grid_->stored.covers(allocation); }
bool Launch::may_update(const Allocation& allocation) const { return grid_->updated.covers(allocation); }
bool Launch::may_cache(const Allocation& allocation) const { return grid_->cached.covers(allocation); }

bool Launch::is_atomic_only(const Allocation& allocation) const { return !grid_->unguarded.covers(allocation); }

uint64_t Launch::argument(size_t parameter) const {
  const Parameter& where = kernel().parameters[parameter];
  uint64_t value = 0;
  std::memcpy(&value, grid_->parameters.bytes() + where.offset, std::min<size_t>(where.size, sizeof value));
  return value;
}

}  // namespace warpwise::engine
