// The result is cut into tiles of a fixed size, so it does not depend on the number of cores. OpenBLAS computes each,
// from the program's own matrices where it can, and else from converted copies. Integers are summed as doubles, which
// is exact.
#include "front/cublas/product.hpp"

#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "front/cublas/native_call.hpp"

extern "C" {
void sgemm_(...);
void dgemm_(...);
void cgemm_(...);
void zgemm_(...);

// OpenBLAS's serial build hands out working memory without a lock, so the linker sends those calls through here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void* __real_blas_memory_alloc(int position);
void __real_blas_memory_free(void* memory);
static std::mutex blas_memory_mutex;

void* __wrap_blas_memory_alloc(int position) {
  const std::scoped_lock lock(blas_memory_mutex);
  return __real_blas_memory_alloc(position);
}

void __wrap_blas_memory_free(void* memory) {
  const std::scoped_lock lock(blas_memory_mutex);
  __real_blas_memory_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
}

namespace warpwise::cublas {
namespace {

constexpr Index kTileRows = 1024, kTileColumns = 1024;
constexpr Index kMostThreads = 32;  // OpenBLAS keeps working memory for 50 callers.

struct Tile {
  Index item, row, column, rows, columns;
};

void each_tile(const Frame& frame, const Product& product, const std::function<void(const Tile&)>& body) {
  const Index down = (product.m + kTileRows - 1) / kTileRows, across = (product.n + kTileColumns - 1) / kTileColumns;
  const Index count = down * across * product.batch;
  std::atomic<Index> next = 0;
  frame.run.in_parallel(std::min(count, kMostThreads), [&](uint64_t) {
    for (Index i = next++; i < count; i = next++) {
      const Index row = i % down * kTileRows, column = i / down % across * kTileColumns;
      body({i / down / across, row, column, std::min(kTileRows, product.m - row),
            std::min(kTileColumns, product.n - column)});
    }
  });
}

bool suits_blas(const Matrix& matrix, Index rows, Type precision) {
  return matrix.type == precision && matrix.row_step == 1 && matrix.column_step >= rows &&
         matrix.column_step <= INT32_MAX;
}

// A factor as BLAS takes it.
struct Panel {
  Panel(Matrix matrix, Index rows, Index columns, Type precision) {
    if (std::abs(matrix.column_step) < std::abs(matrix.row_step) || matrix.conjugate) {
      op = matrix.conjugate && is_complex(precision) ? 'C' : 'T';
      matrix = matrix.transposed();
      matrix.conjugate = false;
      std::swap(rows, columns);
    }
    if (!suits_blas(matrix, rows, precision)) {
      converted.resize(rows * columns * size_of(precision));
      const Matrix copy{converted.data(), precision, 1, rows};
      for (Index column = 0; column < columns; ++column) {
        for (Index row = 0; row < rows; ++row) copy.set(row, column, matrix.get(row, column));
      }
      matrix = copy;
    }
    data = matrix.data;
    ld = static_cast<int>(matrix.column_step);
  }

  std::vector<std::byte> converted;
  const std::byte* data = nullptr;
  int ld = 0;
  char op = 'N';
};

void multiply_tile(const Frame& frame, const Product& product, const Tile& tile, Value alpha, Value beta,
                   const Matrix& result) {
  const Type precision = product.precision;
  const Panel a(frame.matrix(product.a, tile.item, product.op_a).from(tile.row, 0), tile.rows, product.k, precision);
  const Panel b(frame.matrix(product.b, tile.item, product.op_b).from(0, tile.column), product.k, tile.columns,
                precision);
  std::array<Value, 2> scalars;
  store(precision, scalars.data(), 0, alpha);
  store(precision, &scalars[1], 0, beta);
  const int m = narrow(tile.rows), n = narrow(tile.columns), k = narrow(product.k), ld = narrow(result.column_step);
  const Native gemm = precision == kS ? sgemm_ : precision == kD ? dgemm_ : precision == kC ? cgemm_ : zgemm_;
  gemm(&a.op, &b.op, &m, &n, &k, scalars.data(), a.data, &a.ld, b.data, &b.ld, &scalars[1], result.data, &ld);
}

}  // namespace

void Product::compute(const Frame& frame, const std::function<Finish(Index item)>& finish_for) const {
  each_tile(frame, *this, [&](const Tile& tile) {
    std::vector<std::byte> bytes(tile.rows * tile.columns * size_of(precision));
    const Matrix sums{bytes.data(), precision, 1, tile.rows};
    if (frame.at(a, tile.item) != nullptr) multiply_tile(frame, *this, tile, 1, 0, sums);
    const Finish finish = finish_for(tile.item);
    for (Index column = 0; column < tile.columns; ++column) {
      for (Index row = 0; row < tile.rows; ++row) finish(tile.row + row, tile.column + column, sums.get(row, column));
    }
  });
}

void Product::accumulate(const Frame& frame, Slot alpha, Slot beta, Slot c) const {
  const Value by_sum = frame.value(alpha), by_c = frame.value(beta);
  if (frame.at(a) != nullptr && suits_blas(frame.matrix(c), m, precision)) {
    return each_tile(frame, *this, [&](const Tile& tile) {
      multiply_tile(frame, *this, tile, by_sum, by_c, frame.matrix(c, tile.item).from(tile.row, tile.column));
    });
  }
  compute(frame, [&](Index item) {
    return [=, result = frame.matrix(c, item)](Index row, Index column, Value sum) {
      result.set(row, column, by_sum * sum + (by_c != 0.0 ? by_c * result.get(row, column) : 0));
    };
  });
}

Computation::Computation(int compute_type, Type factors, Type result) : arithmetic(arithmetic_of(factors)) {
  enum : uint8_t {
    k16F = 64,
    k32F = 68,
    k64F = 70,
    k32I = 72,
    kFast16F = 74,
    kFast16BF,
    kFastTF32 = 77,
    kBFx9,
    kFixed
  };
  constexpr int kPedantic = 1;
  const bool complex = is_complex(result);
  switch (compute_type) {
    case CUDA_R_16F:
    case k16F:
    case k16F + kPedantic:
      scalars = CUDA_R_16F;
      supported = factors == CUDA_R_16F && result == CUDA_R_16F;
      break;
    case CUDA_R_32I:
    case k32I:
    case k32I + kPedantic:
      precision = kD;
      scalars = CUDA_R_32I;
      supported = factors == CUDA_R_8I && result == CUDA_R_32I;
      break;
    case kD:
    case kZ:
    case k64F:
    case k64F + kPedantic:
    case kFixed:
      precision = scalars = complex ? kZ : kD;
      supported = factors == precision && result == precision;
      break;
    case kFast16F:
    case kFast16BF:
    case kFastTF32:
      if (arithmetic == core::Arithmetic::kSingle)
        arithmetic = compute_type == kFastTF32 ? core::Arithmetic::kMatrix32 : core::Arithmetic::kMatrix16;
      [[fallthrough]];
    case kS:
    case kC:
    case k32F:
    case k32F + kPedantic:
    case kBFx9:
      precision = scalars = complex ? kC : kS;
      supported = factors == CUDA_R_16F || factors == CUDA_R_16BF
                      ? result == factors || result == kS
                      : result == precision && (factors == precision || factors == (complex ? CUDA_C_8I : CUDA_R_8I));
      break;
    default:
      core::misuse(core::Status::kNotSupported,
                   fmt::format("is given {} as `computeType`, which is none", compute_type));
  }
}

}  // namespace warpwise::cublas
