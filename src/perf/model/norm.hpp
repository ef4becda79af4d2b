#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace warpwise::perf {

// The time of things that overlap. The larger the exponent, the closer it is to the longest of them.
inline double norm(double exponent, std::initializer_list<double> times) {
  const double longest = std::max(times);
  double sum = 0;
  for (const double time : times)
    sum += time == longest ? 1 : time > longest / 16 ? std::pow(time / longest, exponent) : 0;
  return sum > 1 ? longest * std::pow(sum, 1 / exponent) : longest;
}

}  // namespace warpwise::perf
