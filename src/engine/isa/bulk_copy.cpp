// Copies and reductions of one run of bytes, and stores that signal a barrier in another block.
#include <cstring>

#include "engine/execute/memory_barrier.hpp"
#include "engine/isa/async.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>;

struct BulkCopy {
  Space to, from;
  Reduction reduction;

  AccessKind kind() const { return reduction.meaning != nullptr ? AccessKind::kAtomic : AccessKind::kStore; }
};

void announce_run(Transfer& transfer, const Cursor& at, uint32_t bytes, AccessKind kind, uint64_t barrier) {
  if (at.bounds.target.space != Space::kShared) return transfer.announce_global(at, bytes, kind);
  const ByteRange range{static_cast<uint32_t>(at.offset), bytes};
  transfer.announce_shared(at.bounds, {&range, 1}, kind, barrier);
}

void copy_run(Transfer& transfer, uint64_t to, uint64_t from, uint32_t bytes, uint64_t barrier) {
  const auto& copy = *std::any_cast<BulkCopy>(&transfer.op.node->detail);
  const auto source = transfer.find(copy.from, from, bytes, kChunkBytes, AccessKind::kLoad);
  const auto target = transfer.find(copy.to, to, bytes, kChunkBytes, copy.kind());
  if (!source || !target) return;
  // The shared side comes first, as it must be judged by what the thread knew before.
  if (copy.to == Space::kShared) announce_run(transfer, *target, bytes, copy.kind(), barrier);
  announce_run(transfer, *source, bytes, AccessKind::kLoad, barrier);
  if (copy.to != Space::kShared) announce_run(transfer, *target, bytes, copy.kind(), barrier);
  transfer.move(*target, *source, bytes, copy.reduction);
  transfer.flush();
}

// Inputs: the destination if it is global and otherwise the source, the other of them, the size, and for a copy to
// shared memory the barrier and perhaps a mask of blocks.
void run_bulk_copy(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  for (const unsigned lane : EachLane(lanes)) {
    const auto input = [&](size_t at) { return warp.read(node.inputs[at], lane); };
    Transfer user(op, warp, lane_bit(lane));
    const uint64_t first = input(0) + op.displacement;
    const uint32_t bytes = input(2);
    if (bytes % kChunkBytes != 0) return user.reject("copies a number of bytes that is no multiple of 16");
    if (bytes == 0) continue;
    if (node.inputs.size() == 3) {
      copy_run(user, first, input(1), bytes, 0);
      continue;
    }
    const auto mask = node.inputs.size() > 4 ? std::optional(input(4)) : std::nullopt;
    for_each_receiver(user, mask, input(1), input(3), [&](uint64_t to, uint64_t barrier_address) {
      MemoryBarrier barrier(user, Space::kShared, barrier_address);
      copy_run(user, to, first, bytes, barrier.key());
      barrier.deliver(bytes);
    });
  }
  warp.block->accesses.forget_latest();
}

// Inputs: the destination, the barrier, and the values.
void run_remote_store(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  const auto& copy = *std::any_cast<BulkCopy>(&node.detail);
  const uint32_t size = node.element.bytes(), bytes = size * (node.inputs.size() - 2);
  for (const unsigned lane : EachLane(lanes)) {
    Transfer transfer(op, warp, lane_bit(lane));
    MemoryBarrier barrier(transfer, Space::kShared, warp.read(node.inputs[1], lane));
    const uint64_t address = warp.read(node.inputs[0], lane) + op.displacement;
    const auto target = transfer.find(Space::kShared, address, bytes, bytes, copy.kind());
    if (target) announce_run(transfer, *target, bytes, copy.kind(), barrier.key());
    for (uint32_t at = 0; target && at < bytes; at += size) {
      const Cursor to = *target + at;
      Value value = warp.get(node.inputs[2 + at / size], lane);
      if (copy.reduction.meaning != nullptr) {
        uint64_t operands[] = {0, value.bits};
        std::memcpy(operands, to.bytes(), size);
        value.bits = copy.reduction.meaning(operands, static_cast<uint32_t>(Space::kShared));
        if (value.unset.bits == 0) value.unset = transfer.unset_at(to, size);
      }
      transfer.write(to, &value.bits, size);
      if (value.unset.bits != 0) to.bounds.storage->mark_unset(to.offset, size, value.unset.bits, value.unset.origin);
    }
    barrier.deliver(bytes);
  }
  warp.block->accesses.forget_latest();
}

Reduction take_typed_reduction(Decoder& d) {
  const std::string_view operation = take_reduction(d), word = d.type_word();
  d.take_type();
  d.take("noftz");
  const Reduction reduction = reduction_of(operation, word);
  if (reduction.meaning == nullptr) d.refuse();
  return reduction;
}

}  // namespace

std::string_view take_reduction(Decoder& d) {
  const std::initializer_list<std::string_view> names = {"add", "and", "or", "xor", "inc", "dec", "min", "max"};
  const auto index = d.take_any(names);
  return index ? names.begin()[*index] : std::string_view{};
}

Reduction reduction_of(std::string_view operation, std::string_view type_word) {
  const std::optional<Type> type = ptx::parse_type(type_word);
  if (!type || type->bits < 16) return {};
  return {atomic_meaning(operation, type_word), type->bytes(), type_word == "f64" ? Space::kGlobal : Space::kShared};
}

void bulk_copy(Decoder& d) {
  if (group_instruction(d, Queue::kBulkCopies)) return;
  if (d.has("prefetch")) return d.ignore_prefixed("");
  d.ignore_prefixed("L2::");
  BulkCopy copy{.to = d.take_space(), .from = d.take_space()};
  const bool to_global = copy.to == Space::kGlobal, reduces = d.take("reduce");
  if (!d.take(to_global ? "bulk_group" : "mbarrier::complete_tx::bytes")) d.refuse();
  if (reduces) {
    copy.reduction = take_typed_reduction(d);
    take_order(d, Order::kRelaxed);
  }
  std::vector<Reg> inputs = {shared_operand(d, to_global ? 1 : 0), d.input(2, kWord)};
  if (!to_global) inputs.push_back(shared_operand(d, 3));
  if (!to_global && d.take("multicast::cluster")) inputs.push_back(d.input(4, kTypeOf<uint16_t>));
  d.site().async = Async::kBulkCopy;
  const Role role = !to_global ? Role::kLoad : reduces ? Role::kAtomic : Role::kStore;
  const Address first = to_global ? d.address(0, copy.to) : d.address(1, copy.from);
  d.access(run_bulk_copy, role, first, {}, std::move(inputs)).detail = copy;
}

void remote_store(Decoder& d, bool reduces) {
  if (d.take_space() == Space::kGlobal || !d.take("mbarrier::complete_tx::bytes")) d.refuse();
  take_order(d, Order::kWeak);
  d.take_any({"v2", "v4"});
  const Type type = *ptx::parse_type(d.type_word());
  BulkCopy copy{Space::kShared, Space::kGeneric};
  if (reduces) {
    copy.reduction = take_typed_reduction(d);
  } else {
    d.take_type();
  }
  std::vector<Reg> inputs = d.inputs(1, type);
  inputs.insert(inputs.begin(), shared_operand(d, 2));
  d.site().async = Async::kRemoteStore;
  Node& node = d.access(run_remote_store, Role::kStore, d.address(0, Space::kShared), {}, std::move(inputs));
  node.element = type;
  node.detail = copy;
}

}  // namespace warpwise::engine
