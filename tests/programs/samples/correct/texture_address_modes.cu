// Samples a cudaArray far outside its bounds in wrap, clamp, mirror and border modes: at texel centres
// with point filtering (exact), and between texels with bilinear filtering (to a tolerance).
#include <algorithm>
#include <cmath>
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

constexpr int W = 16, H = 8, OUT_W = 3 * W, OUT_H = 3 * H;

__global__ void sample(cudaTextureObject_t texture, float offset, float* out) {
  int x = threadIdx.x, y = blockIdx.x;
  out[y * OUT_W + x] = tex2D<float>(texture, (x - W + 0.5f + offset) / W, (y - H + 0.5f + offset) / H);
}

static int resolve(int i, int n, cudaTextureAddressMode mode) {
  int folded = (i + 4 * n) % (2 * n);
  if (mode == cudaAddressModeWrap) return folded % n;
  if (mode == cudaAddressModeMirror) return folded < n ? folded : 2 * n - 1 - folded;
  if (mode == cudaAddressModeClamp) return std::clamp(i, 0, n - 1);
  return i >= 0 && i < n ? i : -1;
}

int main() {
  std::vector<float> image(W * H);
  for (float& v : image) v = rnd() % 256;
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  CHECK(cudaMallocArray(&array, &format, W, H));
  CHECK(
      cudaMemcpy2DToArray(array, 0, 0, image.data(), W * sizeof(float), W * sizeof(float), H, cudaMemcpyHostToDevice));
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray, resource.res.array.array = array;
  float* dout = allocate<float>(OUT_W * OUT_H);
  const char* names[] = {"wrap", "clamp", "mirror", "border"};
  bool ok = true;
  for (auto mode : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder})
    for (bool linear : {false, true}) {
      cudaTextureDesc description = {};
      description.addressMode[0] = description.addressMode[1] = mode;
      description.filterMode = linear ? cudaFilterModeLinear : cudaFilterModePoint;
      description.normalizedCoords = 1;
      cudaTextureObject_t texture;
      CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
      float f = linear ? 0.25f : 0.0f;
      sample<<<OUT_H, OUT_W>>>(texture, f, dout);
      auto got = download(dout, OUT_W * OUT_H);
      CHECK(cudaDestroyTextureObject(texture));
      auto at = [&](int x, int y) {
        x = resolve(x, W, mode), y = resolve(y, H, mode);
        return x < 0 || y < 0 ? 0.0f : image[y * W + x];
      };
      bool good = true;
      for (int i = 0; i < OUT_W * OUT_H; i++) {
        int x = i % OUT_W - W, y = i / OUT_W - H;
        float want =
            (1 - f) * ((1 - f) * at(x, y) + f * at(x + 1, y)) + f * ((1 - f) * at(x, y + 1) + f * at(x + 1, y + 1));
        good &= std::fabs(got[i] - want) <= (linear ? 0.5f : 0.0f);
      }
      if (linear)
        printf("%s bilinear %s\n", names[mode], good ? "ok" : "wrong");
      else
        printf("%s point %08x\n", names[mode], fnv(got));
      ok &= good;
    }
  CHECK(cudaFree(dout));
  CHECK(cudaFreeArray(array));
  return verdict(ok);
}
