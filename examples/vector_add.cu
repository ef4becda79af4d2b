// Which launch shape adds 100000 numbers, and why does a launch of one thread seem to get the sum right too?
//
//   warpwise run examples/vector_add.cu -- --blocks 3125 --threads 32
//   warpwise run examples/vector_add.cu -- --blocks 1 --threads 1
//
// The second launch computes one element. On a GPU, the other 99999 can still hold the answer of an earlier run.
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

__global__ void add(const int* a, const int* b, const int* c, int* d, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) d[i] = a[i] + b[i] + c[i];
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

struct Options {
  int n = 100000, threads = 256;
  int blocks = 0;  // By default, enough for one thread per element.
};

Options parse(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; i += 2) {
    const std::string name = argv[i];
    int* option = name == "--n"         ? &options.n
                  : name == "--blocks"  ? &options.blocks
                  : name == "--threads" ? &options.threads
                                        : nullptr;
    char* end = nullptr;
    const long value = i + 1 < argc ? std::strtol(argv[i + 1], &end, 10) : 0;
    if (option == nullptr || value < 1 || value > INT_MAX || *end != '\0') {
      std::fprintf(stderr, "usage: vector_add [--n N] [--blocks N] [--threads N], each N at least 1\n");
      std::exit(2);
    }
    *option = static_cast<int>(value);
  }
  if (options.blocks == 0) options.blocks = (options.n - 1) / options.threads + 1;
  return options;
}

int main(int argc, char** argv) {
  const auto [n, threads, blocks] = parse(argc, argv);
  const size_t bytes = n * sizeof(int);
  std::vector<int> host(n, 1);

  int *a, *b, *c, *d;
  for (int** input : {&a, &b, &c}) {
    check(cudaMalloc(input, bytes));
    check(cudaMemcpy(*input, host.data(), bytes, cudaMemcpyHostToDevice));
  }
  check(cudaMalloc(&d, bytes));

  add<<<blocks, threads>>>(a, b, c, d, n);
  check(cudaGetLastError());
  check(cudaMemcpy(host.data(), d, bytes, cudaMemcpyDeviceToHost));

  const long long sum = std::accumulate(host.begin(), host.end(), 0LL);
  std::printf("%d x %d threads: the sum is %lld, and should be %lld\n", blocks, threads, sum, 3LL * n);
  for (int* buffer : {a, b, c, d}) check(cudaFree(buffer));
}
