// The instruction set. Each file of this folder holds a family of instructions, and lists them in a table at its end.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/isa/decoder.hpp"

namespace warpwise::engine {

struct Opcode {
  std::string_view name;
  Operation operation;
  Cost cost;  // Its entry may refine this for the instruction's type.
  void (*decode)(Decoder&);
};

const Opcode* find_opcode(std::string_view name);
std::vector<Opcode> all_opcodes();

std::span<const Opcode> arithmetic_opcodes();
std::span<const Opcode> bit_opcodes();
std::span<const Opcode> bit_field_opcodes();
std::span<const Opcode> video_opcodes();
std::span<const Opcode> matrix_opcodes();
std::span<const Opcode> compare_opcodes();
std::span<const Opcode> convert_opcodes();
std::span<const Opcode> move_opcodes();
std::span<const Opcode> memory_opcodes();
std::span<const Opcode> atomic_opcodes();
std::span<const Opcode> warp_opcodes();
std::span<const Opcode> sync_opcodes();
std::span<const Opcode> async_opcodes();
std::span<const Opcode> mbarrier_opcodes();
std::span<const Opcode> tensor_opcodes();
std::span<const Opcode> warpgroup_opcodes();
std::span<const Opcode> cluster_opcodes();
std::span<const Opcode> control_opcodes();
std::span<const Opcode> texture_opcodes();

// Pieces of instructions that others are made from.
Node copy_node(const CodeBuilder& builder, Reg to, Reg from, uint32_t site);
Node refusal_node(std::string what, uint32_t site);
void change_cell_size(Decoder& d, Reg to, Reg from, bool is_signed);
void invert_bits(Decoder& d, Reg to, Reg from);
// `operation` is 0, 1 or 2 for and, or, xor.
void combine_bits(Decoder& d, size_t operation, Reg to, Reg a, Reg b);
void add_wide(Decoder& d, Reg to, Reg a, Reg b);
// Between a register and its parts of `width` bits, the lowest first.
std::vector<Reg> split_bits(Decoder& d, Reg whole, unsigned width, size_t count);
void join_bits(Decoder& d, Reg whole, const std::vector<Reg>& parts, unsigned width);
void warp_barrier(Decoder& d);
// A barrier whose BarrierMode says all.
void emit_fixed_barrier(Decoder& d, uint32_t mode);
// The new value from the old one and the operands, for words such as "add" and "f16x2". Null if they do not go
// together.
Scalar atomic_meaning(std::string_view operation, std::string_view type_word);
// Waits for all lanes of the warp.
void meet_whole_warp(Decoder& d, bool orders_memory);
Reg read_clock(Decoder& d, std::string_view name, unsigned bits);
void emit_load(Decoder& d, const Address& address, Type element, std::vector<Reg> to);
void emit_store(Decoder& d, const Address& address, Type element, std::vector<Reg> from);
// Takes the modifiers for memory order and scope, and notes them in the site.
void take_order(Decoder& d, Order unstated);
// Decodes a call of a function that the system supplies, if `name` is one.
bool call_builtin(Decoder& d, std::string_view name, const ptx::Operand* results, const ptx::Operand* arguments);

}  // namespace warpwise::engine
