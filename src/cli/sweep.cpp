#include "cli/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "cli/error.hpp"
#include "cli/values.hpp"
#include "report/text.hpp"

namespace warpwise::cli {
namespace {

bool is_name(const std::string& name, bool is_macro) {
  const auto allowed = [&](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || (c == '-' && !is_macro); };
  return !name.empty() && std::ranges::all_of(name, allowed);
}

void set_argument(std::vector<std::string>& arguments, const std::string& name, const std::string& value) {
  const std::string placeholder = "{" + name + "}";
  bool placed = false;
  for (std::string& argument : arguments) {
    for (size_t at = 0; (at = argument.find(placeholder, at)) != std::string::npos; at += value.size()) {
      argument.replace(at, placeholder.size(), value);
      placed = true;
    }
  }
  if (!placed) arguments.insert(arguments.end(), {name.starts_with('-') ? name : "--" + name, value});
}

}  // namespace

void Sweep::add(const std::string& text, bool is_macro) {
  const size_t equals = text.find('=');
  Axis axis{text.substr(0, equals), {}, is_macro};
  if (equals == std::string::npos || !is_name(axis.name, is_macro)) {
    throw Error(fmt::format("`{}` is not a name with values", text), "write it like TILE=8,16,32");
  }
  for (const std::string& value : split(text.substr(equals + 1), ',')) axis.values.emplace_back(report::trimmed(value));
  if (std::ranges::count(axis.values, "") > 0) throw Error(fmt::format("`{}` has an empty value", text));
  if (std::set(axis.values.begin(), axis.values.end()).size() < axis.values.size()) {
    throw Error(fmt::format("`{}` has the same value twice", text));
  }
  if (std::ranges::count(axes_, axis.name, &Axis::name) > 0) throw Error(fmt::format("{} is swept twice", axis.name));
  variants_ *= axis.values.size();
  if (variants_ > kMostVariants) throw Error(fmt::format("a sweep may have at most {} variants", kMostVariants));
  axes_.push_back(std::move(axis));
}

std::vector<Sweep::Run> Sweep::runs(const ProgramOptions& program) const {
  std::vector<Run> runs{{"", program}};
  for (const Axis& axis : axes_) {
    std::vector<Run> extended;
    for (const Run& base : runs) {
      for (const std::string& value : axis.values) {
        Run& run = extended.emplace_back(base);
        run.label += fmt::format("{}{}={}", run.label.empty() ? "" : " ", axis.name, value);
        if (axis.is_macro) {
          run.program.nvcc_flags.push_back(fmt::format("-D{}={}", axis.name, value));
        } else {
          set_argument(run.program.arguments, axis.name, value);
        }
      }
    }
    runs = std::move(extended);
  }
  return runs;
}

}  // namespace warpwise::cli
