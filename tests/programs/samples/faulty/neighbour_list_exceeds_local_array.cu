// For each query finds the distance to its k-th nearest point on a line, keeping a sorted list per thread.
// Mistake: the list has room for 16 entries and the caller asks for k = 20.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef FIXED
#define MAX_K 32
#else
#define MAX_K 16
#endif

__global__ void kth_distance(const int* points, int num_points, int k, int* result) {
  int query = threadIdx.x * 15;
  int nearest[MAX_K];
  int used = 0;
  for (int p = 0; p < num_points; ++p) {
    int d = abs(points[p] - query);
    if (used == k && d >= nearest[k - 1]) continue;  // fault: out-of-bounds
    int pos = used < k ? used++ : k - 1;
    while (pos > 0 && nearest[pos - 1] > d) {  // fault: out-of-bounds
      nearest[pos] = nearest[pos - 1];         // fault: out-of-bounds
      --pos;
    }
    nearest[pos] = d;  // fault: out-of-bounds
  }
  result[threadIdx.x] = used == k ? nearest[k - 1] : INT_MAX;  // fault: out-of-bounds
}

int main() {
  const int num_points = 100, num_queries = 64, k = 20;
  std::vector<int> points(num_points), result(num_queries);
  for (int p = 0; p < num_points; ++p) points[p] = p * 389 % 1009;

  int *d_points, *d_result;
  cudaMalloc(&d_points, num_points * sizeof(int));
  cudaMalloc(&d_result, num_queries * sizeof(int));
  cudaMemcpy(d_points, points.data(), num_points * sizeof(int), cudaMemcpyHostToDevice);
  kth_distance<<<1, num_queries>>>(d_points, num_points, k, d_result);
  cudaMemcpy(result.data(), d_result, num_queries * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(d_points);
  cudaFree(d_result);

  int wrong = 0;
  long long sum = 0;
  for (int q = 0; q < num_queries; ++q) {
    std::vector<int> all;
    for (int x : points) all.push_back(std::abs(x - q * 15));
    std::sort(all.begin(), all.end());
    wrong += result[q] != all[k - 1];
    sum += result[q];
  }
  printf("sum %lld, wrong %d\n", sum, wrong);
  return wrong != 0;
}
