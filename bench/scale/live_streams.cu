// Keeps COUNT streams alive at once, and launches on each a kernel that marks its own slice of one buffer.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int kSlice = 32;

__global__ void mark(int* slice) { slice[threadIdx.x] = 1; }

int main(int argc, char** argv) {
  const long count = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (count <= 0) return fprintf(stderr, "usage: %s COUNT\n", argv[0]), 2;
  std::vector<int> marks(count * kSlice);
  int* d_marks;
  if (cudaMalloc(&d_marks, marks.size() * sizeof(int)) != cudaSuccess) return 1;
  std::vector<cudaStream_t> streams(count);
  for (cudaStream_t& stream : streams)
    if (cudaStreamCreate(&stream) != cudaSuccess) return 1;
  for (long i = 0; i < count; ++i) mark<<<1, kSlice, 0, streams[i]>>>(d_marks + i * kSlice);
  cudaDeviceSynchronize();
  cudaMemcpy(marks.data(), d_marks, marks.size() * sizeof(int), cudaMemcpyDeviceToHost);
  const long total = std::accumulate(marks.begin(), marks.end(), 0L);
  printf("total %ld\n", total);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  cudaFree(d_marks);
  return total != count * kSlice;
}
