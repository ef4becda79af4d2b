// Kernels that played no part in calibrating the time model, to measure its error.
// With --time, on a GPU, this prints each one's time. Otherwise it launches each once, for `warpwise run`.
#include <cuda_fp16.h>

#include <cstring>

#include "held_out/arithmetic.cuh"
#include "held_out/cooperative.cuh"
#include "held_out/irregular.cuh"
#include "held_out/streaming.cuh"

namespace {

constexpr int kMega = 1 << 20;
bool timed = false;

template <class... Parameters, class... Arguments>
void run(const char* name, void (*kernel)(Parameters...), dim3 grid, dim3 block, const Arguments&... arguments) {
  const auto launch = [&] { kernel<<<grid, block>>>(Parameters(arguments)...); };
  if (timed) {
    std::printf("%s,%.0f\n", name, time_ns(launch));
  } else {
    launch();
    check(cudaDeviceSynchronize());
  }
}
#define RUN(kernel, ...) run(#kernel, kernel, __VA_ARGS__)

float fraction(unsigned i) { return static_cast<float>(scramble(i) % 4096 + 1) / 4096; }

void run_streaming(const float* x, const float* y, float* out) {
  const Buffer<float> large(24 * kMega), large_out(24 * kMega);
  const Buffer<uchar3> pixels(2 * kMega);
  const Buffer<unsigned char> grey(2 * kMega);
  const Buffer<__half2> halves(2 * kMega);
  RUN(fill_ramp, 4 * kMega / 512, 512, out);
  RUN(leaky_relu, 24 * kMega / 256, 256, large, large_out);
  RUN(triad_few_blocks, 40, 256, x, y, out, 2 * kMega);
  RUN(reverse_small_blocks, kMega / 48, 48, x, out, kMega / 48 * 48);
  RUN(rgb_to_grey, 2 * kMega / 256, 256, pixels, grey);
  RUN(pack_halves, 2 * kMega / 128, 128, reinterpret_cast<const float2*>(x), halves);
  RUN(advance_particles, kMega / 2 / 256, 256, reinterpret_cast<const Particle*>(x), reinterpret_cast<Particle*>(out));
  RUN(downsample, dim3(32, 128), dim3(32, 8), x, out, 2048);
  RUN(laplace_3d, dim3(4, 32, 64), dim3(32, 4, 2), x, out, 128);
  RUN(box_blur, dim3(32, 32), dim3(16, 16), x, out, 512, 3);
  RUN(column_means, 2048 / 128, 128, x, out, 512, 2048);
  RUN(matvec_thread_per_row, 4096 / 128, 128, x, y, out, 512);
}

void run_arithmetic(const float* x, const float* y, float* out, unsigned* counts) {
  RUN(black_scholes, kMega / 256, 256, x, y, out);
  RUN(julia_set, dim3(32, 32), dim3(16, 16), counts, 512, 200);
  RUN(monte_carlo_pi, 264, 256, counts, 256);
  RUN(newton_cube_root, kMega / 4 / 256, 256, x, out, 8);
  RUN(lorenz_double, 128, 128, x, out, 400);
  RUN(greatest_divisor, kMega / 8 / 256, 256, counts);
  RUN(power_modulo, 256, 128, counts, 1000003ULL);
  RUN(haversine, kMega / 2 / 256, 256, x, y, out);
  RUN(fir_filter, kMega / 2 / 256, 256, x, out);
  RUN(nearest_centre, kMega / 8 / 256, 256, reinterpret_cast<const float4*>(x), reinterpret_cast<const float4*>(y),
      counts, 96);
}

void run_cooperative(const float* x, const float* y, float* out) {
  RUN(softmax_rows, 4096 / 8, 256, x, out, 512);
  RUN(layer_norm, 2048, 256, x, out, 1024);
  RUN(scan_blocks, kMega / 2 / 512, 512, x, out);
  RUN(bitonic_blocks, 512, 256, x, out);
  RUN(gemm_registers, dim3(8, 8), dim3(16, 16), x, y, out, 512);
  RUN(walsh_transform, 1024, 256, x, out);
  RUN(heat_steps, 264, 512, x, out, 100);
  RUN(coulomb_tiles, 64, 128, reinterpret_cast<const float4*>(x), out, 2048);
}

void run_irregular(const float* x, float* out, unsigned* counts) {
  const Buffer<unsigned> keys(2 * kMega, scramble);
  const Buffer<unsigned> sorted(kMega, [](unsigned i) { return i * 4096; });
  const Buffer<unsigned> row_starts(65537, [](unsigned row) { return row * 16 + scramble(row) % 16; });
  RUN(sparse_matvec, 65536 / 128, 128, row_starts, keys, x, out, 65535);
  RUN(lower_bound, kMega / 4 / 256, 256, sorted, keys, counts, kMega);
  RUN(embedding_rows, 16384, 128, x, keys, out, 32767);
  RUN(byte_histogram, 264, 512, reinterpret_cast<const unsigned char*>(&keys[0]), counts, 4 * kMega);
  RUN(degree_count, kMega / 256, 256, keys, counts, 16383);
  RUN(bloom_insert, kMega / 4 / 256, 256, keys, counts, 8 * kMega - 1);
  RUN(random_walk, 64, 64, keys, counts, 2 * kMega - 1, 100);
  RUN(median_of_nine, kMega / 8 / 128, 128, x, out);
}

}  // namespace

int main(int argc, char** argv) {
  timed = argc > 1 && std::strcmp(argv[1], "--time") == 0;
  if (timed) std::printf("kernel,measured_ns\n");
  const Buffer<float> x(4 * kMega, fraction), y(4 * kMega, [](unsigned i) { return fraction(~i); }), out(4 * kMega);
  const Buffer<unsigned> counts(kMega);
  run_streaming(x, y, out);
  run_arithmetic(x, y, out, counts);
  run_cooperative(x, y, out);
  run_irregular(x, out, counts);
}
