// The two functions of NVIDIA's device library by which Numba, and CUDA before release 11, synchronise a grid. That
// library is linked as machine code, so a program's PTX only declares them.
#pragma once

#include <vector>

#include "ptx/module.hpp"

namespace warpwise::engine {

// Adds a module that defines them, if one of these needs it.
void supply_grid_sync(std::vector<ptx::Module>& modules);

}  // namespace warpwise::engine
