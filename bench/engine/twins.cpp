// Runs one kernel of twins.cl on the first OpenCL device, and prints the CPU seconds of a launch: the median, leaving
// out the first of several. The work is 1/DIVISOR of that in workloads.cu; for matmul, 1/DIVISOR cubed.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

template <class T>
cl::Buffer filled(int count, int period) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = T(i % period);
  cl::Buffer buffer(CL_MEM_READ_WRITE, count * sizeof(T));
  cl::enqueueWriteBuffer(buffer, CL_TRUE, 0, count * sizeof(T), values.data());
  return buffer;
}

template <class... Arguments>
double seconds(const cl::Program& program, const char* name, const cl::EnqueueArgs& shape, int launches,
               Arguments... arguments) {
  cl::KernelFunctor<Arguments...> kernel(program, name);
  std::vector<double> times;
  for (int launch = 0; launch < launches; ++launch) {
    const std::clock_t before = std::clock();
    kernel(shape, arguments...).wait();
    if (launch > 0 || launches == 1) times.push_back(static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double measure(const cl::Program& program, const std::string& kernel, int divisor, int launches) {
  const int n = (1 << 20) / divisor, side = 256 / divisor;
  const cl::Buffer out(CL_MEM_READ_WRITE, n * sizeof(int));
  const cl::EnqueueArgs per_element(cl::NDRange(n), cl::NDRange(256));
  if (kernel == "add") {
    return seconds(program, "add", per_element, launches, filled<int>(n, 1000), filled<int>(n, 77), filled<int>(n, 13),
                   out, n);
  }
  if (kernel == "matmul") {
    return seconds(program, "matmul", {cl::NDRange(side, side), cl::NDRange(16, 16)}, launches,
                   filled<float>(side * side, 7), filled<float>(side * side, 5), out, side);
  }
  if (kernel == "dot")
    return seconds(program, "dot_product", per_element, launches, filled<float>(n, 7), filled<float>(n, 5), out);
  return seconds(program, "loop", {cl::NDRange(n / 16), cl::NDRange(1024)}, launches, out, 1664525U, 1024);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 5) {
    std::fputs("usage: twins twins.cl add|matmul|dot|loop DIVISOR LAUNCHES\n", stderr);
    return 2;
  }
  std::ifstream file(arguments[1]);
  const cl::Program program(std::string(std::istreambuf_iterator<char>(file), {}));
  program.build();
  std::printf("%.6f\n", measure(program, arguments[2], std::stoi(arguments[3]), std::stoi(arguments[4])));
} catch (const cl::Error& error) {
  std::fprintf(stderr, "twins: %s failed with %d\n", error.what(), error.err());
  return 1;
}
