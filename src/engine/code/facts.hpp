// What the decoder has read from an instruction, so that nothing after it looks at the instruction's text.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/module.hpp"

namespace warpwise::engine {

enum class Operation : uint8_t {
  kUnknown,  // The engine does not have it.
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyAdd,  // mad
  kFusedMultiplyAdd,
  kWithCarry,   // addc, subc, madc
  kMultiply24,  // mul24, mad24
  kDivide,
  kRemainder,
  kAbsolute,
  kNegate,
  kMinimum,
  kMaximum,
  kCopySign,
  kReciprocal,
  kRoot,
  kReciprocalRoot,
  kSine,
  kCosine,
  kLogarithm,
  kPowerOfTwo,
  kTanh,
  kDotProduct,  // dp4a, dp2a
  kVideo,       // sad, and vadd with its kin
  kAnd,
  kOr,
  kXor,
  kNot,
  kLogic,  // lop3, cnot
  kShiftLeft,
  kShiftRight,
  kFunnelShift,
  kBitField,      // bfe, bfi, szext, bmsk
  kPermuteBits,   // prmt, brev
  kCountBits,     // popc, clz, bfind, fns
  kCompare,       // setp, set, testp
  kSelect,        // selp
  kSelectBySign,  // slct
  kConvert,
  kMove,
  kCastAddress,  // cvta
  kTestSpace,
  kLoad,  // ld, ldu
  kStore,
  kAtomic,     // atom, red
  kAsyncCopy,  // cp
  kHint,       // prefetch, prefetchu, applypriority, discard, createpolicy, pmevent
  kTexture,    // tex, tld4, txq
  kSurface,    // suld, sust, suq
  kMma,
  kWmma,
  kLoadMatrix,
  kStoreMatrix,
  kTransposeMatrix,
  kShuffle,
  kVote,  // vote, elect, activemask
  kMatch,
  kWarpReduce,
  kBarrier,        // bar, barrier
  kMemoryBarrier,  // mbarrier
  kFence,          // fence, membar
  kSleep,
  kGridDependency,
  kBranch,
  kSwitch,  // brx
  kCall,
  kReturn,
  kExit,
  kTrap,  // trap, brkpt
  kWgmma,
  kTensorMap,
  kMapAddress,  // mapa, getctarank
};

// To publish another, add it here and its spellings to decode/read_facts.cpp.
enum class Modifier : uint8_t {
  // The spaces that it names. An access through a generic address names none, and a copy names two.
  kGlobal,
  kShared,
  kLocal,
  kConst,
  kParam,

  kReadOnlyPath,    // .nc
  kFlushToZero,     // .ftz
  kSaturate,        // .sat
  kApproximate,     // .approx, .full
  kRoundToNearest,  // .rn, which also keeps a product from being fused with a sum
  kRoundToInteger,  // .rni, .rzi, .rmi, .rpi
  kWide,            // mul.wide, mad.wide
  kHigh,            // mul.hi, mad.hi
  kExchange,        // atom.exch
  kButterfly,       // shfl.bfly
  kSparse,          // mma.sp
  kWarp,            // bar.warp
  kReduce,          // bar.red
  kLoad,            // wmma.load
  kStore,           // wmma.store
  kWait,            // griddepcontrol.wait, mbarrier.try_wait, mbarrier.test_wait
  kHalf,            // One of its types is .f16 or .f16x2.
  kBfloat,          // .bf16, .bf16x2
};

struct Facts {
  bool has(Modifier modifier) const { return (modifiers >> static_cast<unsigned>(modifier) & 1) != 0; }
  template <class... Operations>
  bool is(Operations... operations) const {
    return ((operation == operations) || ...);
  }

  Operation operation = Operation::kUnknown;
  uint8_t elements = 1;  // 4 for .v4
  // The last type that it names, which is that of its inputs, and the first, which differs for a conversion.
  ptx::Type type, result_type;
  uint32_t modifiers = 0;  // A bit for each Modifier.
  struct {
    uint16_t m = 0, n = 0, k = 0;
  } matrix;  // From a modifier such as m16n8k16.
  // Indices into the registers of its function. A guard is the first input.
  std::vector<uint32_t> inputs, outputs;
};

}  // namespace warpwise::engine
