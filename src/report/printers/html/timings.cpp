#include "report/printers/html/timings.hpp"

#include "report/printers/html/blocks.hpp"
#include "report/printers/html/pictures.hpp"
#include "report/printers/tuning_text.hpp"
#include "report/text.hpp"

namespace warpwise::report::html {
namespace {

Markup show(const std::vector<Statement>& statements) {
  Markup shown;
  for (const auto& [label, text] : statements) shown += markup("<p><b>{}:</b> {}</p>", name(label), prose(text));
  return shown;
}

Chart::Point point_of(const TriedShape& tried, const std::string& label) {
  return {tried.shape.block.volume(), tried.timing.median_ns, label + ": " + format_duration(tried.timing.median_ns)};
}

Markup plot_block_sizes(const Tuning& tuning) {
  Chart chart{.name = "time against block size",
              .caption = "The fastest shape of each block size that gives the same result.",
              .marks = {point_of(tuning.original(), "now")},
              .logarithmic = true,
              .format_value = format_duration};
  for (const TriedShape* tried : best_by_block_size(tuning)) {
    if (tried->verdict == Verdict::kSame) chart.points.push_back(point_of(*tried, launch_syntax(tried->shape)));
  }
  if (tuning.best != 0) chart.marks.push_back(point_of(tuning.advised(), "best"));
  return chart.points.size() > 1 ? draw(chart) : Markup{};
}

Markup show_tuning(const LaunchRecord& launch, Sources& sources) {
  Markup body = markup("<h3><code>{}</code> {}</h3>", short_kernel_name(launch.kernel), launch.variant);
  if (launch.location) body += show_source(*launch.location, 0, sources);
  body += show(statements_on(launch));
  if (!launch.tuning->shapes.empty()) {
    body += plot_block_sizes(*launch.tuning);
    body +=
        markup("<details><summary>By block size</summary>{}</details>", show_table(block_sizes_table(*launch.tuning)));
  }
  if (launch.tuning->best != 0) body += show({{Statement::Label::kNote, kVerifiedForThisInput}});
  return markup("<article class=\"note\">{}</article>\n", body);
}

Markup show_sweep(const Report& report) {
  std::vector<Bar> bars;
  for (const Variant& variant : report.variants) {
    if (variant.problem.empty()) bars.push_back({variant.label, variant.best_ns});
  }
  return markup("<h2>Sweep</h2>{}{}", show_table(variants_table(report)), draw(bars, "The time of all launches."));
}

Markup plot_launches(const Report& report) {
  std::vector<Bar> bars;
  for (const LaunchRecord* launch : launches_to_show(report)) {
    bars.push_back({short_kernel_name(launch->kernel) + launch_syntax({launch->grid, launch->block}),
                    launch->total_ns.value_or(*launch->measured_ns)});
  }
  return draw(bars, "The time of each row.");
}

}  // namespace

Markup show_timings(const Report& report, Sources& sources) {
  Markup page = show(statements_on_runs(report));
  if (!report.changes.empty()) page += markup("<h2>Since the earlier run</h2>{}", show_table(changes_table(report)));
  if (!report.variants.empty()) page += show_sweep(report);
  if (report.launches.empty()) return page;
  page += markup("<h2>Launches</h2>{}", show_table(launch_times_table(report)));
  if (report.variants.empty()) page += plot_launches(report);
  for (const LaunchRecord* launch : launches_to_show(report)) {
    if (launch->tuning) page += show_tuning(*launch, sources);
  }
  return page;
}

}  // namespace warpwise::report::html
