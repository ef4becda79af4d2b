#include "form.hpp"

#include <fmt/core.h>

#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

namespace warpwise::conformance {
namespace {

using Names = std::map<std::string, std::string>;

constexpr const char* kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr size_t kNone = std::string::npos;

// Of several names that fit, the longest wins.
std::string substitute(std::string text, const Names& names) {
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    const std::string reference = '$' + name->first;
    for (size_t at = text.find(reference); at != kNone; at = text.find(reference, at + 1)) {
      const size_t end = at + reference.size();
      if (text.find_first_of(kCapitals, end) != end) text.replace(at, reference.size(), name->second);
    }
  }
  return text;
}

struct Group {
  size_t end = 0;  // Just past the closing parenthesis.
  std::vector<std::string> choices{""};
};

Group read_group(const std::string& text, size_t open) {
  Group group{.end = open + 1};
  for (int depth = 0; text.at(group.end) != ')' || depth > 0; ++group.end) {
    const char c = text[group.end];
    depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0);
    if (c == '|' && depth == 0) {
      group.choices.emplace_back();
    } else {
      group.choices.back() += c;
    }
  }
  ++group.end;
  return group;
}

// Takes "T,U=" or "T,U:" off the first choice.
std::string take_binder(std::string& choice) {
  const size_t end = choice.find_first_not_of(std::string(kCapitals) + ',');
  if (end == 0 || end == kNone || (choice[end] != '=' && choice[end] != ':')) return {};
  std::string binder = choice.substr(0, end + 1);
  choice.erase(0, end + 1);
  return binder;
}

std::string choose(const std::string& binder, const std::string& choice, const std::string& rest) {
  if (binder.empty()) return choice + rest;
  std::istringstream names(binder.substr(0, binder.size() - 1)), words(choice);
  Names bound;
  for (std::string name; std::getline(names, name, ',');) words >> bound[name];
  const std::string first = binder.substr(0, binder.find_first_of(",=:"));
  return (binder.back() == '=' ? bound[first] : "") + substitute(rest, bound);
}

void expand(const std::string& text, size_t from, std::vector<std::string>& lines) {
  const size_t open = text.find('(', from);
  if (open == kNone) return lines.push_back(text);
  Group group = read_group(text, open);
  if (group.choices.size() == 1) return expand(text, open + 1, lines);  // PTX's own parentheses.
  const std::string binder = take_binder(group.choices[0]);
  for (const std::string& choice : group.choices) {
    expand(text.substr(0, open) + choose(binder, choice, text.substr(group.end)), open, lines);
  }
}

void read_settings(const std::string& text, Form& form) {
  std::istringstream settings(text);
  for (std::string name; std::getline(settings >> std::ws, name, '=');) {
    if (name == "cases") {
      settings >> form.cases;
    } else if (name == "threads") {
      settings >> form.threads;
    } else if (name == "cluster") {
      settings >> form.cluster;
    } else if (name == "ulp") {
      settings >> form.ulp;
    } else if (name == "absolute") {
      settings >> form.absolute;
    } else {
      throw std::runtime_error("unknown setting " + name);
    }
  }
}

// Adds the registers that "<f32:tame*4" stands for.
void add_registers(const std::string& placeholder, Form& form) {
  const bool is_input = placeholder[0] == '<';
  const size_t star = placeholder.find('*');
  const Value value = value_named(placeholder.substr(1, star - 1));
  std::vector<Value>& values = is_input ? form.inputs : form.outputs;
  for (int left = star == kNone ? 1 : std::stoi(placeholder.substr(star + 1)); left > 0; --left) {
    form.code += fmt::format("%{}{}{}", is_input ? "in" : "out", values.size(), left > 1 ? ", " : "");
    values.push_back(value);
  }
}

Form make_form(const std::string& line) {
  const size_t settings = line.find(" ~ ");
  Form form{.text = line.substr(0, settings)};
  if (settings != kNone) read_settings(line.substr(settings + 3), form);
  const std::string text = form.text + ';';
  for (size_t at = 0; at < text.size();) {
    if ((text[at] == '<' || text[at] == '>') && text[at + 1] >= 'a') {
      const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:*", at + 1);
      add_registers(text.substr(at, end - at), form);
      at = end;
    } else {
      form.code += text[at++];
    }
  }
  if (form.code.ends_with(":;")) form.code.pop_back();
  return form;
}

}  // namespace

std::vector<Form> read_forms(const std::filesystem::path& file) {
  std::ifstream input(file);
  if (!input) throw std::runtime_error("cannot read " + file.string());
  Names definitions;
  std::vector<std::string> lines;
  for (std::string line; std::getline(input, line);) {
    for (std::string more; line.ends_with('\\') && std::getline(input >> std::ws, more);) {
      line.replace(line.size() - 1, 1, more);
    }
    if (line.empty() || line[0] == '#') continue;
    line = substitute(line, definitions);
    if (const size_t equals = line.find(" = "); equals != kNone) {
      definitions[line.substr(0, equals)] = line.substr(equals + 3);
    } else {
      expand(line, 0, lines);
    }
  }
  std::vector<Form> forms;
  forms.reserve(lines.size());
  for (const std::string& line : lines) forms.push_back(make_form(line));
  return forms;
}

}  // namespace warpwise::conformance
