#include "front/cublas/numbers.hpp"

#include <cuda_fp8.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "core/error.hpp"

namespace warpwise::cublas {
namespace {

template <class T>
T element(const void* elements, Index index) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const T*>(elements) + index, sizeof value);
  return value;
}

template <class T>
void put(void* elements, Index index, T value) {
  std::memcpy(static_cast<void*>(static_cast<T*>(elements) + index), &value, sizeof value);
}

// The real type of each complex one.
constexpr std::pair<Type, Type> kComplexTypes[] = {
    {kC, kS}, {kZ, kD}, {CUDA_C_16F, CUDA_R_16F}, {CUDA_C_16BF, CUDA_R_16BF}, {CUDA_C_8I, CUDA_R_8I}};

}  // namespace

Type real_part_of(Type type) {
  for (const auto& [complex, real] : kComplexTypes) {
    if (type == complex) return real;
  }
  return type;
}

bool is_complex(Type type) { return real_part_of(type) != type; }

Index size_of(Type type) {
  switch (type) {
    case kD:
      return 8;
    case kS:
    case CUDA_R_32I:
      return 4;
    case CUDA_R_16F:
    case CUDA_R_16BF:
      return 2;
    case CUDA_R_8I:
    case CUDA_R_8U:
    case CUDA_R_8F_E4M3:
    case CUDA_R_8F_E5M2:
      return 1;
    default:
      if (!is_complex(type)) core::unsupported("the cudaDataType " + std::to_string(type));
      return 2 * size_of(real_part_of(type));
  }
}

Value load(Type type, const void* elements, Index index) {
  switch (type) {
    case kS:
      return element<float>(elements, index);
    case kD:
      return element<double>(elements, index);
    case CUDA_R_16F:
      return __half2float(element<__half>(elements, index));
    case CUDA_R_16BF:
      return __bfloat162float(element<__nv_bfloat16>(elements, index));
    case CUDA_R_32I:
      return element<int32_t>(elements, index);
    case CUDA_R_8I:
      return element<int8_t>(elements, index);
    case CUDA_R_8U:
      return element<uint8_t>(elements, index);
    case CUDA_R_8F_E4M3:
      return static_cast<float>(element<__nv_fp8_e4m3>(elements, index));
    case CUDA_R_8F_E5M2:
      return static_cast<float>(element<__nv_fp8_e5m2>(elements, index));
    default:
      type = real_part_of(type);
      return {load(type, elements, 2 * index).real(), load(type, elements, 2 * index + 1).real()};
  }
}

void store(Type type, void* elements, Index index, Value value) {
  const double real = value.real();
  switch (type) {
    case kS:
      return put(elements, index, static_cast<float>(real));
    case kD:
      return put(elements, index, real);
    case CUDA_R_16F:
      return put(elements, index, __float2half(static_cast<float>(real)));
    case CUDA_R_16BF:
      return put(elements, index, __float2bfloat16(static_cast<float>(real)));
    case CUDA_R_32I:
      return put(elements, index, static_cast<int32_t>(std::llrint(real)));
    case CUDA_R_8I:
      return put(elements, index, static_cast<int8_t>(std::llrint(std::clamp(real, -128.0, 127.0))));
    case CUDA_R_8U:
      return put(elements, index, static_cast<uint8_t>(std::llrint(std::clamp(real, 0.0, 255.0))));
    case CUDA_R_8F_E4M3:
      return put(elements, index, __nv_fp8_e4m3(real));
    case CUDA_R_8F_E5M2:
      return put(elements, index, __nv_fp8_e5m2(real));
    default:
      store(real_part_of(type), elements, 2 * index, real);
      store(real_part_of(type), elements, 2 * index + 1, value.imag());
  }
}

}  // namespace warpwise::cublas
