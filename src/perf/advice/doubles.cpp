// slow-double. The gain is that of the same instructions on floats, without the conversions.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "perf/advice/advice.hpp"

namespace warpwise::perf {
namespace {

constexpr double kLeastGainOfFloats = 0.15;  // Precision is given up for it.
constexpr ptx::Type kFloatType{ptx::Type::Class::kFloat, 32}, kDoubleType{ptx::Type::Class::kFloat, 64};

bool uses_doubles(const engine::Site& site) {
  return site.facts.type == kDoubleType || site.facts.result_type == kDoubleType;
}

Work on_floats(const engine::Site& site, Work work) {
  if (!uses_doubles(site) || site.cost == engine::Cost::kMemory || site.cost == engine::Cost::kMatrix) return work;
  // A double's constants and copies take instructions of their own.
  const double operations = work.passes.double_precision * (site.cost == engine::Cost::kDoubleDivide ? 0.7 : 1);
  return {operations + work.passes.special,
          {.single = operations, .special = work.passes.special},
          work.cycles * (operations > 0 ? 0.5 : 0)};
}

}  // namespace

void advise_on_doubles(const FinishedLaunch& launch, Findings& findings) {
  if (launch.estimate.times[Limit::kDouble] < kLeastGainOfFloats * launch.estimate.ns) return;
  const engine::Kernel& kernel = launch.target.kernel;
  const device::Profile& profile = launch.target.profile;
  const auto runs = [&](const engine::Site& site) { return launch.tallies[site.basic_block].executions > 0; };
  const bool moves_doubles = std::ranges::any_of(launch.workload.traffic, [](const Traffic& traffic) {
    return traffic.is_global() && traffic.site->facts.type.bits == 64 && !traffic.site->in_library();
  });
  const bool has_floats = std::ranges::any_of(kernel.sites, [&](const engine::Site& site) {
    return runs(site) && uses_doubles(site) && (site.facts.type == kFloatType || site.facts.result_type == kFloatType);
  });
  const bool is_accident = has_floats && !moves_doubles;
  const uint32_t slowness = profile.architecture.cores_per_multiprocessor / profile.architecture.doubles_per_cycle;
  if (!is_accident && slowness <= 2) return;

  std::map<std::optional<uint32_t>, std::pair<double, uint32_t>> lines;  // Their cycles, and a site.
  for (const Stretch& stretch : launch.target.code.stretches) {
    for (const auto& [site, work] : stretch.parts) {
      auto& line = lines.try_emplace(launch.source.of_sites[site], 0, site).first->second;
      line.first +=
          launch.workload.executions_of(stretch) * (work.passes.double_precision * profile.speed.busy.double_precision +
                                                    work.passes.wide_conversion * profile.speed.busy.wide_conversion);
    }
  }
  const MachineCode code = rewrite(launch, on_floats);
  const std::string rate = fmt::format("{} computes them at 1/{} of the rate of floats", profile.name, slowness);
  offer(launch,
        Advice{report::Kind::kSlowDouble,
               std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.first; })->second.second,
               gain_of(launch, launch.workload, &code),
               is_accident ? fmt::format("floats become doubles here; {}, and converts them at 1/{}", rate,
                                         profile.architecture.cores_per_multiprocessor /
                                             profile.architecture.wide_conversions_per_cycle)
                           : "this line computes with doubles, and " + rate,
               is_accident
                   ? "unless the precision is needed, end each literal with an f, as in `0.5f`, and call the float "
                     "functions, such as `expf`"
                   : "if about 7 digits are enough, compute with floats; keep doubles for the sums that need them"},
        findings, kLeastGainOfFloats);
}

}  // namespace warpwise::perf
