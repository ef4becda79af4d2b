// Why does a correct dot product match the formula for some sizes and not for others?
//
//   warpwise run examples/dot.cu
//
// A float holds integers exactly only up to 2^24, and these sums are far larger. The GPU rounds, and a reference
// computed on the host rounds too, in other places. So compare with a tolerance, never with ==.
#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kBlocks = 8, kThreads = 32;

__global__ void dot(const float* a, const float* b, float* partial, int n) {
  __shared__ float sums[kThreads];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += a[i] * b[i];
  sums[threadIdx.x] = sum;
  __syncthreads();
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) partial[blockIdx.x] = sums[0];
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// Returns the sum of i * 2i for i below n.
float dot_on_device(int n) {
  std::vector<float> host_a(n), host_b(n);
  for (int i = 0; i < n; ++i) {
    host_a[i] = static_cast<float>(i);
    host_b[i] = static_cast<float>(2 * i);
  }
  float *a, *b, *partial;
  check(cudaMalloc(&a, n * sizeof(float)));
  check(cudaMalloc(&b, n * sizeof(float)));
  check(cudaMalloc(&partial, kBlocks * sizeof(float)));
  check(cudaMemcpy(a, host_a.data(), n * sizeof(float), cudaMemcpyHostToDevice));
  check(cudaMemcpy(b, host_b.data(), n * sizeof(float), cudaMemcpyHostToDevice));

  dot<<<kBlocks, kThreads>>>(a, b, partial, n);
  check(cudaGetLastError());

  float sums[kBlocks];
  check(cudaMemcpy(sums, partial, sizeof sums, cudaMemcpyDeviceToHost));
  for (float* buffer : {a, b, partial}) check(cudaFree(buffer));
  float total = 0;
  for (float sum : sums) total += sum;
  return total;
}

template <class Number>
Number formula(Number last) {
  return 2 * (last * (last + 1) * (2 * last + 1) / 6);
}

// Allows for a few roundings on either side. The tolerance scales with the values, as rounding errors do.
bool nearly_equal(float a, float b) {
  return std::fabs(a - b) <= 4 * FLT_EPSILON * std::fmax(std::fabs(a), std::fabs(b));
}

int main() {
  std::printf("%4s %12s %12s %13s  %-6s %s\n", "n", "GPU", "exact", "host in float", "==", "with a tolerance");
  for (int n : {2048, 3072, 4096, 5120}) {
    const float result = dot_on_device(n), reference = formula(static_cast<float>(n - 1));
    std::printf("%4d %12.0f %12lld %13.0f  %-6s %s\n", n, result, formula(n - 1LL), reference,
                result == reference ? "passes" : "fails", nearly_equal(result, reference) ? "passes" : "fails");
  }
  std::printf("The reference computed on the host rounds too, so compare with a tolerance.\n");
}
