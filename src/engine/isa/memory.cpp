// Loads and stores. The vector handlers take the sound, wholly set accesses to one storage, and leave the rest to the
// general ones.
#include <algorithm>
#include <ranges>

#include "engine/isa/async.hpp"
#include "engine/isa/lane_transfer.hpp"

namespace warpwise::engine {
namespace {

uint64_t extend(uint64_t bits, Type type) {
  const unsigned unused = 64 - type.bits;
  return type.kind == Type::Class::kSigned ? static_cast<int64_t>(bits << unused) >> unused : bits;
}

[[gnu::noinline]] void load_generally(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  const uint32_t size = node.element.bytes();
  Data data;
  load_data(op, warp, request_of(op, warp, lanes, AccessKind::kLoad, size * node.outputs.size()), data);
  for (size_t at = 0; at < node.outputs.size(); ++at) {
    for (unsigned lane : EachLane(lanes)) {
      const Value value = data[lane].get(at * size, size);
      warp.put(node.outputs[at], lane,
               {extend(value.bits, node.element), {extend(value.unset.bits, node.element), value.unset.origin}});
    }
  }
}

[[gnu::noinline]] void store_generally(const Op& op, Warp& warp, LaneMask lanes) {
  const std::span<const Reg> values = std::span(op.node->inputs).subspan(1);
  const uint32_t size = op.node->element.bytes();
  Data data;
  for (size_t at = 0; at < values.size(); ++at) {
    for (unsigned lane : EachLane(lanes)) data[lane].put(at * size, size, warp.get(values[at], lane));
  }
  store_data(op, warp, request_of(op, warp, lanes, AccessKind::kStore, size * values.size()), data, values);
}

[[gnu::noinline]] bool stores_unset(const Op& op, const Warp& warp, LaneMask lanes) {
  return std::ranges::any_of(op.node->inputs, [&](Reg reg) { return (warp.unset_lanes(reg) & lanes) != 0; });
}

template <class T, unsigned Count>
void load(const Op& op, Warp& warp, LaneMask lanes) {
  Block& block = *warp.block;
  const Arrangement* arrangement = locate(op, warp, lanes, op.at[Count], Count * sizeof(T), AccessKind::kLoad);
  if (arrangement == nullptr || !is_wholly_set<Count * sizeof(T)>(arrangement->access))
    return load_generally(op, warp, lanes);
  const Access& access = arrangement->access;
  announce(block, access);
  gather_lanes<T, Count>(access, access.storage->bytes(), warp, op.at);
  announce_done(block, access);
}

template <class T, unsigned Count>
void store(const Op& op, Warp& warp, LaneMask lanes) {
  Block& block = *warp.block;
  const bool all_set = !warp.unset.may_concern(*op.node) || !stores_unset(op, warp, lanes);
  Arrangement* arrangement =
      all_set ? locate(op, warp, lanes, op.at[0], Count * sizeof(T), AccessKind::kStore) : nullptr;
  if (arrangement == nullptr) return store_generally(op, warp, lanes);
  Access& access = arrangement->access;
  attach_values(access, warp, op.at + 1, Count, sizeof(T) == 8);
  announce(block, access);
  prepare_store(op, warp, access);
  scatter_lanes<T, Count>(access, access.storage->bytes(), warp, op.at + 1);
}

// A vector that is not weak is one access on hardware, and look-back scans rely on that.
bool needs_general_handler(Decoder& d, Type element, size_t count) {
  if ((count != 1 && count != 2 && count != 4) || count * element.bytes() > 16) d.refuse();
  return count > 1 && d.site().order != Order::kWeak;
}

Type take_element(Decoder& d) {
  d.take_any({"v2", "v4"});
  d.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  d.take("nc");
  d.ignore_prefixed("L1::");
  d.ignore_prefixed("L2::");
  return d.take_type();
}

// A 128-bit value moves as its two halves.
Type in_registers(Type element) { return element.bits == 128 ? kTypeOf<uint64_t> : element; }

bool mentions(const ptx::Operand& operand, uint32_t reg) {
  return (operand.kind == ptx::Operand::Kind::kRegister && operand.index == reg) ||
         std::ranges::any_of(operand.elements, [&](const ptx::Operand& part) { return mentions(part, reg); });
}

bool is_mentioned_elsewhere(const Decoder& d, const ptx::Operand& target) {
  return target.kind == ptx::Operand::Kind::kRegister &&
         std::ranges::any_of(d.function.source.body, [&](const ptx::Instruction& other) {
           return &other != &d.instruction && std::ranges::any_of(other.operands, [&](const ptx::Operand& operand) {
             return mentions(operand, target.index);
           });
         });
}

// nvcc may widen a load over bytes that the source does not read, and which may lie past the end or be another
// thread's. It may also use such an element later, in place of another load, and leave its mask as it was.
void load_used_elements(Decoder& d, Address address, Type element, const std::vector<Reg>& outputs) {
  const auto used = [&](size_t at) {
    const std::vector<ptx::Operand>& targets = d.operand(0).elements;
    return (d.instruction.used_bytes >> at * element.bytes() & lanes_below(element.bytes())) != 0 ||
           targets.size() != outputs.size() || is_mentioned_elsewhere(d, targets[at]);
  };
  if (outputs.size() == 1 || std::ranges::all_of(std::views::iota(size_t{0}, outputs.size()), used)) {
    return emit_load(d, address, element, outputs);
  }
  for (size_t at = 0; at < outputs.size(); ++at, address.displacement += element.bytes()) {
    if (used(at)) emit_load(d, address, element, {outputs[at]});
  }
}

void ld(Decoder& d) {
  const Space space = d.take_space();
  take_order(d, Order::kWeak);
  const Type whole = take_element(d), element = in_registers(whole);
  const std::vector<Reg> outputs = d.outputs(0, whole);
  const ptx::Operand& source = d.operand(1);
  const auto parameter = source.elements.empty() ? std::nullopt : d.function.kernel_parameter(source.elements[0]);
  if (space == Space::kParam) d.site().cost = Cost::kFree;
  if (!parameter) return load_used_elements(d, d.address(1, space), element, outputs);
  const auto kind = element.kind == Type::Class::kSigned ? Preset::Kind::kSignedParameter : Preset::Kind::kParameter;
  for (size_t at = 0; at < outputs.size(); ++at) {
    const uint64_t offset = *parameter + source.offset + at * element.bytes();
    if (offset > d.function.builder.kernel.parameter_bytes) d.refuse();
    d.copy(outputs[at], d.function.builder.preset({kind, 0, offset, element.bytes()}, d.bits(outputs[at])));
  }
}

void st(Decoder& d) {
  if (d.take("async")) return remote_store(d, false);
  const Space space = d.take_space();
  take_order(d, Order::kWeak);
  const Type whole = take_element(d);
  if (space == Space::kParam) d.site().cost = Cost::kFree;
  emit_store(d, d.address(0, space), in_registers(whole), d.inputs(1, whole));
}

// Hints for caches that we do not have.
void hint(Decoder& d) { d.ignore_prefixed(""); }

void createpolicy(Decoder& d) {
  hint(d);
  d.copy(d.output(0, kTypeOf<uint64_t>), d.constant(0, 64));
}

constexpr Opcode kOpcodes[] = {
    {"ld", Operation::kLoad, Cost::kMemory, ld},
    {"ldu", Operation::kLoad, Cost::kMemory, ld},
    {"st", Operation::kStore, Cost::kMemory, st},
    {"prefetch", Operation::kHint, Cost::kInteger, hint},
    {"prefetchu", Operation::kHint, Cost::kInteger, hint},
    {"applypriority", Operation::kHint, Cost::kInteger, hint},
    {"discard", Operation::kHint, Cost::kInteger, hint},
    {"createpolicy", Operation::kHint, Cost::kFree, createpolicy},
};

}  // namespace

void emit_load(Decoder& d, const Address& address, Type element, std::vector<Reg> to) {
  Handler run = load_generally;
  const size_t count = to.size();
  const bool extends = element.kind == Type::Class::kSigned && element.bits < 32;
  if (!needs_general_handler(d, element, count) && (count == 1 || !extends)) {
    d.dispatch<int8_t, uint8_t, int16_t, uint16_t, uint32_t, uint64_t>(
        {extends ? element.kind : Type::Class::kUnsigned, element.bits}, [&]<class T>() {
          run = d.handler<load<T, 1>>();
          if constexpr (std::is_unsigned_v<T>) run = count == 2 ? d.handler<load<T, 2>>() : run;
          if constexpr (std::is_unsigned_v<T> && sizeof(T) <= 4) run = count == 4 ? d.handler<load<T, 4>>() : run;
        });
  }
  Node& node = d.access(run, Role::kLoad, address, std::move(to), {});
  node.element = element;
  if (element.bits >= 32) node.error = ErrorRule::kLoad;
}

void emit_store(Decoder& d, const Address& address, Type element, std::vector<Reg> from) {
  Handler run = store_generally;
  const size_t count = from.size();
  if (!needs_general_handler(d, element, count)) {
    d.dispatch<uint8_t, uint16_t, uint32_t, uint64_t>({Type::Class::kUnsigned, element.bits}, [&]<class T>() {
      run = d.handler<store<T, 1>>();
      if (count == 2) run = d.handler<store<T, 2>>();
      if constexpr (sizeof(T) <= 4) run = count == 4 ? d.handler<store<T, 4>>() : run;
    });
  }
  Node& node = d.access(run, Role::kStore, address, {}, std::move(from));
  node.element = element;
  if (element.bits >= 32) node.error = ErrorRule::kStore;
}

void take_order(Decoder& d, Order unstated) {
  constexpr Order kOrders[] = {Order::kWeak,    Order::kVolatile,       Order::kRelaxed,       Order::kAcquire,
                               Order::kRelease, Order::kAcquireRelease, Order::kAcquireRelease};
  constexpr Scope kScopes[] = {Scope::kBlock, Scope::kCluster, Scope::kDevice, Scope::kDevice, Scope::kSystem};
  d.take("mmio");
  const auto order = d.take_any({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc"});
  const auto scope = d.take_any({"cta", "cluster", "gpu", "gl", "sys"});
  Site& site = d.site();
  site.order = order ? kOrders[*order] : unstated;
  site.scope = scope ? kScopes[*scope] : site.order == Order::kVolatile ? Scope::kSystem : Scope::kDevice;
}

std::span<const Opcode> memory_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
