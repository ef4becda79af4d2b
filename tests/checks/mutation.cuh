// What the mutants of test_mutants.py use.
#pragma once

#include <climits>
#include <cstdlib>
#include <initializer_list>

#include "case.cuh"

template <class Kernel>
Kernel chosen_mutant(std::initializer_list<Kernel> versions) {
  return versions.begin()[std::atoi(std::getenv("MUTANT")) % versions.size()];
}

// Stand-ins for atomics: a plain read, then a plain write.
template <class T>
__device__ T plainExch(T* address, T value) {
  const T old = *address;
  *address = value;
  return old;
}
template <class T>
__device__ T plainAdd(T* address, T value) {
  return plainExch(address, *address + value);
}
template <class T>
__device__ T plainMin(T* address, T value) {
  return plainExch(address, min(*address, value));
}
template <class T>
__device__ T plainCAS(T* address, T expected, T value) {
  return *address == expected ? plainExch(address, value) : *address;
}
