#include "report/printers/timing_json.hpp"

#include <nlohmann/json.hpp>

namespace warpwise::report {
namespace {

Json tried_json(const TriedShape& tried) {
  Json json = {{"grid", shape_json(tried.shape.grid)},
               {"block", shape_json(tried.shape.block)},
               {"shared_bytes", tried.shape.shared_bytes},
               {"grid_rule", name(tried.rule)},
               {"result", name(tried.verdict)}};
  if (tried.verdict == Verdict::kSame) {
    json["measured_ns"] = tried.timing.median_ns;
    json["spread_ns"] = tried.timing.spread_ns;
    json["samples"] = tried.timing.samples;
  }
  return json;
}

void add_tuning(const Tuning& tuning, Json& json) {
  if (!tuning.obstacle.empty()) {
    json["not_tuned"] = tuning.obstacle;
    return;
  }
  json["best"] = tried_json(tuning.advised());
  json["change_advised"] = tuning.best != 0;
  if (const auto& shortfall = tuning.shortfall) {
    json["incomplete"] = {{"grid", shape_json(shortfall->grid)}, {"elements", shortfall->elements}};
  }
  if (tuning.throttled_to) json["throttled_to"] = *tuning.throttled_to;
  json["out_of_time"] = tuning.out_of_time;
  for (const TriedShape& tried : tuning.shapes) json["shapes"].push_back(tried_json(tried));
}

Json variant_json(const Variant& variant) {
  Json json = {{"variant", variant.label},   {"program_status", variant.program_status}, {"total_ns", variant.total_ns},
               {"best_ns", variant.best_ns}, {"same_output", variant.same_output},       {"chosen", variant.chosen}};
  if (!variant.problem.empty()) json["problem"] = variant.problem;
  return json;
}

Json change_json(const Change& change) {
  Json json = {{"kernel", change.kernel}, {"change", name(change.trend)}};
  if (!change.variant.empty()) json["variant"] = change.variant;
  if (change.before_ns) json["before_ns"] = *change.before_ns;
  if (change.now_ns) json["now_ns"] = *change.now_ns;
  return json;
}

LaunchRecord read_launch(const Json& json, TimeSource source) {
  if (source == TimeSource::kPredicted) {
    if (!json.contains("predicted_ns")) throw std::runtime_error("its times were measured, not predicted");
    return {.kernel = json.at("kernel"),
            .count = json.value("count", uint64_t{1}),
            .predicted_ns = json.at("predicted_ns").get<double>()};
  }
  if (!json.contains("measured_ns")) throw std::runtime_error("its launches were not timed on a GPU");
  LaunchRecord launch{.kernel = json.at("kernel"),
                      .count = json.value("count", uint64_t{1}),
                      .measured_ns = json.at("measured_ns").get<double>(),
                      .variant = json.value("variant", "")};
  if (json.contains("total_ns")) launch.total_ns = json.at("total_ns").get<double>();
  return launch;
}

}  // namespace

void add_measurements(const LaunchRecord& launch, Json& json) {
  if (!launch.variant.empty()) json["variant"] = launch.variant;
  if (launch.measured_ns) json["measured_ns"] = *launch.measured_ns;
  if (launch.spread_ns) json["spread_ns"] = *launch.spread_ns;
  if (launch.total_ns) json["total_ns"] = *launch.total_ns;
  if (launch.tuning) add_tuning(*launch.tuning, json);
}

void add_measurements(const Report& report, Json& json) {
  if (report.lost_launches > 0) json["lost_launches"] = report.lost_launches;
  if (report.dropped_launches > 0) json["dropped_launches"] = report.dropped_launches;
  for (const Variant& variant : report.variants) json["variants"].push_back(variant_json(variant));
  for (const Change& change : report.changes) json["changes"].push_back(change_json(change));
}

Report read_measurements(std::istream& json, TimeSource source) {
  try {
    const Json document = Json::parse(json);
    if (document.at("schema") != kJsonSchema) throw std::runtime_error("another version of warpwise wrote it");
    Report report{.device = document.at("device")};
    for (const Json& launch : document.at("launches")) report.launches.push_back(read_launch(launch, source));
    if (report.launches.empty()) throw std::runtime_error("it has no launches");
    return report;
  } catch (const Json::parse_error& error) {
    throw std::runtime_error("it is not JSON, from byte " + std::to_string(error.byte));
  } catch (const Json::exception&) {
    throw std::runtime_error("it is not a report of warpwise");
  }
}

}  // namespace warpwise::report
