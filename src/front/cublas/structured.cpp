// Levels 2 and 3 apart from general products, and the rotations that need no vector: all that OpenBLAS takes as it is.
#include <cstring>

#include "front/cublas/native_call.hpp"

namespace warpwise::cublas {
namespace {

using enum Role;

// Column j of the array holds the rows from j - above to j + below of the matrix.
Array band(Routine& r, In a, Index m, Index n, Index below, Index above, Index lda, Role role = kFactor,
           Diagonal diagonal = {}) {
  Array array = column_major("A", role, a, r.type, below + above + 1, n, lda);
  array.part = [=](Index j) {
    Index first = std::max<Index>(above - j, 0), end = std::clamp<Index>(m + above - j, 0, below + above + 1);
    if (diagonal == Diagonal::kUnit) above == 0 ? ++first : --end;
    return core::LibraryOperand::Span(first, end);
  };
  return array;
}

Array half_band(Routine& r, In a, Index n, Index k, Index lda, Fill fill, Role role, Diagonal diagonal = {}) {
  return band(r, a, n, n, fill == Fill::kLower ? k : 0, fill == Fill::kLower ? 0 : k, lda, role, diagonal);
}

// Every product of a matrix and a vector ends in this way.
void add_to_vector(NativeCall& call, Index rows, Index columns, In x, Index incx, In beta, Out y, Index incy,
                   double multiply_adds) {
  call.vector("x", kFactor, x, columns, incx).beta(beta).vector("y", kAccumulator, y, rows, incy).run(multiply_adds);
}

void gbmv(Routine& r, Op op, Index m, Index n, Index kl, Index ku, In alpha, In a, Index lda, In x, Index incx, In beta,
          Out y, Index incy) {
  NativeCall call(r);
  call.choice(op).size("m", m).size("n", n).depth("kl", kl).depth("ku", ku).alpha(alpha);
  add_to_vector(call.matrix(band(r, a, m, n, kl, ku, lda)), op == Op::kPlain ? m : n, op == Op::kPlain ? n : m, x, incx,
                beta, y, incy, 1.0 * n * (kl + ku + 1));
}

void symv(Routine& r, Fill fill, Index n, In alpha, In a, Index lda, In x, Index incx, In beta, Out y, Index incy) {
  add_to_vector(NativeCall(r).choice(fill).size("n", n).alpha(alpha).half("A", kFactor, a, n, lda, fill), n, n, x, incx,
                beta, y, incy, 1.0 * n * n);
}

void sbmv(Routine& r, Fill fill, Index n, Index k, In alpha, In a, Index lda, In x, Index incx, In beta, Out y,
          Index incy) {
  NativeCall call(r);
  call.choice(fill).size("n", n).depth("k", k).alpha(alpha);
  add_to_vector(call.matrix(half_band(r, a, n, k, lda, fill, kFactor)), n, n, x, incx, beta, y, incy, 2.0 * n * k);
}

void spmv(Routine& r, Fill fill, Index n, In alpha, In a, In x, Index incx, In beta, Out y, Index incy) {
  add_to_vector(NativeCall(r).choice(fill).size("n", n).alpha(alpha).packed(kFactor, a, n, fill), n, n, x, incx, beta,
                y, incy, 1.0 * n * n);
}

// These three also solve.
void trmv(Routine& r, Fill fill, Op op, Diagonal diagonal, Index n, In a, Index lda, Out x, Index incx) {
  NativeCall call(r);
  call.choice(fill).choice(op).choice(diagonal).size("n", n).half("A", kInput, a, n, lda, fill, diagonal);
  call.vector("x", kUpdated, x, n, incx).run(0.5 * n * n);
}

void tbmv(Routine& r, Fill fill, Op op, Diagonal diagonal, Index n, Index k, In a, Index lda, Out x, Index incx) {
  NativeCall call(r);
  call.choice(fill).choice(op).choice(diagonal).size("n", n).depth("k", k);
  call.matrix(half_band(r, a, n, k, lda, fill, kInput, diagonal)).vector("x", kUpdated, x, n, incx).run(1.0 * n * k);
}

void tpmv(Routine& r, Fill fill, Op op, Diagonal diagonal, Index n, In a, Out x, Index incx) {
  NativeCall call(r);
  call.choice(fill).choice(op).choice(diagonal).size("n", n).packed(kInput, a, n, fill, diagonal);
  call.vector("x", kUpdated, x, n, incx).run(0.5 * n * n);
}

void ger(Routine& r, Index m, Index n, In alpha, In x, Index incx, In y, Index incy, Out a, Index lda) {
  NativeCall call(r);
  call.size("m", m).size("n", n).alpha(alpha).vector("x", kFactor, x, m, incx).vector("y", kFactor, y, n, incy);
  call.matrix("A", kUpdated, a, m, n, lda).run(1.0 * m * n);
}

template <bool kHermitian>
void syr(Routine& r, Fill fill, Index n, In alpha, In x, Index incx, Out a, Index lda) {
  NativeCall call(r);
  call.choice(fill).size("n", n).alpha(alpha, kHermitian).vector("x", kFactor, x, n, incx);
  call.half("A", kUpdated, a, n, lda, fill).run(0.5 * n * n);
}

void spr(Routine& r, Fill fill, Index n, In alpha, In x, Index incx, Out a) {
  NativeCall call(r);
  call.choice(fill).size("n", n).alpha(alpha, true).vector("x", kFactor, x, n, incx);
  call.packed(kUpdated, a, n, fill).run(0.5 * n * n);
}

void syr2(Routine& r, Fill fill, Index n, In alpha, In x, Index incx, In y, Index incy, Out a, Index lda) {
  NativeCall call(r);
  call.choice(fill).size("n", n).alpha(alpha).vector("x", kFactor, x, n, incx).vector("y", kFactor, y, n, incy);
  call.half("A", kUpdated, a, n, lda, fill).run(1.0 * n * n);
}

void spr2(Routine& r, Fill fill, Index n, In alpha, In x, Index incx, In y, Index incy, Out a) {
  NativeCall call(r);
  call.choice(fill).size("n", n).alpha(alpha).vector("x", kFactor, x, n, incx).vector("y", kFactor, y, n, incy);
  call.packed(kUpdated, a, n, fill).run(1.0 * n * n);
}

void symm(Routine& r, Side side, Fill fill, Index m, Index n, In alpha, In a, Index lda, In b, Index ldb, In beta,
          Out c, Index ldc) {
  const Index k = side == Side::kLeft ? m : n;
  NativeCall call(r);
  call.choice(side).choice(fill).size("m", m).size("n", n).alpha(alpha).half("A", kFactor, a, k, lda, fill);
  call.matrix("B", kFactor, b, m, n, ldb).beta(beta).matrix("C", kAccumulator, c, m, n, ldc).run(1.0 * m * n * k);
}

// Without a second factor it is syrk.
void update_rank(Routine& r, bool hermitian, Fill fill, Op op, Index n, Index k, In alpha, In a, Index lda,
                 std::optional<std::pair<In, Index>> b, In beta, Out c, Index ldc) {
  if (is_complex(r.type) && op != Op::kPlain && op <= Op::kAdjoint) op = hermitian ? Op::kAdjoint : Op::kTransposed;
  const Index rows = op == Op::kPlain ? n : k, columns = op == Op::kPlain ? k : n;
  NativeCall call(r);
  call.choice(fill).choice(op).size("n", n).depth("k", k).alpha(alpha, hermitian && !b);
  call.matrix("A", kFactor, a, rows, columns, lda);
  if (b) call.matrix("B", kFactor, b->first, rows, columns, b->second);
  call.beta(beta, hermitian).half("C", kAccumulator, c, n, ldc, fill).run((b ? 1 : 0.5) * n * n * k);
}

template <bool kHermitian>
void syrk(Routine& r, Fill fill, Op op, Index n, Index k, In alpha, In a, Index lda, In beta, Out c, Index ldc) {
  update_rank(r, kHermitian, fill, op, n, k, alpha, a, lda, std::nullopt, beta, c, ldc);
}

template <bool kHermitian>
void syr2k(Routine& r, Fill fill, Op op, Index n, Index k, In alpha, In a, Index lda, In b, Index ldb, In beta, Out c,
           Index ldc) {
  update_rank(r, kHermitian, fill, op, n, k, alpha, a, lda, std::pair(b, ldb), beta, c, ldc);
}

NativeCall with_triangle(Routine& r, Side side, Fill fill, Op op, Diagonal diagonal, Index m, Index n, In alpha, In a,
                         Index lda, const Batch& batch = {}) {
  const Index k = side == Side::kLeft ? m : n;
  NativeCall call(r);
  call.choice(side).choice(fill).choice(op).choice(diagonal).size("m", m).size("n", n).alpha(alpha);
  Array array = triangle(column_major("A", kFactor, a, r.type, k, k, lda), fill, diagonal);
  array.batch = batch;
  return call.matrix(array);
}

// cuBLAS's form leaves B as it is.
void trmm(Routine& r, Side side, Fill fill, Op op, Diagonal diagonal, Index m, Index n, In alpha, In a, Index lda, In b,
          Index ldb, Out c, Index ldc) {
  NativeCall call = with_triangle(r, side, fill, op, diagonal, m, n, alpha, a, lda);
  const Slot from = r.array(column_major("B", kFactor, b, r.type, m, n, ldb));
  const Slot to = r.array(column_major("C", kOutput, c, r.type, m, n, ldc));
  const auto copy = [=, size = size_of(r.type)](const Frame& frame, Index) {
    for (Index j = 0; j < n && frame.at(from) != nullptr; ++j)
      std::memmove(frame.at(to) + j * ldc * size, frame.at(from) + j * ldb * size, m * size);
  };
  call.slot(to).depth("ldc", ldc).run(0.5 * m * n * (side == Side::kLeft ? m : n), 1, copy);
}

void solve(Routine& r, Side side, Fill fill, Op op, Diagonal diagonal, Index m, Index n, In alpha, In a, Index lda,
           Out b, Index ldb, const Batch& batch) {
  NativeCall call = with_triangle(r, side, fill, op, diagonal, m, n, alpha, a, lda, batch);
  Array solution = column_major("B", kUpdated, b, r.type, m, n, ldb);
  solution.batch = batch;
  call.matrix(solution).run(0.5 * m * n * (side == Side::kLeft ? m : n), batch.count);
}

void trsm(Routine& r, Side side, Fill fill, Op op, Diagonal diagonal, Index m, Index n, In alpha, In a, Index lda,
          Out b, Index ldb) {
  solve(r, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb, {});
}

void trsm_batched(Routine& r, Side side, Fill fill, Op op, Diagonal diagonal, Index m, Index n, In alpha, In a,
                  Index lda, Out b, Index ldb, Index count) {
  require_at_least("batchCount", count, 0);
  solve(r, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb, {count, 0, true});
}

void rotg(Routine& r, Out a, Out b, Out c, Out s) {
  NativeCall call(r);
  call.slot(r.scalar("a", a, r.type, kUpdated)).slot(r.scalar("b", b, r.type, kUpdated));
  call.slot(r.scalar("c", c, real_part_of(r.type), kOutput)).slot(r.scalar("s", s, r.type, kOutput)).run(1);
}

constexpr Index kRotationParameters = 5;

void rotmg(Routine& r, Out d1, Out d2, Out x1, In y1, Out parameters) {
  NativeCall call(r);
  call.slot(r.scalar("d1", d1, r.type, kUpdated)).slot(r.scalar("d2", d2, r.type, kUpdated));
  call.slot(r.scalar("x1", x1, r.type, kUpdated)).slot(r.scalar("y1", y1, r.type));
  call.slot(r.scalar("param", parameters, r.type, kOutput, kRotationParameters)).run(1);
}

void rotm(Routine& r, Index n, Out x, Index incx, Out y, Index incy, In parameters) {
  if (n <= 0) return;
  NativeCall call(r);
  call.size("n", n).vector("x", kUpdated, x, n, incx).vector("y", kUpdated, y, n, incy);
  call.slot(r.scalar("param", parameters, r.type, kInput, kRotationParameters)).run(2.0 * n);
}

}  // namespace

#define WARPWISE_BLAS_REAL(name, body) WARPWISE_NATIVE_REAL(name##_v2, name, body)
#define WARPWISE_BLAS_COMPLEX(name, body) WARPWISE_NATIVE_COMPLEX(name##_v2, name, body)
#define WARPWISE_BLAS_ALL(name, body) WARPWISE_NATIVE_ALL(name##_v2, name, body)

WARPWISE_BLAS_ALL(rotg, rotg)
WARPWISE_BLAS_REAL(rotmg, rotmg)
WARPWISE_BLAS_REAL(rotm, rotm)

WARPWISE_BLAS_ALL(gbmv, gbmv)
WARPWISE_BLAS_ALL(symv, symv)
WARPWISE_BLAS_COMPLEX(hemv, symv)
WARPWISE_BLAS_REAL(sbmv, sbmv)
WARPWISE_BLAS_COMPLEX(hbmv, sbmv)
WARPWISE_BLAS_REAL(spmv, spmv)
WARPWISE_BLAS_COMPLEX(hpmv, spmv)
WARPWISE_BLAS_ALL(trmv, trmv)
WARPWISE_BLAS_ALL(trsv, trmv)
WARPWISE_BLAS_ALL(tbmv, tbmv)
WARPWISE_BLAS_ALL(tbsv, tbmv)
WARPWISE_BLAS_ALL(tpmv, tpmv)
WARPWISE_BLAS_ALL(tpsv, tpmv)
WARPWISE_BLAS_REAL(ger, ger)
WARPWISE_BLAS_COMPLEX(geru, ger)
WARPWISE_BLAS_COMPLEX(gerc, ger)
WARPWISE_BLAS_ALL(syr, syr<false>)
WARPWISE_BLAS_COMPLEX(her, syr<true>)
WARPWISE_BLAS_REAL(spr, spr)
WARPWISE_BLAS_COMPLEX(hpr, spr)
WARPWISE_BLAS_ALL(syr2, syr2)
WARPWISE_BLAS_COMPLEX(her2, syr2)
WARPWISE_BLAS_REAL(spr2, spr2)
WARPWISE_BLAS_COMPLEX(hpr2, spr2)
WARPWISE_BLAS_ALL(symm, symm)
WARPWISE_BLAS_COMPLEX(hemm, symm)
WARPWISE_BLAS_ALL(syrk, syrk<false>)
WARPWISE_BLAS_COMPLEX(herk, syrk<true>)
WARPWISE_BLAS_ALL(syr2k, syr2k<false>)
WARPWISE_BLAS_COMPLEX(her2k, syr2k<true>)
WARPWISE_BLAS_ALL(trmm, trmm)
WARPWISE_BLAS_ALL(trsm, trsm)
WARPWISE_NATIVE_ALL(trsmBatched, trsm, trsm_batched)

}  // namespace warpwise::cublas
