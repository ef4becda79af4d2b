#include "report/printers/sarif.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "report/explanations.hpp"
#include "report/printers/json.hpp"

namespace warpwise::report {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRoot = "SRCROOT";

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const unsigned char c : path) {
    const bool plain =
        std::isalnum(c) || std::string_view("/-._~").find(static_cast<char>(c)) != std::string_view::npos;
    uri += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

std::string file_uri(const fs::path& absolute) { return "file://" + percent_encoded(absolute.native()); }

Json message(std::string_view text) { return {{"text", text}}; }

Json artifact(const std::string& file) {
  const fs::path absolute = fs::absolute(file).lexically_normal();
  const fs::path relative = absolute.lexically_relative(fs::current_path());
  if (relative.empty() || *relative.begin() == "..") return {{"uri", file_uri(absolute)}};
  return {{"uri", percent_encoded(relative.native())}, {"uriBaseId", kRoot}};
}

Json physical(const Location& location) {
  Json place = {{"artifactLocation", artifact(location.file.empty() ? "unknown" : location.file)}};
  if (location.line > 0) place["region"] = {{"startLine", location.line}};
  return {{"physicalLocation", place}};
}

Json related_locations(const Finding& finding) {
  Json related = Json::array();
  const auto add = [&](const Location& location, const std::string& text) {
    Json entry = physical(location);
    entry["id"] = related.size();
    if (!text.empty()) entry["message"] = message(text);
    related.push_back(entry);
  };
  for (size_t i = 1; i < finding.locations.size(); ++i) add(finding.locations[i], finding.locations[i].label);
  for (const Note& note : finding.notes) {
    if (note.location) add(*note.location, note.text);
  }
  return related;
}

Json result(const Finding& finding) {
  std::string text = finding.message;
  if (finding.kernel) text += "\nin " + *finding.kernel + (finding.threads.empty() ? "" : ": " + finding.threads);
  for (const Note& note : finding.notes) {
    if (!note.location) text += "\nnote: " + note.text;
  }
  if (!finding.help.empty()) text += "\nhelp: " + finding.help;
  return {{"ruleId", name(finding.kind)},
          {"ruleIndex", static_cast<size_t>(finding.kind)},
          {"level", name(finding.severity)},
          {"message", message(text)},
          {"occurrenceCount", finding.count},
          {"locations", finding.locations.empty() ? Json::array() : Json::array({physical(finding.locations.front())})},
          {"relatedLocations", related_locations(finding)}};
}

Json driver() {
  Json rules = Json::array();
  for (size_t i = 0; i < kKindCount; ++i) {
    const Explanation& about = explanation_of(static_cast<Kind>(i));
    rules.push_back({{"id", name(about.kind)},
                     {"shortDescription", message(about.summary)},
                     {"fullDescription", message(about.cause)},
                     {"help", message(fmt::format("Faulty:\n{}\n\nFixed:\n{}", about.faulty, about.fixed))},
                     {"defaultConfiguration", {{"level", name(about.severity)}}}});
  }
  return {{"name", "warpwise"}, {"version", WARPWISE_VERSION}, {"rules", rules}};
}

Json invocation(const Report& report) {
  Json notifications = Json::array();
  for (const Failure& failure : report.failures) {
    notifications.push_back({{"level", "error"}, {"message", message(failure.message)}});
    if (failure.location) notifications.back()["locations"] = Json::array({physical(*failure.location)});
  }
  return {{"executionSuccessful", report.failures.empty() && !report.timed_out},
          {"toolExecutionNotifications", notifications}};
}

}  // namespace

std::string to_sarif(const Report& report) {
  Json results = Json::array();
  for (const Finding& finding : report.findings) results.push_back(result(finding));
  const Json run = {{"tool", {{"driver", driver()}}},
                    {"invocations", Json::array({invocation(report)})},
                    {"originalUriBaseIds", {{kRoot, {{"uri", file_uri(fs::current_path() / "")}}}}},
                    {"results", results}};
  return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

}  // namespace warpwise::report
