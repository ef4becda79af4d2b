// Uploads, increments and downloads COUNT chunks of a pinned buffer on four streams, with one wait at the end.
#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int kChunk = 256, kStreams = 4;
constexpr size_t kChunkBytes = kChunk * sizeof(int);

__global__ void increment(int* chunk) { chunk[threadIdx.x]++; }

int main(int argc, char** argv) {
  const long count = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (count <= 0) return fprintf(stderr, "usage: %s COUNT\n", argv[0]), 2;
  int *device, *pinned;
  if (cudaMalloc(&device, count * kChunkBytes) != cudaSuccess) return 1;
  if (cudaMallocHost(&pinned, count * kChunkBytes) != cudaSuccess) return 1;
  memset(pinned, 0, count * kChunkBytes);
  cudaStream_t streams[kStreams];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (long i = 0; i < count; ++i) {
    const cudaStream_t stream = streams[i % kStreams];
    cudaMemcpyAsync(device + i * kChunk, pinned + i * kChunk, kChunkBytes, cudaMemcpyHostToDevice, stream);
    increment<<<1, kChunk, 0, stream>>>(device + i * kChunk);
    cudaMemcpyAsync(pinned + i * kChunk, device + i * kChunk, kChunkBytes, cudaMemcpyDeviceToHost, stream);
  }
  cudaDeviceSynchronize();
  long total = 0;
  for (long i = 0; i < count * kChunk; ++i) total += pinned[i];
  printf("total %ld\n", total);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  cudaFree(device);
  cudaFreeHost(pinned);
  return total != count * kChunk;
}
