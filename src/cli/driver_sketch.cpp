#include "cli/driver_sketch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>

namespace warpwise::cli {
namespace {

using Tokens = std::span<const std::string_view>;

bool is_word_character(unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; }
bool is_word(std::string_view token) { return is_word_character(token.front()); }

bool is_type_keyword(std::string_view word) {
  return word == "char" || word == "short" || word == "int" || word == "long" || word == "double";
}

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

// The length of the comment, directive, string or space that `text` starts with, or 0.
size_t ignored_length(std::string_view text) {
  if (text.starts_with("//") || text.starts_with('#')) return length_through(text, "\n", 1);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (!text.starts_with('"') && !text.starts_with('\''))
    return std::isspace(static_cast<unsigned char>(text.front())) ? 1 : 0;
  size_t end = 1;
  while (end < text.size() && text[end] != text.front() && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// Words, and single characters of punctuation.
std::vector<std::string_view> tokenise(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = ignored_length(text);
    if (length == 0) {
      length = std::max<size_t>(1, std::ranges::find_if_not(text, is_word_character) - text.begin());
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

int nesting_change(std::string_view token) { return (token == "(" || token == "<") - (token == ")" || token == ">"); }

// The position of the bracket that closes the one at `open`, or the end.
size_t closing(Tokens tokens, size_t open) {
  int depth = 0;
  size_t at = open;
  while (at < tokens.size() && (depth += nesting_change(tokens[at])) > 0) ++at;
  return at;
}

KernelParameter parse_parameter(Tokens tokens, size_t position) {
  KernelParameter parameter{.name = fmt::format("argument{}", position)};
  std::vector<std::string_view> words;
  for (const std::string_view token : tokens) {
    if (token == "[") parameter.is_pointer = true;
    if (token == "[" || token == "=") break;
    if (token != "const" && token != "volatile" && !token.starts_with("__restrict") && token != "__grid_constant__") {
      words.push_back(token);
    }
  }
  if (words.size() > 1 && is_word(words.back()) && !is_type_keyword(words.back()) && words[words.size() - 2] != ":") {
    parameter.name = words.back();
    words.pop_back();
  }
  if (!parameter.is_pointer && !words.empty() && words.back() == "*") {
    parameter.is_pointer = true;
    words.pop_back();
  }
  for (const std::string_view word : words) {
    if (is_word(word) && !parameter.type.empty() && is_word_character(parameter.type.back())) parameter.type += ' ';
    parameter.type += word;
  }
  return parameter;
}

// The parameters between the bracket at `open` and its partner.
std::vector<KernelParameter> parse_parameters(Tokens tokens, size_t open) {
  std::vector<KernelParameter> parameters;
  const size_t close = closing(tokens, open);
  for (size_t start = open + 1, at = start; at <= close && start < close; ++at) {
    if (at < close && nesting_change(tokens[at]) > 0) at = std::min(closing(tokens, at), close - 1);
    if (at < close && tokens[at] != ",") continue;
    KernelParameter parameter = parse_parameter(tokens.subspan(start, at - start), parameters.size());
    if (parameter.is_pointer || parameter.type != "void") parameters.push_back(std::move(parameter));
    start = at + 1;
  }
  return parameters;
}

// `head` runs from the start of a declaration to its opening brace.
KernelSignature parse_signature(Tokens head) {
  KernelSignature kernel;
  for (size_t at = 1; at < head.size(); ++at) {
    if (head[at] == "<" && head[at - 1] == "template") {
      kernel.template_parameters = parse_parameters(head, at);
    } else if (head[at] == "(" && is_word(head[at - 1]) && !head[at - 1].starts_with("__")) {
      kernel.name = head[at - 1];
      kernel.parameters = parse_parameters(head, at);
      break;
    }
    if (nesting_change(head[at]) > 0) at = closing(head, at);
  }
  return kernel;
}

bool is_integer(std::string_view type) {
  return type.ends_with("int") || type.ends_with("long") || type == "unsigned" || type.ends_with("size_t") ||
         type.ends_with("32_t") || type.ends_with("64_t");
}

std::string declare(const KernelParameter& parameter) {
  const auto& [type, name, is_pointer] = parameter;
  if (is_pointer) return fmt::format("    auto* {} = buffer<{}>(kCount);\n", name, type == "void" ? "char" : type);
  return fmt::format("    {} {}{{{}}};\n", type, name, is_integer(type) ? "kCount" : "");
}

std::string sketch_launch(const KernelSignature& kernel) {
  std::string text = "  {\n";
  std::vector<std::string_view> template_arguments, arguments;
  for (const auto& [type, name, is_pointer] : kernel.template_parameters) {
    text += type == "typename" || type == "class" ? fmt::format("    using {} = float;\n", name)
            : is_integer(type)                    ? fmt::format("    constexpr {} {} = kThreads;\n", type, name)
                                                  : fmt::format("    constexpr {} {}{{}};\n", type, name);
    template_arguments.push_back(name);
  }
  for (const KernelParameter& parameter : kernel.parameters) {
    text += declare(parameter);
    arguments.push_back(parameter.name);
  }
  text += "    " + kernel.name;
  if (!template_arguments.empty()) text += fmt::format("<{}>", fmt::join(template_arguments, ", "));
  text += fmt::format("<<<kBlocks, kThreads>>>({});\n    cudaDeviceSynchronize();\n", fmt::join(arguments, ", "));
  for (const KernelParameter& parameter : kernel.parameters) {
    if (parameter.is_pointer) text += fmt::format("    cudaFree({});\n", parameter.name);
  }
  return text + "  }\n";
}

constexpr std::string_view kPreamble = R"(
constexpr int kCount = 1024, kThreads = 256, kBlocks = (kCount + kThreads - 1) / kThreads;

// Zeroed memory that the host can fill with inputs before a launch.
template <class Element>
Element* buffer(size_t count) {
  Element* memory = nullptr;
  cudaMallocManaged(&memory, count * sizeof(Element));
  cudaMemset(memory, 0, count * sizeof(Element));
  cudaDeviceSynchronize();
  return memory;
}

int main() {
)";

}  // namespace

std::vector<KernelSignature> find_kernels(std::string_view source) {
  const std::vector<std::string_view> tokens = tokenise(source);
  std::vector<KernelSignature> kernels;
  for (size_t start = 0, at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "{" && tokens[at] != "}" && tokens[at] != ";") continue;
    const Tokens head = Tokens(tokens).subspan(start, at - start);
    if (tokens[at] == "{" && std::ranges::find(head, "__global__") != head.end()) {
      if (KernelSignature kernel = parse_signature(head); !kernel.name.empty()) kernels.push_back(std::move(kernel));
    }
    start = at + 1;
  }
  return kernels;
}

std::string sketch_driver(const std::vector<std::string>& files, const std::vector<KernelSignature>& kernels) {
  std::string text;
  for (const std::string& file : files) text += fmt::format("#include \"{}\"\n", file);
  text += kPreamble;
  for (const KernelSignature& kernel : kernels) text += sketch_launch(kernel);
  return text + "  return cudaGetLastError() != cudaSuccess;\n}";
}

}  // namespace warpwise::cli
