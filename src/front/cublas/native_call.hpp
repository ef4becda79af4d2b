// A routine whose arguments OpenBLAS takes as they are. Each is named once, which checks it and passes it on.
#pragma once

#include <variant>

#include "front/cublas/routine.hpp"

namespace warpwise::cublas {

// Throws if OpenBLAS cannot take the number.
int narrow(Index value);

class NativeCall {
 public:
  explicit NativeCall(Routine& routine) : routine_(routine) {}

  NativeCall& choice(Op op);
  NativeCall& choice(Fill fill);
  NativeCall& choice(Diagonal diagonal);
  NativeCall& choice(Side side);
  // If a size is 0 the call does nothing. That is not so for a depth.
  NativeCall& size(const char* name, Index value);
  NativeCall& depth(const char* name, Index value);
  NativeCall& slot(Slot slot);
  NativeCall& alpha(In pointer, bool real = false);
  NativeCall& beta(In pointer, bool real = false);
  // These pass the increment or the leading dimension too.
  NativeCall& vector(const char* name, Role role, In pointer, Index n, Index step);
  NativeCall& matrix(const Array& array);
  NativeCall& matrix(const char* name, Role role, In pointer, Index rows, Index columns, Index ld);
  NativeCall& half(const char* name, Role role, In pointer, Index n, Index ld, Fill fill, Diagonal diagonal = {});
  NativeCall& packed(Role role, In pointer, Index n, Fill fill, Diagonal diagonal = {});

  // `before` runs first, for each item of the batch.
  void run(double multiply_adds, Index batch = 1, const std::function<void(const Frame&, Index)>& before = {});

 private:
  NativeCall& letter(const char* name, int value, std::string_view letters);

  Routine& routine_;
  std::vector<std::variant<int, Slot>> arguments_;
  bool empty_ = false;
};

}  // namespace warpwise::cublas
