// One translation unit, because nvcc spends most of its time on the toolkit's headers.
#include "device.cuh"
#include "graphs.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "streams.cuh"
#include "textures.cuh"

int main(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc == 2) {
    scenarios().at(argv[1])();
  } else {
    for (const auto& scenario : scenarios()) puts(scenario.first.c_str());
  }
}
