// Small kernels over arrays of 32-bit words, and a process to run them in.
#pragma once

#include "fixture.hpp"

namespace warpwise::core {

// Each kernel takes two pointers, and its thread i starts with %to and %from pointing at element i.
inline std::string kernel_text(const std::string& name, const std::string& body) {
  return ".visible .entry " + name + R"((.param .u64 out, .param .u64 in) {
  .reg .b32 %i, %a, %b, %n; .reg .b64 %out, %in, %to, %from, %other; .reg .pred %more;
  mov.u32 %i, %ctaid.x; mov.u32 %a, %ntid.x; mov.u32 %b, %tid.x; mad.lo.u32 %i, %i, %a, %b;
  ld.param.u64 %out, [out]; ld.param.u64 %in, [in]; mad.wide.u32 %to, %i, 4, %out; mad.wide.u32 %from, %i, 4, %in;
)" + body +
         " ret; }\n";
}

class Bench {
 public:
  Bench(const std::vector<std::pair<std::string, std::string>>& kernels, const report::Settings& settings)
      : process((reporter.chosen = settings, reporter)) {
    std::string text = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .global .align 4 .u32 gain = 1;\n";
    for (const auto& [name, body] : kernels) text += kernel_text(name, body);
    library = &process.libraries.load({text}, nullptr);
  }

  uint64_t allocate(uint64_t words, engine::MemoryKind kind = engine::MemoryKind::kDevice) {
    return allocate_now(call, Family::kDevice, kind, 4 * words).allocation.address;
  }
  void run(const std::string& kernel, uint64_t out, uint64_t in, uint32_t blocks, uint32_t threads = 32) {
    std::array<void*, 2> arguments = {&out, &in};
    launch(call,
           {.kernel = library->kernel(kernel).handle(),
            .grid = {blocks},
            .block = {threads},
            .arguments = arguments.data()},
           nullptr);
  }
  void fill(uint64_t address, uint64_t words, uint32_t value) {
    transfer(call, Fill{{address}, {4 * words}, value, 4}, std::nullopt);
  }
  void copy(uint64_t to, uint64_t from, uint64_t words) {
    transfer(call, Copy{{to}, {from}, {4 * words}}, std::nullopt);
  }
  std::vector<uint32_t> download(uint64_t address, uint64_t words) {
    std::vector<uint32_t> values(words);
    copy(address_of(values.data()), address, words);
    return values;
  }
  uint64_t replayed() const { return std::ranges::count(reporter.launches, 1, &report::LaunchRecord::replayed); }

  KeepingReporter reporter;
  Process process;
  Thread thread;
  std::unique_lock<std::mutex> lock{process.lock};
  Call call{process, thread, "the call"};
  Library* library = nullptr;
};

}  // namespace warpwise::core
