// uncoalesced, bank-conflict and constant-serialized.
//
// Mending one of several bad lines may gain little while the others remain. So the gain is predicted for mending them
// all, and shared out by the passes that each wastes.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "perf/advice/advice.hpp"

namespace warpwise::perf {
namespace {

using report::Kind;

constexpr double kLeastShareOfSwap = 0.85;  // Of what coalescing every access would gain.

struct Need {
  uint64_t passes = 0, ideal = 0, requests = 0;

  uint64_t wasted() const { return passes - ideal; }
  double mean_passes() const { return static_cast<double>(passes) / requests; }
  double mean_ideal() const { return static_cast<double>(ideal) / requests; }
};

struct Fault {
  Kind kind;
  // Empty unless the instruction has this fault.
  std::optional<Need> (*examine)(const FinishedLaunch&, const Traffic&);
  void (*mend)(Traffic&);
  Advice (*describe)(const FinishedLaunch&, const Traffic& worst, const Need& of_line);
};

std::optional<Need> if_wasteful(Need need, double least_wasted_per_request) {
  const bool wasteful = need.passes >= 1.5 * need.ideal && need.wasted() >= least_wasted_per_request * need.requests;
  return wasteful && need.requests > 0 ? std::optional(need) : std::nullopt;
}

// Two rows that a 16 x 16 block reads side by side are no fault, and the sizes of tiny blocks get their own advice.
std::optional<Need> examine_global(const FinishedLaunch& launch, const Traffic& traffic) {
  if (!traffic.is_global() || traffic.is_atomic()) return {};
  if (traffic.site->facts.is(engine::Operation::kWmma)) return {};  // Hardware chooses which lane takes which element.
  if (launch.workload.block.threads < device::kWarpSize / 2 && traffic.scattered_requests == 0) return {};
  return if_wasteful({traffic.passes.sectors, traffic.passes.ideal_sectors, traffic.requests}, 2);
}

// The block still needs the same sectors from L2.
void set_sectors(Traffic& traffic, uint64_t sectors) {
  Reuse& reuse = traffic.reuse;
  reuse.sectors =
      std::max<uint64_t>(std::llround(1.0 * reuse.sectors * sectors / traffic.passes.sectors), reuse.new_sectors);
  reuse.repeated_sectors = reuse.distance = 0;
  traffic.passes.sectors = sectors;
}

void coalesce(Traffic& traffic) {
  PassCounts<uint64_t>& passes = traffic.passes;
  set_sectors(traffic, passes.ideal_sectors);
  passes.lines = passes.wavefronts = passes.ideal_wavefronts;
  passes.memory_bytes = passes.bytes;
  traffic.scattered_requests = traffic.spans = 0;
}

// Whether the thread's own next access lies between this one and its neighbour's.
bool walks_own_run(const FinishedLaunch& launch, const Traffic& traffic) {
  const Strides& strides = *traffic.strides;
  std::optional<int64_t> step = strides.trip;
  for (const Traffic& other : launch.workload.traffic) {  // The copies of an unrolled loop.
    if (&other == &traffic || other.space != traffic.space || other.kind != traffic.kind || !other.strides ||
        other.strides->thread != strides.thread)
      continue;
    if (other.variable != traffic.variable ||
        launch.source.of_sites[other.site->index] != launch.source.of_sites[traffic.site->index])
      continue;
    const auto distance = static_cast<int64_t>(other.strides->address - strides.address);
    if (distance != 0 && (step.value_or(0) == 0 || std::abs(distance) < std::abs(*step))) step = distance;
  }
  return step.value_or(0) == 0 ? std::abs(strides.y.value_or(INT32_MAX)) < std::abs(*strides.x)
                               : std::abs(*step) < std::abs(*strides.x);
}

std::string how_to_coalesce(const FinishedLaunch& launch, const Traffic& traffic) {
  if (traffic.scattered_requests == 0) {
    return "have thread k of each 16 take element k of an aligned run; pass a value that all threads read as an "
           "argument";
  }
  // Lanes that start at one address and then part, as in a search, follow what they have read.
  const bool searches = traffic.strides && traffic.strides->is_even && traffic.strides->x == 0 &&
                        launch.config.block.x >= device::kWarpSize;
  if (searches || launch.target.code.sites[traffic.site->index].address_from_data) {
    return "the addresses come from data: sort or group the indices so that neighbouring threads get neighbouring ones";
  }
  if (traffic.strides && traffic.strides->is_even && std::abs(traffic.strides->y.value_or(0)) == traffic.width) {
    return "threadIdx.y runs along this array and threadIdx.x along another: pass the data through a tile in shared "
           "memory, so that both are used row by row";
  }
  if (launch.workload.executions[traffic.site->basic_block] > 1.5 * launch.workload.warps()) {
    return "on each trip, let neighbouring threads take neighbouring elements: use a grid-stride loop instead of a "
           "chunk for each thread, or give each row to a warp";
  }
  const double step = static_cast<double>(traffic.spans) / traffic.scattered_requests / device::kWarpSize;
  if (step <= 2 * kSectorBytes)
    return "keep each field in an array of its own, or move whole elements with a vector type";
  return "let threadIdx.x run along the contiguous dimension, or turn the data through a tile in shared memory";
}

// As if the block had the same shape, and its threads took each other's x for y. Empty where that is not known.
std::optional<Workload> swap_axes(const FinishedLaunch& launch) {
  const device::Profile& profile = launch.target.profile;
  if (launch.config.block.y == 1 || profile.architecture.moves_half_warps()) return {};
  Workload swapped = launch.workload;
  for (Traffic& traffic : swapped.traffic) {
    if (!traffic.is_global() || traffic.is_atomic() || !traffic.strides) continue;
    if (!traffic.strides->is_even || !traffic.strides->y) return {};
    engine::Access access{.width = traffic.width, .lanes = ~0U, .kind = traffic.kind, .space = traffic.space};
    for (unsigned lane = 0; lane < engine::kLanes; ++lane) {
      access.offsets[lane] = lane % launch.config.block.x * std::abs(*traffic.strides->y) +
                             lane / launch.config.block.x * std::abs(*traffic.strides->x);
    }
    const Passes each = count_passes(access, Coalescing::kWarp);
    set_sectors(traffic, each.sectors * traffic.requests);
    (traffic.passes = {}).add(each, traffic.requests);
    if (each.sectors == each.ideal_sectors) traffic.scattered_requests = traffic.spans = 0;
  }
  return swapped;
}

Advice describe_global(const FinishedLaunch& launch, const Traffic& worst, const Need& need) {
  const bool half_warps = launch.target.profile.architecture.moves_half_warps();
  const std::string operand = operand_of(launch, worst);
  const std::string target = operand.empty() ? "" : (worst.is_load() ? " from " : " to ") + operand;
  return {.evidence = fmt::format("a warp's {}{} here takes {:.3g} {} where {:.3g} would do",
                                  worst.is_load() ? "load" : "store", target, need.mean_passes(),
                                  half_warps ? "half-warp transactions" : "sectors of 32 bytes", need.mean_ideal()),
          .change = how_to_coalesce(launch, worst)};
}

// Addresses that fall at random meet this often, however the array is laid out.
constexpr double kChanceConflicts = 4.5;

std::optional<Need> examine_shared(const FinishedLaunch& launch, const Traffic& traffic) {
  if (!traffic.is_shared() || traffic.site->facts.is(engine::Operation::kWmma)) return {};
  const Need need{traffic.passes.wavefronts, traffic.passes.ideal_wavefronts, traffic.requests};
  if (launch.target.code.sites[traffic.site->index].address_from_data && need.passes < kChanceConflicts * need.ideal)
    return {};
  return if_wasteful(need, 0);
}

void resolve_conflicts(Traffic& traffic) {
  traffic.passes.wavefronts = traffic.passes.ideal_wavefronts;
  traffic.passes.turns = std::min(traffic.passes.turns, traffic.requests);
}

// Lanes that lie an odd number of their own widths apart never meet. A padding below that width would misalign them.
std::string how_to_resolve(const FinishedLaunch& launch, const Traffic& traffic) {
  if (traffic.is_atomic()) return "combine the lanes' values within the warp first, or spread them over several copies";
  const engine::Facts& facts = traffic.site->facts;
  const uint32_t element = std::max(facts.type.bytes(), 1U);
  const uint32_t unit = facts.is(engine::Operation::kLoad, engine::Operation::kStore)
                            ? std::max(element * facts.elements, kWordBytes)
                            : traffic.width;
  if (!traffic.strides || !traffic.strides->is_even || *traffic.strides->x % (2 * unit) != 0 ||
      *traffic.strides->x == 0) {
    return fmt::format(
        "let neighbouring threads take neighbouring elements, or swizzle: counting in pieces of {} bytes, keep piece c "
        "of row r at `c ^ (r % {})`",
        unit, kLineBytes / unit);
  }
  const int64_t step = std::abs(*traffic.strides->x);
  if (!walks_own_run(launch, traffic) && step < kLineBytes) {
    return fmt::format(
        "the lanes are {} bytes apart within one row, which padding its end cannot help: let neighbouring threads take "
        "neighbouring elements, or keep element i at `i + i / {}`",
        step, kLineBytes / unit);
  }
  if (unit == element)
    return fmt::format("each lane is in a row of its own: pad each row by one element, from {} to {}", step / element,
                       step / element + 1);
  return fmt::format(
      "each lane is in a row of its own: pad each row by {} bytes, from {} elements to {}, which keeps the accesses "
      "aligned",
      unit, step / element, (step + unit) / element);
}

Advice describe_shared(const FinishedLaunch& launch, const Traffic& worst, const Need& need) {
  const std::string operand = operand_of(launch, worst);
  return {.evidence = fmt::format("lanes meet in the same banks of shared memory, so a warp's access {}here takes "
                                  "{:.3g} wavefronts where {:.3g} would do",
                                  operand.empty() ? "" : "to " + operand + " ", need.mean_passes(), need.mean_ideal()),
          .change = how_to_resolve(launch, worst)};
}

std::optional<Need> examine_constant(const FinishedLaunch& /*launch*/, const Traffic& traffic) {
  if (traffic.space != engine::Space::kConst) return {};
  return if_wasteful({traffic.passes.turns, traffic.requests, traffic.requests}, 0);
}

Advice describe_constant(const FinishedLaunch& /*launch*/, const Traffic& /*worst*/, const Need& need) {
  return {.evidence = fmt::format("a warp reads {:.3g} different addresses of constant memory here, one after another",
                                  need.mean_passes()),
          .change =
              "constant memory suits values that all lanes read together; keep this table in shared or global memory"};
}

constexpr Fault kFaults[] = {
    {Kind::kUncoalesced, examine_global, coalesce, describe_global},
    {Kind::kBankConflict, examine_shared, resolve_conflicts, describe_shared},
    {Kind::kConstantSerialized, examine_constant, [](Traffic& of) { of.passes.turns = of.requests; },
     describe_constant},
};

struct BadLine {
  Need need;
  const Traffic* worst = nullptr;
  uint64_t worst_wasted = 0;

  void add(const Traffic& traffic, const Need& own) {
    need = {need.passes + own.passes, need.ideal + own.ideal, need.requests + own.requests};
    if (own.wasted() <= worst_wasted) return;
    worst = &traffic;
    worst_wasted = own.wasted();
  }
};

void advise_on(const Fault& fault, const FinishedLaunch& launch, Findings& findings) {
  std::optional<Workload> mended;
  std::map<std::optional<uint32_t>, BadLine> lines;
  uint64_t wasted = 0;
  for (size_t index = 0; index < launch.workload.traffic.size(); ++index) {
    const Traffic& traffic = launch.workload.traffic[index];
    const std::optional<Need> need = traffic.is_bulk() ? std::nullopt : fault.examine(launch, traffic);
    if (!need) continue;
    if (!mended) mended = launch.workload;
    fault.mend(mended->traffic[index]);
    lines[launch.source.of_sites[traffic.site->index]].add(traffic, *need);
    wasted += need->wasted();
  }
  if (!mended) return;
  const double gain_ns = gain_of(launch, *mended);
  if (!matters(launch, gain_ns)) return;
  // One swap mends all lines, if it does not spoil as many others.
  const std::optional<Workload> swapped = fault.kind == Kind::kUncoalesced ? swap_axes(launch) : std::nullopt;
  const double swap_gain_ns = swapped ? gain_of(launch, *swapped) : 0;
  const bool swaps = swap_gain_ns > kLeastShareOfSwap * gain_ns;

  const auto most = std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.need.wasted(); });
  for (const auto& [line, bad] : lines) {
    const double own_gain_ns = gain_ns * bad.need.wasted() / wasted;
    if (line != most->first && (swaps || !matters(launch, own_gain_ns))) continue;
    Advice advice = fault.describe(launch, *bad.worst, bad.need);
    advice.kind = fault.kind;
    advice.site = bad.worst->site->index;
    advice.gain_ns = swaps ? swap_gain_ns : own_gain_ns;
    if (swaps)
      advice.change =
          "swap x and y where the kernel works out its indices, and the grid's sides with them, so that threadIdx.x "
          "runs along the contiguous dimension";
    report::Finding& finding = findings.emplace_back(to_finding(launch, std::move(advice)));
    const auto& requests = launch.observations.worst_requests;
    if (const auto worst = requests.find(bad.worst->site->index); worst != requests.end()) {
      finding.picture.access = worst->second.map;
    }
  }
}

}  // namespace

void advise_on_accesses(const FinishedLaunch& launch, Findings& findings) {
  for (const Fault& fault : kFaults) advise_on(fault, launch, findings);
}

}  // namespace warpwise::perf
