// What a mangled name tells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpwise::report {

struct Signature {
  std::string name;                     // With template arguments, without parameters or return type.
  std::vector<std::string> parameters;  // "float const*". Empty for an extern "C" function.
};

std::string demangle(const std::string& symbol);
Signature signature_of(const std::string& symbol);
// "scale" for the kernel "image::scale<float>".
std::string bare_name(std::string_view kernel);
// "tile" for the symbol of "scale(float*)::tile".
std::string variable_name(const std::string& symbol);

}  // namespace warpwise::report
