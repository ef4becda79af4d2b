#include "device/profile_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace warpwise::device {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint64_t kMostCount = 1 << 20, kMostBytes = 1 << 30;

// Calls visit(name, field, least, most) for each figure of a profile.
void visit_figures(auto& profile, const auto& visit) {
  auto& architecture = profile.architecture;
  visit("max_threads_per_block", architecture.max_threads_per_block, kWarpSize, 1024);
  visit("warps_per_multiprocessor", architecture.max_warps_per_multiprocessor, 1, 1024);
  visit("blocks_per_multiprocessor", architecture.max_blocks_per_multiprocessor, 1, 1024);
  visit("registers_per_multiprocessor", architecture.registers_per_multiprocessor, 1024, kMostCount);
  visit("max_registers_per_thread", architecture.max_registers_per_thread, 16, 255);
  visit("shared_bytes_per_multiprocessor", architecture.shared_bytes_per_multiprocessor, 1024, kMostCount);
  visit("shared_bytes_per_block", architecture.shared_bytes_per_block, 0, kMostCount);
  visit("shared_bytes_per_block_on_request", architecture.shared_bytes_per_block_opt_in, 0, kMostCount);
  visit("reserved_shared_bytes_per_block", architecture.reserved_shared_bytes, 0, kMostCount);
  visit("constant_bytes", architecture.constant_bytes, 0, kMostCount);
  visit("l1_bytes", architecture.l1_bytes, 0, kMostBytes);
  visit("l2_bytes", profile.l2_bytes, 0, kMostBytes);
  visit("memory_bytes", profile.memory_bytes, 1, uint64_t{1} << 42);
  visit("clock_mhz", profile.clock_mhz, 1, kMostCount);
  visit("memory_clock_mhz", profile.memory_clock_mhz, 1, kMostCount);
  visit("memory_bus_bits", profile.memory_bus_bits, 1, kMostCount);
  visit("doubles_per_cycle", architecture.doubles_per_cycle, 1, kMostCount);
  visit("wide_conversions_per_cycle", architecture.wide_conversions_per_cycle, 1, kMostCount);
  visit("tensor_products_per_cycle", profile.tensor_products_per_cycle, 0, kMostCount);
}

// By the name that bench/calibrate prints. Null if there is none.
double* constant_named(Speed& speed, std::string_view name) {
  const std::pair<std::string_view, double*> constants[] = {
      {"launch_ns", &speed.launch_ns},
      {"block_start_ns", &speed.block_start_ns},
      {"block_turn_ns", &speed.block_turn_ns},
      {"issue_cycles", &speed.issue_cycles},
      {"l1_latency_ns", &speed.l1_latency_ns},
      {"l2_latency_ns", &speed.l2_latency_ns},
      {"memory_latency_ns", &speed.memory_latency_ns},
      {"l1_line_cycles", &speed.l1_line_cycles},
      {"multiprocessor_bytes_per_ns", &speed.multiprocessor_bytes_per_ns},
      {"l2_bytes_per_ns", &speed.l2_bytes_per_ns},
      {"l2_store_bytes_per_ns", &speed.l2_store_bytes_per_ns},
      {"l2_lines_per_ns", &speed.l2_lines_per_ns},
      {"l2_store_lines_per_ns", &speed.l2_store_lines_per_ns},
      {"memory_bytes_per_ns", &speed.memory_bytes_per_ns},
      {"memory_scattered_per_ns", &speed.memory_scattered_per_ns},
      {"atomic_ns", &speed.atomic_ns},
      {"float_atomic_ns", &speed.float_atomic_ns},
      {"atomic_sectors_per_ns", &speed.atomic_sectors_per_ns},
      {"host_bytes_per_ns", &speed.host_bytes_per_ns}};
  constexpr std::string_view kUnitNames[] = {"integer", "single",   "double_precision", "special", "matrix",
                                             "shuffle", "shared",   "constant",         "texture", "barrier",
                                             "branch",  "multiply", "wide_conversion"};
  static_assert(std::size(kUnitNames) == std::size(kUnits));
  for (const auto& [known, constant] : constants) {
    if (known == name) return constant;
  }
  for (size_t unit = 0; unit < std::size(kUnits); ++unit) {
    if (name == fmt::format("busy.{}", kUnitNames[unit])) return &(speed.busy.*kUnits[unit]);
    if (name == fmt::format("latency.{}", kUnitNames[unit])) return &(speed.latency.*kUnits[unit]);
  }
  return nullptr;
}

std::string capability_of(const Profile& profile) {
  return fmt::format("{}.{}", profile.architecture.major, profile.architecture.minor);
}

uint64_t whole_number(std::string_view name, const Json& value, uint64_t least, uint64_t most) {
  if (value.is_number_unsigned() && value >= least && value <= most) return value;
  throw std::invalid_argument(fmt::format("`{}` must be a whole number from {} to {}", name, least, most));
}

double positive_number(std::string_view name, const Json& value) {
  if (value.is_number() && value >= 1e-6 && value <= 1e9) return value;
  throw std::invalid_argument(fmt::format("`{}` must be a positive number", name));
}

void read_shape(const Json& json, const char* name, Dim3& shape) {
  if (!json.contains(name)) return;
  const Json& sides = json[name];
  if (!sides.is_array() || sides.size() != 3) throw std::invalid_argument(fmt::format("`{}` must be 3 numbers", name));
  const auto side = [&](size_t axis) { return static_cast<uint32_t>(whole_number(name, sides[axis], 1, INT32_MAX)); };
  shape = {side(0), side(1), side(2)};
}

// A known card with the file's compute capability supplies what the file leaves out.
const Profile& relative_of(const Json& json) {
  std::string known;
  for (const Profile& profile : profiles()) {
    if (json.value("compute_capability", Json()) == capability_of(profile)) return profile;
    if (const auto quoted = fmt::format(" \"{}\"", capability_of(profile)); known.find(quoted) == known.npos)
      known += quoted;
  }
  throw std::invalid_argument("`compute_capability` must be one of" + known);
}

void read_speed(const Json& json, Profile& profile) {
  Speed& speed = profile.speed = data_sheet_speed(profile);
  // These two are written for the reader. While they stand as written, they follow the other figures.
  for (const auto& [name, constant] :
       {std::pair("memory_gb_per_s", &Speed::memory_bytes_per_ns), {"launch_ns", &Speed::launch_ns}}) {
    if (!json.contains(name)) continue;
    const double value = positive_number(name, json[name]);
    const auto wrote_it = [&, constant = constant](const Profile& card) {
      return std::round(card.speed.*constant) == value;
    };
    if (std::ranges::none_of(profiles(), wrote_it)) speed.*constant = value;
  }
  const Json measured = json.value("speed", Json::object());
  for (const auto& item : measured.items()) {
    double* constant = constant_named(speed, item.key());
    if (constant == nullptr) throw std::invalid_argument(fmt::format("`speed` has no constant `{}`", item.key()));
    *constant = positive_number(item.key(), item.value());
  }
  profile.provenance = measured.empty() ? Provenance::kDataSheet : Provenance::kCalibrated;
}

Json only_profile(const Json& document) {
  if (!document.contains("profiles")) return document;
  const Json& list = document["profiles"];
  if (list.is_array() && list.size() == 1) return list[0];
  throw std::invalid_argument("it must hold one profile, as `warpwise devices --device NAME --json FILE` writes");
}

}  // namespace

Json to_json(const Profile& profile) {
  const Architecture& architecture = profile.architecture;
  const auto sides = [](Dim3 shape) { return Json{shape.x, shape.y, shape.z}; };
  Json json = {{"name", profile.name},
               {"title", profile.title},
               {"source", profile.source},
               {"speed_from", profile.provenance == Provenance::kCalibrated ? "calibrated" : "data sheet"},
               {"simulation_only", !architecture.targeted_by_nvcc()},
               {"compute_capability", capability_of(profile)},
               {"multiprocessors", profile.multiprocessors},
               {"cores", profile.multiprocessors * architecture.cores_per_multiprocessor},
               {"resident_threads", profile.resident_threads()},
               {"max_block", sides(architecture.max_block)},
               {"max_grid", sides(architecture.max_grid)}};
  visit_figures(profile, [&](const char* name, uint64_t value, uint64_t, uint64_t) { json[name] = value; });
  json.update({{"memory_gb_per_s", std::lround(profile.speed.memory_bytes_per_ns)},
               {"launch_ns", std::lround(profile.speed.launch_ns)},
               {"ecc", profile.ecc},
               {"watchdog", profile.watchdog}});
  return json;
}

ProfileFile::ProfileFile(std::string path) : path_(std::move(path)) {
  const auto refuse = [&](std::string_view reason) {
    throw std::invalid_argument(fmt::format("cannot use {} as a device: {}", path_, reason));
  };
  std::ifstream file(path_, std::ios::binary);
  if (!file) refuse(std::strerror(errno));
  // Each process of the program reads it again.
  if (!std::filesystem::is_regular_file(path_)) refuse("it is not a regular file");
  try {
    read(only_profile(Json::parse(file)));
  } catch (const Json::parse_error& error) {
    refuse(fmt::format("it is not JSON, from byte {}", error.byte));
  } catch (const Json::exception&) {
    refuse("it is not a profile as `warpwise devices --json` writes them");
  } catch (const std::invalid_argument& error) {
    refuse(error.what());
  }
}

void ProfileFile::read(const Json& json) {
  profile_ = relative_of(json);
  profile_.name = name_ = json.value("name", std::filesystem::path(path_).stem().string());
  profile_.title = title_ = json.value("title", name_);
  profile_.source = path_;
  for (const char* needed :
       {"multiprocessors", "clock_mhz", "memory_clock_mhz", "memory_bus_bits", "memory_bytes", "l2_bytes"}) {
    if (!json.contains(needed)) throw std::invalid_argument(fmt::format("it lacks `{}`", needed));
  }
  profile_.multiprocessors = whole_number("multiprocessors", json["multiprocessors"], 1, 4096);
  visit_figures(profile_, [&](const char* name, auto& field, uint64_t least, uint64_t most) {
    if (json.contains(name)) field = whole_number(name, json[name], least, most);
  });
  read_shape(json, "max_block", profile_.architecture.max_block);
  read_shape(json, "max_grid", profile_.architecture.max_grid);
  profile_.ecc = json.value("ecc", profile_.ecc);
  profile_.watchdog = json.value("watchdog", profile_.watchdog);
  read_speed(json, profile_);
}

}  // namespace warpwise::device
