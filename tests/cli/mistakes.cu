// One small mistake for each value of the first argument. A tag such as [overrun] lets the tests find a line.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <thread>

__global__ void fill(int* out, int n) {
  const int i = threadIdx.x;
  if (i < n) out[i] = 1000 + i;  // [overrun]
}

__global__ void disagree(volatile int* out) {
  *out = threadIdx.x;  // Unordered volatile stores are only a warning.
}

__global__ void count(int* total) {
  *total += threadIdx.x;  // warpwise: ignore race
}

__global__ void spin(unsigned long long* out) {
  for (unsigned long long i = 0; i != ~0ULL; ++i) atomicAdd(out, 1ULL);  // [endless]
}

__device__ __noinline__ int descend(const int* in, int depth) {
  return *in == depth + 1 ? 0 : descend(in, depth + 1) * descend(in + 1, depth) + 1;  // [recursion]
}

__global__ void recurse(int* out) { *out = descend(out, 0); }

__global__ void unsupported(int* out) {
  asm volatile("multimem.st.b32 [%0], %1;" ::"l"(out), "r"(1));  // [unsupported]
}

__global__ void nothing(int* out) { *out = 1; }

__global__ void overrun_and_spin(unsigned long long* out, volatile int* running) {
  out[16] = 1;  // [midway]
  for (unsigned long long i = 0; i != ~0ULL; ++i) {
    if (atomicAdd(out, 1ULL) == 0) *running = 1;
  }
}

// Says "ready" when the launch has been under way for a while.
void launch_for_ever(int* memory) {
  int* running = nullptr;
  cudaMallocHost(&running, sizeof(int));
  *running = 0;
  std::thread([running] {
    while (*static_cast<volatile int*>(running) == 0) usleep(1000);
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 4;) usleep(1000);
    dprintf(STDOUT_FILENO, "ready\n");
  }).detach();
  cudaMemset(memory, 0, 8);
  overrun_and_spin<<<1, 1>>>(reinterpret_cast<unsigned long long*>(memory), running);
}

int main(int argc, char** argv) {
  const std::string mistake = argc > 1 ? argv[1] : "";
  int* memory = nullptr;
  cudaMalloc(&memory, 32 * sizeof(int));
  cudaMemset(memory, 0, 32 * sizeof(int));

  if (mistake == "daemon") closefrom(3);
  const bool overruns = mistake == "overrun" || mistake == "daemon" || mistake == "crash" || mistake == "wait";
  fill<<<1, 64>>>(memory, overruns ? 33 : 32);  // [launch]
  if (mistake == "warning") disagree<<<1, 64>>>(memory);
  if (mistake == "ignored") count<<<1, 64>>>(memory);
  if (mistake == "endless") spin<<<1, 32>>>(reinterpret_cast<unsigned long long*>(memory));
  if (mistake == "recursion") recurse<<<1, 1>>>(memory);
  if (mistake == "unsupported") unsupported<<<1, 1>>>(memory);
  if (mistake == "absurd") std::puts(cudaGetErrorName(cudaMalloc(&memory, size_t{1} << 50)));  // [absurd]
  if (mistake == "large") {
    int* large = nullptr;
    cudaMalloc(&large, size_t{3} << 30);
    nothing<<<1, 1>>>(large);  // [large]
  }
  if (mistake == "launches") {
    for (int i = std::strtol(argv[2], nullptr, 10); i > 0; --i) nothing<<<1, 1>>>(memory);
  }
  if (mistake == "stubborn") std::signal(SIGINT, [](int) { dprintf(STDOUT_FILENO, "no\n"); });
  if (mistake == "midway" || mistake == "stubborn") launch_for_ever(memory);
  cudaDeviceSynchronize();

  if (mistake == "tidy") {
    std::signal(SIGTERM, [](int) { sleep(2), _exit(3); });
    dprintf(STDOUT_FILENO, "ready\n");
    pause();
  }
  if (mistake == "crash") std::raise(SIGABRT);
  if (mistake == "where") std::puts(realpath("/proc/self/exe", nullptr));
  if (mistake == "wait") {
    if (const pid_t child = fork()) dprintf(STDOUT_FILENO, "%d\n", child);
    pause();
  }
  if (mistake == "echo") {
    for (int c = 0; (c = std::getchar()) != EOF;) std::putchar(c);
  }
  if (mistake != "absurd") cudaFree(memory);
  return mistake == "echo" ? 7 : 0;
}
