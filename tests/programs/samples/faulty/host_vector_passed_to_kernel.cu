// Computes y = 3x + y on 2048 floats.
// Mistake: the launch passes the host copy of x instead of the device copy.
#include <iostream>
#include <vector>

__global__ void axpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];  // fault: host-pointer
}

int main() {
  const int n = 2048;
  std::vector<float> x(n), y(n, 5.0f);
  for (int i = 0; i < n; i++) x[i] = i % 100;

  float *x_dev, *y_dev;
  cudaMalloc(&x_dev, n * sizeof(float));
  cudaMalloc(&y_dev, n * sizeof(float));
  cudaMemcpy(x_dev, x.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(y_dev, y.data(), n * sizeof(float), cudaMemcpyHostToDevice);

#ifdef FIXED
  axpy<<<n / 256, 256>>>(n, 3.0f, x_dev, y_dev);
#else
  axpy<<<n / 256, 256>>>(n, 3.0f, x.data(), y_dev);  // fault: host-pointer
#endif
  cudaMemcpy(y.data(), y_dev, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(x_dev);
  cudaFree(y_dev);

  int sum = 0, wrong = 0;
  for (int i = 0; i < n; i++) {
    sum += int(y[i]);
    if (y[i] != 3.0f * x[i] + 5.0f) wrong++;
  }
  std::cout << "sum " << sum << ", wrong " << wrong << std::endl;
  return wrong != 0;
}
