// Values of 16 bits, alone or in pairs. Instructions on them are put together from those on 32 bits, one element at a
// time, so they need few handlers of their own and an unset element never spoils its neighbour.
#pragma once

#include <functional>

#include "engine/isa/decoder.hpp"
#include "engine/isa/float_format.hpp"

namespace warpwise::engine {

std::vector<Reg> split_halves(Decoder& d, Reg whole);
void join_halves(Decoder& d, Reg whole, Reg low, Reg high);

// Calls `emit(to, inputs)` with these registers, or for each half of them if there are two elements.
void for_each_element(Decoder& d, unsigned elements, Reg to, const std::vector<Reg>& inputs,
                      const std::function<void(Reg, std::vector<Reg>)>& emit);

// From f16 or bf16 to f32, which is exact, and back to the nearest. Both leave f32 and f64 as they are.
Reg widen(Decoder& d, FloatFormat format, Reg from);
void narrow(Decoder& d, FloatFormat format, Reg to, Reg from);

// What .ftz does to a value. It leaves doubles alone.
Reg flush_subnormals(Decoder& d, FloatFormat format, Reg from);

}  // namespace warpwise::engine
