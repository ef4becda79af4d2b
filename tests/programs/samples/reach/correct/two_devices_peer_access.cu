// One device fills an array; a second waits for its event, reads the array through peer access, and copies back.
// options: --devices 2
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                               \
  do {                                            \
    if (int e = (call)) {                         \
      printf("line %d: error %d\n", __LINE__, e); \
      exit(2);                                    \
    }                                             \
  } while (0)
constexpr int N = 4096, FIRST = 0, SECOND = 1;

__global__ void fill(int* values) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = i * 3 % 101;
}

__global__ void reverseAndDouble(const int* remote, int* local) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  local[i] = 2 * remote[N - 1 - i];
}

int main() {
  int devices = 0, reachable = 0;
  CHECK(cudaGetDeviceCount(&devices));
  CHECK(cudaDeviceCanAccessPeer(&reachable, SECOND, FIRST));
  if (devices < 2 || !reachable) {
    printf("needs two devices with peer access\n");
    return 2;
  }

  int *d_first, *d_second;
  cudaStream_t producer, consumer;
  cudaEvent_t filled, returned;
  CHECK(cudaSetDevice(FIRST));
  CHECK(cudaMalloc(&d_first, N * sizeof(int)));
  CHECK(cudaStreamCreateWithFlags(&producer, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming));
  fill<<<N / 256, 256, 0, producer>>>(d_first);
  CHECK(cudaEventRecord(filled, producer));

  CHECK(cudaSetDevice(SECOND));
  CHECK(cudaDeviceEnablePeerAccess(FIRST, 0));
  CHECK(cudaMalloc(&d_second, N * sizeof(int)));
  CHECK(cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&returned, cudaEventDisableTiming));
  CHECK(cudaStreamWaitEvent(consumer, filled, 0));
  reverseAndDouble<<<N / 256, 256, 0, consumer>>>(d_first, d_second);
  CHECK(cudaMemcpyPeerAsync(d_first, FIRST, d_second, SECOND, N * sizeof(int), consumer));
  CHECK(cudaEventRecord(returned, consumer));

  std::vector<int> result(N);
  CHECK(cudaSetDevice(FIRST));
  CHECK(cudaStreamWaitEvent(producer, returned, 0));
  CHECK(cudaMemcpyAsync(result.data(), d_first, N * sizeof(int), cudaMemcpyDeviceToHost, producer));
  CHECK(cudaStreamSynchronize(producer));

  int wrong = 0, checksum = 0;
  for (int i = 0; i < N; ++i) {
    wrong += result[i] != 2 * ((N - 1 - i) * 3 % 101);
    checksum += result[i] * (i % 13 + 1);
  }
  printf("wrong %d, checksum %d\n", wrong, checksum);
  CHECK(cudaEventDestroy(filled));
  CHECK(cudaStreamDestroy(producer));
  CHECK(cudaFree(d_first));
  CHECK(cudaSetDevice(SECOND));
  CHECK(cudaDeviceDisablePeerAccess(FIRST));
  CHECK(cudaEventDestroy(returned));
  CHECK(cudaStreamDestroy(consumer));
  CHECK(cudaFree(d_second));
  return wrong != 0;
}
