// Arithmetic and conversions in all four rounding modes on zeros, denormals, ties, infinities and NaN,
// bit for bit against the host under fesetround. NaN results are canonicalised, as payloads may vary.
#include <cfenv>
#include <cfloat>
#include <cmath>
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

constexpr int COUNT = 24, OPS = 13;

#define EVALUATE(m, o)                                                                                      \
  (o)[0] = __fadd_##m(a, b), (o)[1] = __fmul_##m(a, b), (o)[2] = __fdiv_##m(a, b), (o)[3] = __fsqrt_##m(a); \
  (o)[4] = __fmaf_##m(a, b, a), (o)[5] = __ddiv_##m(a, b), (o)[6] = __dadd_##m(a, b);                       \
  (o)[7] = __fma_##m(a, 0.1, b), (o)[8] = __double2float_##m(__dmul_rn(a, b));                              \
  (o)[9] = __int2float_##m(__float_as_int(b)), (o)[10] = __ll2float_##m(__float_as_int(b) * 1000003ll);     \
  (o)[11] = __float2int_##m(a), (o)[12] = __float2uint_##m(a)

__global__ void evaluate(const float* values, double* out) {
  float a = values[blockIdx.x], b = values[threadIdx.x];
  double* o = out + (blockIdx.x * COUNT + threadIdx.x) * 4 * OPS;
  EVALUATE(rn, o);
  EVALUATE(rz, o + OPS);
  EVALUATE(ru, o + 2 * OPS);
  EVALUATE(rd, o + 3 * OPS);
}

static double saturate(double v, double low, double high) {
  return std::isnan(v) ? 0 : double((long long)std::fmin(std::fmax(v, low), high));
}

// Volatile operands and results keep every operation between the two fesetround calls.
static void reference(float first, float second, int mode, volatile double* o) {
  int raw;
  memcpy(&raw, &second, sizeof raw);
  volatile float a = first, b = second;
  volatile int bits = raw;
  volatile double product = double(a) * b;
  fesetround(mode);
  o[0] = a + b, o[1] = a * b, o[2] = a / b, o[3] = sqrtf(a);
  o[4] = fmaf(a, b, a), o[5] = double(a) / b, o[6] = double(a) + b;
  o[7] = fma(double(a), 0.1, double(b)), o[8] = float(product);
  o[9] = float(bits), o[10] = float(bits * 1000003ll);
  o[11] = saturate(nearbyintf(a), -2147483648.0, 2147483647.0), o[12] = saturate(nearbyintf(a), 0, 4294967295.0);
  fesetround(FE_TONEAREST);
}

int main() {
  std::vector<float> values{0.0f,    -0.0f,   1,        -1,       0.5f,      1.5f,      -2.5f,
                            0.1f,    3e9f,    -3e9f,    16777216, 0x1p-24f,  0x1p-149f, -0x1.8p-130f,
                            FLT_MIN, FLT_MAX, -FLT_MAX, INFINITY, -INFINITY, NAN};
  while (values.size() < COUNT) values.push_back(rnd() / 4096.0f - 2048);
  std::vector<double> want(COUNT * COUNT * 4 * OPS);
  float* dvalues = upload(values);
  double* dout = allocate<double>(want.size());
  evaluate<<<COUNT, COUNT>>>(dvalues, dout);
  auto got = download(dout, want.size());
  const int modes[4] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
  for (int i = 0; i < COUNT * COUNT * 4; i++)
    reference(values[i / 4 / COUNT], values[i / 4 % COUNT], modes[i % 4], &want[i * OPS]);
  int bad = 0;
  for (size_t i = 0; i < got.size(); i++) {
    if (std::isnan(got[i])) got[i] = NAN;
    if (std::isnan(want[i])) want[i] = NAN;
    if (memcmp(&got[i], &want[i], sizeof(double)) && bad++ < 5)
      printf("operation %zu mode %zu: %a, expected %a\n", i % OPS, i / OPS % 4, got[i], want[i]);
  }
  printf("results %08x\n", fnv(got));
  CHECK(cudaFree(dvalues));
  CHECK(cudaFree(dout));
  return verdict(bad == 0);
}
