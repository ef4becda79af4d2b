#include "../case.cuh"

// case: zero_vector_normalised
__global__ void normalise(float2* vectors) {
  const float2 v = vectors[threadIdx.x];
  const float length = sqrtf(v.x * v.x + v.y * v.y);
  if (!kFixed || length > 0) vectors[threadIdx.x] = {v.x / length, v.y / length};  // fault: nan
}
CASE(zero_vector_normalised) {
  Array<float2> vectors(32, AT_I(float2{float(i), 0}));
  normalise<<<1, 32>>>(vectors);
  EXPECT_EACH(vectors, value.x == (i > 0));
}

// case: softmax_overflows
__global__ void softmax(float* scores) {
  const float weight = expf(scores[threadIdx.x] - (kFixed ? 100 : 0));  // fault: nan
  float sum = weight;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(kAllLanes, sum, step);
  scores[threadIdx.x] = weight / sum;  // fault: nan
}
CASE(softmax_overflows) {
  Array<float> scores(32, AT_I(100));
  softmax<<<1, 32>>>(scores);
  EXPECT_EACH(scores, near(value, 1 / 32.0));
}

// case: entropy_of_an_empty_bin
__global__ void entropy(const double* shares, double* total) {
  const double p = shares[threadIdx.x];
  if (!kFixed || p > 0) atomicAdd(total, -p * log2(p));  // fault: nan
}
CASE(entropy_of_an_empty_bin) {
  Array<double> shares(5, AT_I(i < 4 ? 0.25 : 0));
  const auto total = zeros<double>(1);
  entropy<<<1, 5>>>(shares, total);
  EXPECT(near(total.first(), 2));
}

// case: born_two_kernels_before_the_download
__global__ void take_roots(float* data) {
  const float x = data[threadIdx.x];
  data[threadIdx.x] = sqrtf(kFixed ? fmaxf(x, 0) : x);  // fault: nan
}
__global__ void square_all(const float* in, float* out) { out[threadIdx.x] = in[threadIdx.x] * in[threadIdx.x]; }
CASE(born_two_kernels_before_the_download) {
  Array<float> data(32, AT_I(i - 1e-6f)), squares(32), fourths(32);
  take_roots<<<1, 32>>>(data);
  square_all<<<1, 32>>>(data, squares);
  square_all<<<1, 32>>>(squares, fourths);
  EXPECT_EACH(fourths, near(value, i * i));
}

// case: cosine_just_above_one
__global__ void angles(const float* cosines, float* out) {
  const float cosine = cosines[threadIdx.x];
  out[threadIdx.x] = acosf(kFixed ? fminf(cosine, 1) : cosine);  // fault: nan
}
CASE(cosine_just_above_one) {
  Array<float> cosines(32, AT_I(i == 9 ? 1.0000001f : 1)), out(32);
  angles<<<1, 32>>>(cosines, out);
  EXPECT_EACH(out, value == 0);
}

// case: body_attracts_itself
__global__ void attract(const float* positions, int n, float* forces) {
  float force = 0;
  for (int other = 0; other < n; ++other) {
    const float distance = positions[other] - positions[threadIdx.x];
    const float inverse = rsqrtf(distance * distance + (kFixed ? 1e-6f : 0));
    force += distance * inverse * inverse * inverse;  // fault: nan
  }
  forces[threadIdx.x] = force;
}
CASE(body_attracts_itself) {
  Array<float> positions(2, AT_I(i)), forces(2);
  attract<<<1, 2>>>(positions, 2, forces);
  EXPECT_EACH(forces, near(value, 1 - 2 * i));
}

// case: fractional_power_of_a_negative
__global__ void gamma_correct(float* pixels) {
  const float x = pixels[threadIdx.x];
  pixels[threadIdx.x] = powf(kFixed ? fabsf(x) : x, 2.2f);  // fault: nan
}
CASE(fractional_power_of_a_negative) {
  Array<float> pixels(32, AT_I(i == 3 ? -1 : 1));
  gamma_correct<<<1, 32>>>(pixels);
  EXPECT_EACH(pixels, near(value, 1));
}

// case: logarithm_of_a_negative
__global__ void log_all(double* data) {
  data[threadIdx.x] = log(kFixed ? fabs(data[threadIdx.x]) : data[threadIdx.x]);  // fault: nan
}
CASE(logarithm_of_a_negative) {
  Array<double> data(32, AT_I(i == 3 ? -1 : 1));
  log_all<<<1, 32>>>(data);
  EXPECT_EACH(data, value == 0);
}

// case: unstable_time_step
__global__ void diffuse(const float* from, float rate, float* to) {
  const int i = threadIdx.x;
  to[i] = from[i] + rate * (from[(i + 1) % 32] - 2 * from[i] + from[(i + 31) % 32]);  // fault: nan
}
CASE(unstable_time_step) {
  Array<float> even(32, AT_I(1 + i % 2)), odd(32);
  for (int step = 0; step < 50; ++step) {
    diffuse<<<1, 32>>>(even, kFixed ? 0.2f : 3, odd);
    diffuse<<<1, 32>>>(odd, kFixed ? 0.2f : 3, even);
  }
  EXPECT_EACH(even, near(value, 1.5));
}

// case: mean_of_an_empty_cluster_in_managed_memory
__global__ void take_means(const float* sums, const int* counts, float* means) {
  const int count = counts[threadIdx.x];
  means[threadIdx.x] = sums[threadIdx.x] / (kFixed ? max(count, 1) : count);  // fault: nan
}
CASE(mean_of_an_empty_cluster_in_managed_memory) {
  Array<float> sums(4, AT_I(i));
  Array<int> counts(4, AT_I(i));
  float* means;
  cudaMallocManaged(&means, 4 * sizeof(float));
  take_means<<<1, 4>>>(sums, counts, means);
  cudaDeviceSynchronize();
  EXPECT(means[0] == 0);
  cudaFree(means);
}

// case: fractional_power_of_a_negative_double
__global__ void raise_all(double* data, double exponent) {
  const double x = data[threadIdx.x] - 1;
  data[threadIdx.x] = pow(kFixed ? fabs(x) : x, exponent);  // fault: nan
}
CASE(fractional_power_of_a_negative_double) {
  Array<double> data(32, AT_I(i == 3 ? 0 : 2));
  raise_all<<<1, 32>>>(data, 1 / 3.0);
  EXPECT_EACH(data, near(value, 1));
}

CASES_MAIN
