#include "engine/shadow/registers.hpp"

namespace warpwise::engine {

void UnsetRegisters::reset(uint32_t shadows) {
  if (any() || lanes_.size() != shadows) lanes_.assign(shadows, 0);
  values_.resize(shadows);
  spoiled_ = 0;
}

Unset UnsetRegisters::get(const Register& reg, unsigned lane) const {
  if (!has_lane(lanes(reg), lane)) return {};
  const Unset& unset = (*values_[reg.shadow])[lane];
  return {unset.bits & reg.all_bits(), unset.origin};
}

void UnsetRegisters::set(const Register& reg, unsigned lane, Unset unset) {
  unset.bits &= reg.all_bits();
  if (unset.bits == 0) return clear(reg, lane_bit(lane));
  if (!values_[reg.shadow]) values_[reg.shadow] = std::make_unique<std::array<Unset, kLanes>>();
  (*values_[reg.shadow])[lane] = unset;
  spoiled_ += lanes_[reg.shadow] == 0 ? 1 : 0;
  lanes_[reg.shadow] |= lane_bit(lane);
}

void UnsetRegisters::clear(const Register& reg, LaneMask lanes) {
  if (this->lanes(reg) == 0) return;
  lanes_[reg.shadow] &= ~lanes;
  spoiled_ -= lanes_[reg.shadow] == 0 ? 1 : 0;
}

Value Registers::get(Reg reg, unsigned lane) const { return {read(reg, lane), unset.get(code->registers[reg], lane)}; }

void Registers::put(Reg reg, unsigned lane, const Value& value) {
  write(reg, lane, value.bits);
  unset.set(code->registers[reg], lane, value.unset);
}

}  // namespace warpwise::engine
