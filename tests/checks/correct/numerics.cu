// Sound floating-point programs, whose rounding errors, infinities and NaNs are meant or harmless.
#include "../case.cuh"

constexpr double kPi = 3.14159265358979323846;

// Evenly spread over [-1, 1).
float noise(int i) {
  unsigned x = (i + 1) * 2654435761u;
  x = (x ^ x >> 15) * 2246822519u;
  return (x ^ x >> 13) / 2147483648.0 - 1;
}

// case: neumaier_sum_keeps_its_correction_apart
__global__ void sum_with_correction(const float* in, int n, float* out) {
  float sum = 0, correction = 0;
  for (int i = 0; i < n; ++i) {
    const float next = sum + in[i];
    correction += fabsf(sum) >= fabsf(in[i]) ? (sum - next) + in[i] : (in[i] - next) + sum;
    sum = next;
  }
  *out = sum + correction;
}
CASE(neumaier_sum_keeps_its_correction_apart) {
  Array<float> in(1002, AT_I(i == 0 ? 1e9f : i == 1001 ? -1e9f : 1)), out(1);
  sum_with_correction<<<1, 1>>>(in, 1002, out);
  EXPECT(out.first() == 1000);
}

// case: double_float_pairs_downloaded
__device__ float2 two_sum(float a, float b) {
  const float sum = a + b, part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}
__global__ void dot_in_pairs(const float* a, const float* b, int n, float2* out) {
  float2 total = {0, 0};
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    const float product = __fmul_rn(a[i], b[i]), rest = fmaf(a[i], b[i], -product);
    const float2 sum = two_sum(total.x, product);
    total = two_sum(sum.x, sum.y + total.y + rest);
  }
  out[threadIdx.x] = total;
}
CASE(double_float_pairs_downloaded) {
  Array<float> a(3200, AT_I(1000.1f)), b(3200, AT_I(0.7f));
  Array<float2> out(32);
  dot_in_pairs<<<1, 32>>>(a, b, 3200, out);
  EXPECT_EACH(out, near(double(value.x) + value.y, 100.0 * 1000.1f * 0.7f, 1e-11));
}

// case: kahan_state_kept_between_launches
__global__ void kahan_step(float term, float* sums, float* lost) {
  const float corrected = term - lost[threadIdx.x], next = sums[threadIdx.x] + corrected;
  lost[threadIdx.x] = (next - sums[threadIdx.x]) - corrected;
  sums[threadIdx.x] = next;
}
CASE(kahan_state_kept_between_launches) {
  Array<float> sums(32, AT_I(1e6f));
  const auto lost = zeros<float>(32);
  for (int step = 0; step < 101; ++step) kahan_step<<<1, 32>>>(0.01f, sums, lost);
  EXPECT_EACH(sums, value == 1000001);
  EXPECT_EACH(lost, near(value, -0.01));
}

// case: rounding_by_a_magic_number
__global__ void round_by_adding(const float* in, float* rounded, float* fractions) {
  const float x = in[threadIdx.x] * 3.3f, whole = __fadd_rn(__fadd_rn(x, 12582912.0f), -12582912.0f);
  rounded[threadIdx.x] = whole;
  fractions[threadIdx.x] = x - whole;
}
CASE(rounding_by_a_magic_number) {
  Array<float> in(32, AT_I(noise(i))), rounded(32), fractions(32);
  round_by_adding<<<1, 32>>>(in, rounded, fractions);
  EXPECT_EACH(rounded, value == std::nearbyint(noise(i) * 3.3f));
  EXPECT_EACH(fractions, std::fabs(value) <= 0.5f);
}

// case: the_math_library
template <class T>
__global__ void call_library(const T* in, T* out) {
  const T x = in[threadIdx.x];
  const T results[] = {sin(x * 1e6f),
                       cos(x),
                       tan(x),
                       exp(x),
                       expm1(x / 1e6f),
                       log(x),
                       log1p(x / 1e6f),
                       pow(x, x),
                       tanh(x),
                       erfc(x),
                       cbrt(x),
                       asinh(x),
                       atan2(x, 1 - x),
                       lgamma(x),
                       tgamma(x),
                       hypot(x, x),
                       fmod(x * 100, T(0.7))};
  T* row = out;
  for (const T result : results) row[threadIdx.x] = result, row += blockDim.x;
}
CASE(the_math_library) {
  Array<float> floats(64, AT_I(0.125f * (i + 1))), float_results(17 * 64);
  Array<double> doubles(64, AT_I(0.125 * (i + 1))), double_results(17 * 64);
  call_library<float><<<1, 64>>>(floats, float_results);
  call_library<double><<<1, 64>>>(doubles, double_results);
  const std::vector<double> wider = double_results.download();
  EXPECT_EACH(float_results, near(value, wider[i]));
}

// case: the_math_library_at_its_edges
__global__ void call_at_edges(const float* in, float* out) {
  const float x = in[threadIdx.x];
  out[threadIdx.x] = 1 / (1 + expf(-x)) + tanhf(x) + powf(x, 2) * 0 + atanf(1 / x) + erff(x) + powf(0, fabsf(x)) +
                     float(pow(double(x), 3.0) * 0 + exp(-double(x) * x));
}
CASE(the_math_library_at_its_edges) {
  Array<float> in(5, AT_I((i - 2) * 500)), out(5);
  call_at_edges<<<1, 5>>>(in, out);
  EXPECT_EACH(out, std::isfinite(value));
}

// case: softmax_under_a_causal_mask
__global__ void masked_softmax(const float* scores, float* out) {
  const float score = threadIdx.x <= blockIdx.x ? scores[thread_index()] : -INFINITY;
  float largest = score;
  for (int step = 16; step > 0; step /= 2) largest = fmaxf(largest, __shfl_xor_sync(kAllLanes, largest, step));
  const float weight = expf(score - largest);
  float sum = weight;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(kAllLanes, sum, step);
  out[thread_index()] = weight / sum;
}
CASE(softmax_under_a_causal_mask) {
  Array<float> scores(1024, AT_I(60 * noise(i))), out(1024);
  masked_softmax<<<32, 32>>>(scores, out);
  EXPECT_EACH(out, i % 32 > i / 32 ? value == 0 : value >= 0 && value <= 1);
}

// case: log_softmax_of_a_dominant_class
__global__ void cross_entropy(const float* scores, float* losses) {
  float largest = -INFINITY, sum = 0;
  for (int k = 0; k < 10; ++k) {
    const float score = scores[threadIdx.x * 10 + k], next = fmaxf(largest, score);
    sum = sum * expf(largest - next) + expf(score - next);
    largest = next;
  }
  losses[threadIdx.x] = largest + logf(sum) - scores[threadIdx.x * 10];
}
CASE(log_softmax_of_a_dominant_class) {
  Array<float> scores(640, AT_I(i % 10 == 0 ? i / 25.0f : noise(i))), losses(64);
  cross_entropy<<<1, 64>>>(scores, losses);
  EXPECT_EACH(losses, value >= 0 && value < 4);
}

// case: nan_made_and_then_discarded
__global__ void guarded(const float* in, float* out) {
  const float x = in[threadIdx.x], sinc = sinf(x) / x, root = sqrtf(x - 1), slab = x * (1 / x);
  out[threadIdx.x] = (x == 0 ? 1 : sinc) + (isnan(root) ? 0 : root) + fminf(slab, 1);
}
CASE(nan_made_and_then_discarded) {
  Array<float> in(32, AT_I(i)), out(32);
  guarded<<<1, 32>>>(in, out);
  EXPECT(out.first() == 2);
}

// case: nan_stored_on_purpose
__global__ void mark_missing(const float* in, float* out) {
  const float x = in[threadIdx.x];
  out[threadIdx.x] = x < 0 ? nanf("") : x > 20 ? INFINITY : sqrtf(x);
}
__global__ void scale_all(float* data) { data[threadIdx.x] = data[threadIdx.x] * 2 - data[threadIdx.x]; }
CASE(nan_stored_on_purpose) {
  Array<float> in(32, AT_I(i - 4)), out(32);
  mark_missing<<<1, 32>>>(in, out);
  scale_all<<<1, 32>>>(out);
  EXPECT_EACH(out, i >= 4 || std::isnan(value));
}

// case: fed_nan_and_infinity
__global__ void combine(const float* in, float scale, float* out) {
  const float x = in[threadIdx.x];
  out[threadIdx.x] = (x - x) + sinf(x) + x * scale + logf(x * x + 1) / (x + 1);
}
CASE(fed_nan_and_infinity) {
  Array<float> special(32, AT_I(i % 3 == 0 ? NAN : i % 3 == 1 ? INFINITY : 1)), plain(32, AT_I(i)), out(32);
  combine<<<1, 32>>>(special, 0, out);
  EXPECT(std::isnan(out.first()));
  combine<<<1, 32>>>(plain, INFINITY, out);
  EXPECT(std::isnan(out.first()));
}

// case: shortest_paths_with_infinite_distances
__global__ void relax_through(const float* from, int via, float* to) {
  to[thread_index()] = fminf(from[thread_index()], from[blockIdx.x * 16 + via] + from[via * 16 + threadIdx.x]);
}
CASE(shortest_paths_with_infinite_distances) {
  Array<float> even(256, AT_I(i % 16 == i / 16 + 1 ? 0.1f : INFINITY)), odd(256);
  for (int via = 0; via < 16; via += 2) {
    relax_through<<<16, 16>>>(even, via, odd);
    relax_through<<<16, 16>>>(odd, via + 1, even);
  }
  EXPECT_EACH(even, i % 16 > i / 16 ? near(value, 0.1 * (i % 16 - i / 16)) : std::isinf(value));
}

// case: transform_of_a_pure_tone
__global__ void fourier(float2* data, float sign) {
  __shared__ float2 values[256];
  for (int i = threadIdx.x; i < 256; i += 128) values[__brev(i) >> 24] = data[i];
  for (int half = 1; half < 256; half *= 2) {
    __syncthreads();
    const int k = threadIdx.x % half, i = (threadIdx.x - k) * 2 + k;
    float sine, cosine;
    sincosf(sign * float(kPi) * k / half, &sine, &cosine);
    const float2 a = values[i], b = values[i + half], t = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    values[i] = {a.x + t.x, a.y + t.y};
    values[i + half] = {a.x - t.x, a.y - t.y};
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += 128) data[i] = values[i];
}
CASE(transform_of_a_pure_tone) {
  Array<float2> data(256, AT_I(float2{float(std::cos(2 * kPi * 5 * i / 256)), 0}));
  fourier<<<1, 128>>>(data, -1);
  EXPECT_EACH(data, near(value.x, i == 5 || i == 251 ? 128 : 0));
  fourier<<<1, 128>>>(data, 1);
  EXPECT_EACH(data, near(value.x / 256, std::cos(2 * kPi * 5 * i / 256)));
}

// case: residual_of_a_converged_solver
__global__ void jacobi(const float* b, const float* x, float* next, float* change) {
  const int i = threadIdx.x;
  next[i] = (b[i] + x[(i + 1) % 64] + x[(i + 63) % 64]) / 4.1f;
  atomicAdd(change, (next[i] - x[i]) * (next[i] - x[i]));
}
__global__ void residuals(const float* b, const float* x, float* out) {
  const int i = threadIdx.x;
  out[i] = b[i] + x[(i + 1) % 64] + x[(i + 63) % 64] - 4.1f * x[i];
}
CASE(residual_of_a_converged_solver) {
  Array<float> b(64, AT_I(1 + noise(i))), out(64);
  const auto even = zeros<float>(64), odd = zeros<float>(64);
  for (int step = 0; step < 20; ++step) {
    const auto change = zeros<float>(1);
    jacobi<<<1, 64>>>(b, even, odd, change);
    jacobi<<<1, 64>>>(b, odd, even, change);
    EXPECT(change.first() < 20);
  }
  residuals<<<1, 64>>>(b, even, out);
  EXPECT_EACH(out, near(value, 0));
}

// case: conjugate_gradients
__device__ float warp_sum(float x) {
  for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(kAllLanes, x, step);
  return x;
}
__global__ void solve(const float* b, float* out, float* residual) {
  float x = 0, r = b[threadIdx.x], p = r, squared = warp_sum(r * r);
  for (int step = 0; step < 60 && squared > 1e-16f; ++step) {
    const float q = 2.2f * p - __shfl_sync(kAllLanes, p, threadIdx.x + 1) - __shfl_sync(kAllLanes, p, threadIdx.x + 31);
    const float alpha = squared / warp_sum(p * q), before = squared;
    x += alpha * p;
    r -= alpha * q;
    squared = warp_sum(r * r);
    p = r + squared / before * p;
  }
  out[threadIdx.x] = x;
  if (threadIdx.x == 0) *residual = sqrtf(squared);
}
CASE(conjugate_gradients) {
  Array<float> b(32, AT_I(noise(i))), out(32), residual(1);
  solve<<<1, 32>>>(b, out, residual);
  const std::vector<float> x = out.download();
  EXPECT_EACH(out, near(2.2 * value - x[(i + 1) % 32] - x[(i + 31) % 32], noise(i)));
  EXPECT(residual.first() < 1e-6f);
}

// case: newton_corrects_its_own_errors
__global__ void cube_roots(const float* in, float* out, float* misfit) {
  float x = in[threadIdx.x];
  for (int step = 0; step < 30; ++step) x -= (x * x * x - in[threadIdx.x]) / (3 * x * x);
  out[threadIdx.x] = x;
  misfit[threadIdx.x] = fabsf(x * x * x - in[threadIdx.x]);
}
CASE(newton_corrects_its_own_errors) {
  Array<float> in(32, AT_I(i + 1)), out(32), misfit(32);
  cube_roots<<<1, 32>>>(in, out, misfit);
  EXPECT_EACH(out, near(value, std::cbrt(i + 1)));
  EXPECT_EACH(misfit, near(value, 0));
}

// case: centred_data_sum_to_nearly_nothing
__global__ void centre(float* data, float* sum) {
  const float x = data[threadIdx.x], centred = x - warp_sum(x) / 32, total = warp_sum(centred);
  data[threadIdx.x] = centred * rsqrtf(warp_sum(centred * centred) / 32 + 1e-5f);
  if (threadIdx.x == 0) *sum = total;
}
CASE(centred_data_sum_to_nearly_nothing) {
  Array<float> data(32, AT_I(3 + noise(i))), sum(1);
  centre<<<1, 32>>>(data, sum);
  EXPECT(near(sum.first(), 0));
  EXPECT_EACH(data, std::fabs(value) < 3);
}

// case: signed_terms_that_sometimes_cancel
__global__ void outer_sums(const float* a, int n, float* out) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[blockIdx.x * n + k] * a[k * 128 + threadIdx.x];
  out[thread_index()] = sum;
}
CASE(signed_terms_that_sometimes_cancel) {
  Array<float> a(128 * 128, AT_I(noise(i))), out(128 * 128);
  outer_sums<<<128, 128>>>(a, 128, out);
  EXPECT_EACH(out, std::fabs(value) < 30);
}

// case: integral_of_a_whole_period
__global__ void integrate_sine(float* total) {
  const float step = 2 * float(kPi) / thread_count();
  atomicAdd(total, sinf((thread_index() + 0.5f) * step) * step);
}
CASE(integral_of_a_whole_period) {
  const auto total = zeros<float>(1);
  integrate_sine<<<4, 250>>>(total);
  EXPECT(near(total.first(), 0));
}

// case: laplacian_of_a_plane
__global__ void make_ramp(float* ramp) { ramp[threadIdx.x] = 0.1f * threadIdx.x + 0.3f; }
__global__ void second_differences(const float* in, float* out) {
  out[threadIdx.x] = in[threadIdx.x] - 2 * in[threadIdx.x + 1] + in[threadIdx.x + 2];
}
CASE(laplacian_of_a_plane) {
  Array<float> ramp(66), out(64);
  make_ramp<<<1, 66>>>(ramp);
  second_differences<<<1, 64>>>(ramp, out);
  EXPECT_EACH(out, near(value, 0));
}

// case: elimination_leaves_rounding_below_the_diagonal
__global__ void eliminate(float* matrix) {
  float* row = matrix + threadIdx.x * 16;
  for (int pivot = 0; pivot < 16; ++pivot) {
    const float factor = threadIdx.x > pivot ? row[pivot] / matrix[pivot * 17] : 0;
    for (int k = pivot; k < 16 && threadIdx.x > pivot; ++k) row[k] -= factor * matrix[pivot * 16 + k];
    __syncthreads();
  }
}
CASE(elimination_leaves_rounding_below_the_diagonal) {
  Array<float> matrix(256, AT_I(noise(i) + (i % 17 == 0 ? 8 : 0)));
  eliminate<<<1, 16>>>(matrix);
  EXPECT_EACH(matrix, i % 16 >= i / 16 || near(value, 0));
}

// case: wrapped_and_quantised_values
__global__ void wrap(float* phases, float* levels) {
  const float x = threadIdx.x * 0.1f;
  phases[threadIdx.x] = x - floorf(x) + fmodf(x, 0.5f);
  levels[threadIdx.x] = x - rintf(x * 10) / 10 + (x > 0.3f ? 1 : 0);
}
CASE(wrapped_and_quantised_values) {
  Array<float> phases(128), levels(128);
  wrap<<<1, 128>>>(phases, levels);
  EXPECT_EACH(phases, value >= 0 && value < 1.5f);
  EXPECT_EACH(levels, near(value, 0) || near(value, 1));
}

// case: shader_style_hash
__global__ void hash_positions(float* out) {
  const float x = sinf(threadIdx.x * 12.9898f + blockIdx.x * 78.233f) * 43758.5453f;
  out[thread_index()] = x - floorf(x);
}
CASE(shader_style_hash) {
  Array<float> out(1024);
  hash_positions<<<32, 32>>>(out);
  EXPECT_EACH(out, value >= 0 && value < 1);
}

// case: escape_times_overflow_on_the_way
__global__ void escape(int* steps, float* smooth) {
  const float cx = threadIdx.x / 20.0f - 2, cy = blockIdx.x / 20.0f;
  float x = 0, y = 0;
  int inside = 0;
  for (int step = 0; step < 100; ++step) {
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
    inside += x * x + y * y < 4;
  }
  steps[thread_index()] = inside;
  smooth[thread_index()] = inside / 100.0f;
}
CASE(escape_times_overflow_on_the_way) {
  Array<int> steps(20 * 64);
  Array<float> smooth(20 * 64);
  escape<<<20, 64>>>(steps, smooth);
  EXPECT(steps.download()[40] == 100 && smooth.download()[40] == 1);
}

// case: decay_into_underflow
__global__ void decay(float* out) {
  float x = 1 + threadIdx.x;
  for (int step = 0; step < 200; ++step) asm("mul.ftz.f32 %0, %0, 0.6;" : "+f"(x));
  out[threadIdx.x] = x + expf(-100.0f - threadIdx.x);
}
CASE(decay_into_underflow) {
  Array<float> out(32);
  decay<<<1, 32>>>(out);
  EXPECT_EACH(out, value < 1e-37f);
}

// case: oscillator_over_many_steps
__global__ void oscillate(float2* states, int steps) {
  float2 state = states[threadIdx.x];
  for (int step = 0; step < steps; ++step) {
    state.y -= 0.001f * state.x;
    state.x += 0.001f * state.y;
  }
  states[threadIdx.x] = state;
}
CASE(oscillator_over_many_steps) {
  Array<float2> states(32, AT_I(float2{1.0f + i, 0}));
  oscillate<<<1, 32>>>(states, 31416);
  EXPECT_EACH(states, near(value.x, 1 + i));
}

// case: ordinary_long_sums
__global__ void add_all(const float* in, float* total) { atomicAdd(total, in[thread_index()]); }
CASE(ordinary_long_sums) {
  Array<float> in(1 << 15, AT_I(0.1f));
  const auto total = zeros<float>(1);
  add_all<<<128, 256>>>(in, total);
  EXPECT(near(total.first(), 3276.8, 0.01));
}

// case: float_buffer_reused_for_integers
__global__ void cancel(float* scratch) {
  scratch[threadIdx.x] = (threadIdx.x * 0.37f + 1e8f) - 1e8f + sqrtf(-1.0f * threadIdx.x);
}
__global__ void number(int* scratch) { scratch[threadIdx.x] = -1 - int(threadIdx.x); }
CASE(float_buffer_reused_for_integers) {
  Array<int> scratch(32);
  cancel<<<1, 32>>>(reinterpret_cast<float*>(scratch.data()));
  number<<<1, 32>>>(scratch);
  EXPECT_EACH(scratch, value == -1 - i);
}

// case: largest_difference_between_two_methods
__global__ void compare_methods(const float* in, float* worst) {
  const float x = in[threadIdx.x], horner = (x * 0.3f + 0.7f) * x + 0.1f, direct = 0.3f * x * x + 0.7f * x + 0.1f;
  float difference = fabsf(horner - direct);
  for (int step = 16; step > 0; step /= 2) difference = fmaxf(difference, __shfl_xor_sync(kAllLanes, difference, step));
  if (threadIdx.x == 0) *worst = difference;
}
CASE(largest_difference_between_two_methods) {
  Array<float> in(32, AT_I(noise(i))), worst(1);
  compare_methods<<<1, 32>>>(in, worst);
  EXPECT(worst.first() < 1e-6f);
}

// case: chaotic_orbits
__global__ void logistic(float* x) {
  for (int step = 0; step < 300; ++step) x[thread_index()] *= 3.9f * (1 - x[thread_index()]);
}
__global__ void lorenz(double3* points) {
  double3 p = points[threadIdx.x];
  for (int step = 0; step < 10000; ++step) {
    p = {p.x + 0.05 * (p.y - p.x), p.y + 0.005 * (p.x * (28 - p.z) - p.y), p.z + 0.005 * (p.x * p.y - 8 * p.z / 3)};
  }
  points[threadIdx.x] = p;
}
CASE(chaotic_orbits) {
  Array<float> x(4096, AT_I(0.5f + 0.4f * noise(i)));
  logistic<<<16, 256>>>(x);
  EXPECT_EACH(x, value > 0 && value < 1);
  Array<double3> points(64, AT_I(double3{1.0 + i, 1, 1}));
  lorenz<<<1, 64>>>(points);
  EXPECT_EACH(points, value.z > 0 && value.z < 60);
}

// case: norms_of_the_change_of_large_values
__global__ void heat_step(const float* from, float* to, float* norms) {
  const int i = threadIdx.x + 1;
  to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
  atomicAdd(&norms[0], fabsf(to[i] - from[i]));
  atomicAdd(&norms[1], (to[i] - from[i]) * (to[i] - from[i]));
}
CASE(norms_of_the_change_of_large_values) {
  Array<float> even(10, AT_I(i == 0 ? 3e5f : 1e4f)), odd(10, AT_I(i == 0 ? 3e5f : 1e4f));
  for (int step = 0; step < 200; ++step) {
    const auto norms = zeros<float>(2);
    heat_step<<<1, 8>>>(even, odd, norms);
    heat_step<<<1, 8>>>(odd, even, norms);
    EXPECT_EACH(norms, step < 199 || value < 1);
  }
}

// case: conjugate_gradients_steered_by_the_host
__global__ void apply_matrix(const float* p, float* q) {
  q[threadIdx.x] = 2.2f * p[threadIdx.x] - p[(threadIdx.x + 1) % 256] - p[(threadIdx.x + 255) % 256];
}
__global__ void mix(float a, const float* x, float b, float* y) {
  y[threadIdx.x] = a * x[threadIdx.x] + b * y[threadIdx.x];
}
__global__ void add_products(const float* x, const float* y, float* total) {
  atomicAdd(total, x[threadIdx.x] * y[threadIdx.x]);
}
float dot(const float* x, const float* y) {
  const auto total = zeros<float>(1);
  add_products<<<1, 256>>>(x, y, total);
  return total.first();
}
CASE(conjugate_gradients_steered_by_the_host) {
  Array<float> r(256, AT_I(100 * noise(i))), p(256, AT_I(100 * noise(i))), q(256);
  const auto x = zeros<float>(256);
  for (float squared = dot(r, r), before = 0; squared > 1e-12f;) {
    apply_matrix<<<1, 256>>>(p, q);
    const float alpha = squared / dot(p, q);
    mix<<<1, 256>>>(alpha, p, 1, x);
    mix<<<1, 256>>>(-alpha, q, 1, r);
    before = squared;
    squared = dot(r, r);
    mix<<<1, 256>>>(1, r, squared / before, p);
  }
  apply_matrix<<<1, 256>>>(x, q);
  EXPECT_EACH(q, near(value, 100 * noise(i), 1e-3));
}

// case: floats_summed_in_doubles
__global__ void sum_wide(const float* in, double* sums) {
  const float x = in[thread_index()];
  atomicAdd(&sums[0], double(x * x * 0.3f));
  atomicAdd(&sums[1], double(sinf(x) * 1.7f));
}
CASE(floats_summed_in_doubles) {
  Array<float> in(4096, AT_I((i - 2047.5f) * 0.37f));
  const auto sums = zeros<double>(2);
  sum_wide<<<16, 256>>>(in, sums);
  EXPECT_EACH(sums, i == 0 || near(value, 0));
}

// case: compensated_sums_of_one_repeated_term
__global__ void two_sums(float term, int n, float* out) {
  float sum = 0, correction = 0;
  for (int i = 0; i < n * (threadIdx.x + 1); ++i) {
    const float next = sum + term, part = next - sum;
    correction += (sum - (next - part)) + (term - part);
    sum = next;
  }
  out[threadIdx.x] = sum + correction;
}
CASE(compensated_sums_of_one_repeated_term) {
  Array<float> out(4);
  two_sums<<<1, 4>>>(0.1f, 100000, out);
  EXPECT_EACH(out, near(value, 1e4 * (i + 1)));
}

// case: option_prices_far_out_of_the_money
__global__ void price(const float* strikes, float* calls) {
  const float k = strikes[threadIdx.x], d = (logf(100 / k) + 0.07f) / 0.2f;
  calls[threadIdx.x] = 100 * normcdff(d) - k * expf(-0.05f) * normcdff(d - 0.2f);
}
CASE(option_prices_far_out_of_the_money) {
  Array<float> strikes(128, AT_I(20 + 5 * i)), calls(128);
  price<<<1, 128>>>(strikes, calls);
  EXPECT_EACH(calls, value > -1e-4);
}

// case: doubles_stored_as_words_and_floats_as_pairs
__global__ void store_untyped(const double* in, uint4* doubles, unsigned long long* floats) {
  const double v = in[threadIdx.x] / 3, w = in[threadIdx.x] / 7;
  __stwb(&doubles[threadIdx.x], make_uint4(__double2loint(v), __double2hiint(v), __double2loint(w), __double2hiint(w)));
  const float x = threadIdx.x / 3.0f, y = threadIdx.x / 7.0f;
  unsigned long long pair;
  asm("mov.b64 %0, {%1, %2};" : "=l"(pair) : "f"(x), "f"(y));
  floats[threadIdx.x] = pair;
}
CASE(doubles_stored_as_words_and_floats_as_pairs) {
  Array<double> in(32, AT_I(i)), doubles(64);
  Array<float> floats(64);
  store_untyped<<<1, 32>>>(in, reinterpret_cast<uint4*>(doubles.data()),
                           reinterpret_cast<unsigned long long*>(floats.data()));
  EXPECT_EACH(doubles, value == i / 2 / (i % 2 == 0 ? 3.0 : 7.0));
  EXPECT_EACH(floats, value == i / 2 / (i % 2 == 0 ? 3.0f : 7.0f));
}

CASES_MAIN
