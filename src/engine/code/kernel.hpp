// A decoded kernel as observers see it: its instructions, basic blocks and variables, with every function it can call.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/shape.hpp"
#include "engine/code/facts.hpp"
#include "ptx/module.hpp"
#include "report/finding.hpp"

namespace warpwise::engine {

using ptx::Space;

// The unit of the hardware that an instruction keeps busy.
enum class Cost : uint8_t {
  kFree,  // Gone from machine code: copies, parameter loads, casts of addresses.
  kInteger,
  kIntegerWide,  // 64-bit, so two or more machine instructions.
  kIntegerDivide,
  kFloat,
  kFloatDivide,  // Correctly rounded division, reciprocal and root.
  kDouble,
  kDoubleDivide,
  kSpecialFunction,
  kConvert,
  kMemory,
  kAtomic,
  kTexture,
  kShuffle,  // And the other warp collectives.
  kBarrier,
  kFence,
  kBranch,
  kMatrix,
};

enum class AccessKind : uint8_t { kLoad, kStore, kAtomic };
enum class Order : uint8_t { kWeak, kVolatile, kRelaxed, kAcquire, kRelease, kAcquireRelease };
enum class Scope : uint8_t { kBlock, kCluster, kDevice, kSystem };
// An instruction's part in asynchronous work.
enum class Async : uint8_t {
  kNone,
  kCopy,  // cp.async
  kBulkCopy,
  kTensorCopy,
  kRemoteStore,  // st.async, red.async
  kProduct,      // wgmma
  kProductFence,
  kCommit,
  kWait,
  kBarrier,  // mbarrier
};

// One PTX instruction.
struct Site {
  uint32_t index = 0;  // In Kernel::sites.
  uint32_t basic_block = 0;
  const ptx::Module* module = nullptr;
  const ptx::Function* function = nullptr;
  const ptx::Instruction* instruction = nullptr;
  Cost cost = Cost::kFree;
  Async async = Async::kNone;

  // Of a memory access or a fence.
  Order order = Order::kWeak;
  Scope scope = Scope::kBlock;
  bool counts = false;           // An atomic that adds or increments, as for a ticket.
  bool compares = false;         // A compare-and-swap.
  bool steered_by_data = false;  // Its address, or whether it runs, follows from loaded data or from an atomic.
  // Of a load or an atomic: whether anything reads its result, and whether that may decide a branch.
  bool result_is_read = false, decides_branch = false;
  // As `steered_by_data`, but for any instruction, for the way that a branch goes, and also if the data is one count.
  bool follows_data = false;

  // The lines of the user's own source that it comes from, innermost first; empty inside a library's function.
  std::vector<report::Location> user_lines() const;
  bool has_user_line = false;
  // Whether it was written in a header of the toolkit, inlined or not. Without lines, only the functions of CUB and
  // Thrust can be told, by their names.
  bool in_library() const;

  Facts facts;
};

// The blocks of a function are in topological order, back edges aside, with each loop's blocks together.
struct BasicBlock {
  uint32_t first_site = 0, site_count = 0;
  std::vector<uint32_t> successors;
};

struct Parameter {
  uint32_t offset = 0, size = 0;
};

struct SharedVariable {
  std::string name;           // As in the source; empty for dynamic shared memory.
  uint32_t offset = 0;        // Where hardware would put it in the block's shared memory.
  uint32_t size = 0;          // 0 for dynamic shared memory, which comes last.
  uint32_t tile_address = 0;  // The low bits of its address, which are all that a matrix descriptor holds.
};

// The driver reserves shared memory in each block, and cooperative groups keep the barriers of their large tiles in
// the part that this special register points to. It is a shared variable of that name, which starts as zeros and does
// not count towards the kernel's own.
inline constexpr std::string_view kReservedSharedName = "%reserved_smem_offset_1";
inline constexpr uint32_t kReservedSharedBytes = 288;

struct Code;

struct Kernel {
  Kernel();
  ~Kernel();

  std::string name;                          // Demangled, without parameters or return type.
  std::vector<std::string> parameter_types;  // "float const*". Empty for an extern "C" kernel.
  const ptx::Module* module = nullptr;
  const ptx::Function* entry = nullptr;
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  std::vector<SharedVariable> shared;
  uint32_t static_shared_bytes = 0, local_bytes = 0;
  uint32_t live_registers = 0;  // The most 32-bit registers live at once in the PTX: an estimate of the machine's.
  std::vector<Site> sites;
  std::vector<BasicBlock> basic_blocks;  // The first is the entry.
  std::unique_ptr<Code> code;            // The engine's own form.
};

// The shape of cluster that the kernel was compiled for, if any.
std::optional<device::Dim3> required_cluster(const ptx::Function& entry);

// Whether the instruction is at the head of a loop that only another thread can end.
bool waits_at(const Kernel& kernel, const Site& site);
bool waits_anywhere(const Kernel& kernel);

}  // namespace warpwise::engine
