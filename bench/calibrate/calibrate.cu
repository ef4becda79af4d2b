// Measures the constants of the time model on the GPU present, and prints them under the names of device::Speed.
// Each kernel saturates one resource, or waits on one latency, and does nothing else.
#include "timer.cuh"

namespace {

constexpr int kTrips = 64, kUnroll = 32;
constexpr size_t kMiB = 1 << 20;

__constant__ unsigned constant_table[32];
__constant__ cudaTextureObject_t texture_table;
__shared__ unsigned shared_table[32];

// One instruction each, whose result feeds the next.
struct Integer {
  using Value = unsigned;
  __device__ static Value step(Value v) { return __funnelshift_l(v, v, v); }
};
struct Single {
  using Value = float;
  __device__ static Value step(Value v) { return fmaf(v, v, 0.125F); }
};
struct Double {
  using Value = double;
  __device__ static Value step(Value v) { return fma(v, v, 0.125); }
};
struct Multiply {
  using Value = unsigned;
  __device__ static Value step(Value v) { return v * v + 3; }
};
struct WideConversion {  // There and back, so two passes.
  using Value = float;
  __device__ static Value step(Value v) {
    double wide;
    asm volatile("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(v));
    asm volatile("cvt.rz.f32.f64 %0, %1;" : "=f"(v) : "d"(wide));
    return v;
  }
};
struct Special {
  using Value = float;
  __device__ static Value step(Value v) {
    asm volatile("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(v));
    return v;
  }
};
struct Shuffle {
  using Value = unsigned;
  __device__ static Value step(Value v) { return __shfl_sync(~0U, v, v); }
};
// The tables hold their own byte offsets, so every lane stays at its own word.
__device__ unsigned word_at(const volatile unsigned* table, unsigned offset) {
  return *reinterpret_cast<const volatile unsigned*>(reinterpret_cast<const volatile char*>(table) + offset);
}
struct Shared {
  using Value = unsigned;
  __device__ static Value step(Value v) { return word_at(shared_table, v); }
};
struct Constant {
  using Value = unsigned;
  __device__ static Value step(Value v) {
    return *reinterpret_cast<const unsigned*>(reinterpret_cast<const char*>(constant_table) + v);
  }
};
struct Texture {
  using Value = unsigned;
  __device__ static Value step(Value v) { return tex1Dfetch<unsigned>(texture_table, static_cast<int>(v)); }
};
struct Barrier {
  using Value = unsigned;
  __device__ static Value step(Value v) {
    __syncthreads();
    return v;
  }
};
struct Matrix {  // 16 x 8 x 16 multiply-adds in half precision, which are two passes.
  using Value = unsigned;
  __device__ static Value step(Value v) {
    [[maybe_unused]] unsigned other;
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %2, %2, %2}, {%2, %2}, {%0, %0};"
                 : "+r"(v), "=r"(other)
                 : "r"(threadIdx.x));
    return v;
  }
};

template <class Operation, int Chains>
__global__ void repeat(unsigned* out, int trips, unsigned lane_mask) {
  shared_table[threadIdx.x % 32] = threadIdx.x % 32 * 4;
  __syncthreads();
  typename Operation::Value values[Chains];
  for (int chain = 0; chain < Chains; ++chain) values[chain] = ((threadIdx.x + chain) & lane_mask) * 4;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) values[k % Chains] = Operation::step(values[k % Chains]);
  }
  for (int chain = 1; chain < Chains; ++chain) values[0] += values[chain];
  out[thread_index()] = static_cast<unsigned>(values[0]);
}

__global__ void empty() {}

__global__ void count_trips(unsigned* out, int trips) {
  unsigned v = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) v = v * v + 1;
  out[thread_index()] = v;
}

__global__ void chase(const unsigned* next, unsigned* position, int steps) {
  unsigned at = *position;
  for (int step = 0; step < steps; ++step) at = next[at];
  *position = at;
}

// Each thread makes `trips` accesses, `stride` elements from its neighbour's, wrapping around at `mask`.
template <class T, bool ThroughL1>
__global__ void read(const T* in, unsigned* out, unsigned stride, unsigned mask, int trips) {
  unsigned sum = 0;
#pragma unroll 8
  for (int trip = 0; trip < trips; ++trip) {
    const T* from = &in[(thread_index() + trip * gridDim.x * blockDim.x) * stride + (ThroughL1 ? trip : 0) & mask];
    const T value = ThroughL1 ? __ldca(from) : __ldcg(from);
    for (size_t word = 0; word < sizeof value / 4; ++word) sum += reinterpret_cast<const unsigned*>(&value)[word];
  }
  if (sum == 1) *out = sum;
}

template <class T>
__global__ void write(T* out, unsigned stride, unsigned mask, int trips) {
  for (int trip = 0; trip < trips; ++trip) out[(thread_index() + trip * gridDim.x * blockDim.x) * stride & mask] = T{};
}

__global__ void copy(const uint4* in, uint4* out) { out[thread_index()] = in[thread_index()]; }

__global__ void read_at_random(const unsigned* in, unsigned* out, unsigned mask, int trips) {
  unsigned sum = 0;
  for (int trip = 0; trip < trips; ++trip) sum += in[scramble(thread_index() * trips + trip) & mask];
  if (sum == 1) *out = sum;
}

template <class T>
__global__ void add_atomically(T* out, unsigned mask, int trips) {
  for (int trip = 0; trip < trips; ++trip) atomicAdd(&out[scramble(thread_index() * trips + trip) & mask], T{1});
}

void print(const char* name, double value) { std::printf("%s = %.4g\n", name, value); }

// What one more trip adds, so that the launch and the start-up cancel out.
template <class Launch>
double ns_per_trip(int trips, Launch launch) {
  return (time_ns([&] { launch(2 * trips); }, 4) - time_ns([&] { launch(trips); }, 4)) / trips;
}

class Calibration {
 public:
  Calibration() {
    check(cudaGetDeviceProperties(&device_, 0));
    int kilohertz = 0;
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
    gigahertz_ = kilohertz / 1e6;
    blocks_ = device_.multiProcessorCount * device_.maxThreadsPerMultiProcessor / kThreads;
    while (2 * cached_bytes_ <= device_.l2CacheSize / 3U) cached_bytes_ *= 2;
    unsigned offsets[32];
    for (unsigned word = 0; word < 32; ++word) offsets[word] = word * 4;
    check(cudaMemcpyToSymbol(constant_table, offsets, sizeof offsets));
    bind_texture();
    std::printf("# %s\n", device_.name);
  }

  void launches() const {
    print("launch_ns", time_ns([] { empty<<<1, 32>>>(); }, 100));
    print("block_start_ns", ns_per_trip(100000, [](int blocks) { empty<<<blocks, 32>>>(); }));
    const int all_shared = static_cast<int>(device_.sharedMemPerBlockOptin);  // Leaves room for one block at a time.
    check(cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, all_shared));
    print("block_turn_ns",
          ns_per_trip(100, [&](int waves) { empty<<<waves * device_.multiProcessorCount, 128, all_shared>>>(); }));
  }

  void instructions() const {
    const Unit integer = unit<Integer>("integer"), single = unit<Single>("single");
    // Float units keep up with the schedulers, and the loop adds three instructions to each trip.
    print("issue_cycles", single.busy * kUnroll / (kUnroll + 3));
    unit<Double>("double_precision");
    unit<Multiply>("multiply");
    unit<WideConversion>("wide_conversion", 2, 2);
    unit<Special>("special");
    unit<Shuffle>("shuffle");
    unit<Shared>("shared");
    unit<Constant>("constant", 32);
    unit<Barrier>("barrier");
    unit<Matrix>("matrix", 2);
    unit<Texture>("texture");
    // A trip waits for an increment, a comparison and the branch.
    const double trip_ns = ns_per_trip(1000, [&](int trips) { count_trips<<<1, 32>>>(out_, trips); });
    print("latency.branch", trip_ns * gigahertz_ - 2 * integer.latency);
  }

  void latencies() const {
    print("l1_latency_ns", chase_ns(16 << 10));
    print("l2_latency_ns", chase_ns(cached_bytes_ / 8));
    print("memory_latency_ns", chase_ns(kLargeBytes));
  }

  void bandwidths() const {
    const Buffer<uint4> vectors(kLargeBytes / sizeof(uint4));
    auto* words = reinterpret_cast<unsigned*>(&vectors[0]);
    const unsigned word_mask = cached_bytes_ / 4 - 1, vector_mask = cached_bytes_ / 16 - 1;
    const double threads = blocks_ * kThreads;
    const auto rate = [](const char* name, double per_trip, auto launch) {
      print(name, per_trip / ns_per_trip(kTrips, launch));
    };
    const double line_ns = ns_per_trip(
        kTrips, [&](int trips) { read<unsigned, true><<<blocks_, kThreads>>>(words, out_, 33, 2047, trips); });
    print("l1_line_cycles", line_ns * gigahertz_ / warps_per_multiprocessor() / 32);
    rate("multiprocessor_bytes_per_ns", 1024 * 16,
         [&](int trips) { read<uint4, false><<<1, 1024>>>(vectors, out_, 1, vector_mask, trips); });
    rate("l2_bytes_per_ns", threads * 16,
         [&](int trips) { read<uint4, false><<<blocks_, kThreads>>>(vectors, out_, 1, vector_mask, trips); });
    rate("l2_store_bytes_per_ns", threads * 16,
         [&](int trips) { write<uint4><<<blocks_, kThreads>>>(vectors, 1, vector_mask, trips); });
    rate("l2_lines_per_ns", threads,
         [&](int trips) { read<unsigned, false><<<blocks_, kThreads>>>(words, out_, 33, word_mask, trips); });
    rate("l2_store_lines_per_ns", threads,
         [&](int trips) { write<unsigned><<<blocks_, kThreads>>>(words, 33, word_mask, trips); });
    rate("memory_scattered_per_ns", threads,
         [&](int trips) { read_at_random<<<blocks_, kThreads>>>(words, out_, kLargeBytes / 4 - 1, trips); });
    constexpr size_t kHalf = kLargeBytes / sizeof(uint4) / 2;
    print("memory_bytes_per_ns",
          kLargeBytes / time_ns([&] { copy<<<kHalf / 256, 256>>>(vectors, &vectors[kHalf]); }, 2));
  }

  void atomics() const {
    print("atomic_ns", ns_per_atomic<unsigned>(device_.multiProcessorCount, 0));
    print("float_atomic_ns", ns_per_atomic<float>(device_.multiProcessorCount, 0));
    print("atomic_sectors_per_ns", 1 / ns_per_atomic<unsigned>(blocks_, cached_bytes_ / 4 - 1));
  }

  void host_link() const {
    constexpr size_t kBytes = 16 * kMiB;
    const Buffer<char> to(kBytes);
    void* from = nullptr;
    check(cudaMallocHost(&from, kBytes));
    print("host_bytes_per_ns", kBytes / time_ns([&] { cudaMemcpyAsync(to, from, kBytes, cudaMemcpyDefault); }, 2));
    check(cudaFreeHost(from));
  }

 private:
  static constexpr int kThreads = 256, kTexels = 128;
  static constexpr size_t kLargeBytes = 512 * kMiB;

  double warps_per_multiprocessor() const { return device_.maxThreadsPerMultiProcessor / 32.0; }

  struct Unit {
    double busy, latency;
  };

  template <class Operation>
  Unit unit(const char* name, int passes = 1, int steps = 1) const {
    const double all_ns =
        ns_per_trip(kTrips, [&](int trips) { repeat<Operation, 4><<<blocks_, kThreads>>>(out_, trips, 31); });
    const double one_ns = ns_per_trip(kTrips, [&](int trips) { repeat<Operation, 1><<<1, 128>>>(out_, trips, 0); });
    const Unit cycles{all_ns * gigahertz_ / warps_per_multiprocessor() / kUnroll / passes,
                      one_ns * gigahertz_ / kUnroll / steps};
    std::printf("busy.%s = %.4g\nlatency.%s = %.4g\n", name, cycles.busy, name, cycles.latency);
    return cycles;
  }

  template <class T>
  static double ns_per_atomic(int blocks, unsigned mask) {
    const Buffer<T> sums(mask + 1);
    return ns_per_trip(4, [&](int trips) { add_atomically<T><<<blocks, kThreads>>>(sums, mask, trips); }) /
           (blocks * kThreads);
  }

  void bind_texture() const {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {texels_, cudaCreateChannelDesc<unsigned>(), kTexels * sizeof(unsigned)};
    const cudaTextureDesc description{};
    cudaTextureObject_t texture = 0;
    check(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
    check(cudaMemcpyToSymbol(texture_table, &texture, sizeof texture));
  }

  // Walks the lines of a buffer in one long cycle, which each launch takes up where the last one left it.
  static double chase_ns(size_t bytes) {
    const unsigned lines = bytes / 128;
    const Buffer<unsigned> next(bytes / 4,
                                [&](unsigned word) { return (word / 32 * 1664525 + 1013904223) % lines * 32; });
    const Buffer<unsigned> position(1, [](unsigned) { return 0U; });
    chase<<<1, 1>>>(next, position, std::min(lines, 65536U));
    return ns_per_trip(512, [&](int steps) { chase<<<1, 1>>>(next, position, steps); });
  }

  cudaDeviceProp device_{};
  double gigahertz_ = 0;
  int blocks_ = 0;                 // Enough to fill the device once.
  size_t cached_bytes_ = 1 << 16;  // A power of two that L2 holds easily.
  Buffer<unsigned> out_{kMiB};
  Buffer<unsigned> texels_{kTexels, [](unsigned index) { return index / 4; }};
};

}  // namespace

int main() {
  const Calibration calibration;
  calibration.launches();
  calibration.instructions();
  calibration.latencies();
  calibration.bandwidths();
  calibration.atomics();
  calibration.host_link();
}
