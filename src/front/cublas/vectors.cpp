// Level 1, and the routines that take a matrix element by element. Their Ex forms mix types, which no BLAS does, so
// they are loops over `Value`.
#include <cstring>

#include "front/cublas/routine.hpp"

namespace warpwise::cublas {
namespace {

// As in every BLAS, a negative length is an empty vector.
Slot vector(Task& task, const char* name, Role role, In pointer, Type type, Index n, Index step) {
  return task.array({name, role, pointer, type, std::max<Index>(n, 0), 1, step});
}

template <class Body>
void for_pairs(Task& task, Index n, Slot x, Slot y, Body body) {
  task.submit(2.0 * n, core::Arithmetic::kSingle, [=](const Frame& frame) {
    const Matrix xs = frame.matrix(x), ys = frame.matrix(y);
    auto each = body(frame);
    for (Index i = 0; i < n && xs.data != nullptr; ++i) each(xs, ys, i);
  });
}

void scale_mixed(Routine& r, Index n, In alpha, Type alpha_type, Out x, Type type, Index incx) {
  if (n <= 0 || incx <= 0) return;
  const Slot factor = r.scalar("alpha", alpha, alpha_type), slot = vector(r, "x", Role::kUpdated, x, type, n, incx);
  for_pairs(r, n, slot, slot, [=](const Frame& frame) {
    return [by = frame.value(factor)](const Matrix& xs, auto&, Index i) { xs.set(i, 0, by * xs.get(i)); };
  });
}

void scale(Routine& r, Index n, In alpha, Out x, Index incx) { scale_mixed(r, n, alpha, r.type, x, r.type, incx); }

void scale_by_real(Routine& r, Index n, In alpha, Out x, Index incx) {
  scale_mixed(r, n, alpha, real_part_of(r.type), x, r.type, incx);
}

void axpy_mixed(Routine& r, Index n, In alpha, Type alpha_type, In x, Type x_type, Index incx, Out y, Type y_type,
                Index incy) {
  if (n <= 0) return;
  const Slot factor = r.alpha(r.scalar("alpha", alpha, alpha_type));
  const Slot from = vector(r, "x", Role::kFactor, x, x_type, n, incx);
  for_pairs(r, n, from, vector(r, "y", Role::kUpdated, y, y_type, n, incy), [=](const Frame& frame) {
    return [by = frame.value(factor)](const Matrix& xs, const Matrix& ys, Index i) {
      ys.set(i, 0, by * xs.get(i) + ys.get(i));
    };
  });
}

void axpy(Routine& r, Index n, In alpha, In x, Index incx, Out y, Index incy) {
  axpy_mixed(r, n, alpha, r.type, x, r.type, incx, y, r.type, incy);
}

// The bits are kept, also of a NaN.
template <bool kSwaps>
void move_mixed(Routine& r, Index n, Out x, Type type, Index incx, Out y, Type y_type, Index incy) {
  if (n <= 0) return;
  core::require(type == y_type, "is given `x` and `y` of different types", core::Status::kNotSupported);
  const Slot from = vector(r, "x", kSwaps ? Role::kUpdated : Role::kInput, x, type, n, incx);
  const Slot to = vector(r, "y", kSwaps ? Role::kUpdated : Role::kOutput, y, type, n, incy);
  for_pairs(r, n, from, to, [size = size_of(type)](const Frame&) {
    return [=](const Matrix& xs, const Matrix& ys, Index i) {
      std::byte *first = xs.data + i * xs.row_step * size, *second = ys.data + i * ys.row_step * size;
      kSwaps ? std::swap_ranges(first, first + size, second) : std::copy_n(first, size, second);
    };
  });
}

template <bool kSwaps>
void move(Routine& r, Index n, Out x, Index incx, Out y, Index incy) {
  move_mixed<kSwaps>(r, n, x, r.type, incx, y, r.type, incy);
}

void rotate_with(Routine& r, Index n, Array x, Array y, In c, Type c_type, In s, Type s_type) {
  if (n <= 0) return;
  const Slot cosine = r.scalar("c", c, c_type), sine = r.scalar("s", s, s_type), first = r.array(std::move(x));
  for_pairs(r, n, first, r.array(std::move(y)), [=](const Frame& frame) {
    return [c = frame.value(cosine).real(), s = frame.value(sine)](const Matrix& xs, const Matrix& ys, Index i) {
      const Value along = xs.get(i), across = ys.get(i);
      xs.set(i, 0, c * along + s * across);
      ys.set(i, 0, c * across - std::conj(s) * along);
    };
  });
}

void rotate_mixed(Routine& r, Index n, Out x, Type x_type, Index incx, Out y, Type y_type, Index incy, In c, In s,
                  Type type) {
  rotate_with(r, n, {"x", Role::kUpdated, x, x_type, n, 1, incx}, {"y", Role::kUpdated, y, y_type, n, 1, incy}, c,
              real_part_of(type), s, type);
}

template <bool kRealSine>
void rotate(Routine& r, Index n, Out x, Index incx, Out y, Index incy, In c, In s) {
  rotate_mixed(r, n, x, r.type, incx, y, r.type, incy, c, s, kRealSine ? real_part_of(r.type) : r.type);
}

template <bool kConjugates>
void dot_mixed(Routine& r, Index n, In x, Type x_type, Index incx, In y, Type y_type, Index incy, Out result,
               Type result_type) {
  const Slot left = vector(r, "x", Role::kInput, x, x_type, n, incx);
  const Slot right = vector(r, "y", Role::kInput, y, y_type, n, incy);
  const Slot total = r.scalar("result", result, result_type, Role::kOutput);
  r.submit(2.0 * n, core::Arithmetic::kSingle, [=](const Frame& frame) {
    Matrix xs = frame.matrix(left), ys = frame.matrix(right);
    xs.conjugate = kConjugates;
    Value sum = 0;
    for (Index i = 0; i < n; ++i) sum += xs.get(i) * ys.get(i);
    frame.matrix(total).set(0, 0, sum);
  });
}

template <bool kConjugates>
void dot(Routine& r, Index n, In x, Index incx, In y, Index incy, Out result) {
  dot_mixed<kConjugates>(r, n, x, r.type, incx, y, r.type, incy, result, r.type);
}

double magnitude(Value value) { return std::abs(value.real()) + std::abs(value.imag()); }

double sum_of_magnitudes(const Matrix& xs, Index n) {
  double sum = 0;
  for (Index i = 0; i < n; ++i) sum += magnitude(xs.get(i));
  return sum;
}

// The square of a double fits into a long double.
double euclidean_norm(const Matrix& xs, Index n) {
  long double sum = 0;
  for (Index i = 0; i < n; ++i) sum += std::norm(std::complex<long double>(xs.get(i)));
  return static_cast<double>(std::sqrt(sum));
}

template <auto kMeasure>
void measure_mixed(Routine& r, Index n, In x, Type type, Index incx, Out result, Type result_type) {
  if (incx <= 0) n = 0;
  const Slot slot = vector(r, "x", Role::kInput, x, type, n, incx);
  const Slot total = r.scalar("result", result, result_type, Role::kOutput);
  r.submit(2.0 * n, core::Arithmetic::kSingle,
           [=](const Frame& frame) { frame.matrix(total).set(0, 0, kMeasure(frame.matrix(slot), n)); });
}

template <auto kMeasure>
void measure(Routine& r, Index n, In x, Index incx, Out result) {
  measure_mixed<kMeasure>(r, n, x, r.type, incx, result, real_part_of(r.type));
}

// `kSign` is 1 for the largest magnitude and -1 for the smallest. Positions count from 1.
template <int kSign>
void locate_mixed(Routine& r, Index n, In x, Type type, Index incx, Out result) {
  if (incx <= 0) n = 0;
  const Index words = r.wide ? 2 : 1;
  const Slot slot = vector(r, "x", Role::kInput, x, type, n, incx);
  const Slot position = r.scalar("result", result, CUDA_R_32I, Role::kOutput, words);
  r.submit(n, core::Arithmetic::kSingle, [=](const Frame& frame) {
    const Matrix xs = frame.matrix(slot);
    Index best = n > 0 ? 1 : 0;
    for (Index i = 1; i < n; ++i) {
      if (kSign * magnitude(xs.get(i)) > kSign * magnitude(xs.get(best - 1))) best = i + 1;
    }
    std::memcpy(frame.at(position), &best, words * sizeof(int));
  });
}

template <int kSign>
void locate(Routine& r, Index n, In x, Index incx, Out result) {
  locate_mixed<kSign>(r, n, x, r.type, incx, result);
}

template <class Element>
void fill_matrix(Routine& r, Index m, Index n, Slot c, Element element) {
  r.submit(2.0 * m * n, arithmetic_of(r.type), [=](const Frame& frame) {
    const Matrix result = frame.matrix(c);
    const auto at = element(frame);
    for (Index column = 0; column < n; ++column) {
      for (Index row = 0; row < m; ++row) result.set(row, column, at(row, column));
    }
  });
}

void add_matrices(Routine& r, Op transa, Op transb, Index m, Index n, In alpha, In a, Index lda, In beta, In b,
                  Index ldb, Out c, Index ldc) {
  require_choice("transa", static_cast<int>(transa), 3);
  require_choice("transb", static_cast<int>(transb), 3);
  require_at_least("m", m, 0);
  require_at_least("n", n, 0);
  const auto term = [&](const char* name, Role role, In pointer, Op op, Index ld) {
    const bool plain = op == Op::kPlain;
    core::require(pointer != c || (plain && ld == ldc),
                  "works in place, but transposes or changes the leading dimension");
    return r.array(column_major(name, role, pointer, r.type, plain ? m : n, plain ? n : m, ld));
  };
  const Slot first = term("A", Role::kFactor, a, transa, lda), second = term("B", Role::kAddend, b, transb, ldb);
  const Slot sum = r.array(column_major("C", Role::kOutput, c, r.type, m, n, ldc));
  if (m == 0 || n == 0) return;
  const Slot by_a = r.alpha(r.scalar("alpha", alpha, r.type)), by_b = r.beta(r.scalar("beta", beta, r.type));
  fill_matrix(r, m, n, sum, [=](const Frame& frame) {
    return [as = frame.matrix(first, 0, transa), bs = frame.matrix(second, 0, transb), alpha = frame.value(by_a),
            beta = frame.value(by_b)](Index row, Index column) {
      return (as.data != nullptr ? alpha * as.get(row, column) : 0) +
             (bs.data != nullptr ? beta * bs.get(row, column) : 0);
    };
  });
}

void multiply_by_diagonal(Routine& r, Side side, Index m, Index n, In a, Index lda, In x, Index incx, Out c,
                          Index ldc) {
  require_choice("mode", static_cast<int>(side), 2);
  require_at_least("m", m, 0);
  require_at_least("n", n, 0);
  const Slot matrix = r.array(column_major("A", Role::kInput, a, r.type, m, n, lda));
  const Slot diagonal = vector(r, "x", Role::kInput, x, r.type, side == Side::kLeft ? m : n, incx);
  const Slot product = r.array(column_major("C", Role::kOutput, c, r.type, m, n, ldc));
  if (m == 0 || n == 0) return;
  fill_matrix(r, m, n, product, [=](const Frame& frame) {
    return [=, as = frame.matrix(matrix), xs = frame.matrix(diagonal)](Index row, Index column) {
      return as.get(row, column) * xs.get(side == Side::kLeft ? row : column);
    };
  });
}

}  // namespace

WARPWISE_ALL(scal_v2, scale)
WARPWISE_ROUTINE(Csscal_v2, scale_by_real, kC)
WARPWISE_ROUTINE(Zdscal_v2, scale_by_real, kZ)
WARPWISE_ROUTINE(ScalEx, scale_mixed)
WARPWISE_ALL(axpy_v2, axpy)
WARPWISE_ROUTINE(AxpyEx, axpy_mixed)
WARPWISE_ALL(copy_v2, move<false>)
WARPWISE_ROUTINE(CopyEx, move_mixed<false>)
WARPWISE_ALL(swap_v2, move<true>)
WARPWISE_ROUTINE(SwapEx, move_mixed<true>)
WARPWISE_ALL(rot_v2, rotate<false>)
WARPWISE_ROUTINE(Csrot_v2, rotate<true>, kC)
WARPWISE_ROUTINE(Zdrot_v2, rotate<true>, kZ)
WARPWISE_ROUTINE(RotEx, rotate_mixed)
WARPWISE_REAL(dot_v2, dot<false>)
WARPWISE_COMPLEX(dotu_v2, dot<false>)
WARPWISE_COMPLEX(dotc_v2, dot<true>)
WARPWISE_ROUTINE(DotEx, dot_mixed<false>)
WARPWISE_ROUTINE(DotcEx, dot_mixed<true>)

#define WARPWISE_MEASURE(name, mixed_name, function) \
  WARPWISE_REAL(name, measure<function>)             \
  WARPWISE_ROUTINE(Sc##name, measure<function>, kC)  \
  WARPWISE_ROUTINE(Dz##name, measure<function>, kZ)  \
  WARPWISE_ROUTINE(mixed_name, measure_mixed<function>)
WARPWISE_MEASURE(asum_v2, AsumEx, sum_of_magnitudes)
WARPWISE_MEASURE(nrm2_v2, Nrm2Ex, euclidean_norm)

#define WARPWISE_LOCATE(name, sign)                 \
  WARPWISE_ROUTINE(Is##name##_v2, locate<sign>, kS) \
  WARPWISE_ROUTINE(Id##name##_v2, locate<sign>, kD) \
  WARPWISE_ROUTINE(Ic##name##_v2, locate<sign>, kC) \
  WARPWISE_ROUTINE(Iz##name##_v2, locate<sign>, kZ) \
  WARPWISE_ROUTINE(I##name##Ex, locate_mixed<sign>)
WARPWISE_LOCATE(amax, 1)
WARPWISE_LOCATE(amin, -1)

WARPWISE_ALL(geam, add_matrices)
WARPWISE_ALL(dgmm, multiply_by_diagonal)

}  // namespace warpwise::cublas
