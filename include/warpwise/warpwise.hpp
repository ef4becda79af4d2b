// C++ names for the calls that are compiled into libwarpwise, which warpwise.h describes. Needs no nvcc.
#pragma once

#include "warpwise/warpwise.h"
#include "warpwise/workspace.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own types, whose headers are slow to compile.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace warpwise {

inline cudaError_t sum(const float* x, float* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_sum_f32(x, result, n, workspace, stream);
}

inline cudaError_t sum(const float* x, double* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_sum_f32_to_f64(x, result, n, workspace, stream);
}

inline cudaError_t sum(const double* x, double* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_sum_f64(x, result, n, workspace, stream);
}

inline cudaError_t sum(const __half* x, float* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_sum_f16_to_f32(reinterpret_cast<const uint16_t*>(x), result, n, workspace, stream);
}

inline cudaError_t sum(const __nv_bfloat16* x, float* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_sum_bf16_to_f32(reinterpret_cast<const uint16_t*>(x), result, n, workspace, stream);
}

inline cudaError_t dot(const float* a, const float* b, float* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_dot_f32(a, b, result, n, workspace, stream);
}

inline cudaError_t dot(const float* a, const float* b, double* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_dot_f32_to_f64(a, b, result, n, workspace, stream);
}

inline cudaError_t dot(const double* a, const double* b, double* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_dot_f64(a, b, result, n, workspace, stream);
}

inline cudaError_t dot(const __half* a, const __half* b, float* result, size_t n, warpwise_workspace* workspace,
                       cudaStream_t stream = nullptr) {
  return warpwise_dot_f16_to_f32(reinterpret_cast<const uint16_t*>(a), reinterpret_cast<const uint16_t*>(b), result, n,
                                 workspace, stream);
}

inline cudaError_t dot(const __nv_bfloat16* a, const __nv_bfloat16* b, float* result, size_t n,
                       warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_dot_bf16_to_f32(reinterpret_cast<const uint16_t*>(a), reinterpret_cast<const uint16_t*>(b), result, n,
                                  workspace, stream);
}

inline cudaError_t sum_rows(const float* in, size_t pitch, float* out, size_t width, size_t height,
                            warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_rows_f32(in, pitch, out, width, height, workspace, stream);
}

inline cudaError_t sum_rows(const double* in, size_t pitch, double* out, size_t width, size_t height,
                            warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_rows_f64(in, pitch, out, width, height, workspace, stream);
}

inline cudaError_t sum_rows(const float* in, size_t pitch, double* out, size_t width, size_t height,
                            warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_rows_f32_to_f64(in, pitch, out, width, height, workspace, stream);
}

inline cudaError_t sum_rows(const __half* in, size_t pitch, float* out, size_t width, size_t height,
                            warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_rows_f16_to_f32(reinterpret_cast<const uint16_t*>(in), pitch, out, width, height, workspace,
                                      stream);
}

inline cudaError_t sum_rows(const __nv_bfloat16* in, size_t pitch, float* out, size_t width, size_t height,
                            warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_rows_bf16_to_f32(reinterpret_cast<const uint16_t*>(in), pitch, out, width, height, workspace,
                                       stream);
}

inline cudaError_t sum_columns(const float* in, size_t pitch, float* out, size_t width, size_t height,
                               warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_columns_f32(in, pitch, out, width, height, workspace, stream);
}

inline cudaError_t sum_columns(const double* in, size_t pitch, double* out, size_t width, size_t height,
                               warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_columns_f64(in, pitch, out, width, height, workspace, stream);
}

inline cudaError_t sum_columns(const float* in, size_t pitch, double* out, size_t width, size_t height,
                               warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_columns_f32_to_f64(in, pitch, out, width, height, workspace, stream);
}

inline cudaError_t sum_columns(const __half* in, size_t pitch, float* out, size_t width, size_t height,
                               warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_columns_f16_to_f32(reinterpret_cast<const uint16_t*>(in), pitch, out, width, height, workspace,
                                         stream);
}

inline cudaError_t sum_columns(const __nv_bfloat16* in, size_t pitch, float* out, size_t width, size_t height,
                               warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return warpwise_sum_columns_bf16_to_f32(reinterpret_cast<const uint16_t*>(in), pitch, out, width, height, workspace,
                                          stream);
}

inline cudaError_t convolve(const float* in, size_t in_pitch, float* out, size_t out_pitch, size_t width, size_t height,
                            const float* weights, int radius, warpwise_border border, cudaStream_t stream = nullptr) {
  return warpwise_convolve_f32(in, in_pitch, out, out_pitch, width, height, weights, radius, border, stream);
}

inline cudaError_t convolve_texture(cudaTextureObject_t in, float* out, size_t out_pitch, size_t width, size_t height,
                                    const float* weights, int radius, cudaStream_t stream = nullptr) {
  return warpwise_convolve_texture_f32(in, out, out_pitch, width, height, weights, radius, stream);
}

}  // namespace warpwise
