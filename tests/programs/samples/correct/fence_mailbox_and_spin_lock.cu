// Plain data guarded by cuda::atomic_ref: blocks hand a row down a chain with release/acquire flags (in
// ticket order, so nobody waits for an unstarted block), then lanes of one warp contend for spin locks.
#include <cstdio>
#include <cstdlib>
#include <cuda/atomic>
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
unsigned fnv(const std::vector<T>& v) {
  unsigned h = 2166136261u;
  for (size_t i = 0; i < v.size() * sizeof(T); i++) h = (h ^ ((const unsigned char*)v.data())[i]) * 16777619u;
  return h;
}
template <class T>
T* allocate(size_t n) {
  T* d;
  CHECK(cudaMalloc(&d, n * sizeof(T)));
  return d;
}
template <class T>
T* upload(const std::vector<T>& v) {
  T* d = allocate<T>(v.size());
  CHECK(cudaMemcpy(d, v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice));
  return d;
}
template <class T>
std::vector<T> download(const T* d, size_t n) {
  std::vector<T> v(n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(v.data(), d, n * sizeof(T), cudaMemcpyDeviceToHost));
  return v;
}
static int verdict(bool ok) {
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}

constexpr int BLOCKS = 12, THREADS = 64;
constexpr int PATIENCE = 1 << 20;  // every wait is bounded: a starved lane fails the check instead of hanging
using DeviceFlag = cuda::atomic_ref<int, cuda::thread_scope_device>;
using BlockFlag = cuda::atomic_ref<int, cuda::thread_scope_block>;

__global__ void relay(const int* in, int* rows, int* ready, int* ticket) {
  __shared__ int turn;
  int t = threadIdx.x;
  if (t == 0) {
    turn = DeviceFlag(*ticket).fetch_add(1, cuda::memory_order_relaxed);
    if (turn > 0)
      for (int tries = 0; tries < PATIENCE && !DeviceFlag(ready[turn - 1]).load(cuda::memory_order_acquire); tries++)
        __nanosleep(50);
  }
  __syncthreads();
  int carried = turn > 0 ? rows[(turn - 1) * THREADS + (t + 5) % THREADS] : 0;
  rows[turn * THREADS + t] = carried + in[turn * THREADS + t];
  __syncthreads();
  if (t == THREADS - 1) DeviceFlag(ready[turn]).store(1, cuda::memory_order_release);
}

__global__ void deposit(const int* in, int* ledger, int* ledger_lock) {
  __shared__ int lock, balance;
  if (threadIdx.x == 0) lock = balance = 0;
  __syncthreads();
  int amount = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int tries = 0; tries < PATIENCE; tries++) {
    if (BlockFlag(lock).exchange(1, cuda::memory_order_acquire)) continue;
    balance += amount;
    BlockFlag(lock).store(0, cuda::memory_order_release);
    tries = PATIENCE;
  }
  __syncthreads();
  if (threadIdx.x >= 4) return;
  for (int tries = 0; atomicCAS(ledger_lock, 0, 1); __nanosleep(50))
    if (++tries == PATIENCE) return;
  __threadfence();
  ledger[0] += balance, ledger[1]++;
  __threadfence();
  atomicExch(ledger_lock, 0);
}

int main() {
  std::vector<int> in(BLOCKS * THREADS), want(in.size()), want_ledger{0, 4 * 4};
  for (int i = 0; i < BLOCKS * THREADS; i++) {
    in[i] = rnd() % 1000;
    want[i] = in[i] + (i >= THREADS ? want[(i / THREADS - 1) * THREADS + (i + 5) % THREADS] : 0);
    if (i < 4 * 32) want_ledger[0] += 4 * in[i];
  }
  int *din = upload(in), *drows = allocate<int>(in.size());
  int *dflags = upload(std::vector<int>(BLOCKS + 2, 0)), *dledger = upload(std::vector<int>(2, 0));
  relay<<<BLOCKS, THREADS>>>(din, drows, dflags, dflags + BLOCKS);
  deposit<<<4, 32>>>(din, dledger, dflags + BLOCKS + 1);
  auto rows = download(drows, in.size()), ledger = download(dledger, 2);
  printf("rows %08x\nledger %d from %d entries\n", fnv(rows), ledger[0], ledger[1]);
  for (int* p : {din, drows, dflags, dledger}) CHECK(cudaFree(p));
  return verdict(rows == want && ledger == want_ledger);
}
