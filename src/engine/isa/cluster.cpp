// The barrier of a cluster, and addresses in the shared memory of its other blocks.
#include "engine/execute/cluster.hpp"

#include "engine/isa/async.hpp"

namespace warpwise::engine {
namespace {

void run_arrive(const Op&, Warp& warp, LaneMask lanes) { warp.block->cluster->arrive(warp, lanes); }

void run_map_address(const Op& op, Warp& warp, LaneMask lanes) {
  if (kDynamicSharedSlot + warp.block->kernel.shared.size() >= kSlotsInCluster)
    warp.block->grid->refuse(*op.site, "`mapa` in a kernel with more than 62 shared variables");
  const Node& node = *op.node;
  for (const unsigned lane : EachLane(lanes)) {
    const uint64_t address = warp.read(node.inputs[0], lane), rank = warp.read(node.inputs[1], lane);
    warp.write(node.outputs[0], lane, address_in_block(*warp.block, address, rank));
  }
}

void run_rank_of(const Op& op, Warp& warp, LaneMask lanes) {
  for (const unsigned lane : EachLane(lanes))
    warp.write(op.node->outputs[0], lane, warp.block->rank ^ shared_peer(warp.read(op.node->inputs[0], lane)));
}

void mapa(Decoder& d) {
  d.take_space();
  const Type type = d.take_type();
  d.emit(run_map_address, {d.output(0, type)}, {d.input(1, type), d.input(2, kTypeOf<uint32_t>)}, Flow::kArithmetic);
}

void getctarank(Decoder& d) {
  d.take_space();
  d.emit(run_rank_of, {d.output(0, kTypeOf<uint32_t>)}, {d.input(1, d.take_type())}, Flow::kArithmetic);
}

constexpr Opcode kOpcodes[] = {
    {"mapa", Operation::kMapAddress, Cost::kInteger, mapa},
    {"getctarank", Operation::kMapAddress, Cost::kInteger, getctarank},
};

}  // namespace

// A rank that no cluster has gives an address in no variable.
uint64_t address_in_block(const Block& own, uint64_t address, uint64_t rank) {
  constexpr uint64_t kPeerField = uint64_t{kLargestCluster - 1} << kSharedPeerShift;
  if (rank >= kLargestCluster) return (address | kPeerField) & ~(uint64_t{kSlotsInCluster - 1} << kSharedSlotBits);
  return (address & ~kPeerField) | (rank ^ own.rank) << kSharedPeerShift;
}

// A relaxed arrival orders memory too, as far as the checks know.
void cluster_barrier(Decoder& d) {
  d.take("aligned");
  take_order(d, Order::kAcquireRelease);
  d.function.builder.code.uses_cluster_barrier = true;
  if (d.take("arrive")) {
    d.emit(run_arrive, {}, {}, Flow::kClean);
    return;
  }
  if (!d.take("wait")) d.refuse();
  emit_fixed_barrier(d, kBarrierOfCluster);
}

std::span<const Opcode> cluster_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
