// Kernels as applications have them, for measuring what the checks cost. Usage: applications NAME [SCALE]
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "inputs.cuh"

namespace {

constexpr int kThreads = 256;

__global__ void histogram(const unsigned* values, int n, unsigned* counts) {
  __shared__ unsigned bins[kThreads];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&bins[values[i] % kThreads], 1U);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

__global__ void stencil(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const auto at = [&](int i, int j) { return in[min(max(j, 0), height - 1) * width + min(max(i, 0), width - 1)]; };
  out[y * width + x] = 0.6F * at(x, y) + 0.1F * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
}

// Bitonic, 512 keys a block.
__global__ void sort(unsigned* keys) {
  __shared__ unsigned tile[2 * kThreads];
  unsigned* own = keys + blockIdx.x * 2 * kThreads;
  for (unsigned i = threadIdx.x; i < 2 * kThreads; i += kThreads) tile[i] = own[i];
  for (unsigned size = 2; size <= 2 * kThreads; size *= 2) {
    for (unsigned stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      const unsigned low = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
      const unsigned a = tile[low], b = tile[low + stride];
      if ((a > b) == ((low & size) == 0)) {
        tile[low] = b;
        tile[low + stride] = a;
      }
    }
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < 2 * kThreads; i += kThreads) own[i] = tile[i];
}

// One level of a breadth-first search, in a graph with four edges from each vertex.
__global__ void search(const unsigned* edges, int vertices, const int* frontier, int size, int* levels, int level,
                       int* next, int* next_size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  for (int edge = 0; edge < 4; ++edge) {
    const int to = edges[4 * frontier[i] + edge] % vertices;
    if (atomicCAS(&levels[to], 0, level) == 0) next[atomicAdd(next_size, 1)] = to;
  }
}

__global__ void nbody(const float4* bodies, float4* accelerations, int n) {
  __shared__ float4 tile[kThreads];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = bodies[i];
  float4 sum = {};
  for (int first = 0; first < n; first += kThreads) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (const float4& other : tile) {
      const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
      const float inverse = rsqrtf(x * x + y * y + z * z + 0.01F), pull = other.w * inverse * inverse * inverse;
      sum = {sum.x + x * pull, sum.y + y * pull, sum.z + z * pull, 0};
    }
    __syncthreads();
  }
  accelerations[i] = sum;
}

__global__ void scale(float* values) { values[size_t{blockIdx.x} * blockDim.x + threadIdx.x] *= 1.1F; }

void run_search(int vertices) {
  const unsigned* edges = noise<unsigned>(4 * size_t(vertices));
  int *levels = zeros<int>(vertices), *frontier = zeros<int>(vertices), *next = allocate<int>(vertices),
      *count = allocate<int>(1);
  for (int size = 1, level = 1; size > 0; ++level) {
    cudaMemset(count, 0, sizeof(int));
    search<<<(size + kThreads - 1) / kThreads, kThreads>>>(edges, vertices, frontier, size, levels, level, next, count);
    cudaMemcpy(&size, count, sizeof size, cudaMemcpyDeviceToHost);
    std::swap(frontier, next);
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string name = count > 1 ? arguments[1] : "";
  const int times = count > 2 ? static_cast<int>(std::strtol(arguments[2], nullptr, 10)) : 1, n = times << 20;
  if (name == "histogram") {
    histogram<<<256, kThreads>>>(noise<unsigned>(4 * size_t(n)), 4 * n, zeros<unsigned>(kThreads));
  } else if (name == "stencil") {
    stencil<<<dim3(63, 64 * times), dim3(32, 16)>>>(noise<float>(2 * size_t(n)), allocate<float>(2 * size_t(n)), 2000,
                                                    1024 * times);
  } else if (name == "sort") {
    sort<<<n / 4 / (2 * kThreads), kThreads>>>(noise<unsigned>(n / 4));
  } else if (name == "search") {
    run_search(n / 2);
  } else if (name == "nbody") {
    const int bodies = 4096 * times;
    nbody<<<bodies / kThreads, kThreads>>>(reinterpret_cast<float4*>(noise<float>(4 * size_t(bodies))),
                                           allocate<float4>(bodies), bodies);
  } else if (name == "scale") {
    scale<<<n / kThreads, kThreads>>>(noise<float>(n));
  } else if (name == "untouched") {
    allocate<char>(size_t(times) << 30);
  } else {
    std::fputs("usage: applications histogram|stencil|sort|search|nbody|scale|untouched [SCALE]\n", stderr);
    return 2;
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
