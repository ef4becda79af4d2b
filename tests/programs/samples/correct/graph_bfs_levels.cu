// Level-synchronous breadth-first search. Many threads store the same level to a vertex, and the same
// "changed" flag, at once; relaxed atomic loads and stores make that legal.
#include <cstdio>
#include <cstdlib>
#include <cuda/atomic>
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

constexpr int N = 3000;
using Relaxed = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void expand(const int* __restrict__ offsets, const int* __restrict__ targets, int* level, int depth,
                       int* changed) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  bool found = false;
  if (v < N && Relaxed(level[v]).load(cuda::memory_order_relaxed) == depth)
    for (int e = offsets[v]; e < offsets[v + 1]; e++) {
      Relaxed neighbour(level[targets[e]]);
      if (neighbour.load(cuda::memory_order_relaxed) < 0) {
        neighbour.store(depth + 1, cuda::memory_order_relaxed);
        found = true;
      }
    }
  if (__syncthreads_or(found) && threadIdx.x == 0) Relaxed(*changed).store(1, cuda::memory_order_relaxed);
}

int main() {
  std::vector<int> offsets{0}, targets, want(N, -1), queue{0};
  for (int v = 0; v < N; v++) {
    for (int degree = v % 100 ? rnd() % 6 : 40; degree > 0; degree--) targets.push_back(rnd() % N);
    offsets.push_back(targets.size());
  }
  int *doffsets = upload(offsets), *dtargets = upload(targets), *dlevel = allocate<int>(N), *changed = allocate<int>(1);
  CHECK(cudaMemset(dlevel, 0xff, N * sizeof(int)));
  CHECK(cudaMemset(dlevel, 0, sizeof(int)));
  int depth = 0;
  do {
    CHECK(cudaMemset(changed, 0, sizeof(int)));
    expand<<<(N + 127) / 128, 128>>>(doffsets, dtargets, dlevel, depth++, changed);
  } while (download(changed, 1)[0] && depth < N);
  auto level = download(dlevel, N);

  want[0] = 0;
  for (size_t head = 0; head < queue.size(); head++)
    for (int v = queue[head], e = offsets[v]; e < offsets[v + 1]; e++)
      if (want[targets[e]] < 0) want[targets[e]] = want[v] + 1, queue.push_back(targets[e]);
  printf("%d levels %08x\n", depth, fnv(level));
  for (int* p : {doffsets, dtargets, dlevel, changed}) CHECK(cudaFree(p));
  return verdict(level == want);
}
