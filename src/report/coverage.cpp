#include "report/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/text.hpp"

namespace warpwise::report {
namespace {

constexpr double kLongSeconds = 30;

struct Totals {
  uint64_t launches = 0, replayed = 0, sampled = 0, only_counted = 0;
  double blocks = 0, blocks_run = 0, seconds = 0;
};

Totals totals_of(const Report& report) {
  Totals totals;
  for (const LaunchRecord& launch : report.launches) {
    const uint64_t blocks = launch.grid.volume(), run = launch.blocks_run.value_or(blocks);
    totals.launches += launch.count;
    totals.replayed += launch.replayed;
    totals.only_counted += launch.only_counted;
    totals.sampled += run < blocks ? launch.count - launch.only_counted : 0;
    totals.blocks += static_cast<double>(blocks) * launch.count;
    totals.blocks_run += static_cast<double>(run) * (launch.count - launch.only_counted);
    totals.seconds += launch.engine_cpu_seconds.value_or(0) * launch.count;
  }
  return totals;
}

}  // namespace

void remark_on_coverage(Report& report, const Settings& settings) {
  const Totals totals = totals_of(report);
  auto& remarks = report.remarks;
  const bool in_launch = std::ranges::count(report.findings, Kind::kHang, &Finding::kind) == 0 &&
                         (report.stopped_in_launch || totals.seconds > 0);
  if (totals.replayed > 0) {
    remarks.push_back(fmt::format("{} repeated an earlier one exactly and {} replayed; --no-replay runs every launch",
                                  counted(totals.replayed, "launch"), totals.replayed == 1 ? "was" : "were"));
  }
  report.sampled = totals.sampled + totals.only_counted > 0;
  if (report.sampled) {
    remarks.push_back(
        fmt::format("--sample ran {:.2g}% of the blocks: {} ran in part and {} not at all, so the program's own "
                    "results mean nothing",
                    std::min(100 * totals.blocks_run / std::max(totals.blocks, 1.0), 99.0),
                    counted(totals.sampled, "launch"), totals.only_counted));
    if (report.program_status != 0 && !report.timed_out && !report.interrupted) {
      remarks.push_back(
          fmt::format("the program ended with status {}, perhaps early because it checked such results; kernels after "
                      "that point were not reached",
                      report.program_status));
    }
  } else if (!settings.sample && ((report.timed_out && in_launch) || totals.seconds > kLongSeconds)) {
    remarks.emplace_back("--sample runs only some blocks of each large launch, and is much faster");
  }
  if (!settings.kernels.empty()) {
    remarks.push_back(fmt::format(
        "{} `{}`{}", totals.launches == 0 ? "no kernel that was launched matches" : "only kernels that match",
        fmt::join(settings.kernels, "` or `"), totals.launches == 0 ? ", so none was checked" : " were checked"));
  }
}

}  // namespace warpwise::report
