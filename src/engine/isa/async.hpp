// What the files of asynchronous instructions share.
#pragma once

#include "engine/execute/transfer.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {

// A shared address in one register, displacement included.
Reg shared_operand(Decoder& d, size_t index);
// The same address in the block of that rank.
uint64_t address_in_block(const Block& own, uint64_t address, uint64_t rank);

// Of these lanes, those that have the same operands as the first.
LaneMask lanes_alike(const Node& node, const Warp& warp, LaneMask lanes);

// Decodes commit_group or wait_group, if the instruction is one.
bool group_instruction(Decoder& d, Queue queue);
// cp.async.mbarrier.arrive
void arrive_after_copies(Decoder& d);
// cp.async.bulk and cp.reduce.async.bulk, without and with .tensor.
void bulk_copy(Decoder& d);
void tensor_copy(Decoder& d);
// st.async and red.async
void remote_store(Decoder& d, bool reduces);
// Makes the operands of fma.oob zero where a factor is the NaN that a tensor copy fills with.
std::vector<Reg> zero_outside_tensor(Decoder& d, const std::vector<Reg>& operands);
void cluster_barrier(Decoder& d);
void proxy_fence(Decoder& d);

// Takes an operation such as .add. Empty if there is none.
std::string_view take_reduction(Decoder& d);
// Its meaning is null if the two do not go together.
Reduction reduction_of(std::string_view operation, std::string_view type_word);

// The addresses to which a copy goes: its own, or with a mask those in each block that the mask names. `transfer` is
// told which of them only repeat the first.
template <class Visit>
void for_each_receiver(Transfer& transfer, std::optional<uint64_t> mask, uint64_t to, uint64_t barrier, Visit visit) {
  if (!mask) return visit(to, barrier);
  const Block& own = *transfer.warp.block;
  for (const unsigned rank : EachLane(static_cast<uint16_t>(*mask))) {
    visit(address_in_block(own, to, rank), address_in_block(own, barrier, rank));
    transfer.repeats = true;
  }
}

}  // namespace warpwise::engine
