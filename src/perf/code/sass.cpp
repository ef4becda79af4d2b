// NVIDIA does not document the encoding. The numbers here are those that `nvdisasm -hex` prints beside each name. An
// opcode that is missing costs an issue slot and its stall, which is most of what any instruction costs.
#include "perf/code/sass.hpp"

#include <algorithm>
#include <cstring>

#include "perf/code/line_table.hpp"

namespace warpwise::perf::sass {
namespace {

Kind kind_of(unsigned opcode) {
  // clang-format off
  switch (opcode) {
    case 0x020: case 0x021: case 0x023:              // FMUL, FADD, FFMA
    case 0x030: case 0x031: case 0x032: case 0x035:  // HADD2, HFMA2, HMUL2, HFMA2.MMA
    case 0x036:                                      // VIADD
      return Kind::kSingle;
    case 0x024: case 0x026: return Kind::kMultiply;                               // IMAD, IDP
    case 0x025: case 0x027: return Kind::kWideMultiply;                           // IMAD.WIDE, IMAD.HI
    case 0x028: case 0x029: case 0x02a: case 0x02b: return Kind::kDouble;         // DMUL, DADD, DSETP, DFMA
    case 0x037: case 0x03c: case 0x03f: return Kind::kMatrix;                     // IMMA, HMMA, DMMA
    case 0x100: case 0x101: case 0x102: case 0x104: case 0x105:                   // FLO, BREV, FCHK, F2F, F2I
    case 0x106: case 0x107: case 0x108: case 0x109: return Kind::kSpecial;        // I2F, FRND, MUFU, POPC
    case 0x110: case 0x111: case 0x112: case 0x113: return Kind::kWideConversion; // F2F, F2I, I2F, FRND
    case 0x119: case 0x1c3: return Kind::kReadRegister;                           // S2R, S2UR
    case 0x182: return Kind::kConstant;                                           // LDC
    case 0x189: case 0x1a1: case 0x1c4: return Kind::kShuffle;                    // SHFL, MATCH, REDUX
    case 0x180: case 0x181: case 0x185: case 0x186:                               // LD, LDG, ST, STG
    case 0x18a: case 0x18b: case 0x1a2: case 0x1a3: case 0x1a8: case 0x1a9:       // ATOM, ATOMG
    case 0x18e: case 0x1a6: return Kind::kGlobal;                                 // RED
    case 0x1ae: return Kind::kAsyncCopy;                                          // LDGSTS
    case 0x11a: return Kind::kAsyncWait;                                          // DEPBAR
    case 0x184: case 0x188: return Kind::kShared;                                 // LDS, STS
    case 0x03b: case 0x18c: case 0x18d: return Kind::kSharedOther;                // LDSM, ATOMS
    case 0x183: return Kind::kLocalLoad;                                          // LDL
    case 0x187: return Kind::kLocalStore;                                         // STL
    case 0x192: return Kind::kFence;                                              // MEMBAR
    case 0x11d: return Kind::kBarrier;                                            // BAR
    case 0x147: case 0x149: return Kind::kBranch;                                 // BRA, BRX
    case 0x143: case 0x144: return Kind::kCall;                                   // CALL.ABS, CALL.REL
    case 0x150: return Kind::kReturn;                                             // RET
    case 0x14d: return Kind::kExit;                                               // EXIT
    default:
      return opcode >= 0x160 && opcode < 0x170 ? Kind::kTexture : opcode < 0x080 ? Kind::kInteger : Kind::kOther;
  }
  // clang-format on
}

constexpr unsigned kRelativeBranch = 0x147, kRelativeCall = 0x144, kAlways = 7;

// In bytes from the next instruction. From sm_90 on, the low bits lie apart from the others.
int64_t displacement(uint64_t low, uint32_t target) {
  const int64_t upper = static_cast<int64_t>(low) >> 34;
  return 4 * (target >= 90 ? upper * 256 + static_cast<int64_t>(low >> 16 & 0xFF) : upper);
}

}  // namespace

std::vector<Instruction> decode(const CompiledKernel& kernel) {
  std::vector<Instruction> instructions(kernel.text.size() / kInstructionBytes);
  for (size_t index = 0; index < instructions.size(); ++index) {
    uint64_t words[2];
    std::memcpy(words, &kernel.text[index * kInstructionBytes], sizeof words);
    const auto [low, high] = words;
    constexpr uint8_t kWidths[] = {1, 1, 2, 2, 4, 8, 16, 16};
    const unsigned opcode = low & 0x1FF, scoreboard = high >> 46 & 7;
    const bool is_relative = opcode == kRelativeBranch || opcode == kRelativeCall;
    const int64_t target = index + 1 + (is_relative ? displacement(low, kernel.target) / int{kInstructionBytes} : 0);
    instructions[index] = {.number = static_cast<uint16_t>(opcode),
                           .kind = kind_of(opcode),
                           .is_guarded = (low >> 12 & 0xF) != kAlways,
                           .width = kWidths[high >> 9 & 7],
                           .target = static_cast<uint32_t>(std::clamp<int64_t>(target, 0, instructions.size())),
                           .stall_cycles = static_cast<uint8_t>(high >> 41 & 0xF),
                           .raises = static_cast<uint8_t>(scoreboard < kScoreboards ? 1U << scoreboard : 0),
                           .waits_for = static_cast<uint8_t>(high >> 52 & 0x3F)};
  }
  return instructions;
}

}  // namespace warpwise::perf::sass
