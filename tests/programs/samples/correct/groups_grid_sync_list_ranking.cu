// List ranking by pointer jumping in one cooperative launch. Every round reads what other blocks wrote
// in the round before, with nothing but grid.sync between them.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <numeric>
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

namespace cg = cooperative_groups;
constexpr int N = 3000, BLOCKS = 6, THREADS = 96;

__global__ void rank_list(const int* next, int2* a, int2* b, int* rank, int n) {
  cg::grid_group grid = cg::this_grid();
  int first = grid.thread_rank(), stride = grid.size();
  for (int i = first; i < n; i += stride) a[i] = make_int2(next[i], next[i] >= 0);
  grid.sync();
  for (int reach = 1; reach < n; reach *= 2) {
    for (int i = first; i < n; i += stride) {
      int2 me = a[i];  // x: successor, y: distance covered
      if (me.x >= 0) me = make_int2(a[me.x].x, me.y + a[me.x].y);
      b[i] = me;
    }
    grid.sync();
    int2* old = a;
    a = b, b = old;
  }
  for (int i = first; i < n; i += stride) rank[n - 1 - i] = a[n - 1 - i].y;
}

int main() {
  int supported = 0, per_sm = 0, sms = 0, n = N;
  CHECK(cudaDeviceGetAttribute(&supported, cudaDevAttrCooperativeLaunch, 0));
  CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, rank_list, THREADS, 0));
  if (!supported || per_sm < 1) return verdict(false);
  int blocks = per_sm * sms < BLOCKS ? per_sm * sms : BLOCKS;

  std::vector<int> order(N), next(N), want(N);
  std::iota(order.begin(), order.end(), 0);
  for (int i = N - 1; i > 0; i--) std::swap(order[i], order[rnd() % (i + 1)]);
  for (int i = 0; i < N; i++) next[order[i]] = i + 1 < N ? order[i + 1] : -1, want[order[i]] = N - 1 - i;
  int *dnext = upload(next), *drank = allocate<int>(N);
  int2 *a = allocate<int2>(N), *b = allocate<int2>(N);
  void* args[] = {&dnext, &a, &b, &drank, &n};
  CHECK(cudaLaunchCooperativeKernel((void*)rank_list, blocks, THREADS, args));
  auto rank = download(drank, N);
  printf("ranks %08x\n", fnv(rank));
  for (void* p : std::vector<void*>{dnext, drank, a, b}) CHECK(cudaFree(p));
  return verdict(rank == want);
}
