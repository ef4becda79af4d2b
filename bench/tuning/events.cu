// What `time` and `tune` are judged against: the program's own event timing.
//
//   events launches   one line for each launch, in order, with its nanoseconds
//   events search     the median nanoseconds of vector_add's kernel on 2^26 ints, for every multiple of 32 threads
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

constexpr int kN = 1 << 26;

__global__ void add(const int* a, const int* b, const int* c, int* d, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) d[i] = a[i] + b[i] + c[i];
}

__global__ void iterate(int* d, int trips) {
  unsigned v = threadIdx.x;
#pragma unroll 1
  for (int k = 0; k < trips; ++k) v = v * v + 1;
  d[(blockIdx.x * blockDim.x + threadIdx.x) % kN] = v;
}

// The worst case for a tracer that adds code to each block.
__global__ void idle() {}

template <class Launch>
double event_ns(const Launch& launch) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  launch();
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  return 1e6 * milliseconds;
}

int main(int argc, char** argv) {
  int *a, *b, *c, *d;
  for (int** buffer : {&a, &b, &c, &d}) {
    cudaMalloc(buffer, kN * sizeof(int));
    cudaMemset(*buffer, 1, kN * sizeof(int));
  }
  const auto time_add = [&](int threads) {
    return event_ns([&] { add<<<(kN + threads - 1) / threads, threads>>>(a, b, c, d, kN); });
  };

  if (argc > 1 && std::string(argv[1]) == "search") {
    for (int threads = 32; threads <= 1024; threads += 32) {
      std::vector<double> samples(21);
      for (double& sample : samples) sample = time_add(threads);
      std::sort(samples.begin(), samples.end());
      std::printf("%d %.0f\n", threads, samples[samples.size() / 2]);
    }
  } else {
    // The first round pays for loading the kernels.
    for (const int threads : {256, 8, 64, 128, 256, 512, 1024}) {
      std::printf("%.0f\n", time_add(threads));
      std::printf("%.0f\n", event_ns([&] { iterate<<<32768, threads>>>(d, 1000); }));
      std::printf("%.0f\n", event_ns([&] { idle<<<262144, threads>>>(); }));
    }
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
