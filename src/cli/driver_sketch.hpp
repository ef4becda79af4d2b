// A `main` for kernels that came without one.
//
// The kernels are found in the text, because the compiled file has neither the names of their parameters nor the
// templates that nothing instantiates. Macros are not expanded, so the result is only a start for the user to edit.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpwise::cli {

struct KernelParameter {
  std::string type;  // Without const, __restrict__ and the last `*`.
  std::string name;
  bool is_pointer = false;
};

struct KernelSignature {
  std::string name;
  std::vector<KernelParameter> template_parameters, parameters;
};

// The kernels that a source text defines.
std::vector<KernelSignature> find_kernels(std::string_view source);

// A program that includes the files and launches each kernel once.
std::string sketch_driver(const std::vector<std::string>& files, const std::vector<KernelSignature>& kernels);

}  // namespace warpwise::cli
