// Stable DeviceRadixSort of pairs on a bit range, then DeviceSelect::Unique and DeviceSelect::If, all
// sharing one never-initialised scratch buffer. The input spans several tiles and ends in a partial one.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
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

constexpr int N = 15013, KEY_BITS = 14;
struct MultipleOfSeven {
  __host__ __device__ bool operator()(unsigned x) const { return x % 7 == 0; }
};

int main() {
  std::vector<unsigned> keys(N), rows(N);
  for (unsigned& k : keys) k = rnd() >> (24 - KEY_BITS);
  std::iota(rows.begin(), rows.end(), 0);
  unsigned *dkeys = upload(keys), *drows = upload(rows), *counts = allocate<unsigned>(2);
  unsigned *sorted_keys = allocate<unsigned>(N), *sorted_rows = allocate<unsigned>(N);
  unsigned *distinct = allocate<unsigned>(N), *picked = allocate<unsigned>(N);

  // The first round only asks for sizes; the second does the work.
  char* scratch = nullptr;
  size_t bytes[3] = {};
  for (int round = 0; round < 2; round++) {
    CHECK(cub::DeviceRadixSort::SortPairs(scratch, bytes[0], dkeys, sorted_keys, drows, sorted_rows, N, 0, KEY_BITS));
    CHECK(cub::DeviceSelect::Unique(scratch, bytes[1], sorted_keys, distinct, counts, N));
    CHECK(cub::DeviceSelect::If(scratch, bytes[2], sorted_rows, picked, counts + 1, N, MultipleOfSeven()));
    if (round == 0) scratch = allocate<char>(*std::max_element(bytes, bytes + 3));
  }
  auto count = download(counts, 2), got_rows = download(sorted_rows, N);
  auto got_distinct = download(distinct, count[0]), got_picked = download(picked, count[1]);

  std::stable_sort(rows.begin(), rows.end(), [&](unsigned a, unsigned b) { return keys[a] < keys[b]; });
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  std::vector<unsigned> want_picked;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(want_picked), MultipleOfSeven());
  printf("order %08x\ndistinct %u %08x\npicked %u %08x\n", fnv(got_rows), count[0], fnv(got_distinct), count[1],
         fnv(got_picked));
  for (unsigned* p : {dkeys, drows, counts, sorted_keys, sorted_rows, distinct, picked}) CHECK(cudaFree(p));
  CHECK(cudaFree(scratch));
  return verdict(got_rows == rows && got_distinct == keys && got_picked == want_picked);
}
