// Warp specialisation with cuda::barrier: weights arrive by an aligned memcpy_async, then one warp fills
// a double buffer while two others drain it, using split arrive and wait instead of __syncthreads.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <cuda/barrier>
#include <vector>

#define CHECK(call)                                            \
  do {                                                         \
    cudaError_t e_ = (call);                                   \
    if (e_ != cudaSuccess) {                                   \
      printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)); \
      exit(2);                                                 \
    }                                                          \
  } while (0)
static unsigned rnd() {
  static unsigned s = 12345;
  s = s * 1664525u + 1013904223u;
  return s >> 8;
}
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
T* upload(const std::vector<T>& v) {
  T* d = allocate<T>(v.size());
  CHECK(cudaMemcpy(d, v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice));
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

#pragma nv_diag_suppress static_var_with_dynamic_init
namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
constexpr int BLOCKS = 3, WIDTH = 64, THREADS = 32 + WIDTH, ROUNDS = 9;

__global__ void weighted_sums(const int* in, const int* weights, int* out) {
  __shared__ __align__(16) int w[WIDTH];
  __shared__ int buffer[2][WIDTH];
  __shared__ Barrier loaded, vacant[2], filled[2];
  auto block = cg::this_thread_block();
  if (threadIdx.x == 0) {
    init(&loaded, THREADS);
    for (int i = 0; i < 2; i++) init(&vacant[i], THREADS), init(&filled[i], THREADS);
    cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
  }
  block.sync();
  cuda::memcpy_async(block, w, weights, cuda::aligned_size_t<16>(sizeof w), loaded);
  loaded.wait(loaded.arrive());
  if (threadIdx.x < 32) {
    for (int r = 0; r < ROUNDS; r++) {
      vacant[r % 2].arrive_and_wait();
      for (int i = threadIdx.x; i < WIDTH; i += 32) buffer[r % 2][i] = in[(blockIdx.x * ROUNDS + r) * WIDTH + i] + r;
      (void)filled[r % 2].arrive();
    }
  } else {
    int t = threadIdx.x - 32, sum = 0;
    (void)vacant[0].arrive(), (void)vacant[1].arrive();
    for (int r = 0; r < ROUNDS; r++) {
      filled[r % 2].arrive_and_wait();
      sum += buffer[r % 2][(t + 7 * r) % WIDTH] * w[(t + r) % WIDTH];
      if (r + 2 < ROUNDS) (void)vacant[r % 2].arrive();
    }
    out[blockIdx.x * WIDTH + t] = sum;
  }
}

int main() {
  std::vector<int> in(BLOCKS * ROUNDS * WIDTH), weights(WIDTH), want(BLOCKS * WIDTH, 0);
  for (int& x : in) x = rnd() % 1000;
  for (int& x : weights) x = int(rnd() % 21) - 10;
  int *din = upload(in), *dweights = upload(weights), *dout = allocate<int>(want.size());
  weighted_sums<<<BLOCKS, THREADS>>>(din, dweights, dout);
  auto got = download(dout, want.size());
  for (int i = 0; i < BLOCKS * WIDTH; i++)
    for (int r = 0; r < ROUNDS; r++)
      want[i] += (in[(i / WIDTH * ROUNDS + r) * WIDTH + (i + 7 * r) % WIDTH] + r) * weights[(i + r) % WIDTH];
  printf("sums %08x\n", fnv(got));
  for (int* p : {din, dweights, dout}) CHECK(cudaFree(p));
  return verdict(got == want);
}
