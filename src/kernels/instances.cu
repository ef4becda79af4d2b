// The C functions that are instances of the templates in include/warpwise.
#include "warpwise/warpwise.cuh"

#define WARPWISE_DEFINE_ELEMENTWISE(suffix, T)                                                                    \
  cudaError_t warpwise_add_##suffix(const T* a, const T* b, T* out, size_t n, cudaStream_t stream) {              \
    return warpwise::add(a, b, out, n, stream);                                                                   \
  }                                                                                                               \
  cudaError_t warpwise_add3_##suffix(const T* a, const T* b, const T* c, T* out, size_t n, cudaStream_t stream) { \
    return warpwise::add3(a, b, c, out, n, stream);                                                               \
  }                                                                                                               \
  cudaError_t warpwise_multiply_##suffix(const T* a, const T* b, T* out, size_t n, cudaStream_t stream) {         \
    return warpwise::multiply(a, b, out, n, stream);                                                              \
  }                                                                                                               \
  cudaError_t warpwise_scale_##suffix(T alpha, const T* x, T* out, size_t n, cudaStream_t stream) {               \
    return warpwise::scale(alpha, x, out, n, stream);                                                             \
  }

#define WARPWISE_DEFINE_SAXPY(suffix, T)                                                          \
  cudaError_t warpwise_saxpy_##suffix(T alpha, const T* x, T* y, size_t n, cudaStream_t stream) { \
    return warpwise::saxpy(alpha, x, y, n, stream);                                               \
  }

#define WARPWISE_DEFINE_REDUCTION(name, suffix, T, Result)                                                    \
  cudaError_t warpwise_##name##_##suffix(const T* x, Result* result, size_t n, warpwise_workspace* workspace, \
                                         cudaStream_t stream) {                                               \
    return warpwise::name(x, result, n, workspace, stream);                                                   \
  }

#define WARPWISE_DEFINE_MIN_AND_MAX(suffix, T) \
  WARPWISE_DEFINE_REDUCTION(min, suffix, T, T) \
  WARPWISE_DEFINE_REDUCTION(max, suffix, T, T)

#define WARPWISE_DEFINE_SCANS_AND_COMPACTION(suffix, T)                                                            \
  cudaError_t warpwise_inclusive_scan_##suffix(const T* in, T* out, size_t n, warpwise_workspace* workspace,       \
                                               cudaStream_t stream) {                                              \
    return warpwise::inclusive_scan(in, out, n, workspace, stream);                                                \
  }                                                                                                                \
  cudaError_t warpwise_exclusive_scan_##suffix(const T* in, T* out, size_t n, warpwise_workspace* workspace,       \
                                               cudaStream_t stream) {                                              \
    return warpwise::exclusive_scan(in, out, n, workspace, stream);                                                \
  }                                                                                                                \
  cudaError_t warpwise_compact_flagged_##suffix(const T* in, const uint8_t* flags, T* out, size_t* kept, size_t n, \
                                                warpwise_workspace* workspace, cudaStream_t stream) {              \
    return warpwise::compact_flagged(in, flags, out, kept, n, workspace, stream);                                  \
  }

#define WARPWISE_DEFINE_ROUNDING(suffix, Real, Result)                                                           \
  cudaError_t warpwise_round_accumulators_##suffix(const warpwise::Accumulator<Real>* accumulators, Result* out, \
                                                   size_t n, cudaStream_t stream) {                              \
    return warpwise::round_accumulators(accumulators, out, n, stream);                                           \
  }

WARPWISE_DEFINE_ELEMENTWISE(f32, float)
WARPWISE_DEFINE_ELEMENTWISE(f64, double)
WARPWISE_DEFINE_ELEMENTWISE(i32, int32_t)
WARPWISE_DEFINE_ELEMENTWISE(i64, int64_t)

WARPWISE_DEFINE_SAXPY(f32, float)
WARPWISE_DEFINE_SAXPY(f64, double)

WARPWISE_DEFINE_REDUCTION(sum, i32, int32_t, int64_t)
WARPWISE_DEFINE_REDUCTION(sum, u32, uint32_t, uint64_t)
WARPWISE_DEFINE_REDUCTION(sum, i64, int64_t, int64_t)
WARPWISE_DEFINE_REDUCTION(sum, u64, uint64_t, uint64_t)

WARPWISE_DEFINE_MIN_AND_MAX(f32, float)
WARPWISE_DEFINE_MIN_AND_MAX(f64, double)
WARPWISE_DEFINE_MIN_AND_MAX(i32, int32_t)
WARPWISE_DEFINE_MIN_AND_MAX(u32, uint32_t)
WARPWISE_DEFINE_MIN_AND_MAX(i64, int64_t)
WARPWISE_DEFINE_MIN_AND_MAX(u64, uint64_t)

WARPWISE_DEFINE_SCANS_AND_COMPACTION(f32, float)
WARPWISE_DEFINE_SCANS_AND_COMPACTION(f64, double)
WARPWISE_DEFINE_SCANS_AND_COMPACTION(i32, int32_t)
WARPWISE_DEFINE_SCANS_AND_COMPACTION(i64, int64_t)

WARPWISE_DEFINE_ROUNDING(f32, float, float)
WARPWISE_DEFINE_ROUNDING(f64, double, double)
WARPWISE_DEFINE_ROUNDING(f32_to_f64, float, double)
