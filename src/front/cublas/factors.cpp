// LU factors of batches of small matrices, and what is solved with them.
#include "front/cublas/routine.hpp"

namespace warpwise::cublas {
namespace {

Slot batch_of(Routine& r, const char* name, Role role, In pointers, Index rows, Index columns, Index ld, Index count) {
  require_at_least("n", rows, 0);
  require_at_least("batchSize", count, 0);
  Array array = column_major(name, role, pointers, r.type, rows, columns, ld);
  array.batch = {count, 0, true};
  return r.array(array);
}

// Without an array there is no pivoting.
Slot pivots_of(Routine& r, Role role, In pivots, Index n, Index count) {
  return r.array({"P", role, pivots, CUDA_R_32I, pivots != nullptr ? n : 0, 1, 1, 0, {count, n}});
}

void swap_rows(const Matrix& matrix, Index columns, Index first, Index second) {
  for (Index j = 0; j < columns; ++j) {
    const Value value = matrix.get(first, j);
    matrix.set(first, j, matrix.get(second, j));
    matrix.set(second, j, value);
  }
}

// The position, from 1, of the first zero on the diagonal; 0 if there is none.
double first_zero(const Matrix& factors, Index n) {
  for (Index k = 0; k < n; ++k) {
    if (factors.get(k, k) == 0.0) return static_cast<double>(k + 1);
  }
  return 0;
}

void factorise(const Matrix& a, Index n, const Matrix& pivots) {
  const auto size = [&](Index i, Index j) { return std::abs(a.get(i, j)); };
  for (Index k = 0; k < n; ++k) {
    if (pivots.data != nullptr) {
      Index best = k;
      for (Index i = k + 1; i < n; ++i) best = size(i, k) > size(best, k) ? i : best;
      pivots.set(k, 0, static_cast<double>(best + 1));
      swap_rows(a, n, k, best);
    }
    if (a.get(k, k) == 0.0) continue;
    for (Index i = k + 1; i < n; ++i) a.set(i, k, a.get(i, k) / a.get(k, k));
    for (Index j = k + 1; j < n; ++j) {
      for (Index i = k + 1; i < n; ++i) a.set(i, j, a.get(i, j) - a.get(i, k) * a.get(k, j));
    }
  }
}

// `factors` is op(LU), whose unit diagonal belongs to the upper triangle if it is transposed.
void substitute(const Matrix& factors, bool transposed, Index n, const Matrix& pivots, const Matrix& b, Index columns) {
  const auto exchange = [&](Index k) {
    if (pivots.data != nullptr)
      swap_rows(b, columns, k, std::clamp<Index>(std::lround(pivots.get(k).real()), 1, n) - 1);
  };
  const auto eliminate = [&](Index i, Index first, Index end, bool divides) {
    for (Index j = 0; j < columns; ++j) {
      Value value = b.get(i, j);
      for (Index k = first; k < end; ++k) value -= factors.get(i, k) * b.get(k, j);
      b.set(i, j, divides ? value / factors.get(i, i) : value);
    }
  };
  for (Index k = 0; k < n && !transposed; ++k) exchange(k);
  for (Index i = 0; i < n; ++i) eliminate(i, 0, i, transposed);
  for (Index i = n - 1; i >= 0; --i) eliminate(i, i + 1, n, !transposed);
  for (Index k = n - 1; k >= 0 && transposed; --k) exchange(k);
}

template <class Body>
void for_items(Routine& r, Index n, Index count, Body body) {
  if (n == 0 || count == 0) return;
  r.submit(1.0 * n * n * n * count, arithmetic_of(r.type),
           [=](const Frame& frame) { frame.run.in_parallel(count, [&](Index item) { body(frame, item); }); });
}

void getrf(Routine& r, Index n, Out a, Index lda, Out p, Out info, Index count) {
  const Slot matrix = batch_of(r, "A", Role::kUpdated, a, n, n, lda, count);
  const Slot pivots = pivots_of(r, Role::kOutput, p, n, count);
  const Slot zeros = r.array({"info", Role::kOutput, info, CUDA_R_32I, info != nullptr || p != nullptr ? count : 0});
  for_items(r, n, count, [=](const Frame& frame, Index item) {
    factorise(frame.matrix(matrix, item), n, frame.matrix(pivots, item));
    if (frame.at(zeros) != nullptr) frame.matrix(zeros).set(item, 0, first_zero(frame.matrix(matrix, item), n));
  });
}

void getrs(Routine& r, Op op, Index n, Index columns, In a, Index lda, In p, Out b, Index ldb, int* info, Index count) {
  require_choice("trans", static_cast<int>(op), 3);
  require_at_least("nrhs", columns, 0);
  const Slot factors = batch_of(r, "A", Role::kInput, a, n, n, lda, count);
  const Slot pivots = pivots_of(r, Role::kInput, p, n, count);
  const Slot solution = batch_of(r, "B", Role::kUpdated, b, n, columns, ldb, count);
  core::given(info) = 0;
  for_items(r, n, count, [=](const Frame& frame, Index item) {
    substitute(frame.matrix(factors, item, op), op != Op::kPlain, n, frame.matrix(pivots, item),
               frame.matrix(solution, item), columns);
  });
}

void getri(Routine& r, Index n, In a, Index lda, In p, Out c, Index ldc, Out info, Index count) {
  const Slot factors = batch_of(r, "A", Role::kInput, a, n, n, lda, count);
  const Slot pivots = pivots_of(r, Role::kInput, p, n, count);
  const Slot inverses = batch_of(r, "C", Role::kOutput, c, n, n, ldc, count);
  const Slot zeros = r.array({"info", Role::kOutput, info, CUDA_R_32I, count});
  for_items(r, n, count, [=](const Frame& frame, Index item) {
    const Matrix inverse = frame.matrix(inverses, item);
    for (Index i = 0; i < n * n; ++i) inverse.set(i % n, i / n, i % n == i / n ? 1 : 0);
    substitute(frame.matrix(factors, item), false, n, frame.matrix(pivots, item), inverse, n);
    frame.matrix(zeros).set(item, 0, first_zero(frame.matrix(factors, item), n));
  });
}

}  // namespace

WARPWISE_ALL(getrfBatched, getrf)
WARPWISE_ALL(getrsBatched, getrs)
WARPWISE_ALL(getriBatched, getri)

}  // namespace warpwise::cublas
