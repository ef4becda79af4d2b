// The whole kernel library, for nvcc and C++17 or later. docs/kernels.md describes each call.
#pragma once

#include "warpwise/accumulator.cuh"
#include "warpwise/collectives.cuh"
#include "warpwise/compact.cuh"
#include "warpwise/map.cuh"
#include "warpwise/range.cuh"
#include "warpwise/reduce.cuh"
#include "warpwise/scan.cuh"
#include "warpwise/warpwise.hpp"
