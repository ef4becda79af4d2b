// Scales a vector four floats at a time; the gains and the vector share one workspace allocation.
// Mistake: the vector starts right after 9 gains, which is not the 16-byte boundary float4 needs.
#include <cstdio>
#include <vector>

__global__ void ApplyGain(const float* gains, float* data, int quads_per_channel) {
  float4* quads = reinterpret_cast<float4*>(data) + blockIdx.x * quads_per_channel;
  const float g = gains[blockIdx.x];
  float4 q = quads[threadIdx.x];                                         // fault: misaligned
  quads[threadIdx.x] = make_float4(q.x * g, q.y * g, q.z * g, q.w * g);  // fault: misaligned
}

int main() {
  const int channels = 9, length = 128, total = channels * length;
  std::vector<float> gains(channels), input(total), output(total);
  for (int c = 0; c < channels; ++c) gains[c] = c + 2;
  for (int i = 0; i < total; ++i) input[i] = i % 17;

#ifdef FIXED
  const int data_offset = (channels + 3) / 4 * 4;
#else
  const int data_offset = channels;
#endif
  float* workspace = nullptr;
  cudaMalloc(&workspace, (data_offset + total) * sizeof(float));
  float* d_gains = workspace;
  float* d_data = workspace + data_offset;
  cudaMemcpy(d_gains, gains.data(), channels * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(d_data, input.data(), total * sizeof(float), cudaMemcpyHostToDevice);

  ApplyGain<<<channels, length / 4>>>(d_gains, d_data, length / 4);
  cudaError_t status = cudaMemcpy(output.data(), d_data, total * sizeof(float), cudaMemcpyDeviceToHost);
  if (status != cudaSuccess) {
    std::printf("copy failed: %s\n", cudaGetErrorString(status));
    return 2;
  }
  cudaFree(workspace);

  int sum = 0, wrong = 0;
  for (int i = 0; i < total; ++i) {
    sum += static_cast<int>(output[i]);
    wrong += output[i] != input[i] * gains[i / length];
  }
  std::printf("sum %d, wrong %d\n", sum, wrong);
  return wrong != 0;
}
