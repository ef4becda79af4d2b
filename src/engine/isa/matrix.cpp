// The instructions in which a whole warp works on a matrix.
#include <algorithm>

#include "engine/execute/access.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/floating.hpp"
#include "engine/isa/matrix_product.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

using enum MatrixRole;

constexpr Type kWord = kTypeOf<uint32_t>;

// The lanes wait for one another. Programs rely on that to order their memory accesses around a load or store of a
// matrix, so those count as warp barriers on both sides.
void begin_together(Decoder& d, bool orders_memory) {
  if (!d.take("sync")) d.refuse();
  d.take("aligned");
  meet_whole_warp(d, orders_memory);
}

// Refuses a shape that does not go with the type.
Fragment fragment_of(Decoder& d, MatrixShape shape, MatrixRole role, MatrixElement element) {
  const Fragment fragment(shape, role, element);
  if (fragment.length < 4 * fragment.run || fragment.registers() > 8) d.refuse();
  return fragment;
}

MatrixOperand lay_out(const Fragment& fragment) {
  MatrixOperand operand{fragment.element};
  for (unsigned index = 0; index < fragment.lines * fragment.length / kLanes; ++index) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const auto [line, offset] = fragment.place(lane, index);
      operand.cells.push_back(fragment.lines_are_rows ? line * fragment.length + offset
                                                      : offset * fragment.lines + line);
    }
  }
  return operand;
}

// In m8n8k4 on f16, lanes 4q to 4q + 3 and the four that are 16 above them compute product number q.
MatrixOperand lay_out_in_quads(MatrixRole role, MatrixElement element, bool row_major) {
  MatrixOperand operand{element};
  const unsigned rows = role == kB ? 4 : 8, columns = role == kA ? 4 : 8;
  for (unsigned index = 0; index < rows * columns / 8; ++index) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const unsigned upper = lane / 16 * 4;
      unsigned row = row_major ? lane % 4 : index, column = row_major ? index : lane % 4;
      if (element.format == FloatFormat::kF32) {
        row = (lane & 1) + (index & 2);
        column = (index & 4) + (lane & 2) + (index & 1);
      }
      (role == kB ? column : row) += upper;
      operand.cells.push_back((lane / 4 % 4 * rows + row) * columns + column);
    }
  }
  return operand;
}

// Both instructions name the types of D, A, B and C in that order, but wmma leaves out A and B if they are f16.
MatrixProduct take_product(Decoder& d, bool is_wmma) {
  MatrixProduct product{.shape = take_shape(d), .path = d.path};
  if (!is_wmma && d.take_any({"sp", "sp::ordered_metadata"})) {
    if (d.operand(5).kind != ptx::Operand::Kind::kInteger) d.refuse();
    product.selector = d.operand(5).bits % 4;
  }
  const bool a_row_major = take_row_major(d), b_row_major = take_row_major(d);
  const MatrixElement result = take_element(d);
  MatrixElement a{FloatFormat::kF16, {16}}, b = a;
  if (!is_wmma || !(d.has("f16") || d.has("f32")) || d.has("bf16") || d.has("tf32")) {
    a = take_element(d);
    b = take_element(d);
  }
  const MatrixElement addend = take_element(d);
  if (a.format == FloatFormat::kF16 && product.shape.k == 4 && product.shape.m == 8) {
    product.batches = 4;
    product.a = lay_out_in_quads(kA, a, a_row_major);
    product.b = lay_out_in_quads(kB, b, b_row_major);
    product.c = lay_out_in_quads(kAccumulator, addend, true);
    product.d = lay_out_in_quads(kAccumulator, result, true);
  } else {
    product.a = lay_out(fragment_of(d, {product.shape.m, product.shape.n, product.depth_of_a()}, kA, a));
    product.b = lay_out(fragment_of(d, product.shape, kB, b));
    product.c = lay_out(fragment_of(d, product.shape, kAccumulator, addend));
    product.d = lay_out(fragment_of(d, product.shape, kAccumulator, result));
  }
  if (result.format == FloatFormat::kF64) product.rounding = floating::take_rounding(d).value_or(Rounding::kNearest);
  product.saturates = !result.format && d.take("satfinite");
  product.counts_differences = d.take("popc") && d.take_any({"and", "xor"}) == 1;
  return product;
}

void multiply(Decoder& d, bool is_wmma) {
  begin_together(d, false);
  MatrixProduct product = take_product(d, is_wmma);
  std::vector<Reg> inputs;
  size_t index = 1;
  for (const MatrixOperand* operand : {&product.a, &product.b, &product.c}) {
    const std::vector<Reg> registers = d.inputs(index++, operand->element.register_type());
    if (registers.size() < operand->registers()) d.refuse();
    inputs.insert(inputs.end(), registers.begin(), registers.begin() + operand->registers());
  }
  if (product.selector) inputs.push_back(d.input(4, kWord));
  const std::vector<Reg> outputs = d.outputs(0, product.d.element.register_type());
  if (outputs.size() != product.d.registers()) d.refuse();
  const Handler run = matrix_product_handler(product);
  d.emit(run, outputs, std::move(inputs), Flow::kMemory).detail = std::move(product);
}

void mma(Decoder& d) { multiply(d, false); }

// Where a lane's first element lies. The strides are those between lines and along them, in elements.
template <class T>
T first_element(T matrix, uint32_t lane, uint32_t across, uint32_t along, uint32_t run, uint32_t bits) {
  return matrix + (uint64_t{lane / 4} * across + uint64_t{lane % 4 * run} * along) * bits / 8;
}
template <class T>
T strides_further(T address, uint32_t stride, uint32_t bytes) {
  return address + T{stride} * bytes;
}

// A wmma.load or wmma.store, as the ordinary accesses that each lane makes.
class FragmentTransfer {
 public:
  FragmentTransfer(Decoder& d, MatrixRole role, size_t address_operand)
      : d_(d),
        fragment_(fragment_of(d, take_shape(d), role, take_element(d))),
        contiguous_(take_row_major(d) == fragment_.lines_are_rows),
        matrix_(d.address(address_operand, d.take_space())),
        stride_(d.operand_count() > 2 ? d.input(2, kWord)
                                      : d.constant(contiguous_ ? fragment_.length : fragment_.lines, 32)) {
    if (!contiguous_ && bits() < 8) d.refuse();
    const Reg lane = d.input({.kind = ptx::Operand::Kind::kSpecial, .name = "%laneid"}, kWord), one = d.constant(1, 32);
    by_address_size([&]<class T>() {
      d.lanewise<first_element<T>>(bases_[0] = d.temporary(8 * sizeof(T)),
                                   {matrix_.base, lane, contiguous_ ? stride_ : one, contiguous_ ? one : stride_,
                                    d.constant(fragment_.run, 32), d.constant(bits(), 32)});
    });
  }

  void load() {
    const Type type = fragment_.element.register_type();
    const std::vector<Reg> outputs = d_.outputs(0, type);
    if (outputs.size() < fragment_.registers()) d_.refuse();
    // They may include the stride.
    std::vector<Reg> registers(outputs.begin(), outputs.begin() + fragment_.registers());
    std::ranges::replace(registers, stride_, d_.temporary(type.bits));
    for (unsigned at = 0; at < registers.size(); at += registers_per_access()) {
      if (moves_whole_registers()) {
        emit_load(d_, address_of(at, 0), type, {&registers[at], &registers[at] + registers_per_access()});
        continue;
      }
      std::vector<Reg> parts;
      for (unsigned part = 0; part < fragment_.element.per_register(); ++part) {
        emit_load(d_, address_of(at, part), part_type(), {parts.emplace_back(d_.temporary(bits()))});
      }
      join_bits(d_, registers[at], parts, bits());
    }
    for (size_t at = 0; at < outputs.size(); ++at) {
      if (const Reg from = registers[at % registers.size()]; from != outputs[at]) d_.copy(outputs[at], from);
    }
  }

  void store() {
    const Type type = fragment_.element.register_type();
    const std::vector<Reg> registers = d_.inputs(1, type);
    if (registers.size() != fragment_.registers()) d_.refuse();
    for (unsigned at = 0; at < registers.size(); at += registers_per_access()) {
      if (moves_whole_registers()) {
        emit_store(d_, address_of(at, 0), type, {&registers[at], &registers[at] + registers_per_access()});
        continue;
      }
      const std::vector<Reg> parts = split_bits(d_, registers[at], bits(), fragment_.element.per_register());
      for (unsigned part = 0; part < parts.size(); ++part)
        emit_store(d_, address_of(at, part), part_type(), {parts[part]});
    }
  }

 private:
  uint8_t bits() const { return fragment_.element.field.bits; }
  Type part_type() const { return {Type::Class::kBits, bits()}; }
  bool moves_whole_registers() const { return contiguous_ || bits() >= 32; }
  unsigned registers_per_access() const { return contiguous_ ? fragment_.run / fragment_.element.per_register() : 1; }

  template <class Visit>
  void by_address_size(Visit visit) {
    d_.dispatch<uint32_t, uint64_t>(d_.bits(matrix_.base) > 32 ? kTypeOf<uint64_t> : kWord, visit);
  }

  Address address_of(unsigned reg, unsigned part) {
    const auto [line, offset] = fragment_.place(0, reg * fragment_.element.per_register() + part);
    const unsigned strides = contiguous_ ? line : offset, elements = contiguous_ ? offset : line;
    if (!bases_.contains(strides)) {
      by_address_size([&]<class T>() {
        const Reg base = bases_[strides] = d_.temporary(8 * sizeof(T));
        d_.lanewise<strides_further<T>>(base, {bases_[0], stride_, d_.constant(strides * bits() / 8, 32)});
      });
    }
    return {bases_[strides], matrix_.displacement + elements * bits() / 8, matrix_.space};
  }

  Decoder& d_;
  const Fragment fragment_;
  const bool contiguous_;  // Whether the elements of a line are neighbours in memory.
  const Address matrix_;
  const Reg stride_;
  std::map<unsigned, Reg> bases_;  // Each lane's address, by the number of strides from its first element.
};

void wmma(Decoder& d) {
  if (d.take("mma")) return multiply(d, true);
  d.site().cost = Cost::kMemory;
  begin_together(d, true);
  if (d.take("store") && d.take("d")) {
    FragmentTransfer(d, kAccumulator, 0).store();
  } else if (const auto role = d.take_any({"a", "b", "c"}); role && d.take("load")) {
    FragmentTransfer(d, static_cast<MatrixRole>(*role), 1).load();
  } else {
    d.refuse();
  }
  meet_whole_warp(d, true);
}

// The rest move 8 x 8 matrices of 16-bit elements, of which each lane holds two in one register. In memory, lane r
// gives the address of row r, counted through all the matrices.
constexpr unsigned kSide = 8, kElementBytes = 2;

// Calls `visit(half, row, byte in the row)` for both of a lane's elements. The node's mode is 1 for .trans.
template <class Visit>
void for_both_elements(const Op& op, unsigned lane, Visit visit) {
  for (unsigned half = 0; half < 2; ++half) {
    const unsigned line = lane / 4, offset = lane % 4 * 2 + half;
    visit(half, op.node->mode != 0 ? offset : line, (op.node->mode != 0 ? line : offset) * kElementBytes);
  }
}

void read_rows(const Op& op, Warp& warp, LaneMask lanes, const Datum* rows, Reg to) {
  for (const unsigned lane : EachLane(lanes)) {
    Datum pair;
    for_both_elements(op, lane, [&](unsigned half, unsigned row, unsigned byte) {
      pair.put(half * kElementBytes, kElementBytes, rows[row].get(byte, kElementBytes));
    });
    warp.put(to, lane, pair.get(0, 2 * kElementBytes));
  }
}

void write_rows(const Op& op, const Warp& warp, LaneMask lanes, Datum* rows, Reg from) {
  for (const unsigned lane : EachLane(lanes)) {
    Datum pair;
    pair.put(0, 2 * kElementBytes, warp.get(from, lane));
    for_both_elements(op, lane, [&](unsigned half, unsigned row, unsigned byte) {
      rows[row].put(byte, kElementBytes, pair.get(half * kElementBytes, kElementBytes));
    });
  }
}

// The addresses of the lanes that name no row are ignored, and may be unset.
Request request_rows(const Op& op, Warp& warp, LaneMask lanes, AccessKind kind, size_t matrices) {
  lanes &= lanes_below(kSide * matrices);
  lanes &= ~require_set(op, warp, op.node->inputs[0], lanes, FaultKind::kUnsetAddress);
  return request_of(op, warp, lanes, kind, kSide * kElementBytes);
}

[[gnu::noinline]] void load_matrices_generally(const Op& op, Warp& warp, LaneMask lanes) {
  const std::vector<Reg>& matrices = op.node->outputs;
  Data rows;
  load_data(op, warp, request_rows(op, warp, lanes, AccessKind::kLoad, matrices.size()), rows);
  for (size_t at = 0; at < matrices.size(); ++at) read_rows(op, warp, lanes, &rows[at * kSide], matrices[at]);
}

void load_matrices(const Op& op, Warp& warp, LaneMask lanes) {
  constexpr unsigned kRowBytes = kSide * kElementBytes;
  const size_t matrices = op.node->outputs.size();
  const bool plain = lanes == kAllLanes && warp.unset_lanes(op.node->inputs[0]) == 0;
  const Arrangement* found =
      plain ? locate(op, warp, lanes_below(kSide * matrices), op.at[matrices], kRowBytes, AccessKind::kLoad) : nullptr;
  if (found == nullptr || !is_set(found->access)) return load_matrices_generally(op, warp, lanes);
  const Access& access = found->access;
  announce(*warp.block, access);
  const uint8_t* from = access.storage->bytes() + access.base;
  for (size_t at = 0; at < matrices; ++at) {
    alignas(64) uint16_t rows[kSide][kSide];
    for (unsigned row = 0; row < kSide; ++row)
      std::memcpy(rows[row], from + access.offsets[at * kSide + row], kRowBytes);
    auto* to = warp.cells<uint16_t>(op.at[at]);
    if (op.node->mode == 0) {
      std::memcpy(to, rows, sizeof rows);
    } else {
      for (unsigned column = 0; column < kSide; ++column) {
        for (unsigned row = 0; row < kSide; ++row) to[column * kSide + row] = rows[row][column];
      }
    }
  }
}

void store_matrices(const Op& op, Warp& warp, LaneMask lanes) {
  const std::span<const Reg> matrices = std::span(op.node->inputs).subspan(1);
  Data rows;
  for (size_t at = 0; at < matrices.size(); ++at) write_rows(op, warp, lanes, &rows[at * kSide], matrices[at]);
  store_data(op, warp, request_rows(op, warp, lanes, AccessKind::kStore, matrices.size()), rows);
}

template <bool Loads>
void transfer_matrices(Decoder& d) {
  begin_together(d, true);
  const auto count = d.take_any({"x1", "x2", "x4"});
  if (!count || !d.take("m8n8") || !d.take("b16")) d.refuse();
  const Address address = d.address(Loads ? 1 : 0, d.take_space());
  const std::vector<Reg> matrices = Loads ? d.outputs(0, kWord) : d.inputs(1, kWord);
  if (matrices.size() != 1U << *count) d.refuse();
  Node& node = Loads ? d.access(d.handler<load_matrices>(), Role::kLoad, address, matrices, {})
                     : d.access(store_matrices, Role::kStore, address, {}, matrices);
  node.mode = d.take("trans") ? 1 : 0;
  node.steering = 0;
  node.element = kWord;
  meet_whole_warp(d, true);
}

void transpose(const Op& op, Warp& warp, LaneMask lanes) {
  std::array<Datum, kSide> rows;
  for (const unsigned lane : EachLane(lanes)) rows[lane / 4].put(lane % 4 * 4, 4, warp.get(op.node->inputs[0], lane));
  read_rows(op, warp, lanes, rows.data(), op.node->outputs[0]);
}

void movmatrix(Decoder& d) {
  begin_together(d, false);
  if (!d.take("m8n8") || !d.take("trans") || !d.take("b16")) d.refuse();
  d.emit(transpose, {d.output(0, kWord)}, {d.input(1, kWord)}, Flow::kMemory).mode = 1;
}

constexpr Opcode kOpcodes[] = {
    {"mma", Operation::kMma, Cost::kMatrix, mma},
    {"wmma", Operation::kWmma, Cost::kMatrix, wmma},
    {"ldmatrix", Operation::kLoadMatrix, Cost::kMemory, transfer_matrices<true>},
    {"stmatrix", Operation::kStoreMatrix, Cost::kMemory, transfer_matrices<false>},
    {"movmatrix", Operation::kTransposeMatrix, Cost::kShuffle, movmatrix},
};

}  // namespace

std::span<const Opcode> matrix_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
