// As much of a machine instruction as its cost depends on, for compute capability 7.0 and later.
#pragma once

#include <cstdint>
#include <vector>

#include "perf/cubin.hpp"

namespace warpwise::perf::sass {

enum class Kind : uint8_t {
  kOther,  // It needs only an issue slot, as those of the uniform datapath do.
  kInteger,
  kSingle,
  kMultiply,
  kWideMultiply,
  kDouble,
  kWideConversion,
  kSpecial,
  kMatrix,
  kReadRegister,  // threadIdx and its kin.
  kConstant,
  kShuffle,
  kTexture,
  kGlobal,  // And generic accesses.
  kAsyncCopy,
  kAsyncWait,
  kShared,
  kSharedOther,  // Atomics and matrices.
  kLocalLoad,
  kLocalStore,
  kFence,
  kBarrier,
  kBranch,
  kCall,
  kReturn,
  kExit,
};

struct Instruction {
  uint16_t number = 0;  // Its opcode.
  Kind kind = Kind::kOther;
  bool is_guarded = false;
  uint8_t width = 0;    // In bytes, of a load or a store.
  uint32_t target = 0;  // The index of the instruction that a branch or a call goes to.

  // ptxas schedules by these. A result of varying latency raises a scoreboard, which its users wait for.
  uint8_t stall_cycles = 0;
  uint8_t raises = 0, waits_for = 0;  // A bit for each scoreboard.

  bool ends_stretch() const { return kind >= Kind::kBranch; }
};
inline constexpr unsigned kScoreboards = 6;

std::vector<Instruction> decode(const CompiledKernel& kernel);

}  // namespace warpwise::perf::sass
