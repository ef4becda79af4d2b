#include "engine/shadow/registers.hpp"

namespace warpwise::engine {

void UnsetRegisters::reset(uint32_t shadows) {
  if (!any() && lanes_.size() == shadows) return;
  lanes_.assign(shadows, 0);
  sharers_ = {};
  values_.resize(shadows);
  spoiled_ = 0;
}

Unset UnsetRegisters::get(const Register& reg, unsigned lane) const {
  if (!has_lane(lanes(reg), lane)) return {};
  const Unset& unset = (*values_[reg.shadow])[lane];
  return {unset.bits & reg.all_bits(), unset.origin};
}

bool UnsetRegisters::is_uniform(const Register& reg, LaneMask lanes) const {
  const LaneMask unset = this->lanes(reg) & lanes;
  if (unset != lanes) return unset == 0;
  const std::array<Unset, kLanes>& values = *values_[reg.shadow];
  const Unset first = values[first_lane(lanes)];
  for (unsigned lane : EachLane(lanes)) {
    if (values[lane] != first) return false;
  }
  return true;
}

void UnsetRegisters::set(const Register& reg, unsigned lane, Unset unset) {
  unset.bits &= reg.all_bits();
  if (unset.bits == 0) return clear(reg, lane_bit(lane));
  spoil(reg, lane_bit(lane))[lane] = unset;
}

std::array<Unset, kLanes>& UnsetRegisters::spoil(const Register& reg, LaneMask lanes) {
  if (!values_[reg.shadow]) values_[reg.shadow] = std::make_unique<std::array<Unset, kLanes>>();
  if (lanes_[reg.shadow] == 0) ++sharers_[reg.shadow % 64];
  spoiled_ |= reg.shadow_bit();
  lanes_[reg.shadow] |= lanes;
  return *values_[reg.shadow];
}

void UnsetRegisters::clear(const Register& reg, LaneMask lanes) {
  if (this->lanes(reg) == 0) return;
  lanes_[reg.shadow] &= ~lanes;
  if (lanes_[reg.shadow] == 0 && --sharers_[reg.shadow % 64] == 0) spoiled_ &= ~reg.shadow_bit();
}

void UnsetRegisters::fill(const Register& reg, LaneMask lanes, Unset unset) {
  unset.bits &= reg.all_bits();
  if (unset.bits == 0 || lanes == 0) return clear(reg, lanes);
  std::array<Unset, kLanes>& values = spoil(reg, lanes);
  if (lanes == kAllLanes) return values.fill(unset);
  for (unsigned lane : EachLane(lanes)) values[lane] = unset;
}

void UnsetRegisters::copy(const Register& to, const Register& from, LaneMask lanes) {
  const LaneMask unset = this->lanes(from) & lanes;
  clear(to, lanes & ~unset);
  if (unset == 0) return;
  std::array<Unset, kLanes>& values = spoil(to, unset);
  for (unsigned lane : EachLane(unset)) values[lane] = (*values_[from.shadow])[lane];
}

Value Registers::get(Reg reg, unsigned lane) const { return {read(reg, lane), unset.get(code->registers[reg], lane)}; }

void Registers::put(Reg reg, unsigned lane, const Value& value) {
  write(reg, lane, value.bits);
  unset.set(code->registers[reg], lane, value.unset);
}

}  // namespace warpwise::engine
