// Puts questions to the runtime, and prints one line for each. rules.h100.out has an H100's answers.
// Each section runs in a child of its own, so that it starts with a fresh device.
#include <sys/wait.h>
#include <unistd.h>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <thread>
#define E(x) cudaGetErrorName(x)
static void say(const char* label, cudaError_t e) {
  printf("%s: %s\n", label, E(e));
  cudaGetLastError();
}
template <class T = int>
T* dev(size_t n) {
  T* p;
  cudaMalloc(&p, n * sizeof(T));
  cudaMemset(p, 0, n * sizeof(T));
  cudaDeviceSynchronize();
  return p;
}
static int get(const int* p) {
  int v = -1;
  cudaMemcpy(&v, p, 4, cudaMemcpyDeviceToHost);
  return v;
}
static cudaStream_t stream(unsigned f) {
  cudaStream_t s;
  cudaStreamCreateWithFlags(&s, f);
  return s;
}
__global__ void idle() {}
__device__ int symbol;

// Whether `call` returns only after a 200 ms host function that was queued in `s` before it.
static std::atomic<int> done;
static void waits(const char* label, cudaStream_t s, std::function<cudaError_t()> call) {
  cudaDeviceSynchronize();
  done = 0;
  cudaLaunchHostFunc(
      s,
      [](void*) {
        usleep(200000);
        done = 1;
      },
      nullptr);
  cudaError_t e = call();
  int d = done;
  printf("waits.%s: %s (%s)\n", label, d ? "waited" : "returned early", E(e));
  cudaGetLastError();
  cudaDeviceSynchronize();
}

static void synchrony() {
  const size_t B = 4096;
  int *a = dev(B), *b = dev(B), *m, *m2, *pin, *pin2, *p;
  static int page[1024], page2[1024];
  alignas(4096) static char reg[4096];
  cudaMallocManaged(&m, B);
  cudaMallocManaged(&m2, B);
  cudaMallocHost(&pin, B);
  cudaMallocHost(&pin2, B);
  cudaStream_t nb = stream(cudaStreamNonBlocking), bl = stream(0), L = cudaStreamLegacy;
  auto D = cudaMemcpyDefault;
  cudaMemset(m, 0, B);
  cudaMemset(m2, 0, B);
  cudaMemcpy(a, m, B, D);
  cudaMemcpy(a, b, B, D);
  cudaMemcpyToSymbol(symbol, page, 4);  // Load lazily loaded code first.
  waits("memset_device", L, [&] { return cudaMemset(a, 0, B); });
  waits("memset_managed", L, [&] { return cudaMemset(m, 0, B); });
  waits("memset_pinned", L, [&] { return cudaMemset(pin, 0, B); });
  waits("memcpy_device_to_device", L, [&] { return cudaMemcpy(a, b, B, D); });
  waits("memcpy_device_to_managed", L, [&] { return cudaMemcpy(m, a, B, D); });
  waits("memcpy_device_to_managed_D2D", L, [&] { return cudaMemcpy(m, a, B, cudaMemcpyDeviceToDevice); });
  waits("memcpy_managed_to_device", L, [&] { return cudaMemcpy(a, m, B, D); });
  waits("memcpy_managed_to_managed", L, [&] { return cudaMemcpy(m, m2, B, D); });
  waits("memcpy_pageable_to_device_4K", L, [&] { return cudaMemcpy(a, page, B, D); });
  waits("memcpyToSymbol_4B", L, [&] { return cudaMemcpyToSymbol(symbol, page, 4); });
  waits("memcpy_pinned_to_device", L, [&] { return cudaMemcpy(a, pin, B, D); });
  waits("memcpy_pageable_to_pageable", L, [&] { return cudaMemcpy(page2, page, B, D); });
  waits("memcpy_zero_bytes", L, [&] { return cudaMemcpy(page, a, 0, D); });
  waits("async_pageable_to_device_4K", nb, [&] { return cudaMemcpyAsync(a, page, B, D, nb); });
  waits("async_device_to_pageable", nb, [&] { return cudaMemcpyAsync(page, a, B, D, nb); });
  waits("async_pinned_to_pinned", nb, [&] { return cudaMemcpyAsync(pin, pin2, B, D, nb); });
  waits("async_managed_to_pageable", nb, [&] { return cudaMemcpyAsync(page, m, B, D, nb); });
  waits("async_pageable_to_managed", nb, [&] { return cudaMemcpyAsync(m, page, B, D, nb); });
  waits("sync_legacy_for_blocking_stream", bl, [&] { return cudaStreamSynchronize(L); });
  waits("query_legacy_for_blocking_stream", bl, [&] { return cudaStreamQuery(L); });
  waits("sync_blocking_stream_for_legacy", L, [&] { return cudaStreamSynchronize(bl); });
  waits("query_blocking_stream_for_legacy", L, [&] { return cudaStreamQuery(bl); });
  waits("sync_per_thread_for_legacy", L, [&] { return cudaStreamSynchronize(cudaStreamPerThread); });
  cudaMalloc(&p, B);
  waits("free_plain", nb, [&] { return cudaFree(p); });
  cudaMallocAsync(&p, B, nb);
  waits("free_of_pool_memory", nb, [&] { return cudaFree(p); });
  cudaMallocManaged(&p, B);
  waits("free_managed", nb, [&] { return cudaFree(p); });
  cudaMallocHost(&p, B);
  waits("freeHost", nb, [&] { return cudaFreeHost(p); });
  cudaHostRegister(reg, B, 0);
  waits("hostUnregister", nb, [&] { return cudaHostUnregister(reg); });
  waits("free_null", nb, [&] { return cudaFree(nullptr); });
  waits("malloc", nb, [&] { return cudaMalloc(&p, B); });
  waits("mallocHost", nb, [&] { return cudaMallocHost(&p, B); });
  waits("setLimit_stack", nb, [&] { return cudaDeviceSetLimit(cudaLimitStackSize, 4096); });
}

static void capture() {
  int *a = dev(1024), *m, *p, h = 0;
  cudaMallocManaged(&m, 4096);
  alignas(4096) static char reg[4096];
  cudaEvent_t old;
  cudaEventCreate(&old);
  cudaStream_t side = stream(cudaStreamNonBlocking), s;
  cudaEventRecord(old, side);
  cudaGraph_t g;
  cudaGraphExec_t ready, x;
  idle<<<1, 1>>>();
  cudaMemcpyToSymbol(symbol, &h, 4);
  cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal);
  idle<<<1, 1, 0, side>>>();
  cudaStreamEndCapture(side, &g);
  cudaGraphInstantiate(&ready, g, 0);
  auto during = [&](const char* label, std::function<cudaError_t()> call, unsigned flags = cudaStreamNonBlocking) {
    cudaDeviceSynchronize();
    s = stream(flags);
    cudaGraph_t made;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    idle<<<1, 1, 0, s>>>();
    cudaError_t e = call(), end = cudaStreamEndCapture(s, &made);
    printf("capture.%s: %s, end %s\n", label, E(e), E(end));
    cudaGetLastError();
  };
  auto elsewhere = [](std::function<cudaError_t()> f) {
    cudaError_t e;
    std::thread([&] { e = f(); }).join();
    return e;
  };
  cudaStreamCaptureStatus st;
  float ms;
  size_t z;
  during("eventQuery_of_old_event", [&] { return cudaEventQuery(old); });
  during("eventQuery_in_other_thread", [&] { return elsewhere([&] { return cudaEventQuery(old); }); });
  during("eventSynchronize_of_old_event", [&] { return cudaEventSynchronize(old); });
  during("eventElapsedTime_of_old_event", [&] { return cudaEventElapsedTime(&ms, old, old); });
  during("streamQuery_of_other_stream", [&] { return cudaStreamQuery(side); });
  during("memcpy_D2H_beside_nonblocking", [&] { return cudaMemcpy(&h, a, 4, cudaMemcpyDeviceToHost); });
  during("memcpy_H2D_beside_nonblocking", [&] { return cudaMemcpy(a, &h, 4, cudaMemcpyHostToDevice); });
  during("memset_beside_nonblocking", [&] { return cudaMemset(a, 0, 4); });
  during("memcpyToSymbol_beside_nonblocking", [&] { return cudaMemcpyToSymbol(symbol, &h, 4); });
  during("graphLaunch_into_capture", [&] { return cudaGraphLaunch(ready, s); });
  during("graphInstantiate", [&] { return cudaGraphInstantiate(&x, g, 0); });
  during("free_null", [&] { return cudaFree(nullptr); });
  during("hostRegister", [&] { return cudaHostRegister(reg, 4096, 0); });
  during("mallocAsync_in_other_stream", [&] { return cudaMallocAsync(&p, 64, side); });
  cudaMallocAsync(&p, 64, side);
  during("freeAsync_of_pool_memory", [&] { return cudaFreeAsync(p, s); });
  cudaMalloc(&p, 64);
  during("freeAsync_of_malloc_memory", [&] { return cudaFreeAsync(p, s); });
  during("prefetch", [&] { return cudaMemPrefetchAsync(m, 4096, {cudaMemLocationTypeDevice, 0}, 0, s); });
  during("attachMem", [&] { return cudaStreamAttachMemAsync(s, m, 0, cudaMemAttachGlobal); });
  during("memGetInfo", [&] { return cudaMemGetInfo(&z, &z); });
  during("setLimit", [&] { return cudaDeviceSetLimit(cudaLimitStackSize, 2048); });
  during(
      "isCapturing_legacy_beside_blocking", [&] { return cudaStreamIsCapturing(cudaStreamLegacy, &st); }, 0);
  during("endCapture_in_other_thread", [&] {
    return elsewhere([&] {
      cudaGraph_t r;
      return cudaStreamEndCapture(s, &r);
    });
  });
}

__global__ void grab(size_t n, int* ok) {
  void* p = malloc(n);
  *ok = p != nullptr;
  free(p);
}
static void errors() {
  int *a = dev(1024), *p, h[2]{};
  cudaStream_t s = stream(0);
  cudaEvent_t e;
  void* v;
  say("error.event_interprocess_with_timing", cudaEventCreateWithFlags(&e, cudaEventInterprocess));
  cudaEventCreate(&e);
  say("error.record_external_outside_capture", cudaEventRecordWithFlags(e, s, cudaEventRecordExternal));
  say("error.wait_external_outside_capture", cudaStreamWaitEvent(s, e, cudaEventWaitExternal));
  say("error.two_schedule_flags", cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  cudaMemPoolProps pp{};
  pp.allocType = cudaMemAllocationTypePinned;
  pp.location = {cudaMemLocationTypeDevice, 0};
  pp.maxSize = 32 << 20;
  cudaMemPool_t pool;
  cudaMemPoolCreate(&pool, &pp);
  say("error.128MiB_from_pool_of_32MiB", cudaMallocFromPoolAsync(&v, 128 << 20, pool, s));
  unsigned long long one = 1;
  say("error.pool_high_mark_nonzero", cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &one));
  cudaMallocAsync(&v, 1 << 20, s);
  cudaFreeAsync(v, s);
  cudaStreamSynchronize(s);
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &one);
  printf("error.pool_reserved_after_sync: %llu\n", one);
  cudaMallocManaged(&p, 4096);
  say("error.prefetch_zero_bytes", cudaMemPrefetchAsync(p, 0, {cudaMemLocationTypeDevice, 0}, 0, s));
  say("error.prefetch_zeroed_location", cudaMemPrefetchAsync(p, 4096, {}, 0, s));
  say("error.attach_part_of_buffer", cudaStreamAttachMemAsync(s, p, 64, cudaMemAttachSingle));
  say("error.freeAsync_of_managed", cudaFreeAsync(p, s));
  void* to = a;
  const void* from = h;
  size_t n = 4, first = 0;
  cudaMemcpyAttributes ma{};
  ma.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  say("error.batch_in_null_stream", cudaMemcpyBatchAsync(&to, &from, &n, 1, &ma, &first, 1, nullptr));
  ma = {};
  say("error.batch_without_access_order", cudaMemcpyBatchAsync(&to, &from, &n, 1, &ma, &first, 1, s));
  alignas(4096) static char reg[8192];
  cudaHostRegister(reg, 64, 0);
  say("error.register_second_range_in_page", cudaHostRegister(reg + 128, 64, 0));
  say("error.copy_across_end_of_registered", cudaMemcpy(a, reg, 100, cudaMemcpyHostToDevice));
  say("error.copy_from_unregistered_part_of_page", cudaMemcpy(a, reg + 1024, 100, cudaMemcpyHostToDevice));
  say("error.register_unknown_flags", cudaHostRegister(reg + 4096, 64, 0x1000));
  cudaGraph_t g, g2;
  cudaGraphExec_t x, y;
  cudaGraphExecUpdateResultInfo info;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&v, 64, s);
  cudaFreeAsync(v, s);
  cudaStreamEndCapture(s, &g);
  cudaGraphInstantiate(&x, g, 0);
  say("error.second_instance_with_memory_nodes", cudaGraphInstantiate(&y, g, 0));
  say("error.clone_with_memory_nodes", cudaGraphClone(&g2, g));
  cudaMallocHost(&p, 4096);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(a, a + 512, 64, cudaMemcpyDefault, s);
  cudaStreamEndCapture(s, &g);
  cudaGraphInstantiate(&x, g, 0);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(a, p, 64, cudaMemcpyDefault, s);
  cudaStreamEndCapture(s, &g2);
  say("error.update_changes_memory_type", cudaGraphExecUpdate(x, g2, &info));
  cudaDeviceSynchronize();
  grab<<<1, 1>>>(8 << 20, a);
  printf("error.device_malloc_of_8MiB: %d\n", get(a));
  say("error.heap_limit_after_malloc_kernel", cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  grab<<<1, 1>>>(32 << 20, a);
  printf("error.device_malloc_of_32MiB_then: %d\n", get(a));
}

__global__ void with_shared(int* p) {
  __shared__ int t[2048];
  t[threadIdx.x] = *p;
  __syncthreads();
  *p = t[*p];
}
__global__ void many_barriers() { asm volatile("bar.sync 15, 32;"); }
__global__ void big_local(int* p) {
  int t[1000];
  for (int i = 0; i < 1000; ++i) t[i] = p[i & 1] + i;
  *p = t[p[1]];
}
static void attributes() {
  int b;
  cudaFuncAttributes f;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&b, with_shared, 64, 0);
  printf("occupancy.8KiB_shared: %d\n", b);
  for (int c : {0, 25, 50}) {
    cudaFuncSetAttribute(with_shared, cudaFuncAttributePreferredSharedMemoryCarveout, c);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&b, with_shared, 64, 0);
    printf("occupancy.carveout_%d: %d\n", c, b);
  }
  cudaFuncSetAttribute(with_shared, cudaFuncAttributePreferredSharedMemoryCarveout, -1);
  cudaFuncSetCacheConfig(with_shared, cudaFuncCachePreferL1);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&b, with_shared, 64, 0);
  printf("occupancy.prefer_L1: %d\n", b);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&b, many_barriers, 32, 0);
  printf("occupancy.16_barriers: %d\n", b);
  cudaFuncGetAttributes(&f, big_local);
  printf("function.local_bytes: %zu\n", f.localSizeBytes);
  for (int l = 0; l < 7; ++l) {
    size_t v = 0;
    cudaError_t e = cudaDeviceGetLimit(&v, (cudaLimit)l);
    printf("limit.%d: %zu %s\n", l, v, E(e));
  }
  for (int a = 1; a < cudaDevAttrMax; ++a) {
    int v = 0;
    cudaError_t e = cudaDeviceGetAttribute(&v, (cudaDeviceAttr)a, 0);
    printf("attribute.%d: %d%s\n", a, v, e ? " error" : "");
  }
}

// What the mode of a capture changes.
static void capture_modes() {
  int *a = dev(1024), *m, *p;
  cudaMallocManaged(&m, 4096);
  alignas(4096) static char reg[4096];
  cudaStream_t side = stream(cudaStreamNonBlocking), s;
  cudaEvent_t old;
  cudaEventCreate(&old);
  cudaEventRecord(old, side);
  cudaGraph_t g;
  cudaGraphExec_t ready, x;
  idle<<<1, 1>>>();
  cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal);
  idle<<<1, 1, 0, side>>>();
  cudaStreamEndCapture(side, &g);
  cudaGraphInstantiate(&ready, g, 0);
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed}) {
    auto during = [&](const char* label, std::function<cudaError_t()> call) {
      cudaDeviceSynchronize();
      s = stream(cudaStreamNonBlocking);
      cudaGraph_t made;
      cudaStreamBeginCapture(s, mode);
      idle<<<1, 1, 0, s>>>();
      cudaError_t e = call(), end = cudaStreamEndCapture(s, &made);
      printf("capture%d.%s: %s, end %s\n", mode, label, E(e), E(end));
      cudaGetLastError();
    };
    during("eventQuery", [&] { return cudaEventQuery(old); });
    during("graphLaunch_into", [&] { return cudaGraphLaunch(ready, s); });
    during("graphLaunch_side", [&] { return cudaGraphLaunch(ready, side); });
    during("instantiate", [&] { return cudaGraphInstantiate(&x, g, 0); });
    during("register", [&] { return cudaHostRegister(reg, 4096, 0); });
    cudaMallocAsync(&p, 64, side);
    during("freeAsync_side", [&] { return cudaFreeAsync(p, side); });
    during("prefetch", [&] { return cudaMemPrefetchAsync(m, 4096, {cudaMemLocationTypeDevice, 0}, 0, s); });
    during("prefetch_side", [&] { return cudaMemPrefetchAsync(m, 4096, {cudaMemLocationTypeDevice, 0}, 0, side); });
    during("attach_side", [&] { return cudaStreamAttachMemAsync(side, m, 0, cudaMemAttachGlobal); });
    during("batch", [&] {
      void* to = a;
      const void* from = a + 64;
      size_t n = 4, first = 0;
      cudaMemcpyAttributes ma{cudaMemcpySrcAccessOrderStream};
      return cudaMemcpyBatchAsync(&to, &from, &n, 1, &ma, &first, 1, s);
    });
    during("end_elsewhere", [&] {
      cudaError_t e;
      std::thread([&] {
        cudaGraph_t r;
        e = cudaStreamEndCapture(s, &r);
      }).join();
      return e;
    });
  }
}

__global__ void print(int wanted) {
  if (wanted) printf("x");
}
static void printing() {
  idle<<<1, 1>>>();
  say("printf.limit_after_other_kernel", cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  print<<<1, 1>>>(0);
  cudaDeviceSynchronize();
  say("printf.limit_after_printf_kernel", cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 32 << 20));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto section : {synchrony, capture, errors, attributes, capture_modes, printing}) {
    const pid_t child = fork();
    if (child == 0) {
      section();
      exit(0);
    }
    int status;
    waitpid(child, &status, 0);
    if (status != 0) return 1;
  }
}
