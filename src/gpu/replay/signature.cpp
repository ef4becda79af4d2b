#include "gpu/replay/signature.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace warpwise::gpu {
namespace {

int nesting_change(char c) { return (c == '(' || c == '<') - (c == ')' || c == '>'); }

// The parenthesis that opens the parameter list, which ends the text.
size_t start_of_parameters(std::string_view text) {
  size_t index = text.size();
  for (int depth = 0; index > 0;) {
    --index;
    depth += (text[index] == ')') - (text[index] == '(');
    if (depth == 0) break;
  }
  return index;
}

std::vector<std::string> split_parameters(std::string_view list) {
  std::vector<std::string> parameters;
  size_t start = 0;
  int depth = 0;
  for (size_t index = 0; index < list.size(); ++index) {
    depth += nesting_change(list[index]);
    if (depth != 0 || list[index] != ',') continue;
    parameters.emplace_back(list.substr(start, index - start));
    start = index + 2;
  }
  if (start < list.size()) parameters.emplace_back(list.substr(start));
  return parameters;
}

}  // namespace

Signature signature_of(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return {symbol};
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!demangled) return {symbol};

  std::string_view text = demangled.get();
  if (!text.ends_with(')')) return {std::string(text)};
  if (constexpr std::string_view kReturnType = "void "; text.starts_with(kReturnType)) {
    text.remove_prefix(kReturnType.size());
  }
  const size_t open = start_of_parameters(text);
  return {std::string(text.substr(0, open)), split_parameters(text.substr(open + 1, text.size() - open - 2))};
}

}  // namespace warpwise::gpu
