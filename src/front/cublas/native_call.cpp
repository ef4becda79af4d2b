#include "front/cublas/native_call.hpp"

#include <fmt/core.h>

namespace warpwise::cublas {

int narrow(Index value) {
  if (std::abs(value) > INT32_MAX) core::unsupported("a dimension of 2^31 or more");
  return static_cast<int>(value);
}

// An int begins with its lowest byte, so it serves as a letter.
NativeCall& NativeCall::letter(const char* name, int value, std::string_view letters) {
  require_choice(name, value, static_cast<int>(letters.size()));
  arguments_.emplace_back(int{letters[value]});
  return *this;
}

NativeCall& NativeCall::choice(Op op) {
  return letter("trans", static_cast<int>(op), is_complex(routine_.type) ? "NTC" : "NTT");
}
NativeCall& NativeCall::choice(Fill fill) { return letter("uplo", static_cast<int>(fill), "LU"); }
NativeCall& NativeCall::choice(Diagonal diagonal) { return letter("diag", static_cast<int>(diagonal), "NU"); }
NativeCall& NativeCall::choice(Side side) { return letter("side", static_cast<int>(side), "LR"); }

NativeCall& NativeCall::size(const char* name, Index value) {
  empty_ |= value == 0;
  return depth(name, value);
}

NativeCall& NativeCall::depth(const char* name, Index value) {
  require_at_least(name, value, 0);
  arguments_.emplace_back(narrow(value));
  return *this;
}

NativeCall& NativeCall::slot(Slot slot) {
  arguments_.emplace_back(slot);
  return *this;
}

NativeCall& NativeCall::alpha(In pointer, bool real) {
  const Type type = real ? real_part_of(routine_.type) : routine_.type;
  return empty_ ? *this : slot(routine_.alpha(routine_.scalar("alpha", pointer, type)));
}

NativeCall& NativeCall::beta(In pointer, bool real) {
  const Type type = real ? real_part_of(routine_.type) : routine_.type;
  return empty_ ? *this : slot(routine_.beta(routine_.scalar("beta", pointer, type)));
}

NativeCall& NativeCall::vector(const char* name, Role role, In pointer, Index n, Index step) {
  if (step == 0) core::misuse(core::Status::kInvalidValue, fmt::format("is given 0 as `inc{}`", name));
  slot(routine_.array({name, role, pointer, routine_.type, n, 1, step}));
  arguments_.emplace_back(narrow(step));
  return *this;
}

NativeCall& NativeCall::matrix(const Array& array) {
  slot(routine_.array(array));
  arguments_.emplace_back(narrow(array.column_step));
  return *this;
}

NativeCall& NativeCall::matrix(const char* name, Role role, In pointer, Index rows, Index columns, Index ld) {
  return matrix(column_major(name, role, pointer, routine_.type, rows, columns, ld));
}

NativeCall& NativeCall::half(const char* name, Role role, In pointer, Index n, Index ld, Fill fill, Diagonal diagonal) {
  return matrix(triangle(column_major(name, role, pointer, routine_.type, n, n, ld), fill, diagonal));
}

// Its columns all start at the same address, and each uses its own stretch from there.
NativeCall& NativeCall::packed(Role role, In pointer, Index n, Fill fill, Diagonal diagonal) {
  Array array{"AP", role, pointer, routine_.type, n * (n + 1) / 2, n};
  const uint64_t skipped = diagonal == Diagonal::kUnit ? 1 : 0;
  array.part = [=](uint64_t j) -> core::LibraryOperand::Span {
    if (fill == Fill::kUpper) return {j * (j + 1) / 2, (j + 1) * (j + 2) / 2 - skipped};
    const uint64_t first = j * (2 * n - j + 1) / 2;
    return {first + skipped, first + n - j};
  };
  return slot(routine_.array(array));
}

void NativeCall::run(double multiply_adds, Index batch, const std::function<void(const Frame&, Index)>& before) {
  if (empty_ || batch == 0) return;
  const auto compute = [=, arguments = arguments_, native = routine_.native](const Frame& frame) {
    for (Index item = 0; item < batch; ++item) {
      if (before) before(frame, item);
      std::array<const void*, 13> a{};
      std::ranges::transform(arguments, a.begin(), [&](const auto& argument) -> const void* {
        const Slot* slot = std::get_if<Slot>(&argument);
        return slot != nullptr ? static_cast<const void*>(frame.at(*slot, item)) : &std::get<int>(argument);
      });
      native(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
    }
  };
  routine_.submit((is_complex(routine_.type) ? 8 : 2) * multiply_adds * batch, arithmetic_of(routine_.type), compute);
}

}  // namespace warpwise::cublas
