#include "engine/decode/read_facts.hpp"

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <utility>

namespace warpwise::engine {
namespace {

constexpr std::pair<std::string_view, Modifier> kModifierWords[] = {
    {"global", Modifier::kGlobal},
    {"shared", Modifier::kShared},
    {"local", Modifier::kLocal},
    {"const", Modifier::kConst},
    {"param", Modifier::kParam},
    {"nc", Modifier::kReadOnlyPath},
    {"ftz", Modifier::kFlushToZero},
    {"sat", Modifier::kSaturate},
    {"approx", Modifier::kApproximate},
    {"full", Modifier::kApproximate},
    {"rn", Modifier::kRoundToNearest},
    {"rni", Modifier::kRoundToInteger},
    {"rzi", Modifier::kRoundToInteger},
    {"rmi", Modifier::kRoundToInteger},
    {"rpi", Modifier::kRoundToInteger},
    {"wide", Modifier::kWide},
    {"hi", Modifier::kHigh},
    {"exch", Modifier::kExchange},
    {"bfly", Modifier::kButterfly},
    {"sp", Modifier::kSparse},
    {"warp", Modifier::kWarp},
    {"red", Modifier::kReduce},
    {"load", Modifier::kLoad},
    {"store", Modifier::kStore},
    {"wait", Modifier::kWait},
    {"try_wait", Modifier::kWait},
    {"test_wait", Modifier::kWait},
};

void read_modifier(const std::string& word, Facts& facts) {
  const std::string_view stem = std::string_view(word).substr(0, word.find("::"));
  const auto* known = std::ranges::find(kModifierWords, stem, &std::pair<std::string_view, Modifier>::first);
  if (known != std::end(kModifierWords)) {
    facts.modifiers |= 1U << static_cast<unsigned>(known->second);
  } else if (const auto type = ptx::parse_type(word)) {
    if (facts.type.bits == 0) facts.result_type = *type;
    facts.type = *type;
    if (word.starts_with("f16")) facts.modifiers |= 1U << static_cast<unsigned>(Modifier::kHalf);
    if (word.starts_with("bf16")) facts.modifiers |= 1U << static_cast<unsigned>(Modifier::kBfloat);
  } else if (stem == "v2" || stem == "v4" || stem == "v8") {
    facts.elements = stem[1] - '0';
  } else if (stem.starts_with('m')) {
    auto size = facts.matrix;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): three digits cannot overflow.
    if (std::sscanf(word.c_str(), "m%3hun%3huk%3hu", &size.m, &size.n, &size.k) == 3) facts.matrix = size;
  }
}

void list_registers(const ptx::Operand& operand, std::vector<uint32_t>& registers) {
  if (operand.kind == ptx::Operand::Kind::kRegister) registers.push_back(operand.index);
  for (const ptx::Operand& element : operand.elements) list_registers(element, registers);
}

bool writes_operand(const ptx::Operand& first, const Facts& facts) {
  if (facts.is(Operation::kBarrier)) return facts.has(Modifier::kReduce);
  return first.kind != ptx::Operand::Kind::kAddress && !facts.is(Operation::kSwitch, Operation::kSleep);
}

}  // namespace

void read_facts(const ptx::Instruction& instruction, Operation operation, Facts& facts) {
  facts.operation = operation;
  for (const std::string& word : instruction.modifiers) read_modifier(word, facts);
  if (instruction.guard) list_registers(*instruction.guard, facts.inputs);
  for (const ptx::Operand& operand : instruction.operands) {
    const bool is_output = &operand == instruction.operands.data() && writes_operand(operand, facts);
    list_registers(operand, is_output ? facts.outputs : facts.inputs);
  }
}

}  // namespace warpwise::engine
