// Convolution, against NPP.
#include <nppi_filtering_functions.h>

#include <vector>

#include "harness.hpp"
#include "warpwise/warpwise.hpp"

namespace warpwise::bench {
namespace {

NppStreamContext default_stream_context() {
  NppStreamContext context{};
  cudaDeviceProp device{};
  check(cudaGetDevice(&context.nCudaDeviceId));
  check(cudaGetDeviceProperties(&device, context.nCudaDeviceId));
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

}  // namespace

void compare_images(int side) {
  const size_t n = static_cast<size_t>(side) * side;
  const int pitch = side * sizeof(float);
  const NppStreamContext context = default_stream_context();
  const DeviceArray<float> in(n), ours(n), peers(n);
  fill_uniform(in.get(), n);
  cudaTextureObject_t texture = 0;
  check(warpwise_texture_create_f32(&texture, in.get(), pitch, side, side, WARPWISE_BORDER_CLAMP));

  for (int radius = 1; radius <= 3; ++radius) {
    const int taps = 2 * radius + 1;
    std::vector<float> weights(taps * taps);
    const DeviceArray<float> device_weights(weights.size());
    fill_uniform(device_weights.get(), weights.size());
    check(cudaMemcpy(weights.data(), device_weights.get(), weights.size() * sizeof(float), cudaMemcpyDeviceToHost));

    const auto compare_with_npp = [&](const std::string& operation, const Call& call) {
      check(cudaMemset(ours.get(), 0, n * sizeof(float)));
      compare(operation, n, "nppiFilterBorder_32f_C1R", call, [&] {
        return nppiFilterBorder_32f_C1R_Ctx(in.get(), pitch, {side, side}, {0, 0}, peers.get(), pitch, {side, side},
                                            device_weights.get(), {taps, taps}, {radius, radius}, NPP_BORDER_REPLICATE,
                                            context);
      });
      expect_close(operation, ours.get(), peers.get(), n);
    };
    const std::string name = "conv" + std::to_string(taps);
    compare_with_npp(name, [&] {
      return convolve(in.get(), pitch, ours.get(), pitch, side, side, weights.data(), radius, WARPWISE_BORDER_CLAMP);
    });
    compare_with_npp(name + "_texture",
                     [&] { return convolve_texture(texture, ours.get(), pitch, side, side, weights.data(), radius); });
  }
  check(cudaDestroyTextureObject(texture));
}

}  // namespace warpwise::bench
