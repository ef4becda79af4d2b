// Instruction forms: short pieces of PTX with typed inputs and outputs, read from the files in forms/.
//
//   NAME = text         Defines $NAME for the lines below.
//   (a|b)               One form for each choice. Choices may nest.
//   (T=a|b)             The same, and $T is the choice. With (T,U=a x|b y) the first word is written here.
//   (T,U:a x|b y)       Binds the names and writes nothing.
//   <f32   >f32         An input and an output register. `<f32:tame*4` is four inputs drawn from the mix `tame`.
//   ~ cases=64 ulp=2    Ends a line, and sets fields of Form.
//
// A line that ends in a backslash goes on. kernel.hpp lists the registers and memory that a form may use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "operands.hpp"

namespace warpwise::conformance {

struct Form {
  std::string text;  // With its choices made.
  std::string code;  // With %in0, %out0 and so on in place of the inputs and outputs.
  std::vector<Value> inputs, outputs;
  uint32_t cases = 1024;  // One thread each.
  uint32_t threads = 32;  // Per block.
  uint32_t cluster = 0;   // Blocks in each, if it has clusters.
  // An approximate result may be off by either of these.
  double ulp = 0, absolute = 0;

  bool is_exact() const { return ulp == 0 && absolute == 0; }
};

std::vector<Form> read_forms(const std::filesystem::path& file);

}  // namespace warpwise::conformance
