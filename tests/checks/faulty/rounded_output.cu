#include "../case.cuh"

// case: factorials
template <class T>
__global__ void factorial(T* out) {
  T product = 1;
  for (int k = 2; k <= threadIdx.x; ++k) product *= k;
  out[threadIdx.x] = product;
}
CASE(factorials) {
  Array<FixedOr<double, float>> out(18);
  factorial<<<1, 18>>>(out.data());
  EXPECT_EACH(out, near(value, std::tgamma(i + 1)));  // note: rounded-output
}

// case: identifiers_stored_as_floats
template <class T>
__global__ void store_identifiers(const int* identifiers, T* out) {
  out[threadIdx.x] = identifiers[threadIdx.x];
}
CASE(identifiers_stored_as_floats) {
  Array<int> identifiers(32, AT_I(20000001 + i));
  Array<FixedOr<double, float>> out(32);
  store_identifiers<<<1, 32>>>(identifiers, out.data());
  EXPECT_EACH(out, near(value, 20000001 + i));  // note: rounded-output
}

// case: sum_of_squares_by_atomics
template <class T>
__global__ void add_squares(T* total) {
  atomicAdd(total, T(thread_index()) * thread_index());
}
CASE(sum_of_squares_by_atomics) {
  const auto total = zeros<FixedOr<double, float>>(1);
  add_squares<<<1, 1002>>>(total.data());
  EXPECT_EACH(total, near(value, 334835501));  // note: rounded-output
}

// case: powers_beyond_a_double
template <class T>
__global__ void powers_of_three(T* out) {
  T power = 1;
  for (int k = 0; k < threadIdx.x; ++k) power *= 3;
  out[threadIdx.x] = power;
}
CASE(powers_beyond_a_double) {
  Array<FixedOr<uint64_t, double>> out(40);
  powers_of_three<<<1, 40>>>(out.data());
  EXPECT_EACH(out, near(value, std::pow(3, i)));  // note: rounded-output
}

CASES_MAIN
