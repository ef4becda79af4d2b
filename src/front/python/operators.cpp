// A framework's own operators, which Python computes on the host. The core sees each as a library call.
#include "front/python/findings.hpp"
#include "front/python/script.hpp"

using namespace warpwise;
using namespace warpwise::core;
using python::serve;

namespace {

// For each name: the access, the address, the size of an element, the number of axes, and each axis' count and stride
// in elements.
std::vector<LibraryOperand> read_operands(std::string_view names, const uint64_t* numbers) {
  std::vector<LibraryOperand> operands;
  while (!names.empty()) {
    const size_t length = std::min(names.find(' '), names.size());
    LibraryOperand& operand = operands.emplace_back(LibraryOperand{
        std::string(names.substr(0, length)), static_cast<LibraryOperand::Access>(numbers[0]), numbers[1]});
    names.remove_prefix(std::min(length + 1, names.size()));
    operand.element_bytes = numbers[2];
    const uint64_t axes = numbers[3];
    numbers += 4;
    for (uint64_t axis = 0; axis < axes; ++axis)
      operand.axes.push_back({numbers[axis], numbers[axes + axis] * operand.element_bytes});
    numbers += 2 * axes;
  }
  return operands;
}

}  // namespace

WARPWISE_EXPORT const char* warpwise_name_operator(const char* name) { return python::operator_named(name); }

// Returns once an operator in this stream may compute, or says that it is to be captured instead.
WARPWISE_EXPORT int warpwise_await_turn(void* handle, bool* captured) {
  return serve(python::kQuery, [&](Call& call) {
    const auto stream = call.stream(handle);
    *captured = stream->capturing.capture != nullptr;
    const Marks earlier = stream->predecessors();
    if (!*captured && !std::ranges::all_of(earlier, [](const Mark& mark) { return mark->reached; }))
      call.process.scheduler.wait(earlier, stream->device.health, call.site());
  });
}

// `name` is from warpwise_name_operator, and `names` has those of the operands with spaces between them. Without
// `compute`, the operator has computed its results already, and only its accesses remain to be judged. `compute` runs
// under the core's lock, and must not call CUDA.
WARPWISE_EXPORT int warpwise_submit_operator(const char* name, void* stream, const char* names, const uint64_t* numbers,
                                             double operations, Arithmetic arithmetic, void (*compute)()) {
  if (compute != nullptr) python::expect_callbacks();
  LibraryCall command{.operands = read_operands(names, numbers), .operations = operations, .arithmetic = arithmetic};
  command.compute = [compute](const LibraryRun& /*run*/) {
    if (compute != nullptr) compute();
  };
  return serve(name, [&](Call& call) { submit(call, stream, std::move(command)); });
}
