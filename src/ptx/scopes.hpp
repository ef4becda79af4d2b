// The names that are visible at one point of a function.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace warpwise::ptx {

struct Binding {
  enum class Kind : uint8_t { kRegister, kVariable, kModuleVariable };
  Kind kind = Kind::kRegister;
  uint32_t index = 0;
  uint32_t components = 1;  // Of a vector register, whose indices are consecutive.
};

// A name that may be a label. That is known only when its scope closes, since a label may follow its uses.
struct LabelUse {
  Token name;
  bool in_target_list = false;
  uint32_t owner = 0;  // The instruction, or the label of the list.
  uint32_t slot = 0;   // The operand, or the place in the list.
};

// Keys point into the module's text.
class Scopes {
 public:
  explicit Scopes(Function& function) : function_(function) {}

  void open();
  void close();

  void bind(std::string_view name, Binding binding) { scopes_.back().names[name] = binding; }
  Binding declare_register(std::string_view name, Type type, uint32_t components);
  // `%r<count>`. Each of them gets its index at its first use, so unused ones cost nothing.
  void declare_registers(std::string_view prefix, uint32_t count, Type type, uint32_t components);
  const Binding* find(std::string_view name);

  // Puts a label before the next instruction. Returns false if this scope already has one of that name.
  bool declare_label(std::string_view name);
  void use_label(const LabelUse& use) { unresolved_.push_back(use); }
  const std::vector<LabelUse>& unresolved() const { return unresolved_; }

 private:
  struct RegisterRange {
    uint32_t count;
    Type type;
    uint32_t components;
  };
  struct Scope {
    std::unordered_map<std::string_view, Binding> names;
    std::unordered_map<std::string_view, RegisterRange> ranges;
    std::unordered_map<std::string_view, uint32_t> labels;
    size_t first_use = 0;  // In unresolved_.

    const RegisterRange* range_holding(std::string_view name) const;
  };

  Binding add_register(Type type, uint32_t components);
  void resolve(const LabelUse& use, uint32_t label);

  Function& function_;
  std::vector<Scope> scopes_;
  std::vector<LabelUse> unresolved_;
};

}  // namespace warpwise::ptx
