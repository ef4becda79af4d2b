// cuBLASLt's descriptors. A program may keep one in a variable of its own, so each is plain data that fits into that.
#pragma once

#include "front/cublas/task.hpp"

namespace warpwise::cublas {

struct Layout {
  static constexpr const char* kNoun = "a matrix layout";
  static constexpr uint32_t kMark = 0x1a70'07d5;
  enum Order : int { kByColumns, kByRows };

  uint32_t mark = kMark;
  Type type = kS;
  Order order = kByColumns;
  int batch = 1;
  Index rows = 0, columns = 0, ld = 0;
  Stride stride = 0;
  int of_pointers = 0;
};

// The bits of a cublasLtEpilogue_t.
enum Epilogue : uint16_t {
  kNoEpilogue = 1,
  kRelu = 2,
  kBias = 4,
  kReluGradient = 8,
  kBiasGradient = 16,
  kGelu = 32,
  kGeluGradient = 64,
  kAuxiliary = 128,
  kSumOfA = 256,
  kSumOfB = 512,
};

struct Matmul {
  static constexpr const char* kNoun = "a matmul descriptor";
  static constexpr uint32_t kMark = 0x3a73'01d5;
  static constexpr int kDefaultType = -1;
  enum PointerMode : int { kHost, kDevice, kVectors, kAlphaVectorNoBeta, kAlphaVectorHostBeta };

  uint32_t mark = kMark;
  int compute_type = 0;
  Type scale_type = kS;
  PointerMode pointer_mode = kHost;
  Op op_a = Op::kPlain, op_b = Op::kPlain;
  int epilogue = kNoEpilogue;
  int bias_type = kDefaultType, auxiliary_type = kDefaultType;
  const void *bias = nullptr, *auxiliary = nullptr;
  Index auxiliary_ld = 0;
  Stride bias_stride = 0, auxiliary_stride = 0, alpha_stride = 0;
  const void *a_scale = nullptr, *b_scale = nullptr, *c_scale = nullptr, *d_scale = nullptr, *d_maximum = nullptr;
  int multiprocessors = 0;
  int8_t fast_accumulation = 0;
};

// Nothing in it changes a result.
struct Preference {
  static constexpr const char* kNoun = "a matmul preference";
  static constexpr uint32_t kMark = 0x94ef'e4d5;

  uint32_t mark = kMark, search_mode = 0, reduction_schemes = 7;
  uint32_t alignment_a = 256, alignment_b = 256, alignment_c = 256, alignment_d = 256;
  float waves = 0;
  uint64_t workspace_bytes = 0, implementations = UINT64_MAX;
};

template <class Descriptor>
Descriptor& valid(Descriptor* descriptor) {
  if (descriptor == nullptr || descriptor->mark != Descriptor::kMark)
    core::reject_handle(core::Status::kInvalidValue, Descriptor::kNoun, descriptor == nullptr);
  return *descriptor;
}

}  // namespace warpwise::cublas
