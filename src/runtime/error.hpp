// How a call ends when it does not succeed. `serve` catches both exceptions.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "report/report.hpp"
#include "runtime/cuda_api.hpp"

namespace warpwise::runtime {

struct ApiError {
  cudaError_t code;
  std::optional<report::Finding> finding;  // Its message follows the name of the call.
};

// For an error that a right program may meet, or whose cause has been reported.
[[noreturn]] void fail(cudaError_t code);
// For an error that is the program's mistake. `what` follows the name of the call: "is given a null pointer".
[[noreturn]] void misuse(cudaError_t code, std::string what, std::string help = {});
// Ends the run with status 125. `what` follows the name of the call and "with": "a cluster of blocks".
[[noreturn]] void unsupported(const std::string& what);

inline void require(bool holds, const char* otherwise, cudaError_t code = cudaErrorInvalidValue) {
  if (!holds) misuse(code, otherwise);
}

// An argument that must not be null.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr, "is given a null pointer");
  return *pointer;
}

// Stores a result that the caller may have declined.
template <class T, class Value>
void offer(T* pointer, const Value& value) {
  if (pointer != nullptr) *pointer = value;
}

void require_flags(unsigned long long flags, unsigned long long known);
void require_device(int device);

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline void* pointer_to(uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace warpwise::runtime
