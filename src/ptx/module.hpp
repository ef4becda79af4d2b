// A PTX module as data. It holds every instruction that the grammar allows, whether or not the engine can run it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpwise::ptx {

enum class Space : uint8_t { kGeneric, kGlobal, kShared, kLocal, kConst, kParam };

struct Type {
  enum class Class : uint8_t { kBits, kUnsigned, kSigned, kFloat, kPredicate, kOpaque };
  Class kind = Class::kBits;
  uint16_t bits = 0;  // Of the whole value: 32 for f16x2, 1 for pred, 64 for texref.

  uint32_t bytes() const { return (bits + 7U) / 8; }
  bool operator==(const Type&) const = default;
};

// The type that a word such as "u32", "bf16x2" or "pred" names.
std::optional<Type> parse_type(std::string_view word);

// A source position. Following `inlined_at` gives the chain of calls that it was inlined through.
struct SourceLine {
  uint32_t file = 0;  // Key of Module::files.
  uint32_t line = 0;
  int32_t inlined_at = -1;  // Index into Module::lines.
};

struct Operand {
  enum class Kind : uint8_t {
    kRegister,  // `index` into Function::registers.
    kSpecial,   // `name`, such as "%tid.x". WARP_SZ is an integer.
    kInteger,   // `bits`, in two's complement.
    kFloat32,   // `bits`, from 0fXXXXXXXX.
    kFloat64,   // `bits`, from 0dXXXXXXXXXXXXXXXX or a decimal literal.
    kVariable,  // `index` into Function::variables, plus `offset`.
    kSymbol,    // `name` of a variable or function at module scope, plus `offset`.
    kLabel,     // `index` into Function::labels.
    kAddress,   // [elements[0] + offset]. Texture and surface forms have further elements.
    kVector,    // {elements}
    kList,      // (elements), the results or arguments of a call.
    kPair,      // elements[0]|elements[1]
    kSink,      // _
  };
  Kind kind = Kind::kSink;
  bool negated = false;  // !p, or -r in a video instruction.
  uint32_t index = 0;
  uint64_t bits = 0;
  int64_t offset = 0;
  std::string name;  // For a register, its selector if it has one: "b0", "h1".
  std::vector<Operand> elements;
};

struct Instruction {
  std::string opcode;                  // "ld"
  std::vector<std::string> modifiers;  // {"global", "v4", "f32"}, in source order; "shared::cta" is one.
  std::optional<Operand> guard;        // @p or @!p
  std::vector<Operand> operands;
  int32_t source = -1;  // Index into Module::lines.
  uint32_t ptx_line = 0;
  uint32_t used_bytes = ~0U;  // A bit per byte. nvcc widens some loads, and says here which bytes the source reads.

  std::string spelling() const;  // "ld.global.v4.f32"
};

// Eight bytes of an initialiser, or one byte of them, that hold the address of a variable or function.
struct Relocation {
  uint64_t offset = 0;
  std::string symbol;
  int64_t addend = 0;
  std::optional<uint8_t> byte;  // From the form 0xFF00(symbol): only this byte of the address is stored.
  bool generic = false;         // From generic(symbol). Otherwise the address is the one within the symbol's space.
};

enum class Linkage : uint8_t { kInternal, kVisible, kWeak, kExtern };

struct Variable {
  std::string name;
  Space space = Space::kGlobal;
  Linkage linkage = Linkage::kInternal;
  Type type;
  uint64_t size = 0;  // In bytes; 0 for an array of unstated length.
  uint32_t alignment = 1;
  bool managed = false;
  std::vector<uint8_t> initial;  // May be shorter than `size`; the rest is zero.
  std::vector<Relocation> relocations;
};

struct Label {
  std::string name;
  uint32_t instruction = 0;       // The index of the instruction after it, which may be the end of the body.
  std::vector<uint32_t> targets;  // For .branchtargets: indices into Function::labels.
};

// Names are resolved by the parser, so nested scopes are gone: each declaration has its own index.
struct Function {
  std::string name;
  bool is_kernel = false;
  bool defined = false;
  Linkage linkage = Linkage::kInternal;
  std::vector<Operand> parameters, results;  // Each a kVariable, or a kRegister for a .reg parameter.
  std::vector<Variable> variables;           // Parameters, results, call arguments, .local and .shared.
  std::vector<Type> registers;               // A vector register is one per component; its uses are kVector operands.
  std::vector<Label> labels;                 // Call prototypes and target lists are labels too.
  std::vector<Instruction> body;
  std::map<std::string, std::vector<uint32_t>> directives;  // "maxntid" -> {256, 1, 1}
};

struct Module {
  uint32_t version = 0;  // 90 for PTX ISA 9.0.
  uint32_t target = 0;   // 90 for sm_90 and sm_90a.
  bool debug = false;    // Compiled with -G.
  std::map<uint32_t, std::string> files;
  std::vector<SourceLine> lines;
  std::vector<Variable> variables;
  std::vector<Function> functions;  // One per name: a definition replaces its declaration, an alias copies its target.
};

}  // namespace warpwise::ptx
