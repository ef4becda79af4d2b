// Integer intrinsics on edge values: high products, 64- and 128-bit division, carry chains, bit counts,
// funnel shifts, 24-bit multiplies, dp4a and packed bytes, each against a portable formula.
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

using u64 = unsigned long long;
using i64 = long long;
using u128 = unsigned __int128;
constexpr int COUNT = 24, OPS = 16;

__global__ void evaluate(const u64* values, u64* out) {
  u64 a = values[blockIdx.x], b = values[threadIdx.x], *o = out + (blockIdx.x * COUNT + threadIdx.x) * OPS;
  unsigned x = a, y = b;
  i64 divisor = b == 0 || b == ~0ull ? -7 : i64(b);
  o[0] = __umul64hi(a, b), o[1] = __mul64hi(a, b), o[2] = __mulhi(int(x), int(y));
  o[3] = i64(a) / divisor, o[4] = i64(a) % divisor, o[5] = a / (b | 1);
  o[6] = (u128(a) * a + b) % (b | 1);
  o[7] = __popcll(a) | __clzll(a) << 8 | __ffsll(a) << 16, o[8] = __brevll(a);
  o[9] = __funnelshift_l(x, ~x, y), o[10] = __funnelshift_rc(x, ~x, y & 63);
  o[11] = __dp4a(int(x), int(y), 5), o[12] = __vaddus4(x, y), o[13] = __vsadu4(x, y);
  o[14] = __umul24(x, y);
  asm("{ .reg .u64 low; add.cc.u64 low, %1, %2; addc.u64 %0, %1, 0; }" : "=l"(o[15]) : "l"(a), "l"(b));
}

static void reference(u64 a, u64 b, u64* o) {
  unsigned x = a, y = b;
  i64 divisor = b == 0 || b == ~0ull ? -7 : i64(b);
  o[0] = u128(a) * b >> 64, o[1] = __int128(i64(a)) * i64(b) >> 64, o[2] = i64(int(x)) * int(y) >> 32;
  o[3] = i64(a) / divisor, o[4] = i64(a) % divisor, o[5] = a / (b | 1);
  o[6] = (u128(a) * a + b) % (b | 1);
  o[7] = __builtin_popcountll(a) | (a ? __builtin_clzll(a) : 64) << 8 | __builtin_ffsll(a) << 16;
  for (int i = 0; i < 64; i++) o[8] |= (a >> i & 1) << (63 - i);
  u64 joined = u64(~x) << 32 | x;
  o[9] = joined << (y & 31) >> 32, o[10] = unsigned(joined >> std::min(y & 63, 32u));
  o[11] = 5;
  for (int s = 0; s < 32; s += 8) {
    int p = x >> s & 255, q = y >> s & 255;
    o[11] += (signed char)p * (signed char)q, o[12] |= u64(std::min(p + q, 255)) << s, o[13] += std::abs(p - q);
  }
  o[14] = (x & 0xffffff) * (y & 0xffffff);
  o[15] = a + (a + b < a);
}

int main() {
  std::vector<u64> values{0,          1,          31,         32,         33,         0x7fffffff,
                          0x80000000, 0xffffffff, 1ull << 32, 1ull << 63, ~0ull >> 1, ~0ull};
  while (values.size() < COUNT) values.push_back(rnd() * 0x9e3779b97f4a7c15ull);
  std::vector<u64> want(COUNT * COUNT * OPS, 0);
  u64 *dvalues = upload(values), *dout = allocate<u64>(want.size());
  evaluate<<<COUNT, COUNT>>>(dvalues, dout);
  auto got = download(dout, want.size());
  for (int i = 0; i < COUNT * COUNT; i++) reference(values[i / COUNT], values[i % COUNT], &want[i * OPS]);
  auto bad = std::mismatch(got.begin(), got.end(), want.begin()).first;
  if (bad != got.end()) printf("operation %d differs\n", int(bad - got.begin()) % OPS);
  printf("results %08x\n", fnv(got));
  for (u64* p : {dvalues, dout}) CHECK(cudaFree(p));
  return verdict(got == want);
}
