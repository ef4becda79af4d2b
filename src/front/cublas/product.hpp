// The general matrix product, in any mix of types, on all cores.
#pragma once

#include "front/cublas/task.hpp"

namespace warpwise::cublas {

// The sums of one item of a batch: all rows and columns of op(A) op(B).
struct Product {
  // Takes one sum, with its row and column. Several threads may use it at once.
  using Finish = std::function<void(Index, Index, Value)>;

  Index m = 0, n = 0, k = 0, batch = 1;
  Type precision = kS;  // Of the sums: one of BLAS's four.
  Slot a = 0, b = 0;
  Op op_a = Op::kPlain, op_b = Op::kPlain;

  double operations() const { return (is_complex(precision) ? 8.0 : 2.0) * m * n * k * batch; }
  // C = alpha op(A) op(B) + beta C
  void accumulate(const Frame& frame, Slot alpha, Slot beta, Slot c) const;
  void compute(const Frame& frame, const std::function<Finish(Index item)>& finish_for) const;
};

// What a cublasComputeType_t, or a cudaDataType in its place, comes to.
struct Computation {
  // Throws if there is no such type.
  Computation(int compute_type, Type factors, Type result);

  bool supported = false;  // With these types of factors and result.
  Type precision = kS, scalars = kS;
  core::Arithmetic arithmetic = core::Arithmetic::kSingle;
};

}  // namespace warpwise::cublas
