#include "engine/isa/contraction.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "engine/isa/float_format.hpp"

namespace warpwise::engine {
namespace {

using Kind = ptx::Operand::Kind;

constexpr unsigned kMaxCopies = 8;  // Between a product and its use.

bool has_modifier(const ptx::Instruction& instruction, std::string_view modifier) {
  return std::ranges::find(instruction.modifiers, modifier) != instruction.modifiers.end();
}

bool is_plain_product(const ptx::Instruction& instruction) {
  const std::vector<std::string>& modifiers = instruction.modifiers;
  return instruction.opcode == "mul" && !instruction.guard && instruction.operands.size() == 3 &&
         modifiers.size() == (has_modifier(instruction, "ftz") ? 2 : 1) && float_type(modifiers.back());
}

bool can_absorb(const ptx::Instruction& sum, const ptx::Instruction& product) {
  std::vector<std::string> modifiers = sum.modifiers;
  std::erase(modifiers, "sat");
  return (sum.opcode == "add" || sum.opcode == "sub") && sum.operands.size() == 3 && modifiers == product.modifiers;
}

// Exact divisions and roots are routines with branches of their own.
bool ends_block(const ptx::Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (opcode == "div" || opcode == "rem" || opcode == "rcp" || opcode == "sqrt") {
    return !has_modifier(instruction, "approx") && !has_modifier(instruction, "full");
  }
  return instruction.guard || opcode == "bra" || opcode == "brx" || opcode == "call" || opcode == "ret" ||
         opcode == "exit";
}

class Finder {
 public:
  explicit Finder(const ptx::Function& function)
      : body_(function.body), mentions_(function.registers.size()), blocks_(body_.size() + 1) {
    for (const ptx::Label& label : function.labels) blocks_[label.instruction] = 1;
    for (uint32_t index = 0; index < body_.size(); ++index) {
      blocks_[index + 1] += blocks_[index] + (ends_block(body_[index]) ? 1 : 0);
      const std::vector<ptx::Operand>& operands = body_[index].operands;
      for (size_t at = operands.size(); at-- > 0;) note(operands[at], {index, at, at == 0});
    }
  }

  Contraction find() {
    for (uint32_t index = 0; index < body_.size(); ++index) {
      if (is_plain_product(body_[index])) consider(index);
    }
    for (const bool only_single_uses : {true, false}) {
      for (const auto& [sum, offers] : offers_) choose(sum, offers, only_single_uses);
    }
    return std::move(result_);
  }

 private:
  struct Mention {
    uint32_t index;
    size_t operand;
    bool writes;
  };
  struct Use {
    uint32_t index;
    size_t operand;
    bool negated;
  };
  struct Candidate {
    std::vector<Use> uses;
    bool is_copied = false, has_lost = false;
  };
  struct Offer {
    uint32_t product;
    Use use;
  };

  void note(const ptx::Operand& operand, Mention mention) {
    if (operand.kind == Kind::kRegister) mentions_[operand.index].push_back(mention);
    mention.writes &= operand.kind != Kind::kAddress;
    for (const ptx::Operand& element : operand.elements) note(element, mention);
  }

  // The mentions of a register that come after an instruction has read its sources.
  std::span<const Mention> mentions_from(uint32_t reg, uint32_t index) const {
    const std::vector<Mention>& all = mentions_[reg];
    return {std::ranges::partition_point(
                all, [=](const Mention& m) { return m.index < index || (m.index == index && !m.writes); }),
            all.end()};
  }

  // Gathers the uses of what the instruction at `writer` writes. False if one of them cannot be fused.
  bool follow(uint32_t product, uint32_t writer, bool negated, unsigned copies, Candidate& candidate) const {
    const ptx::Operand& result = body_[writer].operands[0];
    if (result.kind != Kind::kRegister || copies > kMaxCopies) return false;
    for (const Mention& mention : mentions_from(result.index, writer).subspan(1)) {
      const ptx::Instruction& user = body_[mention.index];
      if (blocks_[mention.index] != blocks_[product]) return false;
      if (mention.writes) return !user.guard;
      if (can_absorb(user, body_[product])) {
        candidate.uses.push_back({mention.index, mention.operand, negated});
        continue;
      }
      const bool passes_on = (user.opcode == "mov" || user.opcode == "neg") && !user.guard &&
                             user.operands[mention.operand].kind == Kind::kRegister;
      candidate.is_copied = true;
      if (!passes_on || !follow(product, mention.index, negated != (user.opcode == "neg"), copies + 1, candidate))
        return false;
    }
    // Another block, or a later trip through this one, could read it too.
    const Mention& first = mentions_[result.index].front();
    return first.writes && blocks_[first.index] == blocks_[product];
  }

  void consider(uint32_t product) {
    Candidate candidate;
    if (!follow(product, product, false, 0, candidate)) return;
    std::ranges::sort(candidate.uses, {}, &Use::index);
    if (std::ranges::adjacent_find(candidate.uses, {}, &Use::index) != candidate.uses.end()) return;
    for (const Use& use : candidate.uses) offers_[use.index].push_back({product, use});
    candidates_[product] = std::move(candidate);
  }

  void choose(uint32_t sum, std::vector<Offer> offers, bool only_single_uses) {
    if (result_.sums.contains(&body_[sum])) return;
    std::erase_if(offers, [&](const Offer& offer) { return candidates_[offer.product].has_lost; });
    std::ranges::sort(offers, {}, [&](const Offer& offer) {
      return std::pair(candidates_[offer.product].uses.size(), offer.use.operand);
    });
    if (offers.empty() || (only_single_uses && candidates_[offers[0].product].uses.size() > 1)) return;
    const auto [product, use] = offers[0];
    result_.sums[&body_[sum]] = {&body_[product], use.operand, use.negated};
    Contraction::Product& fused = result_.products[&body_[product]];
    fused.is_read |= candidates_[product].is_copied;
    fused.factors_change |=
        changes(body_[product].operands[1], product, sum) || changes(body_[product].operands[2], product, sum);
    if (offers.size() > 1) {
      candidates_[offers[1].product].has_lost = true;
      result_.products[&body_[offers[1].product]].is_read = true;
    }
  }

  bool changes(const ptx::Operand& factor, uint32_t from, uint32_t to) const {
    if (factor.kind != Kind::kRegister) return false;
    for (const Mention& mention : mentions_from(factor.index, from)) {
      if (mention.index >= to || mention.writes) return mention.index < to;
    }
    return false;
  }

  const std::vector<ptx::Instruction>& body_;
  std::vector<std::vector<Mention>> mentions_;     // By register, in the order in which they take effect.
  std::vector<uint32_t> blocks_;                   // By instruction: equal within a basic block.
  std::map<uint32_t, Candidate> candidates_;       // By product.
  std::map<uint32_t, std::vector<Offer>> offers_;  // By sum.
  Contraction result_;
};

}  // namespace

Contraction find_contraction(const ptx::Module& module, const ptx::Function& function) {
  if (module.debug || std::ranges::none_of(function.body, is_plain_product)) return {};
  return Finder(function).find();
}

}  // namespace warpwise::engine
