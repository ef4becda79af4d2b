// Elements of any type that cuBLAS knows, read and written through one that holds them all.
#pragma once

#include <library_types.h>

#include <complex>
#include <cstddef>
#include <cstdint>

namespace warpwise::cublas {

using Type = cudaDataType;
using Value = std::complex<double>;

// An exported function's `Index` is an int, or 64 bits in its _64 form. Its `Stride` is always 64 bits.
using Index = long;
using Stride = long long;

inline constexpr Type kS = CUDA_R_32F, kD = CUDA_R_64F, kC = CUDA_C_32F, kZ = CUDA_C_64F;

// Throws for a type that we cannot read.
Index size_of(Type type);
bool is_complex(Type type);
Type real_part_of(Type type);

Value load(Type type, const void* elements, Index index = 0);
void store(Type type, void* elements, Index index, Value value);

// Steps count elements, and may be negative.
struct Matrix {
  Value get(Index row, Index column = 0) const {
    const Value value = load(type, data, row * row_step + column * column_step);
    return conjugate ? std::conj(value) : value;
  }
  void set(Index row, Index column, Value value) const {
    store(type, data, row * row_step + column * column_step, value);
  }
  Matrix from(Index row, Index column) const {
    Matrix part = *this;
    part.data += (row * row_step + column * column_step) * size_of(type);
    return part;
  }
  Matrix transposed() const { return {data, type, column_step, row_step, conjugate}; }

  std::byte* data = nullptr;  // Of the first row and column. Null if the call does not use the matrix.
  Type type = kS;
  Index row_step = 1, column_step = 0;
  bool conjugate = false;
};

}  // namespace warpwise::cublas
