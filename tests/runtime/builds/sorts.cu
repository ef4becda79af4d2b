// Algorithms of Thrust and CUB whose kernels do things that would be mistakes in a program's own.
#include <thrust/device_vector.h>
#include <thrust/remove.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdio>
#include <cub/device/device_segmented_radix_sort.cuh>

struct IsOdd {
  __device__ bool operator()(int value) const { return value % 2 != 0; }
};
struct IsGreater {
  __device__ bool operator()(int a, int b) const { return a > b; }
};

int main() {
  thrust::device_vector<int> values(50000), sorted(100), offsets{0, 3, 100};
  thrust::sequence(values.begin(), values.end());
  values.erase(thrust::remove_if(values.begin(), values.end(), IsOdd{}), values.end());
  thrust::sort(values.begin(), values.end(), IsGreater{});

  size_t bytes = 0;
  const auto sort_segments = [&](void* scratch) {
    const int* bounds = offsets.data().get();
    cub::DeviceSegmentedRadixSort::SortKeys(scratch, bytes, values.data().get(), sorted.data().get(), 100, 2, bounds,
                                            bounds + 1);
  };
  sort_segments(nullptr);
  thrust::device_vector<char> scratch(bytes);
  sort_segments(scratch.data().get());
  std::printf("%d %d\n", static_cast<int>(sorted[0]), static_cast<int>(sorted[3]));
}
