#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/error.hpp"
#include "cli/outputs.hpp"
#include "cli/values.hpp"
#include "device/plan.hpp"
#include "report/printers/json.hpp"
#include "report/text.hpp"

namespace warpwise::cli {
namespace {

using device::Dim3;
using device::Plan;
using report::format_shape;

struct PlanOptions {
  const device::Profile* profile = &device::profile_named(device::kDefaultProfile);
  device::Problem problem;
  bool has_size = false;
  std::optional<Dim3> block;
  std::optional<std::string> json;
};

size_t dimensions(const device::Problem& problem, const Dim3& block) {
  return problem.extent[2] > 1 || block.z > 1 ? 3 : problem.extent[1] > 1 || block.y > 1 ? 2 : 1;
}

std::string as_argument(const Dim3& shape, size_t dimensions) {
  if (dimensions == 1) return std::to_string(shape.x);
  return fmt::format("dim3({}, {}{})", shape.x, shape.y, dimensions == 3 ? fmt::format(", {}", shape.z) : "");
}

std::string launch_line(const device::Problem& problem, const Plan& plan) {
  const size_t count = dimensions(problem, plan.block);
  return fmt::format("kernel<<<{}, {}>>>(...);", as_argument(plan.grid, count), as_argument(plan.block, count));
}

// How a thread finds its elements.
std::string indexing(const device::Problem& problem, const Plan& plan) {
  const bool wide = problem.elements() > std::numeric_limits<int>::max() / 2;
  const std::array<uint64_t, 3> covered{uint64_t{plan.grid.x} * plan.block.x, uint64_t{plan.grid.y} * plan.block.y,
                                        uint64_t{plan.grid.z} * plan.block.z};
  std::string declarations, loops, guard, indent = "  ";
  for (size_t axis = dimensions(problem, plan.block); axis-- > 0;) {
    const char name = "xyz"[axis];
    const std::string_view cast = wide ? "size_t(1) * " : "";
    const std::string first =
        fmt::format("{0} {1} = {2}blockIdx.{1} * blockDim.{1} + threadIdx.{1};", wide ? "size_t" : "int", name, cast);
    if (covered[axis] < problem.extent[axis]) {
      loops += fmt::format("{0}for ({1} {2} < {3}; {2} += {4}gridDim.{2} * blockDim.{2})\n", indent, first, name,
                           problem.extent[axis], cast);
      indent += "  ";
    } else {
      declarations.insert(0, "  " + first + "\n");
      guard = fmt::format("{} < {}{}{}", name, problem.extent[axis], guard.empty() ? "" : " && ", guard);
    }
  }
  return declarations + loops + indent + (guard.empty() ? "" : "if (" + guard + ") ") + "{ ... }\n";
}

std::string bullets(std::string_view title, const std::vector<std::string>& sentences) {
  std::string text = sentences.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const std::string& sentence : sentences) text += "  - " + sentence + "\n";
  return text;
}

std::string headline(const Plan& plan) {
  return fmt::format("{} block{} of {} threads, occupancy {:.0f}%", format_shape(plan.grid),
                     plan.grid.volume() == 1 ? "" : "s", format_shape(plan.block), 100 * plan.occupancy.fraction);
}

std::string describe(const PlanOptions& options, const Plan& plan) {
  return fmt::format("{} on {}\n\n  {}\n\nIn the kernel:\n{}", headline(plan), options.profile->name,
                     launch_line(options.problem, plan), indexing(options.problem, plan)) +
         bullets("Why", device::reasons_for(*options.profile, options.problem, plan));
}

std::string as_text(const PlanOptions& options, const Plan& plan, const Plan& chosen) {
  if (plan.broken) {
    const std::string error = fmt::format("error[invalid-launch]: {}\n", plan.broken->message);
    if (chosen.broken) return error + fmt::format("help: {}\n", chosen.broken->help);
    return error + "\nThis shape works: " + describe(options, chosen);
  }
  const auto drawbacks = device::drawbacks_of(*options.profile, options.problem, plan);
  std::string text = describe(options, plan) + bullets("Against it", drawbacks);
  if (drawbacks.empty()) return text;
  return text + fmt::format("\nBetter: {}\n  {}\n", headline(chosen), launch_line(options.problem, chosen));
}

report::Json shape_of(const Plan& plan) {
  return {{"grid", report::shape_json(plan.grid)},
          {"block", report::shape_json(plan.block)},
          {"grid_stride", plan.grid_stride},
          {"occupancy", plan.occupancy.fraction}};
}

// The shape at the top is always one that launches, if any does.
std::string as_json(const PlanOptions& options, const Plan& plan, const Plan& chosen) {
  const Plan& usable = plan.broken ? chosen : plan;
  report::Json json = {{"schema", report::kJsonSchema}, {"device", options.profile->name}};
  json.update(shape_of(usable));
  json["blocks_per_multiprocessor"] = usable.occupancy.blocks;
  json["resident_threads"] =
      uint64_t{usable.occupancy.blocks} * usable.block.volume() * options.profile->multiprocessors;
  if (plan.broken) json["refused"] = {{"block", report::shape_json(plan.block)}, {"message", plan.broken->message}};
  if (usable.broken) return report::dump(json);
  const auto drawbacks = device::drawbacks_of(*options.profile, options.problem, usable);
  json["reasons"] = device::reasons_for(*options.profile, options.problem, usable);
  json["drawbacks"] = drawbacks;
  if (!drawbacks.empty()) json["better"] = shape_of(chosen);
  return report::dump(json);
}

int run_plan(const PlanOptions& options) {
  if (!options.has_size)
    throw Error("no problem size was given", "write N, WxH or WxHxD, as in `warpwise plan 1920x1080`");
  const Plan chosen = device::choose_plan(*options.profile, options.problem);
  const Plan plan = options.block ? device::plan_with_block(*options.profile, options.problem, *options.block) : chosen;
  if (options.json) write_output(*options.json, as_json(options, plan, chosen));
  const std::string text = as_text(options, plan, chosen);
  if (options.json == "-") {
    print_to_stderr(text);
  } else {
    write_output("-", text);
  }
  return plan.broken ? kFoundError : 0;
}

void take_size(PlanOptions& options, const std::string& text) {
  if (std::exchange(options.has_size, true))
    throw Error("a plan is for one size", "write a 2D size as WxH, without spaces");
  const auto extent = parse_extents(text, 1, device::kLargestProblem);
  if (static_cast<double>(extent[0]) * extent[1] * extent[2] > device::kLargestProblem) {
    throw Error(fmt::format("`{}` has more than 2^52 elements", text));
  }
  options.problem.extent = extent;
}

}  // namespace

Command plan_command() {
  const auto options = std::make_shared<PlanOptions>();
  constexpr uint32_t kMost = std::numeric_limits<uint32_t>::max();
  return {.name = "plan",
          .summary = "Choose or judge a launch shape",
          .options =
              {{"SIZE", "SIZE", "The problem's elements: N, WxH or WxHxD",
                [options](const std::string& text) { take_size(*options, text); }},
               {"--block", "SHAPE", "Judge this block instead of choosing one",
                [options](const std::string& text) {
                  const auto [x, y, z] = parse_extents(text, 0, kMost);
                  options->block = Dim3{static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
                }},
               {"--registers", "N", "Registers per thread, as `nvcc --resource-usage` prints (too few to matter)",
                [options](const std::string& text) { options->problem.registers = parse_count(text, 0, kMost); }},
               {"--shared", "BYTES", "Shared memory per block (0)",
                [options](const std::string& text) { options->problem.shared_bytes = parse_count(text, 0, kMost); }},
               {"--device", "NAME", "The profile to plan for (h100)",
                [options](const std::string& name) { options->profile = &device::profile_named(name); }},
               {"--json", "FILE", "Also write the plan as JSON; - is standard output",
                [options](const std::string& path) { options->json = path; }}},
          .examples = {"warpwise plan 100000", "warpwise plan 1920x1080 --block 16x16 --registers 64 --device t4"},
          .run = [options] { return run_plan(*options); }};
}

}  // namespace warpwise::cli
