// A dense layer, relu(A * B + bias), on tensor cores: A is staged in padded shared memory, B is column
// major in global memory. All values are small integers, so the result is exact.
#include <cuda_fp16.h>
#include <mma.h>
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

using namespace nvcuda;
constexpr int M = 48, N = 64, K = 80, LDS = K + 16;

__global__ void dense(const __half* a, const __half* b, const float* bias, float* out) {
  __shared__ __align__(32) __half rows[16 * LDS];
  int row = blockIdx.x * 16, col = threadIdx.x / 32 * 16;
  for (int i = threadIdx.x; i < 16 * K; i += blockDim.x) rows[i / K * LDS + i % K] = a[row * K + i];
  __syncthreads();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> fa;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> fb;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc;
  wmma::load_matrix_sync(acc, bias + row * N + col, N, wmma::mem_row_major);
  for (int k = 0; k < K; k += 16) {
    wmma::load_matrix_sync(fa, rows + k, LDS);
    wmma::load_matrix_sync(fb, b + col * K + k, K);
    wmma::mma_sync(acc, fa, fb, acc);
  }
  for (int i = 0; i < acc.num_elements; i++) acc.x[i] = acc.x[i] > 0 ? acc.x[i] : 0.0f;
  wmma::store_matrix_sync(out + row * N + col, acc, N, wmma::mem_row_major);
}

int main() {
  std::vector<__half> a(M * K), b(N * K);
  std::vector<float> bias(M * N), want(M * N);
  for (__half& x : a) x = __float2half(int(rnd() % 9) - 4);
  for (__half& x : b) x = __float2half(int(rnd() % 9) - 4);
  for (float& x : bias) x = int(rnd() % 41) - 20;
  __half *da = upload(a), *db = upload(b);
  float *dbias = upload(bias), *dout = allocate<float>(M * N);
  dense<<<M / 16, N / 16 * 32>>>(da, db, dbias, dout);
  auto got = download(dout, M * N);
  for (int i = 0; i < M * N; i++) {
    float sum = bias[i];
    for (int k = 0; k < K; k++) sum += __half2float(a[i / N * K + k]) * __half2float(b[i % N * K + k]);
    want[i] = sum > 0 ? sum : 0.0f;
  }
  printf("activations %08x\n", fnv(std::vector<int>(got.begin(), got.end())));
  for (void* p : std::vector<void*>{da, db, dbias, dout}) CHECK(cudaFree(p));
  return verdict(got == want);
}
