// Finds the multiplications that ptxas fuses with an addition or subtraction.
//
// nvcc leaves many such pairs in the PTX, a * b - c among them, and a fused pair rounds once where two instructions
// round twice. These rules were read from the machine code of ptxas 13.0 for sm_90:
//  - Neither instruction states a rounding, both have the same type and .ftz, and the code is not built with -G.
//  - Every use of the product is such a sum in the same basic block, perhaps through a copy or a negation.
//  - Products with one use go first. Of two in one sum, that with fewer uses wins, or else the left. The other is then
//    computed, and later sums use it as it is.
// What ptxas does after unrolling or inlining on its own is not modelled.
#pragma once

#include <array>
#include <map>

#include "engine/code/code.hpp"
#include "ptx/module.hpp"

namespace warpwise::engine {

struct Contraction {
  struct Product {
    bool is_read = false;          // By something other than a fused sum.
    bool factors_change = false;   // Before its last use.
    std::array<Reg, 2> factors{};  // Left here by the multiplication's entry for those of the sums.
  };
  struct Sum {
    const ptx::Instruction* product = nullptr;
    size_t operand = 0;  // The one that the product replaces.
    bool negated = false;
  };

  std::map<const ptx::Instruction*, Product> products;
  std::map<const ptx::Instruction*, Sum> sums;
};

Contraction find_contraction(const ptx::Module& module, const ptx::Function& function);

}  // namespace warpwise::engine
