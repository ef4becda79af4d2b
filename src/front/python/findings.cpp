#include "front/python/findings.hpp"

#include <set>

#include "front/common/dispatch.hpp"
#include "front/python/wording.hpp"
#include "report/collector.hpp"
#include "report/printers/terminal.hpp"
#include "report/symbols.hpp"

namespace warpwise::python {
namespace {

struct Findings {
  std::mutex mutex;
  Wording wording;
  std::set<std::string, std::less<>> operators;
  std::optional<report::Collector::Options> watched;  // Set once Python has asked to see findings.
  std::optional<report::Collector> recent;
  std::string text;
};

Findings& findings() {
  static auto& all = *new Findings;  // Launches may end after the static destructors have run.
  return all;
}

}  // namespace

bool pass_on(report::Message& message, const std::optional<report::Location>& launch) {
  Findings& all = findings();
  const std::scoped_lock lock(all.mutex);
  if (auto* finding = std::get_if<report::Finding>(&message)) {
    if (!all.wording.translate(*finding, launch)) return false;
    if (all.recent) all.recent->add(*finding);
  } else if (auto* record = std::get_if<report::LaunchRecord>(&message)) {
    if (all.operators.contains(record->kernel)) return false;
    record->kernel = all.wording.shown_name(record->kernel);
  } else if (auto* failure = std::get_if<report::Failure>(&message)) {
    all.wording.translate(*failure);
  }
  return true;
}

const char* operator_named(const char* name) {
  const std::scoped_lock lock(findings().mutex);
  return findings().operators.emplace(name).first->c_str();
}

}  // namespace warpwise::python

using namespace warpwise;

// The stack whose words serve for whatever belongs to no kernel that was described.
WARPWISE_EXPORT void warpwise_speak(python::Stack stack) {
  const std::scoped_lock lock(python::findings().mutex);
  python::findings().wording.speak(stack);
}

// With a null `name`, the symbol's own is shown.
WARPWISE_EXPORT void warpwise_describe_kernel(const char* symbol, const char* name, python::Stack stack,
                                              bool of_framework) {
  const std::string demangled = report::signature_of(symbol).name;
  const std::scoped_lock lock(python::findings().mutex);
  python::findings().wording.describe(demangled, {name != nullptr ? name : demangled, stack, of_framework});
}

WARPWISE_EXPORT bool warpwise_is_library_file(const char* path) { return report::is_library_file(path); }

// From now on findings are kept for warpwise_take_findings, but for those that these rules of a suppression file hide.
WARPWISE_EXPORT void warpwise_watch_findings(const char* suppressions) {
  python::Findings& all = python::findings();
  const std::scoped_lock lock(all.mutex);
  all.watched = {.suppressions = report::parse_suppressions(suppressions)};
  all.recent.emplace(*all.watched);
}

// The findings since the last call that are at least this severe, as the report prints them, and how many are errors.
// The text lasts until the next call.
WARPWISE_EXPORT const char* warpwise_take_findings(report::Severity least, int* errors) {
  python::Findings& all = python::findings();
  const std::scoped_lock lock(all.mutex);
  all.text.clear();
  *errors = 0;
  if (!all.recent || !all.watched) return "";
  const report::Report recent = std::move(*all.recent).finish();
  all.recent.emplace(*all.watched);
  report::TerminalPrinter printer;
  for (const report::Finding& finding : recent.findings) {
    if (finding.severity <= least) all.text += (all.text.empty() ? "" : "\n") + printer.print(finding);
    *errors += finding.severity == report::Severity::kError ? 1 : 0;
  }
  return all.text.c_str();
}

WARPWISE_EXPORT void warpwise_remark(const char* text) { front::reporter().send(report::Remark{text}); }
