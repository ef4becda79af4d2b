// A fork and join across two streams is captured into a graph and replayed on new inputs. Nothing may run
// during capture, arguments are frozen when captured, and one kernel reads mapped host memory directly.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                            \
  do {                                                         \
    cudaError_t e_ = (call);                                   \
    if (e_ != cudaSuccess) {                                   \
      printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)); \
      exit(2);                                                 \
    }                                                          \
  } while (0)
static unsigned rnd() {
  static unsigned s = 12345;
  s = s * 1664525u + 1013904223u;
  return s >> 8;
}
template <class T>
T* allocate(size_t n) {
  T* d;
  CHECK(cudaMalloc(&d, n * sizeof(T)));
  return d;
}
static int verdict(bool ok) {
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}

constexpr int N = 1536, REPLAYS = 4;

__global__ void scale(const int* in, int* out, int factor) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * factor;
}
__global__ void rotate(const int* in, int* out, const int* distance) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[(i + *distance) % N];
}
__global__ void dot(const int* a, const int* b, unsigned long long* sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(sum, (unsigned long long)a[i] * b[i]);
}
static void CUDART_CB count_run(void* runs) { ++*(int*)runs; }

int main() {
  int *host, *mapped, factor = 3, runs = 0;  // host holds N inputs, then the rotation distance
  unsigned long long *result, *sum = allocate<unsigned long long>(1);
  int *in = allocate<int>(N), *left = allocate<int>(N), *right = allocate<int>(N);
  CHECK(cudaHostAlloc(&host, (N + 1) * sizeof(int), cudaHostAllocMapped));
  CHECK(cudaHostGetDevicePointer(&mapped, host, 0));
  CHECK(cudaMallocHost(&result, sizeof *result));
  cudaStream_t trunk, branch;
  cudaEvent_t forked, joined;
  for (auto* s : {&trunk, &branch}) CHECK(cudaStreamCreate(s));
  for (auto* e : {&forked, &joined}) CHECK(cudaEventCreateWithFlags(e, cudaEventDisableTiming));

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemcpyAsync(in, host, N * sizeof(int), cudaMemcpyHostToDevice, trunk));
  CHECK(cudaEventRecord(forked, trunk));
  CHECK(cudaStreamWaitEvent(branch, forked));
  scale<<<N / 128, 128, 0, trunk>>>(in, left, factor);
  rotate<<<N / 128, 128, 0, branch>>>(in, right, mapped + N);
  CHECK(cudaMemsetAsync(sum, 0, sizeof *sum, branch));
  CHECK(cudaEventRecord(joined, branch));
  CHECK(cudaStreamWaitEvent(trunk, joined));
  dot<<<N / 128, 128, 0, trunk>>>(left, right, sum);
  CHECK(cudaMemcpyAsync(result, sum, sizeof *sum, cudaMemcpyDeviceToHost, trunk));
  CHECK(cudaLaunchHostFunc(trunk, count_run, &runs));
  CHECK(cudaStreamEndCapture(trunk, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));

  bool ok = runs == 0;
  for (int r = 0; r < REPLAYS; r++) {
    for (int i = 0; i <= N; i++) host[i] = rnd() % 5000;
    CHECK(cudaGraphLaunch(executable, trunk));
    CHECK(cudaStreamSynchronize(trunk));
    unsigned long long want = 0;
    for (int i = 0; i < N; i++) want += 3ull * host[i] * host[(i + host[N]) % N];
    printf("replay %d: %llu\n", runs, *result);
    ok &= *result == want && runs == r + 1;
  }
  CHECK(cudaGraphExecDestroy(executable));
  for (auto e : {forked, joined}) CHECK(cudaEventDestroy(e));
  for (auto s : {trunk, branch}) CHECK(cudaStreamDestroy(s));
  for (void* p : std::vector<void*>{in, left, right, sum}) CHECK(cudaFree(p));
  for (void* p : std::vector<void*>{host, result}) CHECK(cudaFreeHost(p));
  return verdict(ok);
}
