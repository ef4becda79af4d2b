// Scenarios print what the runtime answers. Their output was recorded on an H100, and ours must equal it.
#pragma once

#include <cstdio>
#include <map>
#include <string>
#include <vector>

// Prints a call with its result, and clears the last error.
#define SHOW(...) (printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__)), (void)cudaGetLastError())
#define SHOW_LAUNCH(...) (__VA_ARGS__, printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

inline std::map<std::string, void (*)()>& scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

#define SCENARIO(name)                                                               \
  static void scenario_##name();                                                     \
  static const bool has_##name = scenarios().emplace(#name, scenario_##name).second; \
  static void scenario_##name()

// Without an argument, lists them.
inline int run_scenario(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc == 2) {
    scenarios().at(argv[1])();
  } else {
    for (const auto& scenario : scenarios()) puts(scenario.first.c_str());
  }
  return 0;
}

template <class T = int>
T* on_device(size_t count) {
  T* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(T));
  cudaMemset(pointer, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return pointer;
}

template <class T>
std::vector<T> download(const T* pointer, size_t count) {
  std::vector<T> values(count);
  cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDefault);
  return values;
}

template <class T>
void print(const char* title, const std::vector<T>& values) {
  printf("%s:", title);
  for (const T value : values) printf(" %.9g", static_cast<double>(value));
  printf("\n");
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, flags);
  return event;
}

static __global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
