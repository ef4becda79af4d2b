// Softmax of rows whose hidden scores the host has set to minus infinity, one warp to a row.
// Mistake: a wholly hidden row has a maximum of minus infinity, which is then subtracted from itself.
#include <cmath>
#include <cstdio>

constexpr int kRows = 4, kWidth = 32;

__global__ void softmax(const float* scores, float* weights) {
  const int i = blockIdx.x * kWidth + threadIdx.x;
  const float score = scores[i];
  float top = score;
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
#ifdef FIXED
  if (top == -INFINITY) top = 0.f;
#endif
  const float raised = expf(score - top);  // fault: nan
  float sum = raised;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  weights[i] = raised * (sum > 0.f ? 1.f / sum : 0.f);
}

int main() {
  const int visible[kRows] = {32, 7, 0, 1};
  float scores[kRows * kWidth], weights[kRows * kWidth], *d_scores, *d_weights;
  for (int i = 0; i < kRows * kWidth; ++i) scores[i] = i % kWidth < visible[i / kWidth] ? 0.25f * (i % 11) : -INFINITY;
  cudaMalloc(&d_scores, sizeof scores);
  cudaMalloc(&d_weights, sizeof weights);
  cudaMemcpy(d_scores, scores, sizeof scores, cudaMemcpyHostToDevice);
  softmax<<<kRows, kWidth>>>(d_scores, d_weights);
  cudaMemcpy(weights, d_weights, sizeof weights, cudaMemcpyDeviceToHost);
  double total = 0;
  for (float weight : weights) total += weight;
  printf("total %.3f\n", total);
  cudaFree(d_scores);
  cudaFree(d_weights);
  return !(fabs(total - 3) < 1e-3);
}
