// What the mutants of test_mutants.py use.
#pragma once

#include <cuda_fp16.h>

#include <climits>
#include <cstdlib>
#include <initializer_list>

#include "case.cuh"

template <class Kernel>
Kernel chosen_mutant(std::initializer_list<Kernel> versions) {
  return versions.begin()[std::atoi(std::getenv("MUTANT")) % versions.size()];
}

// Stand-ins for atomics: a plain read, then a plain write. They are macros, so that they lie on their callers' lines.
#define PLAIN_UPDATE(address, ...) \
  ([&](auto* place) {              \
    const auto before = *place;    \
    __VA_ARGS__;                   \
    return before;                 \
  }(address))
#define plainExch(address, value) PLAIN_UPDATE(address, *place = value)
#define plainAdd(address, value) PLAIN_UPDATE(address, *place = before + value)
#define plainMin(address, value) PLAIN_UPDATE(address, *place = min(before, value))
#define plainCAS(address, expected, value) PLAIN_UPDATE(address, if (before == expected)* place = value)
