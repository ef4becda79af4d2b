// One warp per row of 1 to 32 values: scans, votes and reductions under partial masks, narrow 64-bit
// butterflies, a shuffle met from both sides of a branch, and an exchange ordered only by __syncwarp.
#include <algorithm>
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

constexpr int ROWS = 64, FIELDS = 8;
constexpr unsigned FULL = 0xffffffffu;

__global__ void statistics(const int* in, long long* out) {
  __shared__ int exchange[4][32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, row = blockIdx.x * 4 + warp, len = row % 32 + 1;
  int v = in[row * 32 + lane];
  long long* o = out + (row * 32 + lane) * FIELDS;
  unsigned mask = __ballot_sync(FULL, lane < len);
  if (lane < len) {
    int scan = v;
    for (int d = 1; d < len; d *= 2) {
      int below = __shfl_up_sync(mask, scan, d);
      if (lane >= d) scan += below;
    }
    o[0] = scan;
    o[1] = __reduce_add_sync(mask, v);
    o[2] = __reduce_min_sync(mask, v);
    o[3] = __ballot_sync(mask, v < 0) & mask;
    exchange[warp][lane] = v;
    __syncwarp(mask);
    o[4] = exchange[warp][len - 1 - lane];
  }
  long long squares = (long long)v * v;
  for (int d = 4; d; d /= 2) squares += __shfl_xor_sync(FULL, squares, d, 8);
  o[5] = squares;
  o[6] = __shfl_down_sync(FULL, v, 3, 16);
  if (lane & 1)
    o[7] = __shfl_xor_sync(FULL, v * 3, 1) + 1;
  else
    o[7] = __shfl_xor_sync(FULL, v - 7, 1) * 2;
}

int main() {
  std::vector<int> in(ROWS * 32);
  for (int& x : in) x = int(rnd()) - (1 << 23);
  std::vector<long long> want(in.size() * FIELDS, 0);
  int* din = upload(in);
  long long* dout = upload(want);
  statistics<<<ROWS / 4, 128>>>(din, dout);
  auto got = download(dout, want.size());
  for (int i = 0; i < ROWS * 32; i++) {
    int lane = i % 32, len = i / 32 % 32 + 1;
    const int* r = &in[i - lane];
    long long* o = &want[i * FIELDS];
    if (lane < len) {
      for (int j = 0; j < len; j++) o[0] += j <= lane ? r[j] : 0, o[1] += r[j], o[3] |= (long long)(r[j] < 0) << j;
      o[2] = *std::min_element(r, r + len);
      o[4] = r[len - 1 - lane];
    }
    for (int j = 0; j < 8; j++) o[5] += (long long)r[lane / 8 * 8 + j] * r[lane / 8 * 8 + j];
    o[6] = r[lane % 16 < 13 ? lane + 3 : lane];
    o[7] = lane & 1 ? r[lane ^ 1] - 7 + 1 : r[lane ^ 1] * 3 * 2;
  }
  printf("statistics %08x\n", fnv(got));
  CHECK(cudaFree(din));
  CHECK(cudaFree(dout));
  return verdict(got == want);
}
