// From the arguments of one call of cuBLAS to a library call of the core.
//
// What a call reads may depend on device memory: on whether `beta` is 0, or on an array of pointers. So scalars and
// such arrays are the command's first operands, and the matrices follow once those can be read.
#pragma once

#include <optional>

#include "front/common/library.hpp"
#include "front/cublas/numbers.hpp"

namespace warpwise::cublas {

// These have the values of cuBLAS's own enums.
enum class Op : int { kPlain, kTransposed, kAdjoint };
enum class Fill : int { kLower, kUpper };
enum class Diagonal : int { kGiven, kUnit };
enum class Side : int { kLeft, kRight };

// What a cublasHandle_t names.
struct Session : core::Handled {
  static constexpr const char* kNoun = "a cuBLAS handle";

  using Handled::Handled;

  core::Handle stream;
  int pointer_mode = 0, math_mode = 0, atomics_mode = 0, multiprocessors = 0, emulation_strategy = 0;
};

enum class Role : uint8_t {
  kInput,
  kOutput,
  kUpdated,
  kFactor,       // An input unless alpha is 0.
  kAddend,       // An input unless beta is 0.
  kAccumulator,  // An output, and an input too unless beta is 0.
};

struct Batch {
  Index count = 1;
  Stride stride = 0;
  bool of_pointers = false;  // The argument is an array of pointers, and there is no stride.
};

// A vector or a matrix among the arguments.
struct Array {
  const char* name = "";
  Role role = Role::kInput;
  const void* pointer = nullptr;  // To the lowest element.
  Type type = kS;
  Index rows = 0, columns = 1, row_step = 1, column_step = 0;
  Batch batch;
  decltype(core::LibraryOperand::part) part;
};

// These throw what cuBLAS would refuse.
void require_at_least(const char* name, Index value, Index least);
void require_choice(const char* name, int value, int choices);
Array column_major(const char* name, Role role, const void* pointer, Type type, Index rows, Index columns, Index ld);
// Only this half of a square matrix is used.
Array triangle(Array square, Fill fill, Diagonal diagonal = Diagonal::kGiven);

using Slot = size_t;  // Names one argument.
struct Arguments;

// The arguments when the call runs.
class Frame {
 public:
  Frame(const Arguments& arguments, const core::LibraryRun& run) : run(run), arguments_(arguments) {}

  // The lowest element, or null if the call does not use the argument.
  std::byte* at(Slot slot, Index item = 0) const;
  Matrix matrix(Slot slot, Index item = 0, Op op = Op::kPlain) const;
  Value value(Slot slot) const { return matrix(slot).get(0); }

  const core::LibraryRun& run;

 private:
  const Arguments& arguments_;
};

class Task {
 public:
  Task(core::Call& call, core::Handle stream, bool scalars_on_device);

  // Lies where the pointer mode says. If the host is to get it, `submit` waits.
  Slot scalar(const char* name, const void* pointer, Type type, Role role = Role::kInput, Index count = 1);
  Slot host_scalar(const char* name, const void* pointer, Type type, Role role = Role::kInput, Index count = 1);
  Slot array(Array array);
  // Names the scalars that decide about the roles.
  Slot alpha(Slot slot);
  Slot beta(Slot slot);
  void submit(double operations, core::Arithmetic arithmetic, std::function<void(const Frame&)> compute);

  core::Call& call;

 private:
  const core::Handle stream_;
  const bool scalars_on_device_;
  const std::shared_ptr<Arguments> arguments_;
};

core::Arithmetic arithmetic_of(Type type);
// The cublasStatus_t.
int status_for(core::Status status);

template <class Body>
int serve(const Body& body, const char* name = __builtin_FUNCTION()) {
  return status_for(front::serve_library(name, body));
}

}  // namespace warpwise::cublas
