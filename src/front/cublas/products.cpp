// The forms of gemm, and the routines that come down to it.
#include "front/cublas/native_call.hpp"
#include "front/cublas/product.hpp"

namespace warpwise::cublas {
namespace {

// One matrix of a product, as the program gives it.
struct Given {
  In pointer;
  Type type;
  Index ld;
  Stride stride = 0;
};

struct Gemm {
  Op op_a, op_b;
  Index m, n, k;
  In alpha;
  Given a, b;
  In beta;
  Given c;
  int compute_type;
  Index count = 1;
  bool of_pointers = false;
};

Computation computation_for(const Routine& r, int compute_type, Type a, Type b, Type c) {
  Computation computation(compute_type, a, c);
  if (!computation.supported || a != b) {
    core::misuse(core::Status::kNotSupported, "is given types of matrices and of computation that do not go together",
                 "cuBLAS's manual lists the combinations under cublasGemmEx");
  }
  constexpr int kTf32Mode = 3;
  if (computation.arithmetic == core::Arithmetic::kSingle && (r.session.math_mode & kTf32Mode) == kTf32Mode)
    computation.arithmetic = core::Arithmetic::kMatrix32;
  return computation;
}

void accumulate(Routine& r, const Product& product, const Computation& computation, In alpha, In beta, Slot c) {
  if (product.m == 0 || product.n == 0 || product.batch == 0) return;
  narrow(product.k);
  const Slot by_sum = r.alpha(r.scalar("alpha", alpha, computation.scalars));
  const Slot by_c = r.beta(r.scalar("beta", beta, computation.scalars));
  r.submit(product.operations(), computation.arithmetic,
           [=](const Frame& frame) { product.accumulate(frame, by_sum, by_c, c); });
}

void multiply(Routine& r, const Gemm& g) {
  require_choice("transa", static_cast<int>(g.op_a), 3);
  require_choice("transb", static_cast<int>(g.op_b), 3);
  for (const auto& [name, size] : {std::pair("m", g.m), {"n", g.n}, {"k", g.k}, {"batchCount", g.count}})
    require_at_least(name, size, 0);
  const auto add = [&](const char* name, Role role, const Given& given, Op op, Index rows, Index columns) {
    if (op != Op::kPlain) std::swap(rows, columns);
    Array array = column_major(name, role, given.pointer, given.type, rows, columns, given.ld);
    array.batch = {g.count, given.stride, g.of_pointers};
    return r.array(array);
  };
  const Slot a = add("A", Role::kFactor, g.a, g.op_a, g.m, g.k), b = add("B", Role::kFactor, g.b, g.op_b, g.k, g.n);
  const Slot c = add("C", Role::kAccumulator, g.c, Op::kPlain, g.m, g.n);
  const Computation computation = computation_for(r, g.compute_type, g.a.type, g.b.type, g.c.type);
  core::require(computation.scalars != CUDA_R_32I || (g.a.ld | g.b.ld) % 4 == 0,
                "multiplies integers, so `lda` and `ldb` must be multiples of 4", core::Status::kNotSupported);
  accumulate(r, {g.m, g.n, g.k, g.count, computation.precision, a, b, g.op_a, g.op_b}, computation, g.alpha, g.beta, c);
}

void gemm_mixed(Routine& r, Op op_a, Op op_b, Index m, Index n, Index k, In alpha, In a, Type a_type, Index lda, In b,
                Type b_type, Index ldb, In beta, Out c, Type c_type, Index ldc, int compute_type) {
  multiply(r, {op_a, op_b, m, n, k, alpha, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, compute_type});
}

void gemm_typed(Routine& r, Op op_a, Op op_b, Index m, Index n, Index k, In alpha, In a, Type a_type, Index lda, In b,
                Type b_type, Index ldb, In beta, Out c, Type c_type, Index ldc) {
  gemm_mixed(r, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc, r.type);
}

void gemm(Routine& r, Op op_a, Op op_b, Index m, Index n, Index k, In alpha, In a, Index lda, In b, Index ldb, In beta,
          Out c, Index ldc) {
  gemm_typed(r, op_a, op_b, m, n, k, alpha, a, r.type, lda, b, r.type, ldb, beta, c, r.type, ldc);
}

void gemm_batched_mixed(Routine& r, Op op_a, Op op_b, Index m, Index n, Index k, In alpha, In a, Type a_type, Index lda,
                        In b, Type b_type, Index ldb, In beta, Out c, Type c_type, Index ldc, Index count,
                        int compute_type) {
  const Given as{a, a_type, lda}, bs{b, b_type, ldb}, cs{c, c_type, ldc};
  multiply(r, {op_a, op_b, m, n, k, alpha, as, bs, beta, cs, compute_type, count, true});
}

void gemm_batched(Routine& r, Op op_a, Op op_b, Index m, Index n, Index k, In alpha, In a, Index lda, In b, Index ldb,
                  In beta, Out c, Index ldc, Index count) {
  gemm_batched_mixed(r, op_a, op_b, m, n, k, alpha, a, r.type, lda, b, r.type, ldb, beta, c, r.type, ldc, count,
                     r.type);
}

void gemm_strided_mixed(Routine& r, Op op_a, Op op_b, Index m, Index n, Index k, In alpha, In a, Type a_type, Index lda,
                        Stride a_stride, In b, Type b_type, Index ldb, Stride b_stride, In beta, Out c, Type c_type,
                        Index ldc, Stride c_stride, Index count, int compute_type) {
  const Given as{a, a_type, lda, a_stride}, bs{b, b_type, ldb, b_stride}, cs{c, c_type, ldc, c_stride};
  multiply(r, {op_a, op_b, m, n, k, alpha, as, bs, beta, cs, compute_type, count});
}

void gemm_strided(Routine& r, Op op_a, Op op_b, Index m, Index n, Index k, In alpha, In a, Index lda, Stride a_stride,
                  In b, Index ldb, Stride b_stride, In beta, Out c, Index ldc, Stride c_stride, Index count) {
  gemm_strided_mixed(r, op_a, op_b, m, n, k, alpha, a, r.type, lda, a_stride, b, r.type, ldb, b_stride, beta, c, r.type,
                     ldc, c_stride, count, r.type);
}

// `ld` is a vector's increment. Halves are summed as floats.
void multiply_vectors(Routine& r, Op op, Index m, Index n, In alpha, Given a, Given x, In beta, Given y, Batch batch) {
  require_choice("trans", static_cast<int>(op), 3);
  for (const auto& [name, size] : {std::pair("m", m), {"n", n}, {"batchCount", batch.count}})
    require_at_least(name, size, 0);
  if (y.ld == 0)  // cuBLAS lets it pass.
    return r.call.report({.kind = report::Kind::kApiMisuse, .message = "is given 0 as `incy`"});
  const auto add = [&](Array array, Stride stride) {
    array.batch = {batch.count, stride, batch.of_pointers};
    return r.array(array);
  };
  const Index rows = op == Op::kPlain ? m : n, depth = op == Op::kPlain ? n : m;
  const Slot matrix = add(column_major("A", Role::kFactor, a.pointer, a.type, m, n, a.ld), a.stride);
  const Slot from = add({"x", Role::kFactor, x.pointer, x.type, depth, 1, x.ld}, x.stride);
  const Slot to = add({"y", Role::kAccumulator, y.pointer, y.type, rows, 1, y.ld}, y.stride);
  const Computation computation(size_of(a.type) == 2 ? kS : a.type, a.type, y.type);
  if (depth > 0)
    accumulate(r, {rows, 1, depth, batch.count, computation.precision, matrix, from, op}, computation, alpha, beta, to);
}

void gemv(Routine& r, Op op, Index m, Index n, In alpha, In a, Index lda, In x, Index incx, In beta, Out y,
          Index incy) {
  multiply_vectors(r, op, m, n, alpha, {a, r.type, lda}, {x, r.type, incx}, beta, {y, r.type, incy}, {});
}

template <bool kFloatResult>
void gemv_batched(Routine& r, Op op, Index m, Index n, In alpha, In a, Index lda, In x, Index incx, In beta, Out y,
                  Index incy, Index count) {
  multiply_vectors(r, op, m, n, alpha, {a, r.type, lda}, {x, r.type, incx}, beta, {y, kFloatResult ? kS : r.type, incy},
                   {count, 0, true});
}

template <bool kFloatResult>
void gemv_strided(Routine& r, Op op, Index m, Index n, In alpha, In a, Index lda, Stride a_stride, In x, Index incx,
                  Stride x_stride, In beta, Out y, Index incy, Stride y_stride, Index count) {
  multiply_vectors(r, op, m, n, alpha, {a, r.type, lda, a_stride}, {x, r.type, incx, x_stride}, beta,
                   {y, kFloatResult ? kS : r.type, incy, y_stride}, {count});
}

// One triangle of a product.
template <bool kHermitian>
void syrkx(Routine& r, Fill fill, Op op, Index n, Index k, In alpha, In a, Index lda, In b, Index ldb, In beta, Out c,
           Index ldc) {
  NativeCall(r).choice(fill).choice(op).size("n", n).depth("k", k);
  const bool plain = op == Op::kPlain;
  const Op flipped = kHermitian ? Op::kAdjoint : Op::kTransposed;
  Product product{n, n, k, 1, r.type};
  product.a = r.array(column_major("A", Role::kFactor, a, r.type, plain ? n : k, plain ? k : n, lda));
  product.b = r.array(column_major("B", Role::kFactor, b, r.type, plain ? n : k, plain ? k : n, ldb));
  (plain ? product.op_b : product.op_a) = flipped;
  const Slot half = r.array(triangle(column_major("C", Role::kAccumulator, c, r.type, n, n, ldc), fill));
  if (n == 0) return;
  const Slot by_sum = r.alpha(r.scalar("alpha", alpha, r.type));
  const Slot by_c = r.beta(r.scalar("beta", beta, kHermitian ? real_part_of(r.type) : r.type));
  r.submit(product.operations() / 2, arithmetic_of(r.type), [=](const Frame& frame) {
    product.compute(frame, [&](Index) {
      return [=, result = frame.matrix(half), alpha = frame.value(by_sum), beta = frame.value(by_c)](Index i, Index j,
                                                                                                     Value sum) {
        if (fill == Fill::kLower ? i < j : i > j) return;
        const Value value = alpha * sum + (beta != 0.0 ? beta * result.get(i, j) : 0);
        result.set(i, j, kHermitian && i == j ? value.real() : value);
      };
    });
  });
}

}  // namespace

WARPWISE_ALL(gemm_v2, gemm)
WARPWISE_COMPLEX(gemm3m, gemm)
WARPWISE_ROUTINE(Hgemm, gemm, CUDA_R_16F)
WARPWISE_ROUTINE(SgemmEx, gemm_typed, kS)
WARPWISE_ROUTINE(CgemmEx, gemm_typed, kC)
WARPWISE_ROUTINE(Cgemm3mEx, gemm_typed, kC)
WARPWISE_ROUTINE(GemmEx, gemm_mixed)
WARPWISE_ALL(gemmBatched, gemm_batched)
WARPWISE_ROUTINE(Cgemm3mBatched, gemm_batched, kC)
WARPWISE_ROUTINE(HgemmBatched, gemm_batched, CUDA_R_16F)
WARPWISE_ROUTINE(GemmBatchedEx, gemm_batched_mixed)
WARPWISE_ALL(gemmStridedBatched, gemm_strided)
WARPWISE_ROUTINE(Cgemm3mStridedBatched, gemm_strided, kC)
WARPWISE_ROUTINE(HgemmStridedBatched, gemm_strided, CUDA_R_16F)
WARPWISE_ROUTINE(GemmStridedBatchedEx, gemm_strided_mixed)

#define WARPWISE_GEMV(name, same, to_floats)         \
  WARPWISE_ALL(name, same)                           \
  WARPWISE_ROUTINE(HSH##name, same, CUDA_R_16F)      \
  WARPWISE_ROUTINE(HSS##name, to_floats, CUDA_R_16F) \
  WARPWISE_ROUTINE(TST##name, same, CUDA_R_16BF)     \
  WARPWISE_ROUTINE(TSS##name, to_floats, CUDA_R_16BF)
WARPWISE_ALL(gemv_v2, gemv)
WARPWISE_GEMV(gemvBatched, gemv_batched<false>, gemv_batched<true>)
WARPWISE_GEMV(gemvStridedBatched, gemv_strided<false>, gemv_strided<true>)

WARPWISE_ALL(syrkx, syrkx<false>)
WARPWISE_COMPLEX(herkx, syrkx<true>)

}  // namespace warpwise::cublas
