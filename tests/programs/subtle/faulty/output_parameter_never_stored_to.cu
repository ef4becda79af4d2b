// Fills an array of weights, and reports their scale through a second output parameter.
// Mistake: a slip of the pen stores the scale into the weights, so the buffer passed for it stays unwritten.
// never: no kernel was given
#include <cstdio>

constexpr int kCount = 32;

__global__ void make_weights(float* weights, float* scale) {
  weights[threadIdx.x] = 0.5f;
#ifdef FIXED
  if (threadIdx.x == 0) scale[0] = 2.f;
#else
  if (threadIdx.x == 0) weights[0] = 2.f;
#endif
}

int main() {
  float weights[kCount], scale, *d_weights, *d_scale;
  cudaMalloc(&d_weights, sizeof weights);
  cudaMalloc(&d_scale, sizeof scale);
  make_weights<<<1, kCount>>>(d_weights, d_scale);  // fault: unwritten-output
  cudaMemcpy(weights, d_weights, sizeof weights, cudaMemcpyDeviceToHost);
  cudaMemcpy(&scale, d_scale, sizeof scale, cudaMemcpyDeviceToHost);  // fault: unwritten-output
  printf("last weight %.1f, scale %.1f\n", weights[kCount - 1], scale);
  cudaFree(d_weights);
  cudaFree(d_scale);
  return scale != 2.f;
}
