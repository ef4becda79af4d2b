// Kernels that should get one piece of advice each, beside twins that should get none. The first argument names a case.
#include <cstdio>
#include <string>

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__constant__ float table[64];

template <int LaneMask>
__global__ void look_up(float* out, int trips) {
  float sum = 0;
  for (int k = 0; k < trips; ++k) sum += table[(k + (threadIdx.x & LaneMask)) % 64];  // constant
  out[thread_index()] = sum;
}

// Lanes take sides by their own index with a Group of 1, and whole warps do with one of 32.
template <int Group>
__global__ void two_sides(float* out, int trips) {
  float v = out[thread_index()];
  if (threadIdx.x / Group % 2 == 0) {  // sides
    for (int k = 0; k < trips; ++k) v = v * 0.5F + 1;
  } else {
    for (int k = 0; k < trips; ++k) v = v * v * 0.25F;
  }
  out[thread_index()] = v;
}

__global__ void swap_pairs(float* data) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = data[thread_index()];
  __syncthreads();
  data[thread_index()] = staged[threadIdx.x ^ 1];
}

__global__ void increment(float* data, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) data[i] += 1;
}

// It would take twice the registers that it is allowed, so ptxas ends up close to the cap.
__global__ void __maxnreg__(40) hold_registers(float* data, int trips) {
  float values[80];
  for (int i = 0; i < 80; ++i) values[i] = data[i];
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < 80; ++i) values[i] *= values[(i + 1) % 80];
  }
  for (int i = 0; i < 80; ++i) data[i] = values[i];
}

__global__ void every_32nd(float* data) { data[32 * thread_index()] += 1; }

__global__ void add_count_in_memory(const int* a, const int* b, const int* c, int* d, const int* n) {
  const int i = thread_index();
  if (i < *n) d[i] = a[i] + b[i] + c[i];
}

__global__ void discards_loop(int trips) {
  unsigned value = threadIdx.x;                               /* { не закрыта */
  for (int k = 0; k < trips; ++k) value = value * value + 1;  // discarded
}

__global__ void discards_arithmetic(const float* in) {
  float x = in[thread_index()];
  x = x * x + 1;
}

__global__ void empty_on_purpose() {
  // for (;;) x = 1;
}

template <bool Enabled>
__global__ void switched_off(float* out, int n) {
  for (int i = thread_index(); i < n; i += blockDim.x) {
    if (Enabled) out[i] = 0;
  }
}

__global__ void divide_alone(double* data, int trips) {
  double v = *data;
  for (int k = 0; k < trips; ++k) v = 3 / (v + 2);
  *data = v;
}

__global__ void every_third(const float* in, float* out) {
  const int i = thread_index();
  if (i % 3 == 0) out[i] = in[2 * i];
}

__global__ void greet(int times) {
  for (int k = 0; k < times; ++k) printf("hello\n");
}

constexpr int kCount = 1 << 20;

void launch_twins(float* data) {
  look_up<31><<<264, 256>>>(data, 32);
  look_up<0><<<264, 256>>>(data, 32);
  two_sides<1><<<1056, 256>>>(data, 128);
  two_sides<32><<<1056, 256>>>(data, 128);
  swap_pairs<<<kCount / 256, 256, 48 * 1024>>>(data);
  increment<<<2, 256>>>(data, kCount);
  every_32nd<<<1, 32>>>(data);
  hold_registers<<<1, 1>>>(data, 2);
}

void launch_idle_kernels(float* data) {
  discards_loop<<<64, 256>>>(1000);
  discards_arithmetic<<<64, 256>>>(data);
  empty_on_purpose<<<1, 1>>>();
  switched_off<false><<<1, 32>>>(data, 100);
}

void launch_sweep(int* data) {
  const int n = 100000, pitch = 1 << 17;
  cudaMemcpy(data + 4 * pitch, &n, sizeof n, cudaMemcpyHostToDevice);
  for (int threads = 512; threads >= 2; threads /= 2) {
    add_count_in_memory<<<(n + threads - 1) / threads, threads>>>(data, data + pitch, data + 2 * pitch,
                                                                  data + 3 * pitch, data + 4 * pitch);
  }
}

void launch_unmodelled() {
  greet<<<1, 1>>>(0);
  greet<<<1, 1>>>(1);
  float* managed;
  cudaMallocManaged(&managed, 1024 * sizeof(float));
  cudaMemset(managed, 0, 1024 * sizeof(float));
  for (int repeat = 0; repeat < 2; ++repeat) increment<<<4, 256>>>(managed, 1024);
  cudaFree(managed);
}

int main(int, char** argv) {
  const std::string name = argv[1];
  float* data;
  cudaMalloc(&data, kCount * sizeof(float));
  cudaMemset(data, 0, kCount * sizeof(float));
  if (name == "twins") launch_twins(data);
  if (name == "idle") launch_idle_kernels(data);
  if (name == "sweep") launch_sweep(reinterpret_cast<int*>(data));
  if (name == "third") every_third<<<1024, 256>>>(data, data + kCount / 2);
  if (name == "unmodelled") launch_unmodelled();
  if (name == "long") divide_alone<<<1, 1>>>(reinterpret_cast<double*>(data), std::stoi(argv[2]));
  const cudaError_t status = cudaDeviceSynchronize();
  cudaFree(data);
  return status != cudaSuccess;
}
