#include "../case.cuh"

// case: variance_from_raw_moments
__global__ void variance(const float* in, int n, float* out) {
  const float shift = kFixed ? in[0] : 0;
  float sum = 0, squares = 0;
  for (int i = 0; i < n; ++i) {
    sum += in[i] - shift;
    squares += (in[i] - shift) * (in[i] - shift);
  }
  *out = squares / n - (sum / n) * (sum / n);  // fault: precision-loss
}
CASE(variance_from_raw_moments) {
  Array<float> in(1000, AT_I(10000 + i % 2)), out(1);
  variance<<<1, 1>>>(in, 1000, out);
  EXPECT(near(out.first(), 0.25));
}

// case: small_root_of_a_quadratic
__global__ void small_root(const float* b, float* out) {
  const float p = b[threadIdx.x], root = sqrtf(p * p - 4);
  out[threadIdx.x] = kFixed ? -2 / (p + root) : (root - p) / 2;  // fault: precision-loss
}
CASE(small_root_of_a_quadratic) {
  Array<float> b(32, AT_I(9000 + 37 * i)), out(32);
  small_root<<<1, 32>>>(b, out);
  EXPECT_EACH(out, near(value * (9000 + 37 * i), -1));
}

// case: step_too_small_for_the_clock
__global__ void elapse(float start, float step, int steps, float* elapsed) {
  FixedOr<double, float> now = start;
  for (int k = 0; k < steps; ++k) now += step;  // fault: precision-loss
  *elapsed = now - start;                       // fault: precision-loss
}
CASE(step_too_small_for_the_clock) {
  Array<float> elapsed(1);
  elapse<<<1, 1>>>(86400, 0.001f, 5000, elapsed);
  EXPECT(near(elapsed.first(), 5));
}

// case: difference_quotient_with_a_tiny_step
__global__ void slope(const float* at, float step, float* out) {
  const FixedOr<double, float> x = at[threadIdx.x], next = x + step;
  out[threadIdx.x] = (next * next * next - x * x * x) / step;  // fault: precision-loss
}
CASE(difference_quotient_with_a_tiny_step) {
  Array<float> at(32, AT_I(3 + i / 7.0f)), out(32);
  slope<<<1, 32>>>(at, 3e-7f, out);
  EXPECT_EACH(out, near(value, 3 * (3 + i / 7.0) * (3 + i / 7.0)));
}

// case: doubles_cancel_too
__global__ void gap_to_next_root(const double* in, double* out) {
  const double x = in[threadIdx.x];
  out[threadIdx.x] = kFixed ? 1 / (sqrt(x + 1) + sqrt(x)) : sqrt(x + 1) - sqrt(x);  // fault: precision-loss
}
CASE(doubles_cancel_too) {
  Array<double> in(32, AT_I(3e15 + 1e13 * i)), out(32);
  gap_to_next_root<<<1, 32>>>(in, out);
  EXPECT_EACH(out, near(2 * value * std::sqrt(3e15 + 1e13 * i), 1));
}

// case: digits_lost_in_an_earlier_kernel
template <class Sum>
__global__ void offset_all(const float* in, Sum* shifted) {
  shifted[threadIdx.x] = Sum(in[threadIdx.x]) + 3e7f;  // fault: precision-loss
}
template <class Sum>
__global__ void restore_all(const Sum* shifted, float* out) {
  out[threadIdx.x] = shifted[threadIdx.x] - 3e7f;  // fault: precision-loss
}
CASE(digits_lost_in_an_earlier_kernel) {
  Array<float> in(32, AT_I(0.3f + i / 64.0f)), out(32);
  Array<FixedOr<double, float>> shifted(32);
  offset_all<<<1, 32>>>(in, shifted.data());
  restore_all<<<1, 32>>>(shifted.data(), out);
  EXPECT_EACH(out, near(value, 0.3 + i / 64.0));
}

// case: long_sum_stalls
__global__ void add_weights(float start, float weight, int n, float* out) {
  float sum = start, lost = 0;
  for (int i = 0; i < n; ++i) {
    const float term = weight - lost, next = sum + term;  // fault: precision-loss
    if (kFixed) lost = (next - sum) - term;
    sum = next;
  }
  *out = sum;
}
CASE(long_sum_stalls) {
  Array<float> out(1);
  add_weights<<<1, 1>>>(1024, 5e-5f, 400000, out);
  EXPECT(near(out.first(), 1044));
}

// case: one_minus_cosine
__global__ void versine(const float* angles, float* out) {
  const float x = angles[threadIdx.x];
  out[threadIdx.x] = (kFixed ? 2 * sinf(x / 2) * sinf(x / 2) : 1 - cosf(x)) / (x * x);  // fault: precision-loss
}
CASE(one_minus_cosine) {
  Array<float> angles(32, AT_I(1e-4f + i * 1e-5f)), out(32);
  versine<<<1, 32>>>(angles, out);
  EXPECT_EACH(out, near(value, 0.5));
}

// case: negative_variance_clamped_to_zero
template <class T>
__global__ void add_moments(const float* in, T* moments) {
  const T x = in[thread_index()];
  atomicAdd(&moments[0], x);
  atomicAdd(&moments[1], x * x);
}
template <class T>
__global__ void deviation(const T* moments, int n, float* out) {
  const T mean = moments[0] / n;
  *out = sqrtf(fmaxf(moments[1] / n - mean * mean, 0));  // fault: precision-loss
}
CASE(negative_variance_clamped_to_zero) {
  Array<float> in(1000, AT_I(10000 + i % 2)), out(1);
  const auto moments = zeros<FixedOr<double, float>>(2);
  add_moments<<<1, 1000>>>(in, moments.data());
  deviation<<<1, 1>>>(moments.data(), 1000, out);
  EXPECT(near(out.first(), 0.5));
}

// case: sum_of_squares_stalls
__global__ void extend_norm(const float* in, int n, float* norm) {
  FixedOr<double, float> sum = *norm * *norm;
  for (int i = 0; i < n; ++i) sum += in[i % 4] * in[i % 4];  // fault: precision-loss
  *norm = sqrt(sum);
}
CASE(sum_of_squares_stalls) {
  Array<float> in(4, AT_I(0.15f)), norm(1, AT_I(1000));
  extend_norm<<<1, 1>>>(in, 200000, norm);
  EXPECT(near(norm.first(), std::sqrt(1004500)));
}

CASES_MAIN
