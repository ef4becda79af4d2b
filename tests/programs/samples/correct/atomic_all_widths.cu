// Order-independent atomics of 16, 32, 64 and 128 bits, applied through one generic pointer to both
// shared and global memory. Floating-point addends are small multiples of 1/4, so every sum is exact.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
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

using u64 = unsigned long long;
constexpr int BLOCKS = 4, THREADS = 48, N = BLOCKS * THREADS;
struct alignas(16) Pair {
  u64 count, sum;
};
struct Stats {
  Pair pair;
  u64 add64, xor64;
  long long min64;
  double add_double;
  float add_float;
  int sub, max;
  unsigned inc, dec, or32, and32;
  unsigned short add16[2];
};
static_assert(sizeof(Stats) == 80, "no padding");
__host__ __device__ Stats empty() {
  Stats s{};
  s.and32 = ~0u;
  return s;
}

__device__ __noinline__ void record(Stats* s, int v) {
  atomicAdd(&s->add64, (u64)v << 20), atomicXor(&s->xor64, v * 0x9e3779b97f4a7c15ull);
  atomicMin(&s->min64, v * 100000ll), atomicMax(&s->max, v), atomicSub(&s->sub, v);
  atomicAdd(&s->add_double, v * 0.25), atomicAdd(&s->add_float, v % 64 * 0.25f);
  atomicInc(&s->inc, 10), atomicDec(&s->dec, 10);
  atomicOr(&s->or32, 1u << (v & 29)), atomicAnd(&s->and32, ~(1u << (v & 27)));
  for (unsigned short guess = 0, seen;; guess = seen)
    if ((seen = atomicCAS(&s->add16[v & 1], guess, (unsigned short)(guess + v))) == guess) break;
  for (Pair guess{0, 0}, seen;; guess = seen) {
    seen = atomicCAS(&s->pair, guess, Pair{guess.count + 1, guess.sum + v});
    if (seen.count == guess.count && seen.sum == guess.sum) break;
  }
}

__global__ void gather(const int* in, Stats* out) {
  __shared__ Stats local;
  if (threadIdx.x == 0) local = empty();
  __syncthreads();
  int v = in[blockIdx.x * THREADS + threadIdx.x];
  record(&local, v);
  record(&out[BLOCKS], v);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = local;
}

int main() {
  std::vector<int> in(N);
  for (int& x : in) x = int(rnd()) - (1 << 23);
  std::vector<Stats> want(BLOCKS + 1, empty());
  int* din = upload(in);
  Stats* dout = upload(want);
  gather<<<BLOCKS, THREADS>>>(din, dout);
  auto got = download(dout, BLOCKS + 1);
  for (int i = 0; i < N; i++)
    for (Stats* s : {&want[i / THREADS], &want[BLOCKS]}) {
      int v = in[i];
      s->add64 += (u64)v << 20, s->xor64 ^= v * 0x9e3779b97f4a7c15ull;
      s->min64 = std::min(s->min64, v * 100000ll), s->max = std::max(s->max, v), s->sub -= v;
      s->add_double += v * 0.25, s->add_float += v % 64 * 0.25f;
      s->inc = (s->inc + 1) % 11, s->dec = (s->dec + 10) % 11;
      s->or32 |= 1u << (v & 29), s->and32 &= ~(1u << (v & 27));
      s->add16[v & 1] += v, s->pair.count++, s->pair.sum += v;
    }
  printf("stats %08x\n", fnv(got));
  CHECK(cudaFree(din));
  CHECK(cudaFree(dout));
  return verdict(!memcmp(got.data(), want.data(), got.size() * sizeof(Stats)));
}
