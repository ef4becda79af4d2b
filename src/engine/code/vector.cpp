#include "engine/code/vector.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

namespace warpwise::engine {

VectorPath best_vector_path() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return VectorPath::kPortable;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return avx512 ? VectorPath::kAvx512 : VectorPath::kAvx2;
#else
  return VectorPath::kPortable;
#endif
}

VectorPath chosen_vector_path() {
  const char* word = std::getenv("WARPWISE_VECTOR");
  if (word == nullptr || *word == 0) return best_vector_path();
  constexpr std::array<std::string_view, 3> kWords = {"portable", "avx2", "avx512"};
  const auto* found = std::ranges::find(kWords, word);
  if (found == kWords.end()) {
    throw std::runtime_error(std::string("WARPWISE_VECTOR is `") + word + "`, but must be portable, avx2 or avx512");
  }
  const auto path = static_cast<VectorPath>(found - kWords.begin());
  if (path > best_vector_path()) {
    throw std::runtime_error(std::string("WARPWISE_VECTOR asks for ") + word + ", which this processor lacks");
  }
  return path;
}

}  // namespace warpwise::engine
