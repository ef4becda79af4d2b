#include "report/printers/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/printers/timing_json.hpp"
#include "report/text.hpp"

namespace warpwise::report {
namespace {

template <class Item>
Json array_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json location_json(const Location& location) {
  Json json = {{"file", location.file}, {"line", location.line}};
  if (!location.label.empty()) json["label"] = location.label;
  return json;
}

Json note_json(const Note& note) {
  Json json = {{"text", note.text}};
  if (note.location) json["location"] = location_json(*note.location);
  return json;
}

Json finding_json(const Finding& finding) {
  Json json = {{"kind", name(finding.kind)}, {"severity", name(finding.severity)},
               {"message", finding.message}, {"kernel", finding.kernel ? Json(*finding.kernel) : Json()},
               {"count", finding.count},     {"locations", array_of(finding.locations, location_json)},
               {"threads", finding.threads}, {"notes", array_of(finding.notes, note_json)},
               {"help", finding.help}};
  if (finding.unconfirmed) json["unconfirmed"] = true;
  if (finding.predicted_gain_ns) json["predicted_gain_ns"] = *finding.predicted_gain_ns;
  return json;
}

Json counters_json(const Counters& counters) {
  return {{"warp_instructions", counters.warp_instructions},
          {"active_lanes", counters.active_lanes},
          {"global_load_requests", counters.global_load_requests},
          {"global_load_sectors", counters.global_load_sectors},
          {"global_store_requests", counters.global_store_requests},
          {"global_store_sectors", counters.global_store_sectors},
          {"shared_wavefronts", counters.shared_wavefronts},
          {"shared_wavefronts_ideal", counters.shared_wavefronts_ideal},
          {"bulk_load_bytes", counters.bulk_load_bytes},
          {"bulk_store_bytes", counters.bulk_store_bytes}};
}

Json line_json(const LineCost& line) {
  Json json = location_json(line.location);
  json["time_share"] = line.time_share;
  json["counters"] = counters_json(line.counters);
  return json;
}

Json prediction_json(const Prediction& prediction) {
  if (!prediction.predicted_ns) return {{"device", prediction.device}, {"predicted_ns", nullptr}};
  return {
      {"device", prediction.device}, {"predicted_ns", *prediction.predicted_ns}, {"limited_by", prediction.limited_by}};
}

Json launch_json(const LaunchRecord& launch) {
  Json json = {{"kernel", launch.kernel},
               {"count", launch.count},
               {"grid", shape_json(launch.grid)},
               {"block", shape_json(launch.block)}};
  if (launch.engine_cpu_seconds) json["engine_cpu_seconds"] = *launch.engine_cpu_seconds;
  if (launch.blocks_run) json.update({{"blocks_run", *launch.blocks_run}, {"replayed", launch.replayed}});
  if (launch.only_counted > 0) json["only_counted"] = launch.only_counted;
  if (launch.averaged) json["averaged"] = true;
  if (launch.occupancy) json["occupancy"] = *launch.occupancy;
  if (launch.predicted_ns) json["predicted_ns"] = *launch.predicted_ns;
  if (!launch.limited_by.empty()) json["limited_by"] = launch.limited_by;
  if (launch.throughput) {
    json.update({{"flops", launch.throughput->flops},
                 {"bytes_per_second", launch.throughput->bytes_per_second},
                 {"peak_share", launch.throughput->peak_share()}});
  }
  if (!launch.lower_bound.empty()) json["lower_bound"] = launch.lower_bound;
  if (launch.counters) json["counters"] = counters_json(*launch.counters);
  if (launch.occupancy) json.update({{"registers", launch.registers}, {"shared_bytes", launch.shared_bytes}});
  if (!launch.other_devices.empty()) json["other_devices"] = array_of(launch.other_devices, prediction_json);
  if (!launch.reason.empty()) json["reason"] = launch.reason;
  if (!launch.lines.empty()) json["lines"] = array_of(launch.lines, line_json);
  if (launch.location) json["location"] = location_json(*launch.location);
  add_measurements(launch, json);
  return json;
}

Json failure_json(const Failure& failure) {
  Json json = {{"message", failure.message}, {"unsupported", failure.unsupported}, {"help", failure.help}};
  if (failure.location) json["location"] = location_json(*failure.location);
  return json;
}

}  // namespace

Json shape_json(device::Dim3 shape) { return {shape.x, shape.y, shape.z}; }

std::string dump(const Json& document) { return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string to_json(const Report& report) {
  Json json = {{"schema", kJsonSchema},
               {"device", report.device},
               {"program_status", report.program_status},
               {"timed_out", report.timed_out},
               {"findings", array_of(report.findings, finding_json)},
               {"suppressed", report.suppressed},
               {"launches", array_of(report.launches, launch_json)},
               {"failures", array_of(report.failures, failure_json)},
               {"remarks", report.remarks}};
  add_measurements(report, json);
  return dump(json);
}

}  // namespace warpwise::report
