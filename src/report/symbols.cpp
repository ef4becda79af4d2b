#include "report/symbols.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace warpwise::report {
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

// Only a template's symbol has one. A kernel's is void, though it may be spelt with std::enable_if.
std::string_view without_return_type(std::string_view text) {
  if (constexpr std::string_view kVoid = "void "; text.starts_with(kVoid)) return text.substr(kVoid.size());
  int depth = 0;
  for (size_t index = text.size(); index-- > 0;) {
    depth += nesting_change(text[index]);
    if (depth == 0 && text[index] == ' ') return text.substr(index + 1);
  }
  return text;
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

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : symbol;
}

Signature signature_of(const std::string& symbol) {
  const std::string demangled = demangle(symbol);
  const std::string_view text = demangled;
  if (!text.ends_with(')')) return {demangled};
  const size_t open = start_of_parameters(text);
  return {std::string(without_return_type(text.substr(0, open))),
          split_parameters(text.substr(open + 1, text.size() - open - 2))};
}

std::string bare_name(std::string_view kernel) {
  const std::string_view name = kernel.substr(0, kernel.find('<'));
  const size_t scope = name.rfind("::");
  return std::string(scope == std::string_view::npos ? name : name.substr(scope + 2));
}

std::string variable_name(const std::string& symbol) {
  const std::string name = demangle(symbol);
  const size_t scope = name.rfind("::", name.find('<', name.rfind(')') + 1));
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

}  // namespace warpwise::report
