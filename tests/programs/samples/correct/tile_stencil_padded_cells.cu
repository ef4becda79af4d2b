// Heat diffusion on a torus through a shared tile with a halo, then a tiled transpose. Cells are filled
// field by field and copied whole, so their padding bytes travel everywhere without ever being set.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                            \
  do {                                                         \
    cudaError_t e_ = (call);                                   \
    if (e_ != cudaSuccess) {                                   \
      printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)); \
      exit(2);                                                 \
    }                                                          \
  } while (0)
template <class T>
unsigned fnv(const std::vector<T>& v) {
  unsigned h = 2166136261u;
  for (size_t i = 0; i < v.size() * sizeof(T); i++) h = (h ^ ((const unsigned char*)v.data())[i]) * 16777619u;
  return h;
}
template <class T>
T* allocate(size_t n) {
  T* d;
  CHECK(cudaMalloc(&d, n * sizeof(T)));
  return d;
}
template <class T>
std::vector<T> download(const T* d, size_t n) {
  std::vector<T> v(n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(v.data(), d, n * sizeof(T), cudaMemcpyDeviceToHost));
  return v;
}
static int verdict(bool ok) {
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}

constexpr int W = 64, H = 48, T = 16, STEPS = 4;
struct alignas(8) Cell {
  int heat;
  bool wall;
};

__host__ __device__ int initial_heat(int i) { return (i * 2654435761u) >> 18; }

__global__ void fill(Cell* grid) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  grid[i].heat = initial_heat(i);
  grid[i].wall = i % 11 == 0;
}

__global__ void diffuse(const Cell* in, Cell* out) {
  __shared__ Cell tile[T + 2][T + 2];
  int x0 = blockIdx.x * T, y0 = blockIdx.y * T, x = threadIdx.x + 1, y = threadIdx.y + 1;
  for (int i = threadIdx.y * T + threadIdx.x; i < (T + 2) * (T + 2); i += T * T) {
    int r = i / (T + 2), c = i % (T + 2);
    tile[r][c] = in[(y0 + r - 1 + H) % H * W + (x0 + c - 1 + W) % W];
  }
  __syncthreads();
  Cell me = tile[y][x];
  if (!me.wall) me.heat = (tile[y - 1][x].heat + tile[y + 1][x].heat + tile[y][x - 1].heat + tile[y][x + 1].heat) / 4;
  out[(y0 + y - 1) * W + x0 + x - 1] = me;
}

__global__ void transpose(const Cell* in, Cell* out) {
  __shared__ Cell tile[T][T + 1];
  int x0 = blockIdx.x * T, y0 = blockIdx.y * T;
  tile[threadIdx.y][threadIdx.x] = in[(y0 + threadIdx.y) * W + x0 + threadIdx.x];
  __syncthreads();
  out[(x0 + threadIdx.y) * H + y0 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

int main() {
  Cell *a = allocate<Cell>(W * H), *b = allocate<Cell>(W * H);
  std::vector<int> want(W * H), got(W * H);
  for (int i = 0; i < W * H; i++) want[i] = initial_heat(i);
  dim3 grid(W / T, H / T), block(T, T);
  fill<<<H, W>>>(a);
  for (int s = 0; s < STEPS; s++) {
    diffuse<<<grid, block>>>(a, b);
    std::swap(a, b);
    auto at = [old = want](int x, int y) { return old[(y + H) % H * W + (x + W) % W]; };
    for (int y = 0; y < H; y++)
      for (int x = 0; x < W; x++)
        if ((y * W + x) % 11) want[y * W + x] = (at(x, y - 1) + at(x, y + 1) + at(x - 1, y) + at(x + 1, y)) / 4;
  }
  transpose<<<grid, block>>>(a, b);
  auto cells = download(b, W * H);
  for (int i = 0; i < W * H; i++) got[i] = cells[i % W * H + i / W].heat;
  printf("heat %08x\n", fnv(got));
  for (Cell* p : {a, b}) CHECK(cudaFree(p));
  return verdict(got == want);
}
