// cuFFT's API. The numbers are those of cufft.h, which a build does not need.
#include <fmt/core.h>
#include <library_types.h>

#include "front/common/library.hpp"
#include "front/cufft/transform.hpp"

namespace warpwise::cufft {
namespace {

using core::Call;
using core::Status;

constexpr std::array kVersion = {12, 0, 0};
enum Type : int { kC2C = 0x29, kR2C = 0x2a, kC2R = 0x2c, kDoubles = 0x40 };
constexpr int kForward = -1, kInverse = 1;

// The core's nearest statuses stand for cuFFT's own.
constexpr Status kInvalidPlan = Status::kInvalidResourceHandle, kInvalidType = Status::kInvalidChannelDescriptor,
                 kInvalidSize = Status::kInvalidConfiguration;

template <class Body>
int serve(const Body& body, const char* name = __builtin_FUNCTION()) {
  constexpr std::pair<Status, int> kResults[] = {
      {Status::kSuccess, 0}, {kInvalidPlan, 1}, {kInvalidType, 3}, {Status::kInvalidValue, 4}, {kInvalidSize, 8}};
  constexpr int kExecutionFailed = 6;
  const auto* found = std::ranges::find(kResults, front::serve_library(name, body), &std::pair<Status, int>::first);
  return found != std::end(kResults) ? found->second : kExecutionFailed;
}

struct Plan {
  std::optional<Transform> transform;
  core::Handle stream;
};

// A plan's handle is an int. The process's lock guards these.
std::map<int, Plan>& plans() {
  static auto& all = *new std::map<int, Plan>;
  return all;
}

int add_plan(Plan plan) {
  static int last = 0;
  plans()[++last] = std::move(plan);
  return last;
}

Plan& plan_of(int handle) {
  const auto found = plans().find(handle);
  if (found == plans().end()) core::reject_handle(kInvalidPlan, "a plan", false);
  return found->second;
}

const Transform& transform_of(int handle) {
  const Plan& plan = plan_of(handle);
  if (!plan.transform)
    core::misuse(kInvalidPlan, "is given a plan that is still empty", "call cufftMakePlan1d or its kin");
  return *plan.transform;
}

Transform basic(std::vector<int64_t> sizes, int type, int64_t batch = 1) {
  const int single = type & ~kDoubles;
  core::require(single == kC2C || single == kR2C || single == kC2R, "is given an unknown `type`", kInvalidType);
  core::require(std::ranges::min(sizes) > 0, "is given a size that is not positive", kInvalidSize);
  core::require(batch > 0, "is given a `batch` that is not positive", kInvalidSize);
  const Kind kind = single == kC2C ? Kind::kComplex : single == kR2C ? Kind::kFromReal : Kind::kToReal;
  return {kind, type != single, std::move(sizes), batch};
}

template <class Int>
Transform advanced(int rank, const Int* n, const Int* inembed, Int istride, Int idist, const Int* onembed, Int ostride,
                   Int odist, int type, Int batch) {
  core::require(rank >= 1 && rank <= 3, "is given a `rank` other than 1, 2 or 3");
  Transform transform = basic({&core::given(n), n + rank}, type, batch);
  if (inembed == nullptr || onembed == nullptr) return transform;
  core::require(istride > 0 && ostride > 0, "is given a stride that is not positive");
  core::require(batch == 1 || (idist >= 0 && odist >= 0), "is given a negative distance");
  transform.input = {{inembed, inembed + rank}, istride, idist};
  transform.output = {{onembed, onembed + rank}, ostride, odist};
  return transform;
}

int type_for(cudaDataType input, cudaDataType output) {
  for (const auto& [real, complex, flag] :
       {std::tuple(CUDA_R_32F, CUDA_C_32F, 0), {CUDA_R_64F, CUDA_C_64F, kDoubles}}) {
    if (input == complex && (output == complex || output == real)) return (output == real ? kC2R : kC2C) | flag;
    if (input == real && output == complex) return kR2C | flag;
  }
  core::unsupported("elements other than floats or doubles");
}

// No plan needs a work area, but a program may not expect to allocate 0 bytes.
void give_size(size_t* size) { core::given(size) = 16; }

// Each way to describe a transform has four functions.
void create(int* handle, Transform transform) { core::given(handle), *handle = add_plan({std::move(transform)}); }
void estimate(const Transform& /*transform*/, size_t* size) { give_size(size); }
void make(int handle, Transform transform, size_t* size) {
  plan_of(handle).transform = std::move(transform);
  if (size != nullptr) give_size(size);
}

// `type` is the one that the function's name gives, if any.
int execute(int handle, const void* input, void* output, int direction, std::optional<int> type,
            const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Call& call) {
    const Transform& transform = transform_of(handle);
    const Transform asked = type ? basic({1}, *type) : transform;
    if (asked.kind != transform.kind || asked.doubles != transform.doubles)  // cuFFT lets it pass.
      return call.report(
          {.kind = report::Kind::kApiMisuse, .message = "is given a plan for another type of transform"});
    const size_t alignment = transform.doubles ? 16 : 8;
    core::require((core::address_of(input) | core::address_of(output)) % alignment == 0,
                  "is given `idata` or `odata` that is not aligned like a complex number");
    if (transform.kind != Kind::kComplex) direction = transform.kind == Kind::kToReal ? kInverse : kForward;
    core::require(direction == kForward || direction == kInverse, "is given an unknown `direction`");
    core::submit(call, plan_of(handle).stream, command_for(transform, input, output, direction == kInverse));
  };
  return serve(body, name);
}

}  // namespace

#define WARPWISE_MAKE_PLAN(make_name, size_name, transform, ...)              \
  WARPWISE_EXPORT int make_name(int plan, __VA_ARGS__, size_t* size) {        \
    return serve([&](Call&) { plan_of(plan), make(plan, transform, size); }); \
  }                                                                           \
  WARPWISE_EXPORT int size_name(int plan, __VA_ARGS__, size_t* size) {        \
    return serve([&](Call&) { plan_of(plan), estimate(transform, size); });   \
  }
#define WARPWISE_PLAN(name, transform, ...)                                           \
  WARPWISE_MAKE_PLAN(cufftMakePlan##name, cufftGetSize##name, transform, __VA_ARGS__) \
  WARPWISE_EXPORT int cufftPlan##name(int* plan, __VA_ARGS__) {                       \
    return serve([&](Call&) { create(plan, transform); });                            \
  }                                                                                   \
  WARPWISE_EXPORT int cufftEstimate##name(__VA_ARGS__, size_t* size) {                \
    return serve([&](Call&) { estimate(transform, size); });                          \
  }

using Long = long long;
WARPWISE_PLAN(1d, basic({x}, type, batch), int x, int type, int batch)
WARPWISE_PLAN(2d, basic({x, y}, type), int x, int y, int type)
WARPWISE_PLAN(3d, basic({x, y, z}, type), int x, int y, int z, int type)
WARPWISE_PLAN(Many, advanced(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch), int rank, int* n,
              int* inembed, int istride, int idist, int* onembed, int ostride, int odist, int type, int batch)
WARPWISE_MAKE_PLAN(cufftMakePlanMany64, cufftGetSizeMany64,
                   advanced(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch), int rank, Long* n,
                   Long* inembed, Long istride, Long idist, Long* onembed, Long ostride, Long odist, int type,
                   Long batch)

// The type of the computation follows the size.
WARPWISE_EXPORT int cufftXtMakePlanMany(int plan, int rank, Long* n, Long* inembed, Long istride, Long idist,
                                        cudaDataType input, Long* onembed, Long ostride, Long odist,
                                        cudaDataType output, Long batch, size_t* size) {
  return serve([&](Call&) {
    make(plan, advanced(rank, n, inembed, istride, idist, onembed, ostride, odist, type_for(input, output), batch),
         size);
  });
}

WARPWISE_EXPORT int cufftCreate(int* plan) {
  return serve([&](Call&) { core::given(plan), *plan = add_plan({}); });
}
WARPWISE_EXPORT int cufftDestroy(int plan) {
  return serve([&](Call&) { plan_of(plan), plans().erase(plan); });
}
WARPWISE_EXPORT int cufftGetSize(int plan, size_t* size) {
  return serve([&](Call&) { estimate(transform_of(plan), size); });
}
WARPWISE_EXPORT int cufftSetStream(int plan, const void* stream) {
  return serve([&](Call&) { plan_of(plan).stream = stream; });
}
WARPWISE_EXPORT int cufftSetWorkArea(int plan) {
  return serve([&](Call&) { plan_of(plan); });
}
WARPWISE_EXPORT int cufftSetAutoAllocation(int plan) {
  return serve([&](Call&) { plan_of(plan); });
}
WARPWISE_EXPORT int cufftGetVersion(int* version) {
  return serve([&](Call&) { core::given(version) = kVersion[0] * 1000 + kVersion[1] * 100 + kVersion[2]; });
}
WARPWISE_EXPORT int cufftGetProperty(int part, int* value) {
  return serve([&](Call&) { core::require(front::give_version_part(part, value, kVersion), "is given no property"); });
}

WARPWISE_EXPORT int cufftExecC2C(int plan, void* in, void* out, int sign) { return execute(plan, in, out, sign, kC2C); }
WARPWISE_EXPORT int cufftExecR2C(int plan, void* in, void* out) { return execute(plan, in, out, 0, kR2C); }
WARPWISE_EXPORT int cufftExecC2R(int plan, void* in, void* out) { return execute(plan, in, out, 0, kC2R); }
WARPWISE_EXPORT int cufftExecZ2Z(int plan, void* in, void* out, int sign) {
  return execute(plan, in, out, sign, kC2C | kDoubles);
}
WARPWISE_EXPORT int cufftExecD2Z(int plan, void* in, void* out) { return execute(plan, in, out, 0, kR2C | kDoubles); }
WARPWISE_EXPORT int cufftExecZ2D(int plan, void* in, void* out) { return execute(plan, in, out, 0, kC2R | kDoubles); }
WARPWISE_EXPORT int cufftXtExec(int plan, void* in, void* out, int sign) { return execute(plan, in, out, sign, {}); }

}  // namespace warpwise::cufft
