// Copies between registers, packing, and casts of addresses.
#include "engine/execute/grid.hpp"
#include "engine/isa/halves.hpp"
#include "engine/isa/opcodes.hpp"
#include "engine/memory/addresses.hpp"

namespace warpwise::engine {
namespace {

using Kind = ptx::Operand::Kind;

template <class T>
T same(T a) {
  return a;
}
void copy_predicate(const Op& op, Warp& warp, LaneMask lanes) {
  write_predicate(warp, op.at[0], lanes, warp.predicate(op.at[1]));
}

uint64_t joined(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }
template <unsigned Shift>
uint32_t half_of(uint64_t a) {
  return a >> Shift;
}
template <class T, unsigned Width, class... Parts>
T join_parts(Parts... parts) {
  T whole = 0;
  unsigned at = 0;
  ((whole |= T{parts & ((1U << Width) - 1)} << Width * at++), ...);
  return whole;
}
template <class T>
uint32_t take_part(T whole, uint32_t shift) {
  return whole >> shift % (8 * sizeof(T));
}

void unpack(Decoder& d, Type type, Type part) {
  const Reg whole = d.input(1, type);
  const std::vector<Reg> parts = d.outputs(0, part);
  if (part.bits == 32) {
    d.lanewise<half_of<0>>(parts[0], {whole}, Flow::kMoveBits).error = ErrorRule::kCopy;
    d.lanewise<half_of<32>>(parts[1], {whole}, Flow::kMoveBits).error = ErrorRule::kCopy;
    return;
  }
  const std::vector<Reg> values = split_bits(d, whole, part.bits, parts.size());
  for (size_t at = 0; at < parts.size(); ++at) d.copy(parts[at], values[at]);
}

void mov(Decoder& d) {
  const Type type = d.take_type();
  const bool vectors = d.take_any({"v2", "v4"}).has_value();
  const size_t from_parts = d.operand(1).kind == Kind::kVector ? d.operand(1).elements.size() : 1;
  const size_t to_parts = d.operand(0).kind == Kind::kVector ? d.operand(0).elements.size() : 1;
  const auto part_of = [&](size_t parts) {
    if (parts != 1 && parts != 2 && parts != 4) d.refuse();
    return vectors || parts == 1 ? type : Type{Type::Class::kBits, static_cast<uint16_t>(type.bits / parts)};
  };
  if (!vectors && type.bits != 128 && from_parts != to_parts) {
    if (to_parts > 1) return unpack(d, type, part_of(to_parts));
    return join_bits(d, d.output(0, type), d.inputs(1, part_of(from_parts)), type.bits / from_parts);
  }
  const std::vector<Reg> from = d.inputs(1, part_of(from_parts)), to = d.outputs(0, part_of(to_parts));
  if (from.size() != to.size()) d.refuse();
  for (size_t at = 0; at < to.size(); ++at) d.copy(to[at], from[at]);
}

// Only shared addresses differ from generic ones, and local ones that were cut to 32 bits.
void cvta(Decoder& d) {
  const bool from_generic = d.take("to");
  const Space space = d.take_space();
  const Type type = d.take_type();
  const Reg to = d.output(0, type), from = d.input(1, type);
  if (space == Space::kLocal && !from_generic && type.bits == 64)
    return combine_bits(d, 1, to, from, d.constant(kLocalWindow - kLocalBias, 64));
  if (space != Space::kShared) {
    d.copy(to, from);
    return;
  }
  combine_bits(d, 0, to, from, d.constant(~0U, type.bits));
  if (!from_generic) combine_bits(d, 1, to, to, d.constant(kSharedWindow, type.bits));
}

void test_space(const Op& op, Warp& warp, LaneMask lanes) {
  const auto wanted = static_cast<Space>(op.node->mode % 256);
  const bool only_own = op.node->mode / 256 != 0 && warp.block->cluster != nullptr;
  for (unsigned lane : EachLane(lanes)) {
    const uint64_t address = warp.cells<uint64_t>(op.at[1])[lane];
    const Allocation* allocation = warp.block->grid->machine.memory().find(address);
    const bool constant = allocation != nullptr && allocation->kind == MemoryKind::kConstant;
    const Space space = constant ? Space::kConst : window_of(address);
    const bool remote = only_own && space == Space::kShared && shared_peer(address) != 0;
    // The parameter window lies within the global one.
    warp.write_at(op.at[0], 1, lane,
                  (space == wanted && !remote) || (space == Space::kParam && wanted == Space::kGlobal));
  }
}

void isspacep(Decoder& d) {
  const bool only_own = !d.has("shared::cluster");
  const Space space = d.take_space();
  d.emit(test_space, {d.output(0, kTypeOf<bool>)}, {d.input(1, kTypeOf<uint64_t>)}, Flow::kArithmetic).mode =
      static_cast<uint32_t>(space) + (only_own ? 256 : 0);
}

constexpr Opcode kOpcodes[] = {
    {"mov", Operation::kMove, Cost::kFree, mov},
    {"cvta", Operation::kCastAddress, Cost::kFree, cvta},
    {"isspacep", Operation::kTestSpace, Cost::kInteger, isspacep},
};

}  // namespace

std::vector<Reg> split_bits(Decoder& d, Reg whole, unsigned width, size_t count) {
  if (width == 16 && count == 2) return split_halves(d, whole);
  std::vector<Reg> parts;
  for (size_t at = 0; at < count; ++at) {
    const Handler run = d.bits(whole) > 32 ? d.handler<Lanewise<take_part<uint64_t>>::run>()
                                           : d.handler<Lanewise<take_part<uint32_t>>::run>();
    d.emit(run, {parts.emplace_back(d.temporary(width))}, {whole, d.constant(width * at, 32)}, Flow::kMoveBits)
        .steering = 2;
  }
  return parts;
}

void join_bits(Decoder& d, Reg whole, const std::vector<Reg>& parts, unsigned width) {
  if (width == 32) {
    d.lanewise<joined>(whole, parts, Flow::kMoveBits).error = ErrorRule::kCopy;
  } else if (width == 16 && parts.size() == 2) {
    join_halves(d, whole, parts[0], parts[1]);
  } else if (width == 16) {
    d.lanewise<join_parts<uint64_t, 16, uint32_t, uint32_t, uint32_t, uint32_t>>(whole, parts, Flow::kMoveBits);
  } else if (width == 8 && parts.size() == 4) {
    d.lanewise<join_parts<uint32_t, 8, uint32_t, uint32_t, uint32_t, uint32_t>>(whole, parts, Flow::kMoveBits);
  } else if (width == 8) {
    d.lanewise<join_parts<uint32_t, 8, uint32_t, uint32_t>>(whole, parts, Flow::kMoveBits);
  } else {
    d.refuse();
  }
}

Node copy_node(const CodeBuilder& builder, Reg to, Reg from, uint32_t site) {
  const unsigned bits = builder.code.registers[to].bits;
  const VectorPath path = builder.options.vector_path;
  const Handler run = bits == 1   ? copy_predicate
                      : bits > 32 ? vectorised<Lanewise<same<uint64_t>>::run>(path)
                                  : vectorised<Lanewise<same<uint32_t>>::run>(path);
  return {.run = run,
          .outputs = {to},
          .inputs = {from},
          .site = site,
          .flow = Flow::kMoveBits,
          .error = ErrorRule::kCopy,
          .role = Role::kCopy};
}

std::span<const Opcode> move_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
