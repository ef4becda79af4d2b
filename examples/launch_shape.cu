// Should an image be covered with 1D or 2D blocks, and why can one block not cover all of it?
//
//   warpwise run examples/launch_shape.cu
//
// Every shape that launches gives the same picture. What matters is that a warp's 32 threads, which are consecutive in
// x, touch neighbouring pixels. The last shape is a deliberate mistake: a block holds at most 1024 threads.
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kSide = 512, kPixels = kSide * kSide;

__global__ void invert_1d(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kPixels) out[i] = 255 - in[i];
}

__global__ void invert_2d(const float* in, float* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < kSide && y < kSide) out[y * kSide + x] = 255 - in[y * kSide + x];
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// A launch returns nothing, so one that was refused goes unnoticed unless the program asks.
void print_result(const char* layout, dim3 block, const float* out) {
  std::printf("%s, blocks of %3u x %-3u: ", layout, block.x, block.y);
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    std::printf("%s\n", cudaGetErrorName(status));
    return;
  }
  std::vector<float> image(kPixels);
  check(cudaMemcpy(image.data(), out, kPixels * sizeof(float), cudaMemcpyDeviceToHost));
  unsigned checksum = 0;
  for (float pixel : image) checksum = checksum * 31 + static_cast<unsigned>(pixel);
  std::printf("checksum %08x\n", checksum);
}

int main() {
  constexpr size_t kBytes = kPixels * sizeof(float);
  std::vector<float> image(kPixels);
  for (int i = 0; i < kPixels; ++i) image[i] = static_cast<float>(i % 251);

  float *in, *out;
  check(cudaMalloc(&in, kBytes));
  check(cudaMalloc(&out, kBytes));
  check(cudaMemcpy(in, image.data(), kBytes, cudaMemcpyHostToDevice));

  invert_1d<<<kPixels / 256, 256>>>(in, out);
  print_result("1D", 256, out);

  for (const dim3 block : {dim3(32, 8), dim3(16, 16), dim3(1, 256), dim3(512, 512)}) {
    check(cudaMemset(out, 0, kBytes));
    const dim3 grid((kSide + block.x - 1) / block.x, (kSide + block.y - 1) / block.y);
    invert_2d<<<grid, block>>>(in, out);
    print_result("2D", block, out);
  }
  check(cudaFree(in));
  check(cudaFree(out));
}
