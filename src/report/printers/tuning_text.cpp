#include "report/printers/tuning_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/text.hpp"

namespace warpwise::report {
namespace {

using Label = Statement::Label;

constexpr size_t kMostListedShapes = 3;

std::string title_of(const LaunchRecord& launch) {
  const std::string kernel = short_kernel_name(launch.kernel);
  return launch.variant.empty() ? kernel : fmt::format("{} ({})", kernel, launch.variant);
}

Statement conclusion(const LaunchRecord& launch) {
  const Tuning& tuning = *launch.tuning;
  if (tuning.best != 0) {
    return {Label::kAdvice,
            fmt::format("{} is {:.2f} times as fast with {}: {} instead of {}", title_of(launch), tuning.speedup(),
                        launch_syntax(tuning.advised().shape), format_duration(tuning.advised().timing.median_ns),
                        format_duration(tuning.original().timing.median_ns))};
  }
  const bool alone = std::ranges::count(tuning.shapes, Verdict::kSame, &TriedShape::verdict) == 1;
  return {Label::kNote,
          fmt::format("keep {}{}: no other shape {}", title_of(launch), launch_syntax(tuning.original().shape),
                      alone ? "that was tried gives the same result" : "is clearly faster")};
}

std::string how_to_change(const TriedShape& best) {
  const std::string block = format_shape(best.shape.block);
  switch (best.rule) {
    case GridRule::kCovering:
      return fmt::format("use blocks of {} threads, and a grid that covers the data as before", block);
    case GridRule::kUnchanged:
      return fmt::format("use blocks of {} threads, and leave the grid as it is", block);
    case GridRule::kGridStride:
      break;
  }
  return fmt::format(
      "use a grid of {} and blocks of {} threads, which suits other sizes only if the kernel loops over its grid",
      format_shape(best.shape.grid), block);
}

// "changes the result: <<<8, 64>>>, <<<4, 128>>>, <<<2, 256>>> and 9 more"
void add_rejections(const Tuning& tuning, std::vector<Statement>& statements) {
  std::map<Verdict, std::vector<std::string>> rejected;
  for (const TriedShape& tried : tuning.shapes) {
    if (tried.verdict != Verdict::kSame) rejected[tried.verdict].push_back(launch_syntax(tried.shape));
  }
  for (auto& [verdict, shapes] : rejected) {
    const size_t more = shapes.size() - std::min(shapes.size(), kMostListedShapes);
    shapes.resize(shapes.size() - more);
    statements.push_back({Label::kNote, fmt::format("{}: {}{}", describe(verdict), fmt::join(shapes, ", "),
                                                    more > 0 ? fmt::format(" and {} more", more) : "")});
  }
}

std::string print_tuning(const LaunchRecord& launch, TerminalPrinter& printer) {
  std::string text;
  for (const Statement& statement : statements_on(launch)) {
    const bool first = text.empty();
    text += print(statement, printer);
    if (first && launch.location) text += printer.source_line(*launch.location);
  }
  return text;
}

}  // namespace

std::vector<Statement> statements_on(const LaunchRecord& launch) {
  const Tuning& tuning = *launch.tuning;
  if (!tuning.obstacle.empty()) {
    return {{Label::kNote, fmt::format("{} is not tuned: {}", title_of(launch), tuning.obstacle)}};
  }
  std::vector<Statement> statements;
  if (const auto& shortfall = tuning.shortfall) {
    statements.push_back(
        {Label::kWarning, fmt::format("the launch of {} looks incomplete: a grid of {} instead of {} writes {}",
                                      title_of(launch), format_shape(shortfall->grid), format_shape(launch.grid),
                                      counted(shortfall->elements, "more element"))});
    statements.push_back({Label::kHelp, "`warpwise run` tells whether the program uses output that was never written"});
  }
  if (tuning.best != 0 || !tuning.shortfall) statements.push_back(conclusion(launch));
  add_rejections(tuning, statements);
  if (tuning.throttled_to) {
    statements.push_back({Label::kWarning, fmt::format("the GPU slowed to {:.0f}% of its peak clock, so these times "
                                                       "are less reliable",
                                                       100 * *tuning.throttled_to)});
  }
  if (tuning.out_of_time) statements.push_back({Label::kNote, "some shapes were not tried; --budget allows more time"});
  if (tuning.best == 0) return statements;
  if (launch.count > 1) {
    statements.push_back({Label::kNote, fmt::format("this was verified for one of its {} launches", launch.count)});
  }
  statements.push_back({Label::kHelp, how_to_change(tuning.advised())});
  if (const uint32_t bytes = tuning.advised().shape.shared_bytes; bytes != tuning.original().shape.shared_bytes) {
    statements.push_back({Label::kHelp, fmt::format("give each block {} bytes of dynamic shared memory", bytes)});
  }
  return statements;
}

Table block_sizes_table(const Tuning& tuning) {
  Table table = {{"threads", "block", "grid", "time", ""}};
  for (const TriedShape* tried : best_by_block_size(tuning)) {
    const bool right = tried->verdict == Verdict::kSame;
    const std::string_view role = tried == &tuning.original() ? "now" : tried == &tuning.advised() ? "best" : "";
    table.push_back({std::to_string(tried->shape.block.volume()), format_shape(tried->shape.block),
                     format_shape(tried->shape.grid),
                     right ? format_timing(tried->timing.median_ns, tried->timing.spread_ns) : "",
                     std::string(right ? role : describe(tried->verdict))});
  }
  return table;
}

std::string print_tunings(const Report& report, TerminalPrinter& printer) {
  std::string text;
  std::map<std::string, std::vector<const LaunchRecord*>> by_obstacle;
  for (const LaunchRecord& launch : report.distinct_launches) {
    if (launch.tuning) by_obstacle[launch.tuning->obstacle].push_back(&launch);
  }
  const std::vector<const LaunchRecord*> tuned = by_obstacle[""];
  for (const LaunchRecord* launch : tuned) text += "\n" + print_tuning(*launch, printer);
  if (tuned.size() == 1 && tuned.front()->tuning->shapes.size() > 1)
    text += "\n" + format_table(block_sizes_table(*tuned.front()->tuning));
  by_obstacle.erase("");
  for (const auto& [obstacle, launches] : by_obstacle) {
    text += "\n" + print_tuning(*launches.front(), printer);
    if (launches.size() > 1) text += fmt::format("  and likewise {}\n", counted(launches.size() - 1, "other launch"));
  }
  if (std::ranges::any_of(tuned, [](const LaunchRecord* launch) { return launch->tuning->best != 0; })) {
    text += "\n" + printer.labelled("note", kBold, kVerifiedForThisInput);
  }
  return text;
}

}  // namespace warpwise::report
