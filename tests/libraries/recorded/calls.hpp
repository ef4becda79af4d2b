// Runs a library call on known data, and prints its status with a digest of all that it changed.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

// Becomes whichever pointer a function takes.
struct Any {
  template <class T>
  operator T*() const {
    return static_cast<T*>(pointer);
  }
  Any operator+(int bytes) const { return {static_cast<char*>(pointer) + bytes}; }

  void* pointer;
};

// Five buffers on the device, each of its own type, and scalars on the host.
class Data {
 public:
  static constexpr int kBuffers = 5, kBytes = 16384, kItems = 3, kItemBytes = 1024;

  Data() {
    cudaMalloc(&memory_.pointer, kBuffers * kBytes);
    cudaMalloc(&pointers_.pointer, kBuffers * kItems * sizeof(void*));
    std::vector<void*> items;
    for (int i = 0; i < kBuffers * kItems; ++i) items.push_back(buffer(i / kItems) + (2 - i % kItems) * kItemBytes);
    cudaMemcpy(pointers_, items.data(), items.size() * sizeof(void*), cudaMemcpyHostToDevice);
  }
  Any buffer(int i) const { return memory_ + i * kBytes; }
  Any batch(int i) const { return pointers_ + i * kItems * static_cast<int>(sizeof(void*)); }
  Any scalar(int i) { return {&host_[kBuffers * kBytes + i * kScalarBytes]}; }

  // A letter for each buffer, and one for the scalars: S, D, H, T (bfloat16), B (int8) or I. The last goes for the
  // rest.
  void reset(const char* types) {
    types_ = types;
    each_element([&](char type, void* at, int i, int) {
      put(type, at, irregular ? (i % 1009 * (i % 1009) * 31 % 1009 - 504.5) / 128 : (i * 7 % 23 + i % 5 - 12.5) / 4);
    });
    before_ = host_;
    cudaMemcpy(memory_, host_.data(), kBuffers * kBytes, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
  }

  // A weighted sum of the changed elements, and the same of their magnitudes, which bounds the error.
  void show(const char* name, int status) {
    cudaDeviceSynchronize();
    cudaMemcpy(host_.data(), memory_, kBuffers * kBytes, cudaMemcpyDeviceToHost);
    double sum = 0, size = 0;
    each_element([&](char type, void* at, int i, int offset) {
      const double now = get(type, at), then = get(type, &before_[offset]), weight = 1 + i % 13;
      sum += weight * (now - then);
      if (now != then) size += weight * (std::fabs(now) + std::fabs(then));
    });
    printf("%s %s: %d ~ %.15g of %.3g\n", name, types_, status, sum, size);
  }

  bool irregular = false;  // So that no matrix is singular, and no two pivots are equal.

 private:
  static constexpr int kScalarBytes = 64;

  template <class Visit>
  void each_element(Visit visit) {
    for (size_t offset = 0, i = 0; offset < host_.size(); ++i) {
      const char type = types_[std::min(offset / kBytes, strlen(types_) - 1)];
      visit(type, &host_[offset], i, offset);
      offset += type == 'D' ? 8 : type == 'B' ? 1 : type == 'H' || type == 'T' ? 2 : 4;
    }
  }
  static void put(char type, void* at, double value) {
    if (type == 'S') *static_cast<float*>(at) = value;
    if (type == 'D') *static_cast<double*>(at) = value;
    if (type == 'H') *static_cast<__half*>(at) = static_cast<float>(value);
    if (type == 'T') *static_cast<__nv_bfloat16*>(at) = static_cast<float>(value);
    if (type == 'B') *static_cast<int8_t*>(at) = value * 2;
    if (type == 'I') *static_cast<int*>(at) = value * 2;
  }
  static double get(char type, void* at) {
    if (type == 'H') return static_cast<float>(*static_cast<__half*>(at));
    if (type == 'T') return static_cast<float>(*static_cast<__nv_bfloat16*>(at));
    if (type == 'B') return *static_cast<int8_t*>(at);
    if (type == 'I') return *static_cast<int*>(at);
    return type == 'S' ? *static_cast<float*>(at) : *static_cast<double*>(at);
  }

  Any memory_{}, pointers_{};
  std::vector<char> host_ = std::vector<char>(kBuffers * kBytes + 5 * kScalarBytes), before_;
  const char* types_ = "S";
};

inline Data data;
inline const Any a = data.buffer(0), b = data.buffer(1), c = data.buffer(2), x = data.buffer(3), y = data.buffer(4);

#define CALL(types, function, ...) (data.reset(types), data.show(#function, function(__VA_ARGS__)))
#define STATUS(...) printf("%s: %d\n", #__VA_ARGS__, static_cast<int>(__VA_ARGS__))
