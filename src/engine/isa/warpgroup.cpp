// The instructions of a warpgroup: four warps that multiply matrices together.
#include <fmt/core.h>

#include "engine/isa/async.hpp"
#include "engine/isa/warpgroup_product.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>, kDescriptor = kTypeOf<uint64_t>;

WarpgroupProduct take_product(Decoder& d) {
  WarpgroupProduct product{.path = d.path, .n = d.site().facts.matrix.n, .sparse = d.take("sp")};
  product.d = take_element(d);
  product.a.element = take_element(d);
  product.b.element = take_element(d);
  product.saturates = d.take("satfinite");
  const unsigned bits = product.a.element.field.bits, k = (product.sparse ? 512 : 256) / bits;
  const bool known = product.n % 8 == 0 && product.n - 1 < WarpgroupProduct::kWidest && bits != 4 && bits != 64 &&
                     bits == product.b.element.field.bits && (bits != 1 || (d.take("and") && d.take("popc")));
  if (!known || !d.take(fmt::format("m64n{}k{}", product.n, k))) d.refuse();
  product.a_in_registers = d.operand(1).kind == ptx::Operand::Kind::kVector;
  return product;
}

void multiply(Decoder& d) {
  WarpgroupProduct product = take_product(d);
  size_t next = 3;
  const auto literal = [&] { return static_cast<int64_t>(d.operand(next++).bits); };
  std::vector<Reg> inputs = {product.a_in_registers ? d.constant(0, 64) : d.input(1, kDescriptor),
                             d.input(2, kDescriptor), product.sparse ? d.input(next++, kWord) : d.constant(0, 32)};
  if (product.sparse) product.selector = literal() & 1;
  inputs.push_back(d.input(next++, kTypeOf<bool>));
  if (product.a.element.format) {
    product.a.negated = literal() < 0;
    product.b.negated = literal() < 0;
  }
  if (product.a.element.field.bits == 16) {
    product.a.transposed = !product.a_in_registers && literal() != 0;
    product.b.transposed = literal() != 0;
  }
  const std::vector<Reg> a = product.a_in_registers ? d.inputs(1, kWord) : std::vector<Reg>{};
  const std::vector<Reg> sums = d.outputs(0, product.d.register_type());
  if (sums.size() * product.d.per_register() != product.n / 2 || next != d.operand_count()) d.refuse();
  if (product.a_in_registers && a.size() != WarpgroupProduct::kRegistersOfA) d.refuse();
  inputs.insert(inputs.end(), a.begin(), a.end());
  inputs.insert(inputs.end(), sums.begin(), sums.end());
  d.site().async = Async::kProduct;
  Node& node = d.emit(warpgroup_product_handler(d.path), sums, std::move(inputs), Flow::kMemory);
  node.steering = lanes_below(WarpgroupProduct::kRegisters);
  node.detail = product;
}

// A product is one operation of the four warps, so the wait of any one of them covers the quarters of all. CUTLASS
// relies on that when one thread hands a stage back. Here they therefore meet when they commit it.
void wgmma(Decoder& d) {
  if (!d.take("sync") || !d.take("aligned")) d.refuse();
  meet_whole_warp(d, false);
  if (d.take("mma_async")) return multiply(d);
  if (d.take("fence")) {
    d.site().cost = Cost::kInteger;
    d.site().async = Async::kProductFence;
    return;
  }
  if (!group_instruction(d, Queue::kProducts)) d.refuse();
  if (d.site().async == Async::kCommit) emit_fixed_barrier(d, kBarrierOfWarpgroup);
}

// Each thread here has all the registers that it names.
void setmaxnreg(Decoder& d) {
  if (!d.take_any({"inc", "dec"})) d.refuse();
  d.ignore_prefixed("");
}

constexpr Opcode kOpcodes[] = {
    {"wgmma", Operation::kWgmma, Cost::kMatrix, wgmma},
    {"setmaxnreg", Operation::kHint, Cost::kInteger, setmaxnreg},
};

}  // namespace

std::span<const Opcode> warpgroup_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
