// Thrust's in-place algorithms overwrite what other blocks have read, in an order that only their look-back gives.
// Overlapping ranges in an algorithm that has no look-back are the caller's race.
#include <thrust/execution_policy.h>
#include <thrust/functional.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <string>
#include <vector>

int main(int, char** arguments) {
  constexpr int kCount = 30000, kRepeats = 3;
  std::vector<int> values(kCount);
  for (int i = 0; i < kCount; ++i) values[i] = i / kRepeats;
  int* data = nullptr;
  cudaMalloc(&data, kCount * sizeof(int));
  cudaMemcpy(data, values.data(), kCount * sizeof(int), cudaMemcpyHostToDevice);
  const std::string name = arguments[1];
  bool right = true;
  // case: unique
  if (name == "unique") right = thrust::unique(thrust::device, data, data + kCount) == data + kCount / kRepeats;
  // case: shifted
  if (name == "shifted") {
#ifdef FIXED
    int* to = data;
#else
    int* to = data + 4;
#endif
    thrust::transform(thrust::device, data, data + kCount - 4, to, cuda::std::negate<int>());  // fault: race
  }
  cudaFree(data);
  return right ? 0 : 1;
}
