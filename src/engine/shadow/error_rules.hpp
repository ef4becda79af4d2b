// The rounding error of a result `r`, from its inputs and their errors: one function for each ErrorRule.
//
// Errors are found with error-free transformations in the value's own type, so a float is shadowed by about 48 bits
// and a double by about 106, at vector speed.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/shadow/rounding_error.hpp"

namespace warpwise::engine {

// a + b - sum, exactly, if `sum` is the rounded sum.
template <class T>
T rounding_of_sum(T a, T b, T sum) {
  const T b_part = sum - a;
  return (a - (sum - b_part)) + (b - b_part);
}
// The same if `result` is only near it.
template <class T>
T sum_residue(T a, T b, T result) {
  return (a + b - result) + rounding_of_sum(a, b, a + b);
}
template <class T>
T inherited_by_product(Tracked<T> a, Tracked<T> b, T rest) {
  return std::fma(a.value + a.error, b.error, std::fma(b.value, a.error, rest));
}

template <class T>
T of_sum(T r, Tracked<T> a, Tracked<T> b) {
  return sum_residue(a.value, b.value, r) + (a.error + b.error);
}
template <class T>
T of_difference(T r, Tracked<T> a, Tracked<T> b) {
  return of_sum(r, a, {-b.value, -b.error});
}
// The same two, where `r` is known to be rounded to nearest.
template <class T>
T of_nearest_sum(T r, Tracked<T> a, Tracked<T> b) {
  return rounding_of_sum(a.value, b.value, r) + (a.error + b.error);
}
template <class T>
T of_nearest_difference(T r, Tracked<T> a, Tracked<T> b) {
  return of_nearest_sum(r, a, {-b.value, -b.error});
}
template <class T>
T of_product(T r, Tracked<T> a, Tracked<T> b) {
  return inherited_by_product(a, b, std::fma(a.value, b.value, -r));
}
// The product nearly cancels c - r, so adding the two loses nothing that matters.
template <class T>
T of_fused(T r, Tracked<T> a, Tracked<T> b, Tracked<T> c) {
  const T rest = c.value - r;
  return (std::fma(a.value, b.value, rest) + rounding_of_sum(c.value, -r, rest)) + inherited_by_product(a, b, c.error);
}
template <class T>
T of_quotient(T r, Tracked<T> a, Tracked<T> b) {
  return (std::fma(-r, b.value, a.value) + std::fma(-r, b.error, a.error)) / (b.value + b.error);
}
template <class T>
T of_reciprocal(T r, Tracked<T> a) {
  return of_quotient<T>(r, {1, 0}, a);
}
template <class T>
T of_root(T r, Tracked<T> a) {
  return (std::fma(-r, r, a.value) + a.error) / (r + std::sqrt(std::max<T>(a.value + a.error, 0)));
}
template <class T>
T of_reciprocal_root(T r, Tracked<T> a) {
  const T root = std::sqrt(a.value);
  return of_reciprocal<T>(r, {root, of_root(root, a)});
}
// The approximate functions pass their argument's error on, to first order, and add none.
template <class T>
T of_power_of_two(T r, Tracked<T> a) {
  return r * a.error * std::numbers::ln2_v<T>;
}
template <class T>
T of_logarithm(T, Tracked<T> a) {
  return a.error / a.value * std::numbers::log2e_v<T>;
}
template <class T>
T of_negation(T, Tracked<T> a) {
  return -a.error;
}
// A chain of ?: would become branches that do not vectorise.
template <class T>
T pick(bool first, T a, T b) {
  const BitsOf<T> mask = BitsOf<T>{0} - first;
  return std::bit_cast<T>((std::bit_cast<BitsOf<T>>(a) & mask) | (std::bit_cast<BitsOf<T>>(b) & ~mask));
}
template <class T>
T of_sign_change(T r, Tracked<T> a) {
  return pick(r == a.value, a.error, pick<T>(r == -a.value, -a.error, 0));
}
template <class T>
T of_choice(T r, Tracked<T> a, Tracked<T> b) {
  const bool is_a = r == a.value, is_b = r == b.value;
  const T mirrored = pick(r == -a.value, -a.error, pick<T>(r == -b.value, -b.error, 0));
  const T own = pick(is_a, a.error, pick(is_b, b.error, mirrored));
  // Exact arithmetic may have chosen the other, as when a variance that came out negative is clamped to zero.
  const Tracked<T> other{pick(is_a, b.value, a.value), pick(is_a, b.error, a.error)};
  const T to_other = (other.value - r) + other.error;
  const bool overtakes = ((other.value < r) & (to_other > own)) | ((other.value > r) & (to_other < own));
  return pick(overtakes & (is_a | is_b), to_other, own);
}
template <class T>
T of_opaque(T, Tracked<T>) {
  return 0;
}
template <class To, class From>
To of_conversion(To r, Tracked<From> a) {
  return static_cast<To>((double{a.value} - r) + a.error);
}

}  // namespace warpwise::engine
