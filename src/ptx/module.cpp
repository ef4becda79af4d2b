#include "ptx/module.hpp"

#include <utility>

namespace warpwise::ptx {

std::optional<Type> parse_type(std::string_view word) {
  using enum Type::Class;
  static constexpr std::pair<std::string_view, Type> kTypes[] = {
      {"b32", {kBits, 32}},          {"b64", {kBits, 64}},       {"u32", {kUnsigned, 32}},   {"u64", {kUnsigned, 64}},
      {"s32", {kSigned, 32}},        {"s64", {kSigned, 64}},     {"f32", {kFloat, 32}},      {"f64", {kFloat, 64}},
      {"pred", {kPredicate, 1}},     {"b8", {kBits, 8}},         {"b16", {kBits, 16}},       {"b128", {kBits, 128}},
      {"u8", {kUnsigned, 8}},        {"u16", {kUnsigned, 16}},   {"u16x2", {kUnsigned, 32}}, {"s8", {kSigned, 8}},
      {"s16", {kSigned, 16}},        {"s16x2", {kSigned, 32}},   {"f16", {kFloat, 16}},      {"f16x2", {kFloat, 32}},
      {"bf16", {kFloat, 16}},        {"bf16x2", {kFloat, 32}},   {"tf32", {kFloat, 32}},     {"e4m3", {kFloat, 8}},
      {"e5m2", {kFloat, 8}},         {"e4m3x2", {kFloat, 16}},   {"e5m2x2", {kFloat, 16}},   {"texref", {kOpaque, 64}},
      {"samplerref", {kOpaque, 64}}, {"surfref", {kOpaque, 64}},
  };
  for (const auto& [name, type] : kTypes) {
    if (name == word) return type;
  }
  return std::nullopt;
}

std::string Instruction::spelling() const {
  std::string text = opcode;
  for (const std::string& modifier : modifiers) text.append(".").append(modifier);
  return text;
}

}  // namespace warpwise::ptx
