// What an instruction's entry uses to read its modifiers and operands, and to say what it does.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/code/code.hpp"
#include "engine/isa/function_context.hpp"
#include "engine/isa/lanewise.hpp"

namespace warpwise::engine {

using ptx::Type;

template <class T>
inline constexpr Type kTypeOf = std::is_same_v<T, bool>       ? Type{Type::Class::kPredicate, 1}
                                : std::is_floating_point_v<T> ? Type{Type::Class::kFloat, 8 * sizeof(T)}
                                : std::is_signed_v<T>         ? Type{Type::Class::kSigned, 8 * sizeof(T)}
                                                              : Type{Type::Class::kUnsigned, 8 * sizeof(T)};

class Decoder {
 public:
  Decoder(FunctionContext& function, const ptx::Instruction& instruction, uint32_t site);

  // Each modifier must be taken, or the instruction is refused.
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  std::optional<size_t> take_any(std::initializer_list<std::string_view> modifiers);
  void ignore_prefixed(std::string_view prefix);
  // The first type that is left, and how it is spelt: "f16x2" and "f32" are the same Type.
  std::string_view type_word() const;
  Type take_type();
  Space take_space();
  [[noreturn]] void refuse() const;

  size_t operand_count() const { return instruction.operands.size(); }
  const ptx::Operand& operand(size_t index) const;
  // Each gives a register whose cells fit the type, with conversions where PTX allows a wider one.
  Reg input(const ptx::Operand& operand, Type type);
  Reg output(const ptx::Operand& operand, Type type);
  Reg input(size_t index, Type type) { return input(operand(index), type); }
  Reg output(size_t index, Type type) { return output(operand(index), type); }
  // The elements of a vector or a pair, the halves of a 128-bit register, or a lone operand.
  std::vector<Reg> inputs(size_t index, Type type);
  std::vector<Reg> outputs(size_t index, Type type);
  Address address(size_t index, Space space);
  Reg constant(uint64_t value, unsigned bits);
  std::optional<uint64_t> literal(Reg reg) const;
  Reg temporary(unsigned bits);
  unsigned bits(Reg reg) const;
  Reg carry() const;

  // The reference holds until the next node is emitted.
  Node& emit(Handler run, std::vector<Reg> outputs, std::vector<Reg> inputs, Flow flow);
  Node& copy(Reg to, Reg from);
  // A memory access, whose first input is the address.
  Node& access(Handler run, Role role, const Address& address, std::vector<Reg> outputs, std::vector<Reg> values);
  // For a rare instruction: one shared handler calls `meaning` for each lane.
  Node& scalar(Scalar meaning, Reg output, std::vector<Reg> inputs, uint32_t mode = 0, Flow flow = Flow::kArithmetic);

  template <auto Body>
  Handler handler() const {
    return vectorised<Body>(path);
  }
  // For a common instruction: `Meaning` is a function of one thread's values, compiled for every vector path.
  template <auto Meaning>
  Node& lanewise(Reg output, std::vector<Reg> inputs, Flow flow = Flow::kArithmetic) {
    return emit(handler<Lanewise<Meaning>::run>(), {output}, std::move(inputs), flow);
  }
  // The same, on the instruction's own operands in order.
  template <auto Meaning>
  Node& lanewise(Flow flow = Flow::kArithmetic) {
    const auto types = [&]<class... T>(std::tuple<T...>*) {
      return bind(handler<Lanewise<Meaning>::run>(), {kTypeOf<typename Lanewise<Meaning>::Output>, kTypeOf<T>...},
                  flow);
    };
    return *types(static_cast<typename Lanewise<Meaning>::Inputs*>(nullptr));
  }

  // Calls `visit.operator()<T>()` for the T among `Types` that the PTX type names. Untyped bits count as unsigned.
  template <class... Types, class Visit>
  void dispatch(Type type, Visit visit) {
    if (type.kind == Type::Class::kBits) type.kind = Type::Class::kUnsigned;
    if (!((type == kTypeOf<Types> && (visit.template operator()<Types>(), true)) || ...)) refuse();
  }

  Site& site();
  // The instruction's nodes. Refuses it if a modifier is left.
  std::vector<Node> finish();

  FunctionContext& function;
  const ptx::Instruction& instruction;
  const VectorPath path;

 private:
  Node* bind(Handler run, std::initializer_list<Type> types, Flow flow);
  Reg literal_of(const ptx::Operand& operand, Type type);
  Reg resize(Reg reg, unsigned bits);

  uint32_t site_;
  std::vector<std::string_view> modifiers_;
  std::vector<Node> nodes_;
  struct Widening {
    Reg to, from;
    bool is_signed;
  };
  std::vector<Widening> widenings_;
};

}  // namespace warpwise::engine
