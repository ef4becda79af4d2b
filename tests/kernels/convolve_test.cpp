#include "support.hpp"
#include "warpwise/warpwise.hpp"

namespace warpwise::testing {
namespace {

// Strides and offsets are in pixels.
struct Shape {
  int width;
  int height;
  size_t in_stride;
  size_t out_stride;
  size_t offset = 0;
};

class Convolution : public KernelTest {
 protected:
  static float pixel(const std::vector<float>& in, const Shape& shape, int x, int y, warpwise_border border) {
    const int nearest_x = std::clamp(x, 0, shape.width - 1);
    const int nearest_y = std::clamp(y, 0, shape.height - 1);
    if (border == WARPWISE_BORDER_ZERO && (nearest_x != x || nearest_y != y)) return 0;
    return in[nearest_y * shape.in_stride + nearest_x];
  }

  // Overwrites the pixels of `out` and leaves its padding.
  static void convolve_on_host(const std::vector<float>& in, std::vector<float>& out, const Shape& shape,
                               const std::vector<float>& weights, int radius, warpwise_border border) {
    const int side = 2 * radius + 1;
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        float total = 0;
        for (int k = 0; k < side * side; ++k) {
          total += weights[k] * pixel(in, shape, x + radius - k % side, y + radius - k / side, border);
        }
        out[y * shape.out_stride + x] = total;
      }
    }
  }

  void check_one(const Shape& shape, int radius, warpwise_border border, bool through_texture) {
    SCOPED_TRACE(::testing::Message() << shape.width << " x " << shape.height << ", radius " << radius << ", border "
                                      << border);
    const auto in = random_values<float>((shape.height - 1) * shape.in_stride + shape.width);
    const auto weights = random_values<float>((2 * radius + 1) * (2 * radius + 1));
    std::vector<float> expected((shape.height - 1) * shape.out_stride + shape.width, -1);
    const DeviceArray<float> device_in(in, shape.offset), out(expected, shape.offset);
    const size_t in_pitch = shape.in_stride * sizeof(float), out_pitch = shape.out_stride * sizeof(float);
    if (through_texture) {
      cudaTextureObject_t texture = 0;
      check(warpwise_texture_create_f32(&texture, device_in.get(), in_pitch, shape.width, shape.height, border));
      check(convolve_texture(texture, out.get(), out_pitch, shape.width, shape.height, weights.data(), radius));
      check(cudaDeviceSynchronize());
      check(cudaDestroyTextureObject(texture));
    } else {
      check(convolve(device_in.get(), in_pitch, out.get(), out_pitch, shape.width, shape.height, weights.data(), radius,
                     border));
    }
    convolve_on_host(in, expected, shape, weights, radius, border);
    EXPECT_EQ(out.download(), expected);
  }

  void check_every_filter(const std::vector<Shape>& shapes, bool through_texture = false) {
    for (const Shape& shape : shapes) {
      for (int radius = 1; radius <= 3; ++radius) {
        check_one(shape, radius, WARPWISE_BORDER_CLAMP, through_texture);
        check_one(shape, radius, WARPWISE_BORDER_ZERO, through_texture);
      }
    }
  }
};

TEST_F(Convolution, ImagesSmallerThanTheFilter) { check_every_filter({{1, 1, 1, 1}, {2, 9, 4, 4}, {9, 2, 9, 12}}); }

TEST_F(Convolution, AroundABlocksWidthAndHeight) {
  check_every_filter(
      {{127, 7, 128, 128}, {128, 8, 128, 128}, {129, 9, 132, 136}, {3, 63, 4, 4}, {4, 64, 4, 4}, {5, 65, 8, 8}});
}

// The second warp across and down is the first that can be clear of every border.
TEST_F(Convolution, AroundTheSmallestImageWithAnInterior) {
  check_every_filter(
      {{259, 19, 260, 260}, {260, 17, 260, 260}, {260, 18, 260, 264}, {260, 19, 264, 260}, {389, 27, 392, 392}});
}

TEST_F(Convolution, UnalignedPointersAndPitches) {
  check_every_filter({{260, 19, 260, 260, 1}, {260, 19, 261, 260}, {260, 19, 260, 262}});
}

TEST_F(Convolution, ThroughATexture) {
  check_every_filter({{1, 1, 128, 1}, {63, 63, 128, 63}, {64, 64, 128, 64}, {65, 65, 128, 67}, {129, 9, 256, 131}},
                     true);
}

TEST_F(Convolution, AnEmptyImageIsNoWork) {
  const float weights[9] = {};
  EXPECT_EQ(convolve(nullptr, 0, nullptr, 0, 0, 5, weights, 1, WARPWISE_BORDER_ZERO), cudaSuccess);
  EXPECT_EQ(convolve(nullptr, 20, nullptr, 20, 5, 0, weights, 1, WARPWISE_BORDER_ZERO), cudaSuccess);
}

TEST_F(Convolution, HalvesOfOneImageSideBySide) {
  const DeviceArray<float> image({1, 2, 0, 0, 3, 4, 0, 0});
  const float shift_right[9] = {0, 0, 0, 0, 0, 1, 0, 0, 0};
  check(convolve(image.get(), 16, image.get() + 2, 16, 2, 2, shift_right, 1, WARPWISE_BORDER_ZERO));
  EXPECT_EQ(image.download(), (std::vector<float>{1, 2, 0, 1, 3, 4, 0, 3}));
}

TEST_F(Convolution, RefusesBadArguments) {
  const DeviceArray<float> input(64), output(64);
  float* const in = input.get();
  float* const out = output.get();
  const float weights[81] = {};
  constexpr auto kClamp = WARPWISE_BORDER_CLAMP;
  cudaTextureObject_t texture = 0;
  const std::vector<cudaError_t> statuses = {
      convolve(nullptr, 32, out, 32, 8, 8, weights, 1, kClamp),
      convolve(in, 32, nullptr, 32, 8, 8, weights, 1, kClamp),
      convolve(in, 8, out, 32, 8, 8, weights, 1, kClamp),  // A pitch in pixels.
      convolve(in, 32, out, 34, 8, 7, weights, 1, kClamp),
      convolve(in, 32, out, 32, 8, -1, weights, 1, kClamp),
      convolve(in, 32, in, 32, 8, 8, weights, 1, kClamp),
      convolve(in, 32, in + 3, 32, 4, 4, weights, 1, kClamp),
      convolve(in, 32, out, 32, 8, 8, nullptr, 1, kClamp),
      convolve(in, 32, out, 32, 8, 8, in, 1, kClamp),  // Weights in device memory.
      convolve(in, 32, out, 32, 8, 8, weights, 0, kClamp),
      convolve(in, 32, out, 32, 8, 8, weights, 4, kClamp),
      convolve_texture(0, out, 32, 8, 8, weights, 1),
      warpwise_texture_create_f32(nullptr, in, 32, 8, 8, kClamp),
      warpwise_texture_create_f32(&texture, in, 32, 0, 8, kClamp),
  };
  EXPECT_EQ(statuses, std::vector(statuses.size(), cudaErrorInvalidValue));
}

}  // namespace
}  // namespace warpwise::testing
