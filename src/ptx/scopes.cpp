#include "ptx/scopes.hpp"

namespace warpwise::ptx {

void Scopes::open() { scopes_.emplace_back().first_use = unresolved_.size(); }

void Scopes::close() {
  const Scope& scope = scopes_.back();
  size_t kept = scope.first_use;
  for (size_t i = kept; i < unresolved_.size(); ++i) {
    if (const auto label = scope.labels.find(unresolved_[i].name.text); label != scope.labels.end()) {
      resolve(unresolved_[i], label->second);
    } else {
      unresolved_[kept++] = unresolved_[i];
    }
  }
  unresolved_.resize(kept);
  scopes_.pop_back();
}

void Scopes::resolve(const LabelUse& use, uint32_t label) {
  if (use.in_target_list) {
    function_.labels[use.owner].targets[use.slot] = label;
  } else {
    function_.body[use.owner].operands[use.slot] = {.kind = Operand::Kind::kLabel, .index = label};
  }
}

Binding Scopes::add_register(Type type, uint32_t components) {
  const Binding binding{Binding::Kind::kRegister, static_cast<uint32_t>(function_.registers.size()), components};
  function_.registers.insert(function_.registers.end(), components, type);
  return binding;
}

Binding Scopes::declare_register(std::string_view name, Type type, uint32_t components) {
  return scopes_.back().names[name] = add_register(type, components);
}

void Scopes::declare_registers(std::string_view prefix, uint32_t count, Type type, uint32_t components) {
  scopes_.back().ranges[prefix] = {count, type, components};
}

// A prefix may itself end in digits, so every split is tried.
const Scopes::RegisterRange* Scopes::Scope::range_holding(std::string_view name) const {
  constexpr uint64_t kLargestPlace = 1'000'000'000;
  uint64_t number = 0;
  for (uint64_t place = 1; name.size() > 1 && is_digit(name.back()) && place <= kLargestPlace; place *= 10) {
    const uint64_t digit = name.back() - '0';
    number += digit * place;
    name.remove_suffix(1);
    if (digit == 0 && place > 1) continue;
    if (const auto range = ranges.find(name); range != ranges.end() && number < range->second.count) {
      return &range->second;
    }
  }
  return nullptr;
}

const Binding* Scopes::find(std::string_view name) {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto bound = scope->names.find(name); bound != scope->names.end()) return &bound->second;
    if (scope->ranges.empty()) continue;
    if (const RegisterRange* range = scope->range_holding(name)) {
      return &(scope->names[name] = add_register(range->type, range->components));
    }
  }
  return nullptr;
}

bool Scopes::declare_label(std::string_view name) {
  if (!scopes_.back().labels.emplace(name, function_.labels.size()).second) return false;
  function_.labels.push_back({std::string(name), static_cast<uint32_t>(function_.body.size())});
  return true;
}

}  // namespace warpwise::ptx
