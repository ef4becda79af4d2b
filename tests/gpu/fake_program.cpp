// Stands for a CUDA program with our library in it. It fills as many ints as its standard input says, prints their sum
// and writes it to sum.txt. Its kernel faults with more than 256 threads in a block.
// With one thread in a block, CUPTI drops the records of three more launches.
//
//   fake_program --threads N
#include <fstream>
#include <iostream>
#include <numeric>

#include "report/channel.hpp"
#include "simulated_gpu.hpp"

int main(int argc, char** argv) {
  using namespace warpwise;
  const auto channel = report::ChannelWriter::from_environment();
  const uint32_t threads = std::stoi(argv[argc - 1]);
  uint32_t count = 0;
  if (!(std::cin >> count) || threads > 256) return 3;
  std::ofstream result("sum.txt");

  gpu::Heap heap;
  int* out = heap.allocate<int>(count);
  const auto fill = gpu::for_each_thread([&](uint64_t i, uint64_t) {
    if (i < count) out[i] += 2;
  });
  const gpu::Kernel kernel{{{(count + threads - 1) / threads}, {threads}},
                           {gpu::pointer("int*", out)},
                           [&](const gpu::Shape& shape, device::Dim3 block) {
                             if (shape.block.x > 256) throw gpu::Fault();
                             fill(shape, block);
                           }};
  gpu::run_program(heap, {kernel});
  if (channel) {
    channel->send(report::LaunchRecord{
        .kernel = "fill", .grid = kernel.shape.grid, .block = kernel.shape.block, .measured_ns = 1e6 / threads});
    if (threads == 1) channel->send(report::LostLaunches{.dropped = 3});
  }

  const int sum = std::accumulate(out, out + count, 0);
  std::cout << sum << '\n';
  result << sum;
}
