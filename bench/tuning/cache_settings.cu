// One launch whose speed depends on a cache setting, which the argument names. `tune` must replay it with that setting.
#include <string>

// Each block reads its part of the table, `trips` times over.
__global__ void read_table(const int4* table, int part, int trips, int* totals) {
  int total = 0;
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll 8
    for (int i = threadIdx.x; i < part; i += blockDim.x) {
      const int4 words = __ldca(&table[blockIdx.x * part + i]);
      total += words.x + words.y + words.z + words.w;
    }
  }
  atomicAdd(&totals[blockIdx.x], total);
}

int main(int argc, char** argv) {
  const std::string setting = argc > 1 ? argv[1] : "no_window";
  const bool about_l1 = setting == "most_l1" || setting == "least_l1";
  constexpr int kBlocks = 128, kPart = 4096;
  constexpr size_t kBytes = kBlocks * kPart * sizeof(int4);
  int4* table = nullptr;
  int* totals = nullptr;
  cudaMalloc(&table, kBytes);
  cudaMalloc(&totals, kBlocks * sizeof(int));
  cudaMemset(table, 1, kBytes);
  cudaMemset(totals, 0, kBlocks * sizeof(int));
  cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 3 * kBytes);
  cudaDeviceSynchronize();

  cudaLaunchAttribute attribute{cudaLaunchAttributeAccessPolicyWindow};
  attribute.val.accessPolicyWindow = {table, kBytes, 1, cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
  if (about_l1) {
    attribute.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
    attribute.val.sharedMemCarveout = setting == "most_l1" ? 0 : 100;
  }
  cudaLaunchConfig_t config{dim3(kBlocks), dim3(about_l1 ? 256 : 32)};
  cudaStreamCreate(&config.stream);
  config.attrs = &attribute;
  config.numAttrs = about_l1 || setting == "launch_window";
  if (setting == "stream_window") cudaStreamSetAttribute(config.stream, attribute.id, &attribute.val);
  cudaLaunchKernelEx(&config, read_table, table, kPart, about_l1 ? 50 : 1, totals);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
