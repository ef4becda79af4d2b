#include "front/cublas/descriptors.hpp"

#include <fmt/core.h>

#include <cstring>

namespace warpwise::cublas {
namespace {

static_assert(sizeof(Layout) <= 64 && sizeof(Matmul) <= 256 && sizeof(Preference) <= 64);

// By the numbers that cublasLt.h gives the attributes.
using Fields = std::map<int, std::span<std::byte>>;

template <class T>
std::span<std::byte> field(T& member) {
  return std::as_writable_bytes(std::span(&member, 1));
}

Fields fields_of(Layout& d) {
  return {{0, field(d.type)}, {1, field(d.order)}, {2, field(d.rows)},   {3, field(d.columns)},
          {4, field(d.ld)},   {5, field(d.batch)}, {6, field(d.stride)}, {8, field(d.of_pointers)}};
}

Fields fields_of(Matmul& d) {
  return {{0, field(d.compute_type)},
          {1, field(d.scale_type)},
          {2, field(d.pointer_mode)},
          {3, field(d.op_a)},
          {4, field(d.op_b)},
          {7, field(d.epilogue)},
          {8, field(d.bias)},
          {10, field(d.bias_stride)},
          {11, field(d.auxiliary)},
          {12, field(d.auxiliary_ld)},
          {13, field(d.auxiliary_stride)},
          {14, field(d.alpha_stride)},
          {15, field(d.multiprocessors)},
          {17, field(d.a_scale)},
          {18, field(d.b_scale)},
          {19, field(d.c_scale)},
          {20, field(d.d_scale)},
          {21, field(d.d_maximum)},
          {22, field(d.auxiliary_type)},
          {25, field(d.fast_accumulation)},
          {26, field(d.bias_type)}};
}

Fields fields_of(Preference& d) {
  return {{0, field(d.search_mode)}, {1, field(d.workspace_bytes)}, {3, field(d.reduction_schemes)},
          {5, field(d.alignment_a)}, {6, field(d.alignment_b)},     {7, field(d.alignment_c)},
          {8, field(d.alignment_d)}, {9, field(d.waves)},           {12, field(d.implementations)}};
}

std::span<std::byte> field_numbered(const Fields& fields, int attribute) {
  if (!fields.contains(attribute)) core::unsupported(fmt::format("attribute {}", attribute));
  return fields.at(attribute);
}

void require_buffer(const void* buffer, size_t size, size_t needed) {
  core::require(buffer != nullptr, "is given a null pointer as `buf`");
  if (size != needed) {
    core::misuse(core::Status::kInvalidValue,
                 fmt::format("is given {} as `sizeInBytes`, but the attribute has {}", size, needed),
                 "cuBLASLt's manual gives the type of each attribute");
  }
}

// The attributes that we lack do nothing while they are 0.
void set_field(const Fields& fields, int attribute, const void* buffer, size_t size) {
  const auto* bytes = static_cast<const char*>(buffer);
  if (!fields.contains(attribute) && bytes != nullptr && std::all_of(bytes, bytes + size, std::logical_not())) return;
  const std::span<std::byte> place = field_numbered(fields, attribute);
  require_buffer(buffer, size, place.size());
  std::memcpy(place.data(), buffer, size);
}

void get_field(const Fields& fields, int attribute, void* buffer, size_t size, size_t* written) {
  const std::span<std::byte> place = field_numbered(fields, attribute);
  if (size == 0) return void(core::given(written) = place.size());
  require_buffer(buffer, size, place.size());
  std::memcpy(buffer, place.data(), size);
  core::offer(written, size);
}

template <class Descriptor>
void destroy(Descriptor* descriptor) {
  if (descriptor == nullptr) return;
  static_cast<volatile uint32_t&>(valid(descriptor).mark) = 0;
  delete descriptor;
}

Layout layout_of(Type type, Index rows, Index columns, Index ld) {
  return {.type = type, .rows = rows, .columns = columns, .ld = ld};
}

}  // namespace

#define WARPWISE_DESCRIPTOR(name, Descriptor, value, ...)                                                            \
  WARPWISE_EXPORT int name##Create(Descriptor** d __VA_OPT__(, ) __VA_ARGS__) {                                      \
    return serve([&](core::Call&) { core::given(d), *d = new Descriptor(value); });                                  \
  }                                                                                                                  \
  WARPWISE_EXPORT int name##Init_internal(Descriptor* d, size_t __VA_OPT__(, ) __VA_ARGS__) {                        \
    return serve([&](core::Call&) { core::given(d) = value; });                                                      \
  }                                                                                                                  \
  WARPWISE_EXPORT int name##Destroy(Descriptor* d) {                                                                 \
    return serve([&](core::Call&) { destroy(d); });                                                                  \
  }                                                                                                                  \
  WARPWISE_EXPORT int name##SetAttribute(Descriptor* d, int attribute, const void* buffer, size_t size) {            \
    return serve([&](core::Call&) { set_field(fields_of(valid(d)), attribute, buffer, size); });                     \
  }                                                                                                                  \
  WARPWISE_EXPORT int name##GetAttribute(Descriptor* d, int attribute, void* buffer, size_t size, size_t* written) { \
    return serve([&](core::Call&) { get_field(fields_of(valid(d)), attribute, buffer, size, written); });            \
  }

WARPWISE_DESCRIPTOR(cublasLtMatrixLayout, Layout, layout_of(type, m, n, ld), Type type, Index m, Index n, Index ld)
WARPWISE_DESCRIPTOR(cublasLtMatmulDesc, Matmul, (Matmul{.compute_type = compute, .scale_type = scale}), int compute,
                    Type scale)
WARPWISE_DESCRIPTOR(cublasLtMatmulPreference, Preference, Preference{})

}  // namespace warpwise::cublas
