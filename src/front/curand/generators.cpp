// cuRAND's host API. A generator for the device is one of NVIDIA's own for the host, which gives the same sequence and
// needs no GPU. The preloaded library sends a program's calls here, each with NVIDIA's function of that name.
#include <fmt/core.h>

#include "front/common/library.hpp"

namespace warpwise::curand {
namespace {

using core::Call;

constexpr int kLaunchFailure = 201;

struct Generator {
  Generator(void* native, int (*destroy)(void*)) : native(native, destroy) {}

  std::shared_ptr<void> native;  // A graph may keep it after the program has destroyed it.
  core::Handle stream;
};

// Those for the device, by NVIDIA's handle. The process's lock guards them.
std::map<void*, Generator>& generators() {
  static auto& all = *new std::map<void*, Generator>;
  return all;
}

// Calls `body(Call&, Generator&)` for a generator for the device. Returns whether it is one.
template <class Body>
bool serve(const char* name, void* handle, int& result, const Body& body) {
  bool found = false;
  const core::Status status = front::serve_library(name, [&](Call& call) {
    const auto entry = generators().find(handle);
    found = entry != generators().end();
    if (found) body(call, entry->second);
  });
  if (status != core::Status::kSuccess) result = kLaunchFailure;
  return found;
}

void report_refusal(Call& call, int result, size_t count) {
  constexpr int kLengthNotMultiple = 105;
  report::Finding finding{.kind = report::Kind::kApiMisuse, .message = fmt::format("fails with status {}", result)};
  if (result == kLengthNotMultiple) {
    finding.message =
        fmt::format("is given {} as `n`, which is not a multiple of what the generator makes at once", count);
    finding.help = "normal numbers come in pairs, and quasirandom ones in one for each dimension";
  }
  call.report(std::move(finding));
}

}  // namespace

WARPWISE_EXPORT int warpwise_curand_create(int (*create)(void**, int), int (*destroy)(void*), void** handle, int type) {
  const int result = create(handle, type);
  if (result != 0) return result;
  front::serve_library("curandCreateGenerator", [&](Call&) { generators().try_emplace(*handle, *handle, destroy); });
  return 0;
}

WARPWISE_EXPORT int warpwise_curand_destroy(int (*destroy)(void*), void* handle) {
  int result = 0;
  const auto erase = [&](Call&, Generator&) { generators().erase(handle); };
  return serve("curandDestroyGenerator", handle, result, erase) ? result : destroy(handle);
}

WARPWISE_EXPORT int warpwise_curand_set_stream(int (*set)(void*, void*), void* handle, void* stream) {
  int result = 0;
  const auto keep = [&](Call&, Generator& generator) { generator.stream = stream; };
  return serve("curandSetStream", handle, result, keep) ? result : set(handle, stream);
}

// A function that takes fewer parameters of its distribution, or floats, finds them in the same registers.
WARPWISE_EXPORT int warpwise_curand_generate(const char* name, int (*generate)(void*, void*, size_t, double, double),
                                             size_t element_bytes, void* handle, void* output, size_t count,
                                             double first, double second) {
  int result = 0;
  const auto submit = [&](Call& call, Generator& generator) {
    const auto draw = [=, native = generator.native](void* to) {
      return generate(native.get(), to, count, first, second);
    };
    core::LibraryCall command{.operands = {{"outputPtr",
                                            core::LibraryOperand::Access::kWrite,
                                            core::address_of(output),
                                            element_bytes,
                                            {{count, element_bytes}}}},
                              .compute = [=](const core::LibraryRun& run) { draw(run.pointers[0]); }};
    // A graph draws afresh at each launch. Otherwise the generator moves on at once, since the program may seed it
    // again.
    const auto stream = call.stream(generator.stream);
    const engine::Allocation* allocation = call.process.buffers.allocation_near(core::address_of(output));
    if (!stream->capturing.capture && allocation != nullptr && count <= allocation->size / element_bytes) {
      const auto drawn = std::make_shared<std::vector<std::byte>>(count * element_bytes);
      result = draw(drawn->data());
      if (result != 0) return report_refusal(call, result, count);
      command.compute = [=](const core::LibraryRun& run) { std::ranges::copy(*drawn, run.at<std::byte>(0)); };
    }
    core::submit(call, *stream, std::move(command));
  };
  return serve(name, handle, result, submit) ? result : generate(handle, output, count, first, second);
}

}  // namespace warpwise::curand
