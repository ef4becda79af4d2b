#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "device/profile_file.hpp"
#include "gpu/devices.hpp"
#include "report/printers/json.hpp"
#include "report/printers/terminal.hpp"

namespace warpwise::cli {
namespace {

using report::Json;

struct DevicesOptions {
  std::vector<const device::Profile*> profiles;  // Empty for all of them, and the GPUs present.
  std::optional<std::string> json;
};

std::string capability(uint32_t major, uint32_t minor) { return fmt::format("{}.{}", major, minor); }

Json properties_of(const gpu::Properties& gpu) {
  return {{"title", gpu.name},
          {"compute_capability", capability(gpu.major, gpu.minor)},
          {"multiprocessors", gpu.multiprocessors},
          {"resident_threads", gpu.multiprocessors * gpu.max_threads_per_multiprocessor},
          {"max_threads_per_block", gpu.max_threads_per_block},
          {"max_block", report::shape_json(gpu.max_block)},
          {"max_grid", report::shape_json(gpu.max_grid)},
          {"warps_per_multiprocessor", gpu.max_threads_per_multiprocessor / device::kWarpSize},
          {"blocks_per_multiprocessor", gpu.max_blocks_per_multiprocessor},
          {"registers_per_multiprocessor", gpu.registers_per_multiprocessor},
          {"shared_bytes_per_multiprocessor", gpu.shared_bytes_per_multiprocessor},
          {"l2_bytes", gpu.l2_bytes},
          {"memory_bytes", gpu.memory_bytes},
          {"watchdog", gpu.watchdog}};
}

std::string as_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  return value.is_array() ? fmt::format("{} x {} x {}", value[0].dump(), value[1].dump(), value[2].dump())
                          : value.dump();
}

std::string in_full(const std::string& heading, const Json& properties) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& property : properties.items()) {
    std::string label = property.key();
    if (label == "name" || label == "title" || label == "simulation_only") continue;
    std::ranges::replace(label, '_', ' ');
    rows.push_back({label, as_text(property.value())});
  }
  std::string text = fmt::format("{}: {}\n{}", heading, as_text(properties["title"]), report::format_table(rows));
  if (properties.value("simulation_only", false)) {
    text += "  nvcc no longer targets this card, so it can only be simulated, with estimated registers.\n";
  }
  return text + "\n";
}

std::string overview(const Json& profiles) {
  std::vector<std::vector<std::string>> rows = {
      {"--device", "card", "capability", "multiprocessors", "threads at once", "GB/s", "speed"}};
  for (const Json& profile : profiles) {
    auto& row = rows.emplace_back();
    for (const char* key : {"name", "title", "compute_capability", "multiprocessors", "resident_threads",
                            "memory_gb_per_s", "speed_from"}) {
      row.push_back(as_text(profile[key]));
    }
  }
  return report::format_table(rows);
}

int run_devices(const DevicesOptions& options) {
  const bool everything = options.profiles.empty();
  Json profiles = Json::array(), gpus = Json::array();
  for (const device::Profile* profile : options.profiles) profiles.push_back(to_json(*profile));
  if (everything) {
    for (const device::Profile& profile : device::profiles()) profiles.push_back(to_json(profile));
    for (const gpu::Properties& gpu : gpu::present_gpus()) gpus.push_back(properties_of(gpu));
  }
  if (options.json) {
    write_output(*options.json,
                 report::dump({{"schema", report::kJsonSchema}, {"profiles", profiles}, {"gpus", gpus}}));
    if (options.json == "-") return 0;
  }

  // The overview comes last, where a terminal still shows it.
  std::string text;
  for (const Json& profile : profiles) text += in_full(as_text(profile["name"]), profile);
  for (size_t ordinal = 0; ordinal < gpus.size(); ++ordinal)
    text += in_full(fmt::format("GPU {}", ordinal), gpus[ordinal]);
  if (everything)
    text += "Profiles:\n" + overview(profiles) +
            fmt::format("GPUs present: {}\n", gpus.empty() ? "none" : std::to_string(gpus.size()));
  write_output("-", text);
  return 0;
}

}  // namespace

Command devices_command() {
  const auto options = std::make_shared<DevicesOptions>();
  return {
      .name = "devices",
      .summary = "List the known device profiles and the GPUs present",
      .options = {{"--device", "NAME", "Show only this profile",
                   [options](const std::string& name) { options->profiles.push_back(&device::profile_named(name)); }},
                  {"--json", "FILE", "Also write the list as JSON; - is standard output",
                   [options](const std::string& path) { options->json = path; }}},
      .examples = {"warpwise devices", "warpwise devices --device quadro-fx-1800"},
      .run = [options] { return run_devices(*options); }};
}

}  // namespace warpwise::cli
