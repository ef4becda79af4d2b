// For clang-tidy: two functions of CUDA that Clang's own CUDA headers leave out.
#pragma once

template <class T>
__attribute__((device)) T __ldca(const T* from);
template <class T>
__attribute__((device)) void __stwb(T* to, T value);
