// Runs a file of forms on a GPU and prints their recording.
#include <cuda.h>
#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

#include "kernel.hpp"
#include "recording.hpp"

namespace warpwise::conformance {
namespace {

constexpr const char* kUsage = R"(usage: conformance_record FORMS [--outputs | --ptx]
  --outputs  record every output, to find the case in which a form disagrees
  --ptx      print the kernels and use no GPU, to check new forms with ptxas
)";

void check(CUresult result, std::string_view step) {
  if (result == CUDA_SUCCESS) return;
  const char* name = "unknown error";
  cuGetErrorName(result, &name);
  throw std::runtime_error(fmt::format("{}: {}", step, name));
}

// Returns a description of it.
std::string open_device() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  char name[256] = {};
  int version = 0;
  check(cuInit(0), "starting the driver");
  check(cuDeviceGet(&device, 0), "finding a GPU");
  check(cuDevicePrimaryCtxRetain(&context, device), "opening the GPU");
  check(cuCtxSetCurrent(context), "opening the GPU");
  check(cuDeviceGetName(name, sizeof name, device), "naming the GPU");
  check(cuDriverGetVersion(&version), "naming the driver");
  return fmt::format("{}, CUDA {}.{}", name, version / 1000, version % 1000 / 10);
}

void run(CUfunction kernel, const Form& form, std::vector<uint64_t>& buffer) {
  const size_t bytes = buffer.size() * sizeof(uint64_t);
  CUdeviceptr address = 0;
  void* arguments[] = {&address};
  check(cuMemAlloc(&address, bytes), form.text);
  check(cuMemcpyHtoD(address, buffer.data(), bytes), form.text);
  check(cuLaunchKernel(kernel, form.cases / form.threads, 1, 1, form.threads, 1, 1, 0, nullptr, arguments, nullptr),
        form.text);
  check(cuMemcpyDtoH(buffer.data(), address, bytes), form.text);
  check(cuMemFree(address), form.text);
}

void record(const std::vector<Form>& forms, bool with_outputs) {
  fmt::print("# {}\n", open_device());
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, make_module(forms).c_str()), "compiling the forms");
  // While a first allocation lives, the driver reuses its page for the others, which is far quicker.
  CUdeviceptr anchor = 0;
  check(cuMemAlloc(&anchor, 1), "allocating");
  for (size_t i = 0; i < forms.size(); ++i) {
    const Form& form = forms[i];
    CUfunction kernel = nullptr;
    check(cuModuleGetFunction(&kernel, module, kernel_name(i).c_str()), form.text);
    std::vector<uint64_t> buffer = make_buffer(form);
    const uint32_t key = key_of(form, buffer);
    run(kernel, form, buffer);
    fmt::print("{}\n", format_answer(key, {buffer.data(), output_words(form)}, with_outputs || !form.is_exact()));
  }
}

}  // namespace
}  // namespace warpwise::conformance

int main(int argc, char** argv) try {
  using namespace warpwise::conformance;
  const std::string_view option = argc == 3 ? argv[2] : "";
  if (argc != 2 && option != "--outputs" && option != "--ptx") {
    fmt::print(stderr, "{}", kUsage);
    return 2;
  }
  const std::vector<Form> forms = read_forms(argv[1]);
  if (option == "--ptx") {
    fmt::print("{}", make_module(forms));
  } else {
    record(forms, option == "--outputs");
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "conformance_record: {}\n", error.what());
  return 1;
}
