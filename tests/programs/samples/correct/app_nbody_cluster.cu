// Softened gravitational n-body with shared-memory tiles and rsqrtf, against a double-precision host run.
// Velocities are float4 for alignment; their fourth component is carried along but never initialised.
#include <array>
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

constexpr int N = 200, TILE = 64, STEPS = 5;
constexpr float DT = 0.05f, SOFTENING = 0.01f;

__global__ void spin_up(const float4* position, float4* velocity) {
  int i = blockIdx.x * TILE + threadIdx.x;
  if (i < N) velocity[i].x = -position[i].y / 2, velocity[i].y = position[i].x / 2, velocity[i].z = 0;
}

__global__ void __launch_bounds__(TILE) advance(const float4* position, float4* next, float4* velocity) {
  extern __shared__ float4 tile[];
  int i = blockIdx.x * TILE + threadIdx.x;
  float4 p = position[min(i, N - 1)];
  float3 a = {0, 0, 0};
  for (int base = 0; base < N; base += TILE) {
    if (base + threadIdx.x < N) tile[threadIdx.x] = position[base + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < min(TILE, N - base); j++) {
      float4 q = tile[j];
      float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + SOFTENING), s = q.w * inverse * inverse * inverse;
      a.x += dx * s, a.y += dy * s, a.z += dz * s;
    }
    __syncthreads();
  }
  if (i >= N) return;
  float4 v = velocity[i];
  v.x += a.x * DT, v.y += a.y * DT, v.z += a.z * DT;
  velocity[i] = v;
  next[i] = make_float4(p.x + v.x * DT, p.y + v.y * DT, p.z + v.z * DT, p.w);
}

int main() {
  std::vector<float4> bodies(N);
  std::vector<std::array<double, 3>> p(N), v(N);
  for (int i = 0; i < N; i++) {
    for (double& c : p[i]) c = rnd() / 8388608.0 - 1;
    v[i] = {-p[i][1] / 2, p[i][0] / 2, 0};
    bodies[i] = make_float4(p[i][0], p[i][1], p[i][2], (1 + i % 3) / 512.0f);
  }
  float4 *position = upload(bodies), *next = allocate<float4>(N), *velocity = allocate<float4>(N);
  int blocks = (N + TILE - 1) / TILE;
  spin_up<<<blocks, TILE>>>(position, velocity);
  for (int s = 0; s < STEPS; s++) {
    advance<<<blocks, TILE, TILE * sizeof(float4)>>>(position, next, velocity);
    std::swap(position, next);
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) {
        double r2 = SOFTENING;
        for (int c = 0; c < 3; c++) r2 += (p[j][c] - p[i][c]) * (p[j][c] - p[i][c]);
        for (int c = 0; c < 3; c++) v[i][c] += DT * bodies[j].w * (p[j][c] - p[i][c]) / (r2 * std::sqrt(r2));
      }
    for (int i = 0; i < 3 * N; i++) p[i / 3][i % 3] += DT * v[i / 3][i % 3];
  }
  auto got = download(position, N);
  int close = 0;
  for (int i = 0; i < N; i++) close += std::hypot(got[i].x - p[i][0], got[i].y - p[i][1], got[i].z - p[i][2]) < 1e-4;
  printf("%d of %d bodies within tolerance after %d steps\n", close, N, STEPS);
  for (float4* d : {position, next, velocity}) CHECK(cudaFree(d));
  return verdict(close == N);
}
