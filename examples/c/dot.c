/* Multiplies two arrays on the GPU and takes their exact dot product, in plain C. No nvcc is needed:
 *
 *   gcc examples/c/dot.c -Iinclude -I/usr/local/cuda/include -Lbuild/lib -L/usr/local/cuda/lib64 -lwarpwise -lcudart
 */
#include <stdio.h>
#include <stdlib.h>
#include <warpwise/warpwise.h>

enum { N = 3072 };

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  exit(EXIT_FAILURE);
}

static void* device_alloc(size_t bytes) {
  void* memory = NULL;
  check(cudaMalloc(&memory, bytes));
  return memory;
}

int main(void) {
  static float values[N];
  for (int i = 0; i < N; ++i) values[i] = (float)i;

  float* a = device_alloc(sizeof values);
  float* b = device_alloc(sizeof values);
  float* products = device_alloc(sizeof values);
  double* dot = device_alloc(sizeof *dot);
  warpwise_workspace* workspace = NULL;
  check(warpwise_workspace_create(&workspace));
  check(cudaMemcpy(a, values, sizeof values, cudaMemcpyHostToDevice));

  check(warpwise_scale_f32(2, a, b, N, NULL));
  check(warpwise_multiply_f32(a, b, products, N, NULL));
  check(warpwise_dot_f32_to_f64(a, b, dot, N, workspace, NULL));

  double result = 0;
  check(cudaMemcpy(values, products, sizeof values, cudaMemcpyDeviceToHost));
  check(cudaMemcpy(&result, dot, sizeof result, cudaMemcpyDeviceToHost));
  printf("a[100] * b[100] = %.0f\n", values[100]);
  printf("a . b = %.0f\n", result);

  check(warpwise_workspace_destroy(workspace));
  check(cudaFree(dot));
  check(cudaFree(products));
  check(cudaFree(b));
  check(cudaFree(a));
  return EXIT_SUCCESS;
}
