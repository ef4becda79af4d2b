// What a kernel's mangled name tells.
#pragma once

#include <string>
#include <vector>

namespace warpwise::gpu {

struct Signature {
  std::string name;                     // With template arguments, without parameters or return type.
  std::vector<std::string> parameters;  // "float const*". Empty for an extern "C" kernel.
};

Signature signature_of(const std::string& symbol);

}  // namespace warpwise::gpu
