// The kernel around a form. It is the same on a GPU and on the engine, and gives one thread to each case.
//
// A form may use:
//   %r0-7, %rd0-3, %p0-3, %q0-1     scratch registers of 32, 64, 1 and 128 bits
//   %lane, %thread                  its place in the warp and in the block
//   %global, %shared, %local        the address of the thread's own cell of noise in that space
//   %global_tile, %shared_tile      the address of the block's first cell
//   table, triple                   a constant array and a function
//   tensor_map                      128 bytes of global memory
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "form.hpp"

namespace warpwise::conformance {

// The source line that the form's own instructions have.
inline constexpr uint32_t kFormLine = 1;

// Each form becomes the kernel kernel_name(index), whose one parameter is the address of its buffer.
std::string make_module(std::span<const Form> forms);
std::string kernel_name(size_t index);

// The buffer before the launch: the outputs, the inputs, then the cells.
std::vector<uint64_t> make_buffer(const Form& form);
inline size_t output_words(const Form& form) { return form.outputs.size() * form.cases; }

}  // namespace warpwise::conformance
