#include "engine/isa/code_builder.hpp"

#include <algorithm>

#include "engine/execute/special_registers.hpp"
#include "engine/memory/addresses.hpp"
#include "report/symbols.hpp"

namespace warpwise::engine {

CodeBuilder::CodeBuilder(Kernel& kernel, const MachineOptions& options)
    : kernel(kernel), code(*kernel.code), options(options) {
  code.pointers.push_back({.unknown = true});
  code.frame = fixed_register(64);
  code.carry = fixed_register(32);
}

Reg CodeBuilder::new_register(unsigned bits) {
  code.registers.push_back({static_cast<uint16_t>(bits)});
  return code.registers.size() - 1;
}

Reg CodeBuilder::fixed_register(unsigned bits) {
  const Reg reg = new_register(bits);
  code.registers[reg].home = Register::Home::kWarp;
  code.place_in_warp(code.registers[reg]);
  return reg;
}

Reg CodeBuilder::preset(Preset preset, unsigned bits) {
  const auto [entry, added] = presets_.try_emplace({preset.kind, preset.value, preset.bytes, bits});
  if (!added) return entry->second;
  const bool special = preset.kind == Preset::Kind::kSpecial;
  if (special && special_registers()[preset.value].varies == SpecialRegister::Varies::kByThread) {
    preset.reg = fixed_register(bits);
  } else {
    preset.reg = new_register(bits);
    Register& reg = code.registers[preset.reg];
    reg.home = Register::Home::kBlock;
    reg.place = code.block_bank_bytes | 1;
    code.block_bank_bytes += std::max(reg.bytes(), 64U);
  }
  code.uses_grid_workspace |= special && special_registers()[preset.value].name.starts_with("%envreg");
  if (preset.kind == Preset::Kind::kLiteral) literals_[preset.reg] = preset.value;
  code.presets.push_back(preset);
  return entry->second = preset.reg;
}

Reg CodeBuilder::constant(uint64_t value, unsigned bits) {
  return preset({.value = bits == 1 ? uint64_t{value != 0} : value & ~uint64_t{0} >> (64 - bits)}, bits);
}

std::optional<uint64_t> CodeBuilder::literal(Reg reg) const {
  const auto found = literals_.find(reg);
  return found != literals_.end() ? std::optional(found->second) : std::nullopt;
}

uint32_t CodeBuilder::shared_variable(const ptx::Variable& variable) {
  if (variable.size == 0) {
    dynamic_alignment_ = std::max({dynamic_alignment_, variable.alignment, 16U});
    return shared_address(kDynamicSharedSlot);
  }
  if (!shared_slots_.contains(&variable)) {
    const uint32_t slot = kDynamicSharedSlot + 1 + kernel.shared.size();
    if (slot == kSharedSlots) throw Unsupported("a kernel with more than 1000 shared variables");
    shared_slots_[&variable] = slot;
    const uint32_t offset = align_up(kernel.static_shared_bytes, variable.alignment);
    // Dynamic memory has the lowest tile addresses, so these go down from the top. Each is aligned for any swizzle.
    const auto size = static_cast<uint32_t>(variable.size);
    const uint32_t above = kernel.shared.empty() ? kTileAddresses : kernel.shared.back().tile_address;
    const uint32_t alignment = std::max(variable.alignment, std::clamp(std::bit_floor(size), 16U, 1024U));
    const uint32_t tile_address = (above - size) % kTileAddresses / alignment * alignment;
    kernel.shared.push_back({report::variable_name(variable.name), offset, size, tile_address});
    if (variable.name != kReservedSharedName) kernel.static_shared_bytes = offset + variable.size;
  }
  const uint32_t slot = shared_slots_[&variable];
  return shared_address(slot) + kernel.shared[slot - kDynamicSharedSlot - 1].tile_address;
}

void CodeBuilder::lay_out_shared_memory() {
  if (dynamic_alignment_ == 0) return;
  kernel.shared.push_back({{}, align_up(kernel.static_shared_bytes, dynamic_alignment_), 0});
}

}  // namespace warpwise::engine
