// 2D convolution. Each thread computes a patch of pixels in registers. It reads each input row of the patch once and
// applies it to every output row that it reaches. Neighbouring threads' overlap is left to the L1 cache, so there is no
// shared memory and no barrier. The weights are kernel parameters, which an FMA reads for free.
#include <algorithm>

#include "warpwise/collectives.cuh"
#include "warpwise/detail/launch.cuh"
#include "warpwise/warpwise.h"

namespace warpwise::kernels {
namespace {

using detail::divide_up;
using detail::Pack;

// 8192 x 8192 at radius 3 on an H100: 192 us. Patches of 4 rows took 200 us, and 2 blocks to a multiprocessor, which
// lets the compiler take more registers, 203. The block's shape made no difference.
constexpr int kPatchRows = 8;
constexpr int kBlockWarps = 8;
constexpr int kBlocksPerMultiprocessor = 3;
constexpr int kBufferPatchColumns = detail::kVectorWidth<float>;
// The texture units set the pace. Radius 3 takes 561 us; one column needs more fetches and took 900, and four scatter a
// warp's fetches and took over 1000.
constexpr int kTexturePatchColumns = 2;

constexpr int kMaxRadius = 3;
constexpr size_t kMaxSide = 1 << 30;

// Already flipped: taps[j][i] multiplies in(x + i - kRadius, y + j - kRadius).
template <int kRadius>
struct Filter {
  static constexpr int kSide = 2 * kRadius + 1;
  float taps[kSide][kSide];
};

template <class Pixel>
struct Image {
  Pixel* pixels;
  size_t stride;  // In pixels.
  int width;
  int height;

  __device__ Pixel* row(int y) const { return pixels + y * stride; }
  __device__ bool is_vector_aligned() const {
    return detail::is_pack_aligned<kBufferPatchColumns>(pixels) && stride % kBufferPatchColumns == 0;
  }
};

template <int kColumns>
struct Patch {
  // The warps of a block lie one below another.
  static constexpr int kBlockWidth = kWarpSize * kColumns;
  static constexpr int kBlockHeight = kBlockWarps * kPatchRows;

  __device__ explicit Patch(int image_width) {
    const unsigned blocks_across = divide_up(image_width, kBlockWidth);
    x = blockIdx.x % blocks_across * kBlockWidth + threadIdx.x * kColumns;
    y = blockIdx.x / blocks_across * kBlockHeight + threadIdx.y * kPatchRows;
  }

  // read_row(line, y) must fill `line` with row y's pixels from x - kRadius on.
  template <int kRadius, class ReadRow>
  __device__ void convolve(const Filter<kRadius>& filter, ReadRow read_row) {
#pragma unroll
    for (int in_row = 0; in_row < kPatchRows + 2 * kRadius; ++in_row) {
      float line[kColumns + 2 * kRadius];
      read_row(line, y + in_row - kRadius);
#pragma unroll
      for (int j = 0; j < filter.kSide; ++j) {
        if (in_row - j >= 0 && in_row - j < kPatchRows) apply(filter.taps[j], line, sums[in_row - j]);
      }
    }
  }

  template <int kTaps>
  __device__ static void apply(const float (&taps)[kTaps], const float* line, Pack<float, kColumns>& row) {
#pragma unroll
    for (int i = 0; i < kTaps; ++i) {
#pragma unroll
      for (int column = 0; column < kColumns; ++column) row[column] = fmaf(taps[i], line[column + i], row[column]);
    }
  }

  __device__ void store_whole(const Image<float>& out) const {
#pragma unroll
    for (int row = 0; row < kPatchRows; ++row) detail::store_aligned(out.row(y + row) + x, sums[row]);
  }

  __device__ void store_clipped(const Image<float>& out) const {
#pragma unroll
    for (int row = 0; row < kPatchRows; ++row) {
#pragma unroll
      for (int column = 0; column < kColumns; ++column) {
        if (y + row < out.height && x + column < out.width) out.row(y + row)[x + column] = sums[row][column];
      }
    }
  }

  int x;
  int y;
  Pack<float, kColumns> sums[kPatchRows] = {};
};

// Three vector loads: the patch's own columns, and the narrowest pack that covers the radius on each side.
template <int kRadius>
__device__ void read_inside(float* line, const float* own_columns) {
  constexpr int kHalo = kRadius == 3 ? 4 : kRadius;
  const auto left = detail::load_aligned<kHalo>(own_columns - kHalo);
  const auto middle = detail::load_aligned<kBufferPatchColumns>(own_columns);
  const auto right = detail::load_aligned<kHalo>(own_columns + kBufferPatchColumns);
#pragma unroll
  for (int i = 0; i < kRadius; ++i) {
    line[i] = left[kHalo - kRadius + i];
    line[kRadius + kBufferPatchColumns + i] = right[i];
  }
#pragma unroll
  for (int i = 0; i < kBufferPatchColumns; ++i) line[kRadius + i] = middle[i];
}

template <int kRadius>
__device__ void read_with_border(float* line, const Image<const float>& in, int x, int y, warpwise_border border) {
  const int nearest_y = ::min(::max(y, 0), in.height - 1);
#pragma unroll
  for (int i = 0; i < kBufferPatchColumns + 2 * kRadius; ++i) {
    const int nearest_x = ::min(::max(x + i - kRadius, 0), in.width - 1);
    const bool outside = nearest_x != x + i - kRadius || nearest_y != y;
    line[i] = outside && border == WARPWISE_BORDER_ZERO ? 0.0F : in.row(nearest_y)[nearest_x];
  }
}

template <int kRadius>
__global__ void __launch_bounds__(kWarpSize* kBlockWarps, kBlocksPerMultiprocessor)
    convolve_buffer_kernel(Image<const float> in, Image<float> out, Filter<kRadius> filter, warpwise_border border) {
  Patch<kBufferPatchColumns> patch(out.width);
  if (patch.y >= out.height) return;
  const bool inside = patch.x >= kBufferPatchColumns && patch.x + 2 * kBufferPatchColumns <= in.width &&
                      patch.y >= kRadius && patch.y + kPatchRows + kRadius <= in.height;
  detail::wait_for_previous_kernel();
  // A warp whose lanes disagreed would run both branches.
  if (__all_sync(detail::kAllLanes, inside) && in.is_vector_aligned() && out.is_vector_aligned()) {
    patch.convolve(filter, [&](float* line, int y) { read_inside<kRadius>(line, in.row(y) + patch.x); });
    patch.store_whole(out);
  } else {
    patch.convolve(filter, [&](float* line, int y) { read_with_border<kRadius>(line, in, patch.x, y, border); });
    patch.store_clipped(out);
  }
}

template <int kRadius>
__global__ void __launch_bounds__(kWarpSize* kBlockWarps, kBlocksPerMultiprocessor)
    convolve_texture_kernel(cudaTextureObject_t in, Image<float> out, Filter<kRadius> filter) {
  Patch<kTexturePatchColumns> patch(out.width);
  if (patch.x >= out.width || patch.y >= out.height) return;
  patch.convolve(filter, [&](float* line, int y) {
#pragma unroll
    for (int i = 0; i < kTexturePatchColumns + 2 * kRadius; ++i) {
      line[i] = tex2D<float>(in, patch.x + i - kRadius + 0.5F, y + 0.5F);
    }
  });
  patch.store_clipped(out);
}

template <int kColumns>
size_t count_blocks(size_t width, size_t height) {
  return divide_up<size_t>(width, Patch<kColumns>::kBlockWidth) *
         divide_up<size_t>(height, Patch<kColumns>::kBlockHeight);
}

// The pixels from an image's first to its last, with the padding between them.
size_t extent(size_t pitch, size_t width, size_t height) {
  return width == 0 || height == 0 ? 0 : (height - 1) * (pitch / sizeof(float)) + width;
}

bool is_image(const float* pixels, size_t pitch, size_t width, size_t height) {
  return width <= kMaxSide && height <= kMaxSide && pitch % sizeof(float) == 0 && pitch / sizeof(float) >= width &&
         pitch / sizeof(float) <= kMaxSide && detail::is_array(pixels, extent(pitch, width, height));
}

// Two images of one pitch may also lie side by side in a larger one.
bool share_no_pixel(const float* a, size_t a_pitch, const float* b, size_t b_pitch, size_t width, size_t height) {
  if (detail::are_disjoint(a, extent(a_pitch, width, height), b, extent(b_pitch, width, height))) return true;
  const size_t distance = reinterpret_cast<uintptr_t>(std::max(a, b)) - reinterpret_cast<uintptr_t>(std::min(a, b));
  const size_t row_bytes = width * sizeof(float);
  return a_pitch == b_pitch && distance % a_pitch >= row_bytes && distance % a_pitch + row_bytes <= a_pitch;
}

bool is_border(warpwise_border border) { return border == WARPWISE_BORDER_CLAMP || border == WARPWISE_BORDER_ZERO; }

// Other libraries take their weights in device memory, so that is a likely slip, and reading them there would crash.
bool is_filter(const float* weights, int radius) {
  cudaPointerAttributes where;
  return radius >= 1 && radius <= kMaxRadius && detail::is_object(weights) &&
         (cudaPointerGetAttributes(&where, weights) != cudaSuccess || where.type != cudaMemoryTypeDevice);
}

template <class Pixel>
Image<Pixel> make_image(Pixel* pixels, size_t pitch, size_t width, size_t height) {
  return {pixels, pitch / sizeof(float), static_cast<int>(width), static_cast<int>(height)};
}

// Calls use(filter) with the Filter type of that radius.
template <int kRadius = 1, class Use>
cudaError_t with_filter(const float* weights, int radius, Use use) {
  if constexpr (kRadius < kMaxRadius) {
    if (radius > kRadius) return with_filter<kRadius + 1>(weights, radius, use);
  }
  Filter<kRadius> filter;
  const float* weight = weights + filter.kSide * filter.kSide;
  for (auto& row : filter.taps) {
    for (float& tap : row) tap = *--weight;
  }
  return use(filter);
}

}  // namespace
}  // namespace warpwise::kernels

using namespace warpwise;
using namespace warpwise::kernels;

cudaError_t warpwise_convolve_f32(const float* in, size_t in_pitch, float* out, size_t out_pitch, size_t width,
                                  size_t height, const float* weights, int radius, warpwise_border border,
                                  cudaStream_t stream) {
  if (!is_image(in, in_pitch, width, height) || !is_image(out, out_pitch, width, height) ||
      !share_no_pixel(in, in_pitch, out, out_pitch, width, height) || !is_filter(weights, radius) ||
      !is_border(border)) {
    return cudaErrorInvalidValue;
  }
  if (width == 0 || height == 0) return cudaSuccess;
  return with_filter(weights, radius, [&](auto filter) {
    constexpr int kRadius = filter.kSide / 2;
    return detail::launch(convolve_buffer_kernel<kRadius>, count_blocks<kBufferPatchColumns>(width, height),
                          dim3(kWarpSize, kBlockWarps), stream, make_image(in, in_pitch, width, height),
                          make_image(out, out_pitch, width, height), filter, border);
  });
}

cudaError_t warpwise_convolve_texture_f32(cudaTextureObject_t in, float* out, size_t out_pitch, size_t width,
                                          size_t height, const float* weights, int radius, cudaStream_t stream) {
  if (in == 0 || !is_image(out, out_pitch, width, height) || !is_filter(weights, radius)) return cudaErrorInvalidValue;
  if (width == 0 || height == 0) return cudaSuccess;
  return with_filter(weights, radius, [&](auto filter) {
    constexpr int kRadius = filter.kSide / 2;
    // Not detail::launch: a texture may not be written while a kernel that reads it runs, even one that is waiting.
    const cudaLaunchConfig_t config{
        dim3(count_blocks<kTexturePatchColumns>(width, height)), dim3(kWarpSize, kBlockWarps), 0, stream, nullptr, 0};
    return cudaLaunchKernelEx(&config, convolve_texture_kernel<kRadius>, in, make_image(out, out_pitch, width, height),
                              filter);
  });
}

cudaError_t warpwise_texture_create_f32(cudaTextureObject_t* texture, const float* image, size_t pitch, size_t width,
                                        size_t height, warpwise_border border) {
  if (texture == nullptr || width == 0 || height == 0 || !is_image(image, pitch, width, height) || !is_border(border)) {
    return cudaErrorInvalidValue;
  }
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {const_cast<float*>(image), cudaCreateChannelDesc<float>(), width, height, pitch};
  cudaTextureDesc sampling{};
  std::fill_n(sampling.addressMode, 2, border == WARPWISE_BORDER_ZERO ? cudaAddressModeBorder : cudaAddressModeClamp);
  return cudaCreateTextureObject(texture, &resource, &sampling, nullptr);
}
