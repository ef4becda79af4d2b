// C++ names for the calls that are compiled into libwarpwise, which warpwise.h describes. Needs no nvcc.
#pragma once

#include "warpwise/warpwise.h"
#include "warpwise/workspace.hpp"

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

inline cudaError_t convolve(const float* in, size_t in_pitch, float* out, size_t out_pitch, size_t width, size_t height,
                            const float* weights, int radius, warpwise_border border, cudaStream_t stream = nullptr) {
  return warpwise_convolve_f32(in, in_pitch, out, out_pitch, width, height, weights, radius, border, stream);
}

inline cudaError_t convolve_texture(cudaTextureObject_t in, float* out, size_t out_pitch, size_t width, size_t height,
                                    const float* weights, int radius, cudaStream_t stream = nullptr) {
  return warpwise_convolve_texture_f32(in, out, out_pitch, width, height, weights, radius, stream);
}

}  // namespace warpwise
