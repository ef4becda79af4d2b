// uncoalesced, bank-conflict and constant-serialized.
//
// Mending one of several bad lines may gain little while the others remain. So the gain is predicted for mending them
// all, and shared out by the passes that each wastes.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "perf/advice/advice.hpp"

namespace warpwise::perf {
namespace {

using report::Kind;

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

void coalesce(Traffic& traffic) {
  PassCounts<uint64_t>& passes = traffic.passes;
  passes.sectors = passes.ideal_sectors;
  passes.lines = passes.wavefronts = passes.ideal_wavefronts;
  passes.memory_bytes = passes.bytes;
  traffic.scattered_requests = traffic.spans = 0;
  traffic.reuse.distance = 0;
}

std::string how_to_coalesce(const FinishedLaunch& launch, const Traffic& traffic) {
  if (traffic.scattered_requests == 0) {
    return "have thread k of each 16 take element k of an aligned run; pass a value that all threads read as an "
           "argument";
  }
  const double step = static_cast<double>(traffic.spans) / traffic.scattered_requests / device::kWarpSize;
  if (launch.target.code.sites[traffic.site->index].address_from_data) {
    return "the addresses come from data: sort or group the indices so that neighbouring threads get neighbouring "
           "ones";
  }
  if (launch.workload.executions[traffic.site->basic_block] > 1.5 * launch.workload.warps()) {
    return "on each trip, let neighbouring threads take neighbouring elements: use a grid-stride loop instead of a "
           "chunk "
           "for each thread, or give each row to a warp";
  }
  if (step <= 2 * kSectorBytes)
    return "keep each field in an array of its own, or move whole elements with a vector type";
  return "let threadIdx.x run along the contiguous dimension, or turn the data through a tile in shared memory";
}

Advice describe_global(const FinishedLaunch& launch, const Traffic& worst, const Need& need) {
  const bool half_warps = launch.target.profile.architecture.moves_half_warps();
  return {.evidence = fmt::format("a warp's {} here takes {:.3g} {} where {:.3g} would do",
                                  worst.is_load() ? "load" : "store", need.mean_passes(),
                                  half_warps ? "half-warp transactions" : "sectors of 32 bytes", need.mean_ideal()),
          .change = how_to_coalesce(launch, worst)};
}

std::optional<Need> examine_shared(const FinishedLaunch& /*launch*/, const Traffic& traffic) {
  if (!traffic.is_shared()) return {};
  return if_wasteful({traffic.passes.wavefronts, traffic.passes.ideal_wavefronts, traffic.requests}, 0);
}

Advice describe_shared(const FinishedLaunch& /*launch*/, const Traffic& worst, const Need& need) {
  return {.evidence = fmt::format("lanes meet in the same banks of shared memory, so a warp's access here takes {:.3g} "
                                  "wavefronts where {:.3g} would do",
                                  need.mean_passes(), need.mean_ideal()),
          .change = worst.is_atomic()
                        ? "combine the lanes' values within the warp first, or spread them over several copies"
                        : "let neighbouring threads take neighbouring words, or pad each row by one element, "
                          "as in `tile[32][33]`"};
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
    {Kind::kBankConflict, examine_shared, [](Traffic& of) { of.passes.wavefronts = of.passes.ideal_wavefronts; },
     describe_shared},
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
    const std::optional<Need> need = fault.examine(launch, traffic);
    if (!need) continue;
    if (!mended) mended = launch.workload;
    fault.mend(mended->traffic[index]);
    lines[launch.source.of_sites[traffic.site->index]].add(traffic, *need);
    wasted += need->wasted();
  }
  if (!mended) return;
  const double gain_ns = launch.estimate.ns - estimate(launch.target, *mended).ns;
  if (!matters(launch, gain_ns)) return;

  const auto most = std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.need.wasted(); });
  for (const auto& [line, bad] : lines) {
    const double own_gain_ns = gain_ns * bad.need.wasted() / wasted;
    if (line != most->first && !matters(launch, own_gain_ns)) continue;
    Advice advice = fault.describe(launch, *bad.worst, bad.need);
    advice.kind = fault.kind;
    advice.site = bad.worst->site->index;
    advice.gain_ns = own_gain_ns;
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
