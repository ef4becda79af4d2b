// The engine's own form of a kernel. An instruction decodes to a few nodes, and each node is laid out as one Op.
#pragma once

#include <any>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/code/kernel.hpp"
#include "engine/code/lanes.hpp"

namespace warpwise::engine {

class Block;
struct Op;
struct Warp;

// Runs one node for some lanes, and leaves the registers of the other lanes as they are.
using Handler = void (*)(const Op&, Warp&, LaneMask);
// The meaning of a rare instruction, or of an atomic, for one lane: from its inputs and the node's mode.
using Scalar = uint64_t (*)(const uint64_t* inputs, uint32_t mode);

using Reg = uint32_t;  // Index into Code::registers.

// A predicate is one LaneMask. Any other register is 32 cells side by side, of 4 bytes or, past 32 bits, of 8. The
// bits of a cell beyond the register's own are unspecified.
struct Register {
  enum class Home : uint8_t {
    kFunction,  // Shares its place with registers that are not live at the same time.
    kWarp,      // Has a place of its own in each warp.
    kBlock,     // The same for all of a block's threads and never written: a literal, a parameter, %ctaid.
  };
  uint16_t bits = 32;
  Home home = Home::kFunction;
  uint32_t place = 0;   // A byte offset; odd for kBlock, in the block's bank.
  uint32_t shadow = 0;  // Its index among the definedness shadows. Shadow 0 is always clean.

  uint32_t bytes() const { return bits == 1 ? sizeof(LaneMask) : kLanes * (bits > 32 ? 8 : 4); }
  // Many shadows share each bit, so sets of them can only tell that they have none in common.
  uint64_t shadow_bit() const { return uint64_t{shadow != 0} << shadow % 64; }
  uint64_t all_bits() const { return ~uint64_t{0} >> (64 - bits); }
};

// How unset bits get from a node's inputs to its outputs.
enum class Flow : uint8_t {
  kArithmetic,  // Any unset bit spoils the whole result.
  kUpward,      // It spoils its own bit and those above: integer addition.
  kProduct,     // The same, but a factor of zero spoils nothing.
  kAnd,
  kOr,
  kXor,
  kEquality,  // Of two integers: the result is set if the bits that are set decide it.
  kUnsignedOrder,
  kSignedOrder,
  kMoveBits,    // Bits are only moved, as the inputs in Node::steering say.
  kMoveValues,  // Whole values are moved, perhaps between lanes.
  kWholeWarp,   // Arithmetic on the inputs of all lanes.
  kMemory,      // The inputs in Node::steering must be set; the handler does the rest.
  kClean,       // The outputs are always set.
};

// How the rounding error of a node's result follows from its inputs and their errors.
enum class ErrorRule : uint8_t {
  kNone,  // The result counts as exact.
  kCopy,  // The same handler moves the errors.
  kAdd,
  kSubtract,
  kMultiply,
  kFusedMultiplyAdd,
  kDivide,
  kReciprocal,
  kRoot,
  kReciprocalRoot,
  kPowerOfTwo,
  kLogarithm,
  kNegate,
  kSelect,  // The result is one of the inputs, give or take its sign.
  kOpaque,  // Counts as exact, but may give birth to a NaN.
  kConvert,
  kConvertSigned,
  kConvertUnsigned,
  kLoad,
  kStore,
  kAtomicAdd,
  kShuffle,
};

// What the passes need to know of a node.
enum class Role : uint8_t { kCompute, kCopy, kScale, kLoad, kStore, kAtomic, kClock };

// How a basic block ends. For kCollective, the node's first input is its mask of members.
enum class Control : uint8_t { kNone, kJump, kBranch, kSwitch, kCall, kReturn, kExit, kBarrier, kCollective };

// The mode of a kBarrier node. Its inputs are the barrier's number, the thread count (0 for all) and a predicate.
enum BarrierMode : uint32_t {
  kBarrierAligned = 1,
  kBarrierArriveOnly = 2,
  kBarrierCount = 4,
  kBarrierAnd = 8,
  kBarrierOr = 16,
  kBarrierOfWarpgroup = 32,  // These two have no number and no count.
  kBarrierOfCluster = 64,
};

struct Node {
  Handler run = nullptr;
  Scalar scalar = nullptr;
  std::vector<Reg> outputs, inputs;
  uint32_t mode = 0;     // Private to its handler.
  std::any detail;       // For a handler that needs more than a mode.
  uint64_t shadows = 0;  // The `shadow_bit`s of its operands.
  uint32_t site = 0;
  Flow flow = Flow::kArithmetic;
  uint32_t steering = 0;  // A bit for each input that steers the others, such as a shift's amount.
  ErrorRule error = ErrorRule::kNone;
  Role role = Role::kCompute;
  Control control = Control::kNone;
  std::vector<uint32_t> targets;  // The steps that a jump, a branch or a switch goes to.
  bool inverts = false;           // Of a lanewise node that gives a predicate: it gives the opposite.

  // Of a call. An indirect one has an input in place of a callee.
  uint32_t callee = 0, caller_frame_bytes = 0;

  // Of a node that moves the rounding errors of a load or a store: how many values each lane has, and the size of the
  // floats that they are made of.
  uint8_t elements = 0, float_bytes = 0;

  // Of a memory access, whose first input is the address.
  Space space = Space::kGeneric;
  int64_t displacement = 0;
  ptx::Type element;
  uint32_t pointer = 0;  // Index into Code::pointers.
  bool wide_address = true, stores_errors = false;

  std::string text;  // What a refusal says.
};

// A node as it is run: all that a common handler reads, in one cache line.
struct alignas(64) Op {
  static constexpr size_t kOperands = 8;
  // A memory access with room to spare has its key in the AccessCache here: twice a number that it shares with the
  // accesses of like size through the same register, plus one for a 64-bit address.
  static constexpr size_t kCacheKey = kOperands - 1;

  Handler run;
  const Node* node;
  const Site* site;
  union {                  // The line has room for one of these, and no node has two.
    int64_t displacement;  // Node::displacement
    LaneMask inversion;    // All lanes if Node::inverts, and otherwise none.
    uint32_t elements;     // Node::elements
  };
  uint32_t at[kOperands];  // The places of the first operands: outputs, then inputs.
};

// What it says about a loop that it goes round again with no effect on memory.
enum class LoopKind : uint8_t {
  kWorks,  // Nothing: it computes.
  kPolls,  // It may be waiting for another thread.
  kWaits,  // It is waiting, and only another thread can end that.
};

// A basic block.
struct Step {
  const Op *begin = nullptr, *end = nullptr;  // With a control other than kJump, `end` is the node that has it.
  Control control = Control::kJump;
  LoopKind loop = LoopKind::kWorks;  // Of the loop that this step heads.
  uint32_t next = 0, taken = 0;
  uint32_t instructions = 0;
  bool plain_barrier = false;  // Barrier 0 for all threads, with no vote.
};

// A function. Its frame holds its results and parameters, then its local variables; a caller writes its arguments just
// past its own frame.
struct Routine {
  uint32_t entry = 0;
  uint32_t locals_begin = 0, frame_bytes = 0;
  std::vector<Reg> saved;  // If it can be active twice: one register for each place that it uses.
};

struct LocalObject {
  uint32_t begin = 0, size = 0;  // In its frame.
};

// A value that fills a kBlock or kWarp register.
struct Preset {
  enum class Kind : uint8_t { kLiteral, kParameter, kSignedParameter, kSpecial };
  Kind kind = Kind::kLiteral;
  Reg reg = 0;
  uint64_t value = 0;  // The literal, the parameter's offset, or the index of the special register.
  uint32_t bytes = 0;  // Of the parameter.
};

// Where an address may have come from.
struct Pointer {
  std::vector<uint32_t> parameters;  // Offsets of 8-byte parameters.
  std::vector<uint64_t> literals;
  bool unknown = false;     // Perhaps from anywhere.
  bool not_global = false;  // Perhaps from a shared or local variable.
  bool stored = false, updated = false;
  bool unguarded = false;  // Accessed weakly or with the scope of a block, or given a volatile store.
  bool cached = false;     // Loaded through the read-only path.
};

struct Code {
  // Whether control can get from one step to another.
  bool reaches(const Kernel& kernel, uint32_t from, uint32_t to) const;
  // Gives the register a new place and shadow.
  void place_in_warp(Register& reg);
  Op lay_out(const Node& node, const Site& site) const;

  std::vector<Register> registers;
  std::vector<Preset> presets;
  std::deque<Node> nodes;
  std::vector<Op> ops;
  std::vector<Step> steps;        // Parallel to Kernel::basic_blocks.
  std::vector<Routine> routines;  // The first is the kernel.
  std::map<uint64_t, uint32_t> routine_at;
  std::vector<LocalObject> local_objects{LocalObject{}};  // The first stands for the whole stack.
  std::vector<Pointer> pointers;
  // The steps that can run repeatedly, and through which a thread can learn what another block or the host has written.
  std::vector<uint32_t> listening_steps;
  uint32_t warp_bank_bytes = 0, block_bank_bytes = 0, shadows = 1, cache_keys = 0;
  uint32_t next_predicate = 0;  // Predicates share cache lines, sixteen to each.
  uint32_t stack_bytes = 0;     // Enough for each routine once.
  bool recursive = false, may_wait = false, uses_grid_workspace = false, indices_watched = false;
  bool uses_cluster_barrier = false;

  Reg frame = 0, carry = 0;
  // Stand-ins for each operand, as a predicate, a narrow and a wide register: one set to run a node on shadows, and
  // one for lanes that meet from different nodes.
  using Scratch = std::array<std::array<Reg, 3>, Op::kOperands>;
  Scratch shadow_scratch{}, meeting_scratch{};
  Reg stand_in(const Scratch& scratch, size_t operand, Reg like) const {
    const unsigned bits = registers[like].bits;
    return scratch[operand][bits == 1 ? 0 : bits <= 32 ? 1 : 2];
  }

  std::vector<std::shared_ptr<Block>> spare_blocks;  // Kept between launches, so that a small one allocates nothing.
};

}  // namespace warpwise::engine
