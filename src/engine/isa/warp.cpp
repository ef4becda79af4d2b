// Instructions in which the lanes of a warp exchange values. The first input of each is the mask of its members.
#include <algorithm>

#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>, kPredicate = kTypeOf<bool>;

Node& collective(Decoder& d, Handler run, std::vector<Reg> outputs, std::vector<Reg> inputs, Flow flow) {
  if (!d.take("sync")) d.refuse();
  inputs.insert(inputs.begin(), d.input(d.operand_count() - 1, kWord));
  Node& node = d.emit(run, std::move(outputs), std::move(inputs), flow);
  node.control = Control::kCollective;
  return node;
}

// An output and the predicate that may follow it after a bar.
std::vector<Reg> paired_outputs(Decoder& d) {
  const ptx::Operand& operand = d.operand(0);
  if (operand.kind != ptx::Operand::Kind::kPair) return {d.output(0, kWord), d.temporary(1)};
  return {d.output(operand.elements[0], kWord), d.output(operand.elements[1], kPredicate)};
}

// What a lane reads from one that takes no part is undefined, which is a fault only once something depends on it.
[[gnu::noinline]] void leave_undefined(const Op& op, Warp& warp, LaneMask lanes) {
  if (warp.moves_shadows || !warp.block->grid->machine.options().tracks_definedness) return;
  const OriginId origin = origin_at(*warp.blame(op.site, lanes), warp, Origin::Source::kInactiveLane);
  for (unsigned lane : EachLane(lanes)) warp.put(op.node->outputs[0], lane, {0, {~uint64_t{0}, origin}});
}

enum ShuffleMode : uint8_t { kUp, kDown, kButterfly, kIndex };

// Operands: the value, whether its source was in range, perhaps its rounding error; then the mask, the value, b, c,
// perhaps the error.
template <ShuffleMode Mode>
void shuffle(const Op& op, Warp& warp, LaneMask lanes) {
  const size_t outputs = op.node->outputs.size();
  const uint32_t* in = op.at + outputs;
  const Input<uint32_t> masks(warp, in[0]), b(warp, in[2]), c(warp, in[3]);
  alignas(64) uint32_t sources[kLanes], moved[kLanes];
  LaneMask in_range = 0, undefined = 0;
  for_all_lanes([&](unsigned lane) {
    const auto own = static_cast<int32_t>(lane), offset = static_cast<int32_t>(b[lane] & 31);
    const auto segment = static_cast<int32_t>(c[lane] >> 8 & 31);
    const int32_t bound = (own & segment) | (static_cast<int32_t>(c[lane] & 31) & ~segment);
    const int32_t source = Mode == kUp          ? own - offset
                           : Mode == kDown      ? own + offset
                           : Mode == kButterfly ? own ^ offset
                                                : (own & segment) | (offset & ~segment);
    const bool valid = Mode == kUp ? source >= bound : source <= bound;
    sources[lane] = valid ? source : own;
    in_range |= valid ? kLaneBits<uint32_t>[lane] : 0;
    undefined |= ((masks[lane] & lanes) >> sources[lane] & 1) == 0 ? kLaneBits<uint32_t>[lane] : 0;
  });
  const auto move = [&](uint32_t to, uint32_t from) {
    const Input<uint32_t> values(warp, from);
    for_all_lanes([&](unsigned lane) { moved[lane] = values[sources[lane]]; });
    write_lanes<uint32_t>(warp, to, lanes, [&](unsigned lane) { return moved[lane]; });
  };
  move(op.at[0], in[1]);
  if (outputs == 3) move(op.at[2], in[4]);
  write_predicate(warp, op.at[1], lanes, in_range);
  if ((undefined & lanes) != 0) leave_undefined(op, warp, undefined & lanes);
}

void shfl(Decoder& d) {
  const Handler handlers[] = {d.handler<shuffle<kUp>>(), d.handler<shuffle<kDown>>(), d.handler<shuffle<kButterfly>>(),
                              d.handler<shuffle<kIndex>>()};
  const auto mode = d.take_any({"up", "down", "bfly", "idx"});
  if (!mode || !d.take("b32")) d.refuse();
  Node& node = collective(d, handlers[*mode], paired_outputs(d),
                          {d.input(1, kWord), d.input(2, kWord), d.input(3, kWord)}, Flow::kMoveValues);
  node.steering = 1 | 4 | 8;
  node.error = ErrorRule::kShuffle;
}

// Calls `visit(members)` for each set of lanes that share a mask.
template <class Visit>
void for_each_party(const Op& op, const Warp& warp, LaneMask lanes, Visit visit) {
  const uint32_t* masks = warp.cells<uint32_t>(op.at[op.node->outputs.size()]);
  std::array<uint32_t, kLanes> kept;  // An output may be the mask's own register.
  std::copy_n(masks, kLanes, kept.begin());
  for (LaneMask left = lanes; left != 0;) {
    const LaneMask mask = kept[first_lane(left)];
    LaneMask party = 0;
    for_all_lanes([&](unsigned lane) { party |= kept[lane] == mask ? kLaneBits<uint32_t>[lane] : 0; });
    visit(party & left, mask & lanes);
    left &= ~party;
  }
}

void broadcast(Warp& warp, uint32_t place, LaneMask lanes, uint32_t value) {
  write_lanes<uint32_t>(warp, place, lanes, [=](unsigned) { return value; });
}

void run_vote(const Op& op, Warp& warp, LaneMask lanes) {
  const LaneMask votes = warp.predicate(op.at[2]);
  for_each_party(op, warp, lanes, [&](LaneMask party, LaneMask members) {
    const LaneMask yes = votes & members;
    const bool outcomes[] = {yes == members, yes != 0, yes == members || yes == 0};
    if (op.node->mode == std::size(outcomes)) return broadcast(warp, op.at[0], party, yes);
    write_predicate(warp, op.at[0], party, outcomes[op.node->mode] ? kAllLanes : 0);
  });
}

void vote(Decoder& d) {
  const auto mode = d.take_any({"all", "any", "uni", "ballot"});
  if (!mode) d.refuse();
  const bool ballot = *mode == 3;
  Node& node = collective(d, run_vote, {d.output(0, d.take_type())}, {d.input(1, kPredicate)},
                          ballot ? Flow::kMoveBits : Flow::kWholeWarp);
  node.mode = *mode;
  node.steering = 1;
}

// The mode is 1 for match.all.
void run_match(const Op& op, Warp& warp, LaneMask lanes) {
  std::array<uint64_t, kLanes> values{};
  for (unsigned lane : EachLane(lanes)) values[lane] = warp.read(op.node->inputs[1], lane);
  for_each_party(op, warp, lanes, [&](LaneMask party, LaneMask members) {
    for (LaneMask left = party; left != 0;) {
      LaneMask peers = 0;
      for (unsigned lane : EachLane(members)) peers |= values[lane] == values[first_lane(left)] ? lane_bit(lane) : 0;
      const LaneMask served = (peers & left) | lane_bit(first_lane(left));
      broadcast(warp, op.at[0], served, op.node->mode == 0 || peers == members ? peers : 0);
      write_predicate(warp, op.at[1], served, peers == members ? kAllLanes : 0);
      left &= ~served;
    }
  });
}

void match(Decoder& d) {
  const auto mode = d.take_any({"any", "all"});
  if (!mode) d.refuse();
  collective(d, run_match, paired_outputs(d), {d.input(1, d.take_type())}, Flow::kWholeWarp).mode = *mode;
}

// The mode is the operation, plus 8 if the type is signed.
void run_reduction(const Op& op, Warp& warp, LaneMask lanes) {
  std::array<uint32_t, kLanes> values;
  std::copy_n(warp.cells<uint32_t>(op.at[2]), kLanes, values.begin());
  const uint32_t flip = op.node->mode >= 8 ? 0x80000000 : 0;
  for_each_party(op, warp, lanes, [&](LaneMask party, LaneMask members) {
    uint32_t sum = 0, least = ~0U, most = 0, all = ~0U, any = 0, parity = 0;
    for (unsigned lane : EachLane(members)) {
      const uint32_t value = values[lane];
      sum += value;
      least = std::min(least, value ^ flip);
      most = std::max(most, value ^ flip);
      all &= value;
      any |= value;
      parity ^= value;
    }
    const uint32_t results[] = {sum, least ^ flip, most ^ flip, all, any, parity};
    broadcast(warp, op.at[0], party, results[op.node->mode % 8]);
  });
}

void redux(Decoder& d) {
  const auto operation = d.take_any({"add", "min", "max", "and", "or", "xor"});
  const Type type = d.take_type();
  if (!operation || type.kind == Type::Class::kFloat) d.refuse();
  collective(d, run_reduction, {d.output(0, type)}, {d.input(1, type)}, Flow::kWholeWarp).mode =
      *operation + (type.kind == Type::Class::kSigned ? 8 : 0);
}

void run_election(const Op& op, Warp& warp, LaneMask lanes) {
  for_each_party(op, warp, lanes, [&](LaneMask party, LaneMask members) {
    broadcast(warp, op.at[0], party, first_lane(members));
    write_predicate(warp, op.at[1], party, members & (0 - members));
  });
}

void elect(Decoder& d) { collective(d, run_election, paired_outputs(d), {}, Flow::kClean); }

void activemask(Decoder& d) {
  const Handler run = [](const Op& op, Warp& warp, LaneMask lanes) { broadcast(warp, op.at[0], lanes, lanes); };
  d.emit(run, {d.output(0, d.take_type())}, {}, Flow::kClean);
}

void run_warp_barrier(const Op& op, Warp& warp, LaneMask lanes) {
  for_each_party(op, warp, lanes, [&](LaneMask party, LaneMask members) {
    warp.block->notify_sync(&BlockObserver::on_warp_barrier, warp.index, party | members);
  });
}

constexpr Opcode kOpcodes[] = {
    {"shfl", Operation::kShuffle, Cost::kShuffle, shfl}, {"vote", Operation::kVote, Cost::kInteger, vote},
    {"match", Operation::kMatch, Cost::kShuffle, match}, {"redux", Operation::kWarpReduce, Cost::kShuffle, redux},
    {"elect", Operation::kVote, Cost::kInteger, elect},  {"activemask", Operation::kVote, Cost::kInteger, activemask},
};

}  // namespace

void warp_barrier(Decoder& d) {
  d.site().cost = Cost::kInteger;
  collective(d, run_warp_barrier, {}, {}, Flow::kClean);
}

void meet_whole_warp(Decoder& d, bool orders_memory) {
  const Handler only_meet = [](const Op&, Warp&, LaneMask) {};
  d.emit(orders_memory ? run_warp_barrier : only_meet, {}, {d.constant(kAllLanes, 32)}, Flow::kClean).control =
      Control::kCollective;
}

std::span<const Opcode> warp_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
