#include "front/cublas/task.hpp"

#include <fmt/core.h>

#include <cctype>
#include <cstring>

namespace warpwise::cublas {

using core::LibraryOperand;
using core::Status;

struct Argument {
  Array array;
  bool is_scalar = false;
  std::vector<std::byte> held;  // The value of a scalar that lies on the host.
  size_t operand = 0;           // Its first among those of the command.
};

struct Arguments {
  std::vector<Argument> list;
  std::optional<Slot> alpha, beta;
};

namespace {

bool is_written(Role role) { return role == Role::kOutput || role == Role::kUpdated || role == Role::kAccumulator; }

// Empty if the array is not used.
std::optional<LibraryOperand::Access> access_for(Role role, bool alpha_is_zero, bool beta_is_zero) {
  using enum LibraryOperand::Access;
  if ((role == Role::kFactor && alpha_is_zero) || (role == Role::kAddend && beta_is_zero)) return std::nullopt;
  if (role == Role::kOutput || (role == Role::kAccumulator && beta_is_zero)) return kWrite;
  return is_written(role) ? kUpdate : kRead;
}

// How far below the first item of a batch its lowest lies.
Index bytes_below(const Array& array) {
  return array.batch.stride < 0 ? (1 - array.batch.count) * array.batch.stride * size_of(array.type) : 0;
}

LibraryOperand operand_for(const Array& array, std::optional<LibraryOperand::Access> access) {
  if (!access) return {.axes = {{0}}};
  const uint64_t size = size_of(array.type);
  const auto axis = [&](Index count, Stride step) { return core::Axis{uint64_t(count), std::abs(step) * size}; };
  LibraryOperand operand{array.name,
                         *access,
                         core::address_of(array.pointer) - bytes_below(array),
                         size,
                         {axis(array.rows, array.row_step), axis(array.columns, array.column_step)},
                         array.part};
  if (!array.batch.of_pointers && array.batch.count != 1)
    operand.axes.push_back(axis(array.batch.count, array.batch.stride));
  return operand;
}

std::vector<LibraryOperand> array_operands(const Arguments& arguments, const core::LibraryRun& run,
                                           const std::vector<size_t>& pointer_arrays) {
  const auto is_zero = [&](std::optional<Slot> slot) { return slot && Frame(arguments, run).value(*slot) == 0.0; };
  std::vector<LibraryOperand> operands;
  auto pointers = pointer_arrays.begin();
  for (const Argument& argument : arguments.list) {
    if (argument.is_scalar) continue;
    const Array& array = argument.array;
    const LibraryOperand operand =
        operand_for(array, access_for(array.role, is_zero(arguments.alpha), is_zero(arguments.beta)));
    if (!array.batch.of_pointers) {
      operands.push_back(operand);
      continue;
    }
    const auto* addresses = run.at<const std::byte>(*pointers++);
    for (Index item = 0; item < array.batch.count; ++item) {
      operands.push_back(operand);
      operands.back().name = fmt::format("{}array[{}]", array.name, item);
      std::memcpy(&operands.back().address, addresses + item * sizeof(void*), sizeof(void*));
    }
  }
  return operands;
}

}  // namespace

void require_at_least(const char* name, Index value, Index least) {
  if (value < least)
    core::misuse(Status::kInvalidValue,
                 fmt::format("is given {} as `{}`, which must be at least {}", value, name, least));
}

void require_choice(const char* name, int value, int choices) {
  if (value < 0 || value >= choices)
    core::misuse(Status::kInvalidValue, fmt::format("is given {} as `{}`, which is none of its choices", value, name));
}

Array column_major(const char* name, Role role, const void* pointer, Type type, Index rows, Index columns, Index ld) {
  if (ld < std::max<Index>(rows, 1)) {
    core::misuse(Status::kInvalidValue,
                 fmt::format("is given {} as `ld{:c}`, but `{}` has {} rows", ld, std::tolower(name[0]), name, rows),
                 "cuBLAS stores a matrix by columns, and the leading dimension is the distance between two of them");
  }
  return {name, role, pointer, type, rows, columns, 1, ld};
}

Array triangle(Array square, Fill fill, Diagonal diagonal) {
  const uint64_t rows = square.rows, skipped = diagonal == Diagonal::kUnit ? 1 : 0;
  square.part = [=](uint64_t column) {
    return fill == Fill::kLower ? LibraryOperand::Span{column + skipped, rows}
                                : LibraryOperand::Span{0, column + 1 - skipped};
  };
  return square;
}

std::byte* Frame::at(Slot slot, Index item) const {
  const Argument& argument = arguments_.list[slot];
  const Array& array = argument.array;
  if (!argument.held.empty()) return const_cast<std::byte*>(argument.held.data());
  if (array.batch.of_pointers) return run.at<std::byte>(argument.operand + item);
  auto* lowest = run.at<std::byte>(argument.operand);
  return lowest != nullptr ? lowest + bytes_below(array) + item * array.batch.stride * size_of(array.type) : nullptr;
}

Matrix Frame::matrix(Slot slot, Index item, Op op) const {
  const Array& array = arguments_.list[slot].array;
  Matrix matrix{at(slot, item), array.type, array.row_step, array.column_step, op == Op::kAdjoint};
  if (matrix.data != nullptr && array.row_step < 0) matrix = matrix.from(1 - array.rows, 0);
  return op == Op::kPlain ? matrix : matrix.transposed();
}

Task::Task(core::Call& call, core::Handle stream, bool scalars_on_device)
    : call(call), stream_(stream), scalars_on_device_(scalars_on_device), arguments_(std::make_shared<Arguments>()) {}

Slot Task::scalar(const char* name, const void* pointer, Type type, Role role, Index count) {
  if (!scalars_on_device_ || pointer == nullptr) return host_scalar(name, pointer, type, role, count);
  const Slot slot = array({name, role, pointer, type, count});
  arguments_->list[slot].is_scalar = true;
  return slot;
}

Slot Task::host_scalar(const char* name, const void* pointer, Type type, Role role, Index count) {
  if (pointer == nullptr) core::misuse(Status::kInvalidValue, fmt::format("is given a null pointer as `{}`", name));
  const engine::Allocation* allocation = call.process.buffers.allocation_near(core::address_of(pointer));
  if (allocation != nullptr && !allocation->host_visible()) {
    throw core::ApiError{Status::kInvalidValue,
                         report::Finding{.kind = report::Kind::kDevicePointer,
                                         .message = fmt::format("needs `{}` on the host, but gets device memory", name),
                                         .help = "pass a host variable, or set the pointer mode to the device first"}};
  }
  Argument argument{{name, role, pointer, type, count}, true, std::vector<std::byte>(count * size_of(type))};
  if (role != Role::kOutput) std::memcpy(argument.held.data(), pointer, argument.held.size());
  arguments_->list.push_back(std::move(argument));
  return arguments_->list.size() - 1;
}

Slot Task::array(Array array) {
  size_of(array.type);
  arguments_->list.push_back({std::move(array)});
  return arguments_->list.size() - 1;
}

Slot Task::alpha(Slot slot) { return arguments_->alpha.emplace(slot); }
Slot Task::beta(Slot slot) { return arguments_->beta.emplace(slot); }

void Task::submit(double operations, core::Arithmetic arithmetic, std::function<void(const Frame&)> compute) {
  core::LibraryCall command{.operations = operations, .arithmetic = arithmetic};
  std::vector<size_t> pointer_arrays;
  std::vector<const Argument*> results;
  for (Argument& argument : arguments_->list) {
    const Array& array = argument.array;
    if (!argument.held.empty()) {
      if (is_written(array.role)) results.push_back(&argument);
    } else if (argument.is_scalar) {
      argument.operand = command.operands.size();
      command.operands.push_back(operand_for(array, access_for(array.role, false, false)));
    } else if (array.batch.of_pointers) {
      pointer_arrays.push_back(command.operands.size());
      command.operands.push_back({fmt::format("{}array", array.name),
                                  LibraryOperand::Access::kRead,
                                  core::address_of(array.pointer),
                                  sizeof(void*),
                                  {{uint64_t(array.batch.count), sizeof(void*)}}});
    }
  }
  size_t next = command.operands.size();
  for (Argument& argument : arguments_->list) {
    const Batch& batch = argument.array.batch;
    if (!argument.is_scalar) argument.operand = std::exchange(next, next + (batch.of_pointers ? batch.count : 1));
  }
  command.further_operands = [arguments = arguments_, pointer_arrays](const core::LibraryRun& run) {
    return array_operands(*arguments, run, pointer_arrays);
  };
  command.compute = [arguments = arguments_, compute = std::move(compute)](const core::LibraryRun& run) {
    compute(Frame(*arguments, run));
  };

  const auto stream = call.stream(stream_);
  if (!results.empty() && stream->capturing.capture) {
    stream->capturing.capture->invalidated = true;
    core::misuse(Status::kStreamCaptureUnsupported, "would wait for its result while its stream is being captured",
                 "set the pointer mode to the device, and keep the result there");
  }
  const core::Mark mark = core::submit(call, *stream, std::move(command), {}, !results.empty());
  if (results.empty()) return;
  call.process.scheduler.wait({&mark, 1}, stream->device.health, call.site());
  for (const Argument* result : results)
    std::memcpy(const_cast<void*>(result->array.pointer), result->held.data(), result->held.size());
}

core::Arithmetic arithmetic_of(Type type) {
  const Index size = size_of(real_part_of(type));
  using enum core::Arithmetic;
  return size == 8 ? kDouble : size == 4 ? kSingle : size == 2 ? kMatrix16 : kMatrix8;
}

int status_for(Status status) {
  enum : uint8_t { kSuccess = 0, kNotInitialized = 1, kInvalidValue = 7, kExecutionFailed = 13, kNotSupported = 15 };
  switch (status) {
    case Status::kSuccess:
      return kSuccess;
    case Status::kInitializationError:
    case Status::kInvalidResourceHandle:
      return kNotInitialized;
    case Status::kInvalidValue:
      return kInvalidValue;
    case Status::kNotSupported:
      return kNotSupported;
    default:
      return kExecutionFailed;
  }
}

}  // namespace warpwise::cublas
