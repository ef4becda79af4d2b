// Normalises rows of readings near 1000 to a mean of zero and a variance of one.
// Mistake: the variance is the difference of two nearly equal numbers, the mean square and the squared mean.
#include <cmath>
#include <cstdio>

constexpr int kRows = 32, kColumns = 64;

__global__ void normalise(const float* readings, float* normalised, int columns) {
  const float* row = readings + threadIdx.x * columns;
  float sum = 0.f, squares = 0.f;
  for (int c = 0; c < columns; ++c) sum += row[c];
  const float mean = sum / columns;
#ifdef FIXED
  for (int c = 0; c < columns; ++c) squares += (row[c] - mean) * (row[c] - mean);
  const float variance = squares / columns;
#else
  for (int c = 0; c < columns; ++c) squares += row[c] * row[c];
  const float variance = squares / columns - mean * mean;  // fault: precision-loss
#endif
  for (int c = 0; c < columns; ++c) normalised[threadIdx.x * columns + c] = (row[c] - mean) * rsqrtf(variance + 1e-5f);
}

int main() {
  static float values[kRows * kColumns];
  for (int i = 0; i < kRows * kColumns; ++i) values[i] = 1000.f + (i * 7919 % 2001 - 1000) / 500.f;
  float *d_readings, *d_normalised;
  cudaMalloc(&d_readings, sizeof values);
  cudaMalloc(&d_normalised, sizeof values);
  cudaMemcpy(d_readings, values, sizeof values, cudaMemcpyHostToDevice);
  normalise<<<1, kRows>>>(d_readings, d_normalised, kColumns);
  cudaMemcpy(values, d_normalised, sizeof values, cudaMemcpyDeviceToHost);
  double lowest = INFINITY, highest = 0;
  for (int r = 0; r < kRows; ++r) {
    double variance = 0;
    for (int c = 0; c < kColumns; ++c) variance += pow(values[r * kColumns + c], 2) / kColumns;
    lowest = fmin(lowest, variance);
    highest = fmax(highest, variance);
  }
  printf("variance from %.2f to %.2f\n", lowest, highest);
  cudaFree(d_readings);
  cudaFree(d_normalised);
  return lowest < 0.99 || highest > 1.01;
}
