// Two kernels that work with few shapes, and fault with many. Exits with 1 if a result is wrong.
//
//   fixed_shapes [THREADS]   the reduction's block size
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifndef TILE
#define TILE 16
#endif

constexpr int kN = 1 << 24, kSide = 1024;

__global__ void reduce(const int* in, int* total, int n) {
  __shared__ int partial[256];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

__global__ void multiply(const int* a, const int* b, int* c, int side) {
  __shared__ int tile_a[TILE][TILE], tile_b[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
  int sum = 0;
  for (int first = 0; first < side; first += TILE) {
    tile_a[y][x] = a[row * side + first + x];
    tile_b[y][x] = b[(first + y) * side + column];
    __syncthreads();
    for (int k = 0; k < TILE; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

int main(int argc, char** argv) {
  const int threads = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 32;
  std::vector<int> host(kN), product(kSide * kSide);
  int expected_total = 0, total = 0, expected_corner = 0;
  for (int i = 0; i < kN; ++i) expected_total += host[i] = i % 7;
  for (int k = 0; k < kSide; ++k) expected_corner += host[(kSide - 1) * kSide + k] * host[k * kSide + kSide - 1];

  int *in, *sum, *out;
  cudaMalloc(&in, kN * sizeof(int));
  cudaMalloc(&sum, sizeof(int));
  cudaMalloc(&out, product.size() * sizeof(int));
  cudaMemcpy(in, host.data(), kN * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(sum, 0, sizeof(int));

  reduce<<<(kN + threads - 1) / threads, threads>>>(in, sum, kN);
  multiply<<<dim3(kSide / TILE, kSide / TILE), dim3(TILE, TILE)>>>(in, in, out, kSide);

  cudaMemcpy(&total, sum, sizeof total, cudaMemcpyDeviceToHost);
  cudaMemcpy(product.data(), out, product.size() * sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("the sum is %d, and the product ends with %d\n", total, product.back());
  return total == expected_total && product.back() == expected_corner ? 0 : 1;
}
