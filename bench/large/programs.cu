// Programs that repeat a launch, or whose launches are large. Usage: programs NAME SIZE REPEATS
#include <mma.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kTile = 16, kThreads = 256;

__global__ void naive(const float* a, const float* b, float* c, int n) {
  const int column = blockIdx.x * kTile + threadIdx.x, row = blockIdx.y * kTile + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * kTile + x, row = blockIdx.y * kTile + y;
  float sum = 0;
  for (int first = 0; first < n; first += kTile) {
    left[y][x] = a[row * n + first + x];
    right[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

// Each warp makes one tile.
__global__ void tensor(const half* a, const half* b, float* c, int n) {
  namespace wmma = nvcuda::wmma;
  const int column = (blockIdx.x * blockDim.y + threadIdx.y) * kTile, row = blockIdx.y * kTile;
  wmma::fragment<wmma::matrix_a, kTile, kTile, kTile, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, kTile, kTile, kTile, half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, kTile, kTile, kTile, float> sum;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < n; k += kTile) {
    wmma::load_matrix_sync(left, &a[row * n + k], n);
    wmma::load_matrix_sync(right, &b[k * n + column], n);
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(&c[row * n + column], sum, n, wmma::mem_row_major);
}

__global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

// Its last thread writes one element too far.
__global__ void shift(const float* a, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i + 1] = a[i];
}

float* filled(int count) {
  float* values = nullptr;
  cudaMalloc(&values, count * sizeof(float));
  cudaMemset(values, 0x3c, count * sizeof(float));
  return values;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string name = argv[1];
  const int n = std::stoi(argv[2]), repeats = std::stoi(argv[3]);
  const int count = name == "naive" || name == "tiled" || name == "tensor" ? n * n : n;
  float *a = filled(count), *b = filled(count), *c = filled(count);
  const dim3 tiles(n / kTile, n / kTile), tile(kTile, kTile);
  const int blocks = (n + kThreads - 1) / kThreads;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    if (name == "naive") naive<<<tiles, tile>>>(a, b, c, n);
    if (name == "tiled") tiled<<<tiles, tile>>>(a, b, c, n);
    if (name == "tensor") {
      tensor<<<dim3(tiles.x / 4, tiles.y), dim3(32, 4)>>>(reinterpret_cast<half*>(a), reinterpret_cast<half*>(b), c, n);
    }
    if (name == "clear-and-add") cudaMemset(c, 0, count * sizeof(float));
    if (name == "add" || name == "clear-and-add" || name == "shift") add<<<blocks, kThreads>>>(a, b, c, n);
    if (name == "shift") shift<<<blocks, kThreads>>>(a, c, n);
  }
  float first = 0;
  cudaMemcpy(&first, c, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%g\n", first);
  for (float* buffer : {a, b, c}) cudaFree(buffer);
}
