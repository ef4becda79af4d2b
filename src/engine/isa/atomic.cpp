// Atomic updates of memory. A node's `scalar` gives the new value from the old one and the operands.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <mutex>

#include "engine/execute/access.hpp"
#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/async.hpp"
#include "engine/isa/float_format.hpp"

namespace warpwise::engine {
namespace {

template <class Operation>
uint64_t combine(const uint64_t* in, uint32_t) {
  return Operation{}(in[0], in[1]);
}
template <class T, bool Least>
uint64_t extreme(const uint64_t* in, uint32_t) {
  return (static_cast<T>(in[0]) < static_cast<T>(in[1])) == Least ? in[0] : in[1];
}
uint64_t increment(const uint64_t* in, uint32_t) { return in[0] >= in[1] ? 0 : in[0] + 1; }
uint64_t decrement(const uint64_t* in, uint32_t) { return in[0] == 0 || in[0] > in[1] ? in[1] : in[0] - 1; }
uint64_t exchange(const uint64_t* in, uint32_t) { return in[1]; }
uint64_t compare_and_swap(const uint64_t* in, uint32_t) { return in[0] == in[1] ? in[2] : in[0]; }

// The mode is the space. In global memory, single precision flushes subnormals (PTX ISA, "atom").
uint64_t add_floats(const uint64_t* in, uint32_t space) {
  const auto flush = [&](float a) {
    return static_cast<Space>(space) == Space::kGlobal && std::abs(a) < 0x1p-126F ? std::copysign(0.0F, a) : a;
  };
  const auto value = [&](uint64_t bits) { return flush(std::bit_cast<float>(static_cast<uint32_t>(bits))); };
  const float sum = flush(value(in[0]) + value(in[1]));
  return std::isnan(sum) ? 0x7FFFFFFF : std::bit_cast<uint32_t>(sum);
}
// In global memory a NaN goes through untouched. Shared memory is updated with the ordinary addition.
uint64_t add_doubles(const uint64_t* in, uint32_t space) {
  const auto old = std::bit_cast<double>(in[0]), addend = std::bit_cast<double>(in[1]);
  if (static_cast<Space>(space) == Space::kGlobal && std::isunordered(old, addend))
    return in[std::isnan(addend) ? 1 : 0];
  return std::bit_cast<uint64_t>(old + (std::isnan(old) ? old : addend));
}

double half_sum(double a, double b) { return a + b; }
// A NaN loses to a number, and -0 is less than +0.
double half_least(double a, double b) { return a == b && std::signbit(a) ? a : a == b ? b : std::fmin(a, b); }
double half_greatest(double a, double b) { return -half_least(-a, -b); }

// For a half or a pair of them: a lone one leaves an upper element that is not stored.
template <FloatFormat Format, double (*Operation)(double, double)>
uint64_t update_halves(const uint64_t* in, uint32_t) {
  const auto element = [&](unsigned shift) {
    return round_double(Format, Operation(to_double(Format, in[0] >> shift), to_double(Format, in[1] >> shift)))
           << shift;
  };
  return element(0) | element(16);
}

template <FloatFormat Format>
Scalar half_meaning(std::string_view operation) {
  return operation == "add"   ? update_halves<Format, half_sum>
         : operation == "min" ? update_halves<Format, half_least>
         : operation == "max" ? update_halves<Format, half_greatest>
                              : nullptr;
}

template <bool Least>
Scalar extreme_meaning(std::string_view word) {
  return word == "s32"   ? extreme<int32_t, Least>
         : word == "s64" ? extreme<int64_t, Least>
         : word == "u32" ? extreme<uint32_t, Least>
         : word == "u64" ? extreme<uint64_t, Least>
                         : nullptr;
}

// One lane's update where the memory or an operand is unset. The lock keeps the value and its shadow together.
void update_unset(const Op& op, Warp& warp, const Access& access, unsigned lane, const std::function<void()>& update) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  const Node& node = *op.node;
  const uint64_t offset = access.base + access.offsets[lane];
  const Value old = read_datum(op, warp, access, lane).get(0, access.width);
  Unset unset = node.scalar == exchange ? Unset{} : old.unset;
  for (Reg operand : std::span(node.inputs).subspan(1)) {
    if (unset.bits == 0) unset = warp.get(operand, lane).unset;
  }
  if (old.unset.bits != 0) std::memcpy(access.storage->bytes() + offset, &old.bits, access.width);
  Unset returned = old.unset;
  if (const Value guess = warp.get(node.inputs[1], lane); node.scalar == compare_and_swap && guess.unset.bits != 0) {
    // A loop that swaps until its guess is right ends in the same way whatever the bits are. So it can fill a word
    // piece by piece, and what others have set since the guess stays set.
    const Unset stored = warp.get(node.inputs[2], lane).unset;
    const bool swaps = std::memcmp(&guess.bits, &old.bits, access.width) == 0;
    unset = swaps ? Unset{stored.bits & (old.unset.bits | ~guess.unset.bits), stored.origin} : old.unset;
    returned = {old.unset.bits | guess.unset.bits, origin_guessed(op, warp, guess.unset.origin)};
  } else if (unset.bits != 0 && node.scalar != exchange) {
    unset = {~uint64_t{0}, origin_computed(op, warp, lane, unset.origin)};
  }
  update();
  access.storage->mark_unset(offset, access.width, unset.bits, unset.origin);
  warp.unset.set(warp.code->registers[node.outputs[0]], lane, returned);
}

std::span<Access> locate_atomic(const Op& op, Warp& warp, LaneMask lanes, uint32_t width) {
  Arrangement* found = locate(op, warp, lanes, op.at[op.node->outputs.size()], width, AccessKind::kAtomic);
  if (found != nullptr) return {&found->access, 1};
  const Request request = request_of(op, warp, lanes, AccessKind::kAtomic, width);
  const std::span<Access> parts = resolve(op, warp, request);
  for (const Access& access : parts) lanes &= ~access.lanes;
  for (Reg output : op.node->outputs) {
    for (unsigned lane : EachLane(lanes)) warp.put(output, lane, {});
  }
  return parts;
}

constexpr Scalar kAddIntegers = combine<std::plus<>>;

// Returns the old value.
template <class T, Scalar Meaning>
inline T update(T& place, bool exclusive, const Node& node, uint32_t mode, T a, T b, bool& changed) {
  if (Meaning == kAddIntegers) {
    changed |= a != 0;
    return exclusive ? std::exchange(place, place + a) : std::atomic_ref(place).fetch_add(a);
  }
  for (T old = std::atomic_ref(place).load();;) {
    const uint64_t inputs[] = {old, a, b};
    const auto updated = static_cast<T>((Meaning == Scalar{} ? node.scalar : Meaning)(inputs, mode));
    if (updated == old) return old;
    changed = true;
    if (exclusive) return std::exchange(place, updated);
    if (std::atomic_ref(place).compare_exchange_weak(old, updated)) return old;
  }
}

// Lanes that add to one counter take their turns in one update.
template <class T>
bool add_together(T& place, LaneMask lanes, Input<T> addends, Cell<T>* olds) {
  T total = 0, any = 0;
  for (unsigned lane : EachLane(lanes)) {
    any |= addends[lane];
    olds[lane] = std::exchange(total, total + addends[lane]);
  }
  const T before = std::atomic_ref(place).fetch_add(total);
  for (unsigned lane : EachLane(lanes)) olds[lane] += before;
  return any != 0;
}

// `Meaning` is the node's own, for those that are worth inlining, or null.
template <class T, Scalar Meaning>
void run_atomic(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  Cell<T>* olds = warp.cells<Cell<T>>(op.at[0]);
  const Input<T> a(warp, op.at[2]), b(warp, op.at[node.inputs.size()]);
  LaneMask unset_operands = 0;
  for (size_t at = 1; at < node.inputs.size() && warp.unset.any(); ++at)
    unset_operands |= warp.unset_lanes(node.inputs[at]);
  for (Access& access :
       vectorised<locate_atomic>(warp.block->grid->machine.options().vector_path)(op, warp, lanes, sizeof(T))) {
    announce(*warp.block, access);
    const bool all_set = (unset_operands & access.lanes) == 0 && is_set(access);
    const bool exclusive = is_exclusive(*warp.block, access);
    const uint32_t mode = node.mode != 0 ? node.mode : static_cast<uint32_t>(access.space);
    uint8_t* bytes = access.storage->bytes() + access.base;
    const auto update_lane = [=, &node, offsets = access.offsets](unsigned lane, bool& changed) {
      olds[lane] = update<T, Meaning>(*reinterpret_cast<T*>(bytes + offsets[lane]), exclusive, node, mode, a[lane],
                                      b[lane], changed);
    };
    bool changed = false;
    if (!all_set) {
      bool changed_here = false;
      for (unsigned lane : EachLane(access.lanes))
        update_unset(op, warp, access, lane, [&, update_lane] { update_lane(lane, changed_here); });
      changed = changed_here;
    } else if (Meaning == kAddIntegers && access.pattern == Access::Pattern::kUniform) {
      changed = add_together(*reinterpret_cast<T*>(bytes), access.lanes, a, olds);
    } else {
      for (unsigned lane : EachLane(access.lanes)) update_lane(lane, changed);
    }
    if (changed) note_store(op, warp, access);
    access.changed = changed;
    announce_done(*warp.block, access);
  }
}

// Exchange, or compare and swap, of 128 bits. The operands come in halves.
void run_wide_atomic(const Op& op, Warp& warp, LaneMask lanes) {
  static std::mutex mutex;
  const Node& node = *op.node;
  for (const Access& access : locate_atomic(op, warp, lanes, 16)) {
    announce(*warp.block, access);
    for (unsigned lane : EachLane(access.lanes)) {
      std::scoped_lock lock(mutex);
      const Datum old = read_datum(op, warp, access, lane);
      Datum first, last;
      for (unsigned half = 0; half < 2; ++half) {
        first.put(8 * half, 8, warp.get(node.inputs[1 + half], lane));
        last.put(8 * half, 8, warp.get(node.inputs[node.inputs.size() - 2 + half], lane));
      }
      for (unsigned half = 0; half < 2; ++half) warp.put(node.outputs[half], lane, old.get(8 * half, 8));
      if (node.scalar != exchange && old.bytes != first.bytes) continue;
      write_datum(access, lane, last);
      if (old.bytes != last.bytes) note_store(op, warp, access);
    }
    announce_done(*warp.block, access);
  }
}

Scalar take_meaning(Decoder& d, std::string_view word) {
  const std::string_view operation = d.take("exch") ? "exch" : d.take("cas") ? "cas" : take_reduction(d);
  const Scalar meaning = atomic_meaning(operation, word);
  const bool halves = word.starts_with("f16") || word.starts_with("bf16");
  if (meaning == nullptr || (halves && !d.take("noftz"))) d.refuse();
  d.site().counts = !halves && (operation == "add" || operation == "inc" || operation == "dec");
  d.site().compares = operation == "cas";
  return meaning;
}

Handler handler_for(Decoder& d, Type type, Scalar meaning) {
  Handler run = run_wide_atomic;
  if (type.bits == 128) return run;
  d.dispatch<uint16_t, uint32_t, uint64_t>({Type::Class::kUnsigned, type.bits}, [&]<class T>() {
    constexpr Scalar kAddFloats = sizeof(T) == 8 ? add_doubles : add_floats;
    run = meaning == kAddIntegers ? run_atomic<T, kAddIntegers>
          : meaning == kAddFloats ? run_atomic<T, kAddFloats>
                                  : run_atomic<T, nullptr>;
  });
  return run;
}

// The elements of a vector are updated one by one.
template <bool Returns>
void atomic(Decoder& d) {
  constexpr size_t kAddress = Returns ? 1 : 0;
  if (!Returns && d.take("async")) return remote_store(d, true);
  const Space space = d.take_space();
  take_order(d, Order::kRelaxed);
  d.ignore_prefixed("L2::");
  const bool vector = d.take_any({"v2", "v4", "v8"}).has_value();
  const std::string_view word = d.type_word();
  const Type type = d.take_type();
  const Scalar meaning = take_meaning(d, word);
  Address address = d.address(kAddress, space);
  std::vector<Reg> operands = d.inputs(kAddress + 1, type), olds;
  if (Returns) olds = d.outputs(0, type);
  while (olds.size() < operands.size()) olds.push_back(d.temporary(type.bits));
  if (meaning == compare_and_swap) std::ranges::copy(d.inputs(kAddress + 2, type), std::back_inserter(operands));
  for (size_t at = 0; at < (vector ? operands.size() : 1); ++at, address.displacement += type.bytes()) {
    Node& node = d.access(handler_for(d, type, meaning), Role::kAtomic, address, vector ? std::vector{olds[at]} : olds,
                          vector ? std::vector{operands[at]} : operands);
    node.scalar = meaning;
    node.element = type;
    if (meaning == add_floats || meaning == add_doubles) node.error = ErrorRule::kAtomicAdd;
  }
}

constexpr Opcode kOpcodes[] = {
    {"atom", Operation::kAtomic, Cost::kAtomic, atomic<true>},
    {"red", Operation::kAtomic, Cost::kAtomic, atomic<false>},
};

}  // namespace

Scalar atomic_meaning(std::string_view operation, std::string_view word) {
  if (word.starts_with("f16")) return half_meaning<FloatFormat::kF16>(operation);
  if (word.starts_with("bf16")) return half_meaning<FloatFormat::kBf16>(operation);
  if (word == "f32" || word == "f64") return operation != "add" ? nullptr : word == "f32" ? add_floats : add_doubles;
  if (operation == "min") return extreme_meaning<true>(word);
  if (operation == "max") return extreme_meaning<false>(word);
  constexpr std::pair<std::string_view, Scalar> kUntyped[] = {{"add", combine<std::plus<>>},
                                                              {"and", combine<std::bit_and<>>},
                                                              {"or", combine<std::bit_or<>>},
                                                              {"xor", combine<std::bit_xor<>>},
                                                              {"inc", increment},
                                                              {"dec", decrement},
                                                              {"exch", exchange},
                                                              {"cas", compare_and_swap}};
  const auto* found = std::ranges::find(kUntyped, operation, &std::pair<std::string_view, Scalar>::first);
  return found != std::end(kUntyped) ? found->second : nullptr;
}

std::span<const Opcode> atomic_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
