// A call of a library such as cuBLAS, as a command: the memory that it uses, a native function, and a cost.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace warpwise::engine {
class Machine;
}

namespace warpwise::core {

struct Axis {
  uint64_t count = 1, stride_bytes = 0;
};

// The elements of one argument. Nothing between them is read, written or judged.
struct LibraryOperand {
  enum class Access : uint8_t {
    kRead,    // Every byte must be set.
    kWrite,   // Every byte becomes set.
    kUpdate,  // Both.
    kPeek,    // Read, but the bytes may be unset.
  };
  using Span = std::pair<uint64_t, uint64_t>;  // The first index, and one past the last.

  bool written() const { return access == Access::kWrite || access == Access::kUpdate; }

  std::string name;  // As the library's manual has it: "C".
  Access access = Access::kRead;
  uint64_t address = 0;  // Of the lowest element.
  uint64_t element_bytes = 1;
  std::vector<Axis> axes;  // In any order; elements may repeat. None for a single element.
  // For a triangle or a band, which has two axes: what part of the first is used at this index of the second.
  std::function<Span(uint64_t)> part;
};

// What the native function is given.
struct LibraryRun {
  template <class T>
  T* at(size_t operand) const {
    return static_cast<T*>(pointers[operand]);
  }
  unsigned threads() const;
  // Calls `body` with each number below `count`, on all of the engine's threads.
  void in_parallel(uint64_t count, const std::function<void(uint64_t)>& body) const;

  engine::Machine& machine;
  std::vector<void*> pointers;  // Where the host finds each operand's `address`; null if it has no elements.
};

enum class Arithmetic : uint8_t { kSingle, kDouble, kMatrix32, kMatrix16, kMatrix8 };

// Both functions run under the process's lock, maybe on another thread than the caller's, and must not call CUDA.
struct LibraryCall {
  std::vector<LibraryOperand> operands;
  // Optional. Gives the operands that depend on what the others hold, such as those in an array of pointers.
  std::function<std::vector<LibraryOperand>(const LibraryRun&)> further_operands;
  // Not called if an operand lies outside its memory.
  std::function<void(const LibraryRun&)> compute;
  // For the estimated time, along with the operands' bytes. A multiply-add counts as two.
  double operations = 0;
  Arithmetic arithmetic = Arithmetic::kSingle;
};

}  // namespace warpwise::core
