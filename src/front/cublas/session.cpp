// Handles, modes, versions, and the helpers that copy.
#include <cuda_runtime_api.h>

#include "core/transfer.hpp"
#include "front/cublas/routine.hpp"

namespace warpwise::cublas {
namespace {

constexpr std::array kVersion = {13, 1, 0};
constexpr int kVersionNumber = kVersion[0] * 10000 + kVersion[1] * 100 + kVersion[2];

struct StatusText {
  int status;
  const char *name, *meaning;
};
constexpr StatusText kStatusTexts[] = {
    {0, "CUBLAS_STATUS_SUCCESS", "success"},
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
    {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
    {7, "CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"},
    {8, "CUBLAS_STATUS_ARCH_MISMATCH", "the function requires an architectural feature absent from the device"},
    {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
    {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
    {16, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"}};

StatusText text_for(int status) {
  const auto* found = std::ranges::find(kStatusTexts, status, &StatusText::status);
  return found != std::end(kStatusTexts) ? *found : StatusText{status, "unrecognized status", "unrecognized status"};
}

// It outlives cudaDeviceReset, after which programs often destroy it.
void create_session(core::Call& call, void** handle) {
  call.context();
  core::given(handle) = call.make<Session>()->hand_out(nullptr);
}

void destroy_session(Routine& routine) { routine.session.destroy(); }
void set_stream(Routine& routine, In stream) { routine.session.stream = stream; }
void get_stream(Routine& routine, void** stream) { core::given(stream) = routine.session.stream; }

void set_workspace(Routine& /*routine*/) {}

template <int Session::*kMode, int kChoices>
void set_mode(Routine& routine, int mode) {
  require_choice("mode", mode, kChoices);
  routine.session.*kMode = mode;
}

template <int Session::*kMode>
void get_mode(Routine& routine, int* mode) {
  core::given(mode) = routine.session.*kMode;
}

// A vector is a matrix of one row.
struct MatrixCopy {
  Index rows, columns, element_bytes;
  In from;
  Index from_ld;
  Out to;
  Index to_ld;
};

int copy_matrix(const char* name, core::Direction direction, const MatrixCopy& copy,
                std::optional<core::Handle> stream = std::nullopt) {
  const auto run = [&](core::Call& call) {
    core::require(copy.rows >= 0 && copy.columns >= 0, "is given a negative size", core::Status::kIllegalAddress);
    core::require(copy.element_bytes > 0, "is given an `elemSize` that is not positive");
    core::require(copy.from_ld > 0 && copy.to_ld > 0, "is given a stride that is not positive");
    const uint64_t size = copy.element_bytes;
    core::Copy command{{core::address_of(copy.to), copy.to_ld * size},
                       {core::address_of(copy.from), copy.from_ld * size},
                       {copy.rows * size, uint64_t(copy.columns)},
                       direction};
    if (copy.from_ld == copy.rows && copy.to_ld == copy.rows) command.extent = {command.extent.bytes()};
    try {
      core::transfer(call, command, stream);
    } catch (core::ApiError& error) {
      error.code = core::Status::kIllegalAddress;
      throw;
    }
  };
  constexpr int kMappingError = 11;
  const core::Status status = front::serve_library(name, run);
  return status == core::Status::kIllegalAddress ? kMappingError : status_for(status);
}

}  // namespace

#define WARPWISE_COPIES(verb, suffix, Int, direction)                                                                  \
  WARPWISE_EXPORT int cublas##verb##Vector##suffix(Int n, Int size, In x, Int incx, Out y, Int incy) {                 \
    return copy_matrix(__func__, direction, {1, n, size, x, incx, y, incy});                                           \
  }                                                                                                                    \
  WARPWISE_EXPORT int cublas##verb##VectorAsync##suffix(Int n, Int size, In x, Int incx, Out y, Int incy, In stream) { \
    return copy_matrix(__func__, direction, {1, n, size, x, incx, y, incy}, stream);                                   \
  }                                                                                                                    \
  WARPWISE_EXPORT int cublas##verb##Matrix##suffix(Int m, Int n, Int size, In a, Int lda, Out b, Int ldb) {            \
    return copy_matrix(__func__, direction, {m, n, size, a, lda, b, ldb});                                             \
  }                                                                                                                    \
  WARPWISE_EXPORT int cublas##verb##MatrixAsync##suffix(Int m, Int n, Int size, In a, Int lda, Out b, Int ldb,         \
                                                        In stream) {                                                   \
    return copy_matrix(__func__, direction, {m, n, size, a, lda, b, ldb}, stream);                                     \
  }
WARPWISE_COPIES(Set, , int, core::Direction::kHostToDevice)
WARPWISE_COPIES(Set, _64, Index, core::Direction::kHostToDevice)
WARPWISE_COPIES(Get, , int, core::Direction::kDeviceToHost)
WARPWISE_COPIES(Get, _64, Index, core::Direction::kDeviceToHost)

#define WARPWISE_MODE(name, member, choices)                             \
  WARPWISE_FORM(Set##name, false, (set_mode<&Session::member, choices>)) \
  WARPWISE_FORM(Get##name, false, get_mode<&Session::member>)
WARPWISE_MODE(PointerMode_v2, pointer_mode, 2)
WARPWISE_MODE(MathMode, math_mode, 32)
WARPWISE_MODE(AtomicsMode, atomics_mode, 2)
WARPWISE_MODE(SmCountTarget, multiprocessors, INT32_MAX)
WARPWISE_MODE(EmulationStrategy, emulation_strategy, 3)
WARPWISE_FORM(Destroy_v2, false, destroy_session)
WARPWISE_FORM(LtDestroy, false, destroy_session)
WARPWISE_FORM(SetStream_v2, false, set_stream)
WARPWISE_FORM(GetStream_v2, false, get_stream)
WARPWISE_FORM(SetWorkspace_v2, false, set_workspace)

#define WARPWISE_LIBRARY(prefix, create)                                                                  \
  WARPWISE_EXPORT int prefix##create(void** handle) {                                                     \
    return serve([&](core::Call& call) { create_session(call, handle); });                                \
  }                                                                                                       \
  WARPWISE_EXPORT const char* prefix##GetStatusName(int status) { return text_for(status).name; }         \
  WARPWISE_EXPORT const char* prefix##GetStatusString(int status) { return text_for(status).meaning; }    \
  WARPWISE_EXPORT size_t prefix##GetCudartVersion() { return CUDART_VERSION; }                            \
  WARPWISE_EXPORT int prefix##GetProperty(int part, int* value) {                                         \
    return front::give_version_part(part, value, kVersion) ? 0 : status_for(core::Status::kInvalidValue); \
  }
WARPWISE_LIBRARY(cublas, Create_v2)
WARPWISE_LIBRARY(cublasLt, Create)

WARPWISE_EXPORT size_t cublasLtGetVersion() { return kVersionNumber; }

WARPWISE_EXPORT int cublasGetVersion_v2(void* /*handle*/, int* version) {
  return serve([&](core::Call&) { core::given(version) = kVersionNumber; });
}

}  // namespace warpwise::cublas
