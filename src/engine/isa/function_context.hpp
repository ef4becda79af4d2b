// What an instruction may ask of the function that it stands in. decode/decode_function.hpp gives the answers.
#pragma once

#include <optional>
#include <string>

#include "engine/isa/code_builder.hpp"
#include "engine/isa/contraction.hpp"

namespace warpwise::engine {

struct Address {
  Reg base = 0;
  int64_t displacement = 0;
  Space space = Space::kGeneric;
};

class FunctionContext {
 public:
  FunctionContext(CodeBuilder& builder, const ptx::Module& module, const ptx::Function& source)
      : builder(builder), module(module), source(source) {}
  virtual ~FunctionContext() = default;

  virtual Reg reg(uint32_t index) = 0;
  virtual Reg upper_half(uint32_t index) = 0;  // Of a 128-bit register.
  // Of a kVariable or kSymbol operand.
  virtual Address address_of(const ptx::Operand& operand) = 0;
  // The offset among the kernel's parameters, if the operand names one.
  virtual std::optional<uint32_t> kernel_parameter(const ptx::Operand& operand) const = 0;
  virtual uint32_t block_of_label(uint32_t label) = 0;
  virtual uint32_t frame_bytes() const = 0;
  // The number of the routine, if the program defines a device function of that name.
  virtual std::optional<uint32_t> add_callee(const std::string& name) = 0;
  // Adds every function whose address is taken.
  virtual void add_indirect_callees() = 0;

  CodeBuilder& builder;
  const ptx::Module& module;
  const ptx::Function& source;
  Contraction contraction = find_contraction(module, source);
};

}  // namespace warpwise::engine
