// The main function of a program that is a list of named launches.
//
// With --time, on a GPU, it prints each one's time. Otherwise it launches once those that its arguments name, or all.
#pragma once

#include <functional>
#include <string>

#include "timer.cuh"

constexpr int kMega = 1 << 20;

struct Case {
  std::string name;
  std::function<void()> launch;
};

template <class... Parameters, class... Arguments>
std::function<void()> launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  return [=] { kernel<<<grid, block>>>(arguments...); };
}

inline int run_cases(const std::vector<Case>& cases, int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto given = [&](const std::string& word) { return std::count(words.begin(), words.end(), word) != 0; };
  if (given("--time")) std::printf("kernel,measured_ns\n");
  for (const Case& each : cases) {
    if (given("--time")) {
      std::printf("%s,%.0f\n", each.name.c_str(), time_ns(each.launch));
    } else if (words.empty() || given(each.name)) {
      each.launch();
      check(cudaDeviceSynchronize());
    }
  }
  return 0;
}
