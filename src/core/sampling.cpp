#include "core/sampling.hpp"

#include "core/clusters.hpp"
#include "core/launch.hpp"

namespace warpwise::core {
namespace {

using engine::Allocation;
using report::Kind;

// In instructions of a warp. The first is about half a second of the engine's time.
constexpr uint64_t kLaunchBudget = 16'000'000, kShapeBudget = 24'000'000, kKernelBudget = 64'000'000;
constexpr uint64_t kLeastLaunches = 2;

std::array<uint32_t, 6> shape_of(const device::Dim3& grid, const device::Dim3& block) {
  return {grid.x, grid.y, grid.z, block.x, block.y, block.z};
}

bool blocks_may_wait_for_each_other(const KernelLaunch& launch) {
  const engine::Kernel& kernel = *launch.function->kernel;
  const auto listens = [](const engine::Site& site) {
    const bool strong_load = site.facts.is(engine::Operation::kLoad) && site.order != engine::Order::kWeak;
    return (strong_load || site.facts.is(engine::Operation::kAtomic)) && !site.facts.has(engine::Modifier::kShared);
  };
  const auto cluster = cluster_of(*launch.function, launch.cluster);
  return launch.cooperative || (cluster && cluster->volume() > 1) ||
         (engine::waits_anywhere(kernel) && std::ranges::any_of(kernel.sites, listens));
}

// The part of a buffer that all blocks together write, if the first and the last are at its ends and the others lie in
// order. Then what is beyond it has truly not been written.
std::optional<BlockSample::Span> span_in_order(const BlockSample::Touched& touched, uint64_t blocks) {
  const auto& written = touched.written;
  if (touched.steered_by_data || !written.contains(0) || !written.contains(blocks - 1)) return std::nullopt;
  const auto out_of_order = [](const auto& a, const auto& b) {
    return b.second.begin <= a.second.begin || b.second.end <= a.second.end;
  };
  if (std::ranges::adjacent_find(written, out_of_order) != written.end()) return std::nullopt;
  return BlockSample::Span{written.begin()->second.begin, written.rbegin()->second.end};
}

bool judges_values(Kind kind) {
  return kind == Kind::kPrecisionLoss || kind == Kind::kNan || kind == Kind::kRoundedOutput ||
         kind == Kind::kOverflow || kind == Kind::kDivisionByZero || kind == Kind::kNondeterministic;
}

// These turn on where and whether a line accesses memory or meets other threads.
bool judges_places(Kind kind) {
  return kind == Kind::kOutOfBounds || kind == Kind::kMisaligned || kind == Kind::kUseAfterFree ||
         kind == Kind::kRace || kind == Kind::kHostPointer || kind == Kind::kBarrierDivergence ||
         kind == Kind::kWarpMask || kind == Kind::kUninitialized;
}

// Without line information, any instruction may be the one.
bool follows_data(const report::Finding& finding, const engine::Kernel& kernel) {
  return std::ranges::any_of(kernel.sites, [&](const engine::Site& site) {
    if (!site.follows_data) return false;
    const std::vector<report::Location> lines = site.user_lines();
    return lines.empty() || std::ranges::any_of(finding.locations, [&](const report::Location& place) {
             return place.line == lines.front().line && place.file == lines.front().file;
           });
  });
}

}  // namespace

std::optional<report::LaunchRecord> Sampling::estimate(const KernelLaunch& launch) const {
  const auto known = efforts_.find(launch.function->kernel);
  // What calls the device runtime may decide whether a graph's loop ends, or which kernels run at all.
  if (known == efforts_.end() || launch.runtime != nullptr) return std::nullopt;
  const KernelEffort& kernel = known->second;
  const auto shape = kernel.shapes.find(shape_of(launch.grid, launch.block));
  const bool kernel_is_spent = kernel.work > kKernelBudget && kernel.launches >= kLeastLaunches;
  if (shape != kernel.shapes.end()) {
    const Effort& effort = shape->second;
    const bool spent = kernel_is_spent || (effort.work > kShapeBudget && effort.launches >= kLeastLaunches);
    return spent ? std::optional(effort.latest) : std::nullopt;
  }
  // A few new shapes are still run, as in a sweep of block sizes. One that changes at every step is scaled from the
  // latest.
  constexpr size_t kShapesRun = 32;
  if (!kernel_is_spent || kernel.shapes.size() < kShapesRun) return std::nullopt;
  const report::LaunchRecord& latest = kernel.latest;
  const double launch_ns = process_.profile.speed.launch_ns;
  const double ratio =
      static_cast<double>(launch.grid.volume()) * launch.block.volume() / latest.grid.volume() / latest.block.volume();
  return report::LaunchRecord{.kernel = latest.kernel,
                              .grid = launch.grid,
                              .block = launch.block,
                              .predicted_ns = launch_ns + ratio * std::max(*latest.predicted_ns - launch_ns, 0.0),
                              .limited_by = latest.limited_by};
}

// The limit is about half a second of one core.
bool Sampling::skips_library_call(double operations) const {
  constexpr double kMostOperations = 2e10;
  return process_.reporter.settings().sample && operations > kMostOperations;
}

// A kernel that has had much of the run's time gets ever less.
std::unique_ptr<BlockSample> Sampling::plan(const KernelLaunch& launch) const {
  const engine::Kernel& kernel = *launch.function->kernel;
  const auto known = efforts_.find(&kernel);
  const uint64_t spent = known != efforts_.end() ? known->second.work : 0;
  const uint64_t budget = kLaunchBudget >> std::min<uint64_t>(spent / kLaunchBudget, 4);
  return std::make_unique<BlockSample>(
      kernel, launch.grid,
      blocks_may_wait_for_each_other(launch) || launch.runtime != nullptr ? std::nullopt : std::optional(budget));
}

void Sampling::doubt(const Allocation& allocation) {
  doubtful_.insert(allocation.serial);
  anything_doubtful_ = true;
  if (allocation.host_visible()) host_has_seen_ = true;
}

void Sampling::fill_in(const engine::Launch& launch, const BlockSample* sample) {
  for (Allocation* allocation : process_.machine.memory().live()) {
    if (allocation->kind == engine::MemoryKind::kConstant ||
        !(launch.may_store(*allocation) || launch.may_update(*allocation)))
      continue;
    doubt(*allocation);
    std::optional<BlockSample::Span> span;
    if (sample != nullptr && sample->touched().contains(allocation))
      span = span_in_order(sample->touched().at(allocation), launch.config().grid.volume());
    engine::Storage& storage = allocation->storage;
    if (span && span->end - span->begin < allocation->size) {
      storage.mark_set(span->begin, span->end - span->begin);
      storage.extend_prefix();
    } else {
      storage.forget_shadows();
    }
  }
}

void Sampling::after_launch(const engine::Launch& launch, const BlockSample* sample,
                            const report::LaunchRecord& record) {
  if (sample != nullptr) {
    KernelEffort& kernel = efforts_[&launch.kernel()];
    for (Effort* effort : {static_cast<Effort*>(&kernel), &kernel.shapes[shape_of(record.grid, record.block)]}) {
      *effort = {effort->launches + 1, effort->work + sample->work(), record};
      effort->latest.lines.clear();
    }
    if (reads_doubtful(*sample)) {
      for (const auto& [allocation, touched] : sample->touched()) {
        if (!touched.written.empty()) doubt(*allocation);
      }
    }
  }
  if (sample == nullptr || launch.blocks_run() < launch.config().grid.volume()) fill_in(launch, sample);
}

void Sampling::after_replay(const checks::host::Footprint& footprint) {
  if (std::ranges::none_of(footprint, [&](const auto& use) { return doubtful_.contains(use.allocation->serial); }))
    return;
  for (const checks::host::Use& use : footprint) {
    if (use.writes) doubt(*use.allocation);
  }
}

void Sampling::after_transfer(std::span<const checks::host::Operand> operands, bool skipped) {
  if (!skipped && !anything_doubtful_) return;
  const bool from_doubtful =
      skipped || std::ranges::any_of(operands, [&](const checks::host::Operand& operand) {
        return !operand.written && !operand.pageable() && doubtful_.contains(operand.allocation->serial);
      });
  for (const checks::host::Operand& operand : operands) {
    if (!operand.written) continue;
    if (operand.pageable()) {
      if (from_doubtful) host_has_seen_ = true;
    } else if (from_doubtful) {
      doubt(*operand.allocation);
    } else if (operand.extent.bytes() == operand.allocation->size) {
      doubtful_.erase(operand.allocation->serial);
    }
  }
}

bool Sampling::reads_doubtful(const BlockSample& sample) const {
  return host_has_seen_ || std::ranges::any_of(sample.touched(), [&](const auto& entry) {
           return entry.second.read && doubtful_.contains(entry.first->serial);
         });
}

bool Sampling::review(report::Finding& finding, const engine::Kernel* in_doubt) const {
  if (!anything_doubtful_) return true;
  if (judges_values(finding.kind)) return false;
  if (finding.severity == report::Severity::kNote) return true;
  if (host_has_seen_ || (in_doubt != nullptr && (!judges_places(finding.kind) || follows_data(finding, *in_doubt)))) {
    finding.unconfirmed = true;
    finding.severity = report::Severity::kNote;
    finding.message = "unconfirmed: " + finding.message;
    finding.notes.push_back({"this could follow from values that --sample did not compute; run without it to be sure"});
  }
  return true;
}

}  // namespace warpwise::core
