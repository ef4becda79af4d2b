#include "engine/execute/suspect_values.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "engine/execute/unset.hpp"
#include "engine/shadow/unset_rules.hpp"

namespace warpwise::engine {
namespace {

constexpr uint64_t kHugeBytes = uint64_t{1} << 31;

// Runs the op's own handler. Lanes whose inputs were unset stay as that made them.
[[gnu::noinline]] void run_and_mark(const Op& op, Warp& warp, LaneMask lanes, LaneMask suspect, Origin::Source source) {
  const Reg result = op.node->outputs[0];
  suspect &= ~warp.unset_lanes(result);
  op.node->run(op, warp, lanes);
  if (suspect == 0) return;
  const OriginId origin =
      origin_computed(op, warp, first_lane(suspect), origin_at(*warp.blame(op.site, suspect), warp, source));
  for (unsigned lane : EachLane(suspect)) warp.unset.set(warp.code->registers[result], lane, {kEveryBit, origin});
}

template <class Cell, Cell Mask>
void divide_watchfully(const Op& op, Warp& warp, LaneMask lanes) {
  const Cell* divisors = warp.cells<Cell>(op.at[2]);
  unsigned zeros = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) zeros += (divisors[lane] & Mask) == 0 ? 1 : 0;
  if (zeros == 0) return op.node->run(op, warp, lanes);
  LaneMask suspect = 0;
  for (unsigned lane : EachLane(lanes)) suspect |= (divisors[lane] & Mask) == 0 ? lane_bit(lane) : 0;
  run_and_mark(op, warp, lanes, suspect, Origin::Source::kDivisionByZero);
}

// Machine instructions do not tell signed from unsigned, so operands count as signed, and only the instruction that
// widens the index says which range it must be in. An unsigned sum may wrap on purpose, to subtract.
template <bool Signed>
void index_watchfully(const Op& op, Warp& warp, LaneMask lanes) {
  const Facts& facts = op.site->facts;
  LaneMask suspect = 0;
  for (unsigned lane : EachLane(lanes)) {
    const auto operand = [&](size_t at) -> int64_t { return warp.cells<int32_t>(op.at[1 + at])[lane]; };
    int64_t exact = facts.is(Operation::kShiftLeft) ? operand(0) * (int64_t{1} << (operand(1) & 31))
                    : facts.is(Operation::kAdd)     ? operand(0) + operand(1)
                                                    : operand(0) * operand(1);
    if (Signed && facts.is(Operation::kMultiplyAdd)) exact += operand(2);
    const int64_t most = Signed ? std::numeric_limits<int32_t>::max() : std::numeric_limits<uint32_t>::max();
    if (exact > most || exact < std::numeric_limits<int32_t>::min()) suspect |= lane_bit(lane);
  }
  run_and_mark(op, warp, lanes, suspect, Origin::Source::kWrappedIndex);
}

// Follows addresses back through sums and products alone. A mask, a remainder or a load ends the trail, as in a hash.
class IndexTrail {
 public:
  explicit IndexTrail(Code& code) : code_(code) {
    for (Op& op : code.ops) {
      if (op.node->outputs.size() == 1) definitions_.emplace(op.node->outputs[0], &op);
    }
  }

  void follow_address(Reg address) {
    for (open_ = {{address, false}}; !open_.empty();) {
      const auto [reg, is_signed] = open_.back();
      open_.pop_back();
      if (!seen_.insert(reg).second) continue;
      const auto [begin, end] = definitions_.equal_range(reg);
      for (auto entry = begin; entry != end; ++entry) follow(*entry->second, is_signed);
    }
  }

 private:
  unsigned bits(Reg reg) const { return code_.registers[reg].bits; }

  void follow(Op& op, bool is_signed) {
    using enum Operation;
    const Facts& facts = op.site->facts;
    const Node& node = *op.node;
    const bool scales = facts.is(kMultiply, kMultiplyAdd, kShiftLeft);
    if (facts.type.kind == ptx::Type::Class::kFloat || facts.has(Modifier::kHigh) || facts.has(Modifier::kSaturate) ||
        !(scales || facts.is(kAdd, kSubtract, kMove, kCastAddress, kConvert)))
      return;
    if (bits(node.outputs[0]) == 64) {
      const bool widens = facts.is(kConvert) || facts.has(Modifier::kWide);
      for (Reg input : node.inputs) {
        if (bits(input) == 64 || (widens && facts.type.bits == 32))
          open_.emplace_back(input, facts.type.kind == ptx::Type::Class::kSigned);
      }
      return;
    }
    if (facts.type.bits != 32 || facts.is(kConvert)) return;
    const size_t operands = facts.is(kMultiplyAdd) ? 3 : 2;
    if (node.inputs.size() == operands && node.flow != Flow::kArithmetic && (scales || (is_signed && facts.is(kAdd))))
      op.run = is_signed ? index_watchfully<true> : index_watchfully<false>;
    for (Reg input : node.inputs) open_.emplace_back(input, is_signed);
  }

  Code& code_;
  std::unordered_multimap<Reg, Op*> definitions_;
  std::vector<std::pair<Reg, bool>> open_;
  std::set<Reg> seen_;
};

}  // namespace

void watch_division(Op& op, const Code& code) {
  const Facts& facts = op.site->facts;
  const Node& node = *op.node;
  if (!facts.is(Operation::kDivide, Operation::kRemainder) || facts.type.kind == ptx::Type::Class::kFloat ||
      node.inputs.size() != 2 || node.outputs.size() != 1 || node.flow != Flow::kArithmetic)
    return;
  op.run = code.registers[node.inputs[1]].bits == 64 ? divide_watchfully<uint64_t, ~uint64_t{0}>
           : facts.type.bits == 16                   ? divide_watchfully<uint32_t, 0xFFFF>
                                                     : divide_watchfully<uint32_t, ~0U>;
}

void watch_indices(const Kernel& kernel, std::span<Allocation* const> buffers) {
  Code& code = *kernel.code;
  const auto is_huge = [](const Allocation* buffer) { return buffer != nullptr && buffer->size > kHugeBytes; };
  if (code.indices_watched || std::ranges::none_of(buffers, is_huge)) return;
  code.indices_watched = true;
  IndexTrail trail(code);
  for (const Node& node : code.nodes) {
    const bool accesses = node.role == Role::kLoad || node.role == Role::kStore || node.role == Role::kAtomic;
    if (accesses && (node.space == Space::kGlobal || node.space == Space::kGeneric))
      trail.follow_address(node.inputs[0]);
  }
}

}  // namespace warpwise::engine
