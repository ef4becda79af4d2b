// Finds primes with copy_if over a counting iterator, takes their gaps, rebuilds the primes with a scan,
// and summarises the gaps with transform_reduce, max_element and a vectorised binary search.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/transform_reduce.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

template <class T>
unsigned fnv(const std::vector<T>& v) {
  unsigned h = 2166136261u;
  for (size_t i = 0; i < v.size() * sizeof(T); i++) h = (h ^ ((const unsigned char*)v.data())[i]) * 16777619u;
  return h;
}
static int verdict(bool ok) {
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}

constexpr int LIMIT = 30000;

struct IsPrime {
  __host__ __device__ bool operator()(int n) const {
    for (int d = 2; d * d <= n; d++)
      if (n % d == 0) return false;
    return true;
  }
};
struct Square {
  __host__ __device__ long long operator()(int x) const { return (long long)x * x; }
};

int main() {
  thrust::device_vector<int> primes(LIMIT);
  thrust::counting_iterator<int> first(2), last(LIMIT);
  primes.resize(thrust::copy_if(first, last, primes.begin(), IsPrime()) - primes.begin());
  thrust::device_vector<int> gaps(primes.size()), rebuilt(primes.size());
  thrust::adjacent_difference(primes.begin(), primes.end(), gaps.begin());
  thrust::inclusive_scan(gaps.begin(), gaps.end(), rebuilt.begin());
  bool ok = thrust::equal(primes.begin(), primes.end(), rebuilt.begin());
  long long squares = thrust::transform_reduce(gaps.begin(), gaps.end(), Square(), 0ll, cuda::std::plus<long long>());
  int widest = *thrust::max_element(gaps.begin(), gaps.end());
  std::vector<int> bounds{10, 100, 1000, 10000}, got(primes.size()), want;
  thrust::device_vector<int> dbounds(bounds.begin(), bounds.end()), below(bounds.size());
  thrust::lower_bound(primes.begin(), primes.end(), dbounds.begin(), dbounds.end(), below.begin());
  thrust::copy(rebuilt.begin(), rebuilt.end(), got.begin());

  long long want_squares = 0;
  int want_widest = 0;
  for (int n = 2, previous = 0; n < LIMIT; n++)
    if (IsPrime()(n)) {
      want.push_back(n);
      want_squares += Square()(n - previous), want_widest = std::max(want_widest, n - previous);
      previous = n;
    }
  for (size_t i = 0; i < bounds.size(); i++) {
    int count = below[i];
    printf("%d primes below %d\n", count, bounds[i]);
    ok &= count == std::lower_bound(want.begin(), want.end(), bounds[i]) - want.begin();
  }
  printf("%zu primes %08x, widest gap %d, squared gaps %lld\n", got.size(), fnv(got), widest, squares);
  return verdict(ok && got == want && squares == want_squares && widest == want_widest);
}
