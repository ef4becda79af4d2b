/* The warpwise kernels for plain C. Link with -lwarpwise -lcudart.
 *
 * Arrays and results are in device memory, at any multiple of their element's alignment. A call queues its work on
 * `stream` and returns at once. It allocates nothing and can be captured in a graph. For a bad argument it returns
 * cudaErrorInvalidValue and queues nothing. Integer arithmetic wraps. docs/kernels.md has the details.
 */
#ifndef WARPWISE_WARPWISE_H
#define WARPWISE_WARPWISE_H

#include <cuda_runtime_api.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Device memory through which the blocks of a reduction, scan or compaction talk. One workspace serves any operation
 * and any length, one call at a time: streams that run side by side need one each. */
typedef struct warpwise_workspace warpwise_workspace;

/* Allocates a workspace on the current device and waits until it is ready. */
cudaError_t warpwise_workspace_create(warpwise_workspace** workspace);
cudaError_t warpwise_workspace_destroy(warpwise_workspace* workspace);

/* Makes a workspace in `stream` order from the caller's own device memory, which must be 32-byte aligned and hold
 * warpwise_workspace_bytes(). It needs no destroying. */
size_t warpwise_workspace_bytes(void);
cudaError_t warpwise_workspace_place(warpwise_workspace** workspace, void* memory, size_t bytes, cudaStream_t stream);

/* out[i] = a[i] + b[i]. In every elementwise call `out` may be one of the inputs. */
cudaError_t warpwise_add_f32(const float* a, const float* b, float* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_add_f64(const double* a, const double* b, double* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_add_i32(const int32_t* a, const int32_t* b, int32_t* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_add_i64(const int64_t* a, const int64_t* b, int64_t* out, size_t n, cudaStream_t stream);

/* out[i] = a[i] + b[i] + c[i] */
cudaError_t warpwise_add3_f32(const float* a, const float* b, const float* c, float* out, size_t n,
                              cudaStream_t stream);
cudaError_t warpwise_add3_f64(const double* a, const double* b, const double* c, double* out, size_t n,
                              cudaStream_t stream);
cudaError_t warpwise_add3_i32(const int32_t* a, const int32_t* b, const int32_t* c, int32_t* out, size_t n,
                              cudaStream_t stream);
cudaError_t warpwise_add3_i64(const int64_t* a, const int64_t* b, const int64_t* c, int64_t* out, size_t n,
                              cudaStream_t stream);

/* out[i] = a[i] * b[i] */
cudaError_t warpwise_multiply_f32(const float* a, const float* b, float* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_multiply_f64(const double* a, const double* b, double* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_multiply_i32(const int32_t* a, const int32_t* b, int32_t* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_multiply_i64(const int64_t* a, const int64_t* b, int64_t* out, size_t n, cudaStream_t stream);

/* out[i] = alpha * x[i] */
cudaError_t warpwise_scale_f32(float alpha, const float* x, float* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_scale_f64(double alpha, const double* x, double* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_scale_i32(int32_t alpha, const int32_t* x, int32_t* out, size_t n, cudaStream_t stream);
cudaError_t warpwise_scale_i64(int64_t alpha, const int64_t* x, int64_t* out, size_t n, cudaStream_t stream);

/* y[i] = alpha * x[i] + y[i], rounded once. */
cudaError_t warpwise_saxpy_f32(float alpha, const float* x, float* y, size_t n, cudaStream_t stream);
cudaError_t warpwise_saxpy_f64(double alpha, const double* x, double* y, size_t n, cudaStream_t stream);

/* The true sum, rounded once to nearest even. Half and bfloat16 numbers are passed as their bits. */
cudaError_t warpwise_sum_f32(const float* x, float* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_sum_f64(const double* x, double* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_sum_f32_to_f64(const float* x, double* result, size_t n, warpwise_workspace* workspace,
                                    cudaStream_t stream);
cudaError_t warpwise_sum_f16_to_f32(const uint16_t* x, float* result, size_t n, warpwise_workspace* workspace,
                                    cudaStream_t stream);
cudaError_t warpwise_sum_bf16_to_f32(const uint16_t* x, float* result, size_t n, warpwise_workspace* workspace,
                                     cudaStream_t stream);

/* The true dot product, rounded once to nearest even. */
cudaError_t warpwise_dot_f32(const float* a, const float* b, float* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_dot_f64(const double* a, const double* b, double* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_dot_f32_to_f64(const float* a, const float* b, double* result, size_t n,
                                    warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_dot_f16_to_f32(const uint16_t* a, const uint16_t* b, float* result, size_t n,
                                    warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_dot_bf16_to_f32(const uint16_t* a, const uint16_t* b, float* result, size_t n,
                                     warpwise_workspace* workspace, cudaStream_t stream);

/* out[y] = the true sum of row y, rounded once. `pitch` is the bytes from one row to the next. */
cudaError_t warpwise_sum_rows_f32(const float* in, size_t pitch, float* out, size_t width, size_t height,
                                  warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_rows_f64(const double* in, size_t pitch, double* out, size_t width, size_t height,
                                  warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_rows_f32_to_f64(const float* in, size_t pitch, double* out, size_t width, size_t height,
                                         warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_rows_f16_to_f32(const uint16_t* in, size_t pitch, float* out, size_t width, size_t height,
                                         warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_rows_bf16_to_f32(const uint16_t* in, size_t pitch, float* out, size_t width, size_t height,
                                          warpwise_workspace* workspace, cudaStream_t stream);

/* out[x] = the true sum of column x, rounded once. */
cudaError_t warpwise_sum_columns_f32(const float* in, size_t pitch, float* out, size_t width, size_t height,
                                     warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_columns_f64(const double* in, size_t pitch, double* out, size_t width, size_t height,
                                     warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_columns_f32_to_f64(const float* in, size_t pitch, double* out, size_t width, size_t height,
                                            warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_columns_f16_to_f32(const uint16_t* in, size_t pitch, float* out, size_t width, size_t height,
                                            warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_sum_columns_bf16_to_f32(const uint16_t* in, size_t pitch, float* out, size_t width, size_t height,
                                             warpwise_workspace* workspace, cudaStream_t stream);

/* An exact sum that kernels add to with warpwise::atomic_add, from accumulator.cuh. All zero bytes make an empty one.
 */
typedef struct warpwise_accumulator_f32 {
  uint64_t words[10];
} warpwise_accumulator_f32;
typedef struct warpwise_accumulator_f64 {
  uint64_t words[67];
} warpwise_accumulator_f64;

/* out[i] = the true sum in accumulators[i], rounded once. */
cudaError_t warpwise_round_accumulators_f32(const warpwise_accumulator_f32* accumulators, float* out, size_t n,
                                            cudaStream_t stream);
cudaError_t warpwise_round_accumulators_f64(const warpwise_accumulator_f64* accumulators, double* out, size_t n,
                                            cudaStream_t stream);
cudaError_t warpwise_round_accumulators_f32_to_f64(const warpwise_accumulator_f32* accumulators, double* out, size_t n,
                                                   cudaStream_t stream);

/* The sum of integers, in 64 bits. */
cudaError_t warpwise_sum_i32(const int32_t* x, int64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_sum_u32(const uint32_t* x, uint64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_sum_i64(const int64_t* x, int64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_sum_u64(const uint64_t* x, uint64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);

/* The least element: NaN if any is NaN, and the type's highest value if there is none. -0 is less than +0. */
cudaError_t warpwise_min_f32(const float* x, float* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_min_f64(const double* x, double* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_min_i32(const int32_t* x, int32_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_min_u32(const uint32_t* x, uint32_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_min_i64(const int64_t* x, int64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_min_u64(const uint64_t* x, uint64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);

/* The greatest element: NaN if any is NaN, and the type's lowest value if there is none. */
cudaError_t warpwise_max_f32(const float* x, float* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_max_f64(const double* x, double* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_max_i32(const int32_t* x, int32_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_max_u32(const uint32_t* x, uint32_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_max_i64(const int64_t* x, int64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);
cudaError_t warpwise_max_u64(const uint64_t* x, uint64_t* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream);

/* out[i] = in[0] + ... + in[i]. In either scan `out` may be `in`. */
cudaError_t warpwise_inclusive_scan_f32(const float* in, float* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);
cudaError_t warpwise_inclusive_scan_f64(const double* in, double* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);
cudaError_t warpwise_inclusive_scan_i32(const int32_t* in, int32_t* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);
cudaError_t warpwise_inclusive_scan_i64(const int64_t* in, int64_t* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);

/* out[i] = in[0] + ... + in[i - 1] */
cudaError_t warpwise_exclusive_scan_f32(const float* in, float* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);
cudaError_t warpwise_exclusive_scan_f64(const double* in, double* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);
cudaError_t warpwise_exclusive_scan_i32(const int32_t* in, int32_t* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);
cudaError_t warpwise_exclusive_scan_i64(const int64_t* in, int64_t* out, size_t n, warpwise_workspace* workspace,
                                        cudaStream_t stream);

/* Copies the elements whose flag is not zero to the start of `out`, in order, and stores how many in `kept`. */
cudaError_t warpwise_compact_flagged_f32(const float* in, const uint8_t* flags, float* out, size_t* kept, size_t n,
                                         warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_compact_flagged_f64(const double* in, const uint8_t* flags, double* out, size_t* kept, size_t n,
                                         warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_compact_flagged_i32(const int32_t* in, const uint8_t* flags, int32_t* out, size_t* kept, size_t n,
                                         warpwise_workspace* workspace, cudaStream_t stream);
cudaError_t warpwise_compact_flagged_i64(const int64_t* in, const uint8_t* flags, int64_t* out, size_t* kept, size_t n,
                                         warpwise_workspace* workspace, cudaStream_t stream);

/* What a convolution sees beyond the image's edge. */
typedef enum warpwise_border { WARPWISE_BORDER_CLAMP, WARPWISE_BORDER_ZERO } warpwise_border;

/* out(x, y) = the sum over i and j of weights[j * (2 * radius + 1) + i] * in(x + radius - i, y + radius - j).
 * `radius` is 1, 2 or 3 and pitches are in bytes. `weights` is in host memory, and is read before the call returns. */
cudaError_t warpwise_convolve_f32(const float* in, size_t in_pitch, float* out, size_t out_pitch, size_t width,
                                  size_t height, const float* weights, int radius, warpwise_border border,
                                  cudaStream_t stream);

/* The same, reading through a texture whose address mode supplies the border. Slower; for images that are textures
 * already. The texture must return one float for unnormalised coordinates. */
cudaError_t warpwise_convolve_texture_f32(cudaTextureObject_t in, float* out, size_t out_pitch, size_t width,
                                          size_t height, const float* weights, int radius, cudaStream_t stream);

/* Makes such a texture of an image from cudaMallocPitch. Release it with cudaDestroyTextureObject. */
cudaError_t warpwise_texture_create_f32(cudaTextureObject_t* texture, const float* image, size_t pitch, size_t width,
                                        size_t height, warpwise_border border);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
