#include "report/printers/html.hpp"

#include <algorithm>
#include <map>

#include "report/printers/html/blocks.hpp"
#include "report/printers/html/launches.hpp"
#include "report/printers/html/pictures.hpp"
#include "report/printers/html/timings.hpp"
#include "report/printers/timing_text.hpp"
#include "report/text.hpp"

namespace warpwise::report {
namespace {

using html::markup;
using html::Markup;
using html::prose;
using html::show_source;

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --ink: #1c2330; --faint: #5d6779; --paper: #fff; --panel: #f4f6f9; --rule: #d9dee7;
  --blue: #2f6fde; --pale: #cfdefa; --error: #c62f35; --warning: #a86400; --note: #2f6fde; --waste: #f6d3cf; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e3e8f0; --faint: #9aa5b8; --paper: #14181f; --panel: #1d232d; --rule: #343d4c; --blue: #6ea0f5;
    --pale: #2b4068; --error: #f2777b; --warning: #e5a94a; --note: #6ea0f5; --waste: #5a3233; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 72rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { margin-bottom: 0; } h2 { margin-top: 2rem; } h3 { font-size: 1rem; margin: 0; } p { margin: .4rem 0; }
code, pre, .code { font: 13px/1.5 ui-monospace, monospace; }
article, details { border: 1px solid var(--rule); border-radius: 6px; padding: .7rem 1rem; margin: .8rem 0; }
article { border-left: 4px solid var(--tone); } summary { cursor: pointer; }
.error { --tone: var(--error); } .warning { --tone: var(--warning); } .note { --tone: var(--note); }
.kind { color: var(--tone); } .faint, .file, .number, figcaption, th { color: var(--faint); }
pre { background: var(--panel); padding: .4rem .6rem; margin: .2rem 0 .5rem; overflow-x: auto; }
mark { background: var(--pale); color: inherit; }
.wide { overflow-x: auto; overflow-wrap: normal; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0 .5rem; text-align: left; } th { font-size: 12px; line-height: 1.2; vertical-align: bottom; }
.launches { width: 100%; } .launches td { border-top: 1px solid var(--rule); padding: .2rem .5rem; white-space: nowrap; }
.source { font-size: 13px; margin: .6rem 0; } .source th { max-width: 5rem; }
.source th, .source td { text-align: right; } .source .code, .source .file { text-align: left; white-space: pre; }
.share { min-width: 4rem; background: linear-gradient(to left, var(--pale) var(--share), var(--panel) var(--share)); }
figure { margin: .8rem 0 0; max-width: 45rem; } figcaption { font-size: 13px; } svg { display: block; width: 100%; }
svg text { font-size: 11px; fill: var(--ink); }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); gap: 0 2rem; }
.busy { fill: var(--blue); } .bad { fill: var(--error); } .idle { fill: var(--rule); } .lane { fill: var(--pale); }
.wasted { fill: var(--waste); } .link { stroke: var(--faint); stroke-width: .6; } .grid { stroke: var(--rule); }
.curve { fill: none; stroke: var(--blue); stroke-width: 1.5; }
)css";

Markup show_help(const std::string& help) {
  return help.empty() ? Markup{} : markup("<p><b>Help:</b> {}</p>", prose(help));
}

Markup show(const Finding& finding, Sources& sources) {
  Markup body = markup(R"(<h3><span class="kind">{}[{}]</span> {}</h3>)", name(finding.severity), name(finding.kind),
                       prose(finding.message));
  Markup where;
  if (finding.kernel) where += markup("In <code>{}</code>. ", *finding.kernel);
  if (!finding.threads.empty()) where += markup("At {}. ", finding.threads);
  if (finding.count > 1) where += markup("Seen {} times.", finding.count);
  body += markup("<p>{}</p>", where);
  for (const Location& location : finding.locations) body += show_source(location, 2, sources);
  for (const Note& note : finding.notes) {
    body += markup("<p><b>Note:</b> {}</p>", prose(note.text));
    if (note.location) body += show_source(*note.location, 0, sources);
  }
  body += show_help(finding.help);
  return markup("<article class=\"{}\">{}{}</article>\n", name(finding.severity), body, html::draw(finding.picture));
}

Markup show(const Failure& failure, Sources& sources) {
  return markup(
      "<article class=\"error\"><h3><span class=\"kind\">warpwise could not finish</span> {}</h3>{}{}</article>\n",
      prose(failure.message), failure.location ? show_source(*failure.location, 2, sources) : Markup{},
      show_help(failure.help));
}

bool is_from_gpu(const Report& report) {
  return !report.distinct_launches.empty() || !report.variants.empty() ||
         report.lost_launches + report.dropped_launches > 0;
}

// Where the time goes, and what to do first.
Markup show_headline(const Report& report) {
  std::map<std::string, double> kernels;
  double total_ns = 0;
  uint64_t count = 0;
  bool is_lower_bound = false;
  for (const LaunchRecord& launch : report.launches) {
    const double ns = launch.predicted_ns.value_or(0) * launch.count;
    kernels[launch.kernel] += ns;
    total_ns += ns;
    count += launch.count;
    is_lower_bound |= !launch.lower_bound.empty();
  }
  Markup headline;
  if (total_ns > 0) {
    const auto& [kernel, ns] = *std::ranges::max_element(kernels, {}, [](const auto& entry) { return entry.second; });
    headline += markup("<p>{} would take {}<b>{}</b>{}.</p>", counted(count, "launch"),
                       is_lower_bound ? "at least " : "", format_duration(total_ns),
                       kernels.size() > 1 ? markup(", {:.0f}% of it in <code>{}</code>", 100 * ns / total_ns,
                                                   short_kernel_name(kernel))
                                          : Markup{});
  }
  if (report.findings.empty()) return headline;
  const Finding& first = report.findings.front();
  return headline += markup(R"(<p class="{0}">Start with <b class="kind">{0}[{1}]</b>: {2}.</p>)", name(first.severity),
                            name(first.kind), prose(first.message));
}

Markup show_summary(const Report& report) {
  const auto count = [&](Severity severity) {
    return counted(std::ranges::count(report.findings, severity, &Finding::severity), name(severity));
  };
  Markup summary = markup(
      "<p>{}, {} and {} on {}. {}{}</p>", count(Severity::kError), count(Severity::kWarning), count(Severity::kNote),
      report.device,
      report.timed_out ? "The time ran out." : fmt::format("The program's status was {}.", report.program_status),
      report.suppressed > 0 ? fmt::format(" Suppressed: {}.", report.suppressed) : "");
  if (is_from_gpu(report)) summary = markup("<p>{}.</p>", summarize_timings(report));
  summary += show_headline(report);
  for (const std::string& remark : report.remarks)
    summary += markup(R"(<p class="faint">Note: {}.</p>)", prose(remark));
  return summary;
}

}  // namespace

std::string to_html(const Report& report) {
  Sources sources;
  Markup body = show_summary(report);
  for (const Failure& failure : report.failures) body += show(failure, sources);
  if (!is_from_gpu(report)) {
    body += html::show_launches(report);
    if (!report.changes.empty())
      body += markup("<h2>Since the earlier run</h2>{}", html::show_table(changes_table(report)));
  }
  if (!report.findings.empty()) body += markup("<h2>Findings</h2>\n");
  for (const Finding& finding : report.findings) body += show(finding, sources);
  body += is_from_gpu(report) ? html::show_timings(report, sources) : html::show_kernels(report, sources);
  return markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>warpwise report</title>
<style>{}</style>
</head>
<body>
<h1>warpwise report</h1>
{}
</body>
</html>
)",
                Markup{std::string(kStyle)}, body)
      .html;
}

}  // namespace warpwise::report
