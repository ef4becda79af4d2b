// One translation unit, because nvcc spends most of its time on the toolkit's headers.
#include "device.cuh"
#include "graphs.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "streams.cuh"
#include "textures.cuh"

int main(int argc, char** argv) { return run_scenario(argc, argv); }
