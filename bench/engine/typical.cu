// A dozen kernels with the traits that make real programs slow to check: scattered and divergent accesses, updates in
// place, doubles, selects and maths calls, shared and local arrays, atomics, textures and tensor cores.
#include <cuda_fp16.h>
#include <mma.h>

#include "inputs.cuh"

namespace {

constexpr int kThreads = 256, kTile = 16;

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Each lane goes its own way through a table.
__global__ void binary_search(const float* keys, int size, const float* wanted, int* places) {
  int low = 0;
  for (int step = size / 2; step > 0; step /= 2) low += keys[low + step] <= wanted[thread_index()] ? step : 0;
  places[thread_index()] = low;
}

// Rows of up to 15 entries, in doubles, so that lanes finish at different times.
__global__ void sparse_rows(const unsigned* columns, const double* values, const double* x, int size, double* y) {
  const int first = 16 * thread_index();
  double sum = 0;
  for (int at = first + static_cast<int>(columns[first] % 16); at > first; --at)
    sum += values[at] * x[columns[at] % size];
  y[thread_index()] = sum;
}

// One colour of a red-black sweep: square blocks that read and write the same buffer.
__global__ void relax_in_place(float* grid, int side, int colour) {
  const int x = blockIdx.x * kTile + threadIdx.x + 1, y = blockIdx.y * kTile + threadIdx.y + 1;
  if (x >= side - 1 || y >= side - 1 || (x + y) % 2 != colour) return;
  float* own = &grid[y * side + x];
  *own = 0.25F * (own[-1] + own[1] + own[-side] + own[side]);
}

__global__ void option_prices(const float* prices, const float* years, float* calls) {
  const float price = 5 + 25 * prices[thread_index()], time = 0.25F + 10 * years[thread_index()];
  const float spread = 0.3F * sqrtf(time), d = (logf(price / 20) + 0.065F * time) / spread;
  calls[thread_index()] = fmaxf(price * normcdff(d) - 20 * expf(-0.02F * time) * normcdff(d - spread), 0) + 1;
}

__global__ void reaction_rates(const double* temperatures, double* rates) {
  const double kelvin = 300 + 2000 * temperatures[thread_index()];
  rates[thread_index()] = pow(kelvin, 1.5) * exp(-4000 / kelvin) / (1 + sqrt(kelvin)) + fabs(sin(kelvin));
}

// A warp for each row, from halves to halves.
__global__ void softmax(const __half* scores, __half* shares, int length) {
  const int first = thread_index() / 32 * length + threadIdx.x % 32, end = first / length * length + length;
  float most = -INFINITY, sum = 0;
  for (int at = first; at < end; at += 32) most = fmaxf(most, __half2float(scores[at]));
  for (int step = 16; step > 0; step /= 2) most = fmaxf(most, __shfl_xor_sync(~0U, most, step));
  for (int at = first; at < end; at += 32) sum += __expf(__half2float(scores[at]) - most);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  for (int at = first; at < end; at += 32) shares[at] = __float2half(__expf(__half2float(scores[at]) - most) / sum);
}

__global__ void odd_even_sort(float* keys) {
  __shared__ float tile[2 * kThreads];
  float* own = keys + blockIdx.x * 2 * kThreads;
  for (unsigned at = threadIdx.x; at < 2 * kThreads; at += kThreads) tile[at] = own[at];
  for (int round = 0; round < 2 * kThreads; ++round) {
    __syncthreads();
    const unsigned low = 2 * threadIdx.x + round % 2;
    if (low + 1 < 2 * kThreads && tile[low] > tile[low + 1]) {
      const float larger = tile[low];
      tile[low] = tile[low + 1];
      tile[low + 1] = larger;
    }
  }
  __syncthreads();
  for (unsigned at = threadIdx.x; at < 2 * kThreads; at += kThreads) own[at] = tile[at];
}

// An insertion sort in local memory, on bytes.
__global__ void median_filter(const unsigned char* in, int side, unsigned char* out) {
  const int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  unsigned char window[9];
  for (int count = 0; count < 9; ++count) {
    const unsigned char value = in[min(y + count / 3, side - 1) * side + min(x + count % 3, side - 1)];
    int at = count;
    for (; at > 0 && window[at - 1] > value; --at) window[at] = window[at - 1];
    window[at] = value;
  }
  out[y * side + x] = window[4];
}

struct Particle {
  float x, y, charge;
};

__global__ void deposit_charges(const Particle* particles, int side, float* cells) {
  const Particle own = particles[thread_index()];
  const int x = __float2int_rd(own.x * static_cast<float>(side - 1)),
            y = __float2int_rd(own.y * static_cast<float>(side - 1));
  for (int corner = 0; corner < 4; ++corner)
    atomicAdd(&cells[(y + corner / 2) * side + x + corner % 2], own.charge / 4);
}

__global__ void hash_distances(const unsigned* words, int rounds, int* distances) {
  unsigned state = words[thread_index()];
  int distance = 0;
  for (int round = 1; round <= rounds; ++round) {
    const unsigned next = __byte_perm(state * 0x9E3779B1, __brev(state), 0x5140) + state % (round + 2);
    distance += __popc(next ^ state) + __clz(static_cast<int>(next));
    state = next;
  }
  distances[thread_index()] = distance;
}

__global__ void rotate_texture(cudaTextureObject_t image, int side, float* out) {
  const int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  const float u = static_cast<float>(x) / static_cast<float>(side),
              v = static_cast<float>(y) / static_cast<float>(side);
  out[y * side + x] = tex2D<float>(image, 0.8F * u - 0.6F * v, 0.6F * u + 0.8F * v);
}

// A warp for each tile of the result.
__global__ void tensor_product(const __half* a, const __half* b, int side, float* c) {
  namespace wmma = nvcuda::wmma;
  const int tile = thread_index() / 32, row = tile / (side / kTile) * kTile, column = tile % (side / kTile) * kTile;
  wmma::fragment<wmma::matrix_a, kTile, kTile, kTile, __half, wmma::row_major> of_a;
  wmma::fragment<wmma::matrix_b, kTile, kTile, kTile, __half, wmma::row_major> of_b;
  wmma::fragment<wmma::accumulator, kTile, kTile, kTile, float> sums;
  wmma::fill_fragment(sums, 0);
  for (int k = 0; k < side; k += kTile) {
    wmma::load_matrix_sync(of_a, a + row * side + k, side);
    wmma::load_matrix_sync(of_b, b + k * side + column, side);
    wmma::mma_sync(sums, of_a, of_b, sums);
  }
  wmma::store_matrix_sync(c + row * side + column, sums, side, wmma::mem_row_major);
}

template <class T, class Make>
T* generate(int count, Make make) {
  std::vector<T> host(count);
  for (int at = 0; at < count; ++at) host[at] = make(at);
  return upload(host);
}

__half* halves(int count) {
  return generate<__half>(count, [](int at) { return __float2half(static_cast<float>(at % 97) / 97); });
}

cudaTextureObject_t bilinear_texture(int side) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {noise<float>(side * side), cudaCreateChannelDesc<float>(), size_t(side), size_t(side),
                          side * sizeof(float)};
  cudaTextureDesc sampler{};
  sampler.filterMode = cudaFilterModeLinear;
  sampler.normalizedCoords = 1;
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampler, nullptr);
  return texture;
}

}  // namespace

int main() {
  constexpr int kSide = 512, kCount = kSide * kSide, kBlocks = kCount / kThreads;
  const dim3 squares(kSide / kTile, kSide / kTile), square(kTile, kTile);
  const float* sorted = generate<float>(kCount, [](int at) { return static_cast<float>(at) / kCount; });
  binary_search<<<kBlocks, kThreads>>>(sorted, kCount, noise<float>(kCount), allocate<int>(kCount));
  sparse_rows<<<kBlocks / 2, kThreads>>>(noise<unsigned>(8 * kCount), noise<double>(8 * kCount), noise<double>(kCount),
                                         kCount, allocate<double>(kCount / 2));
  float* grid = noise<float>(kCount);
  for (int sweep = 0; sweep < 4; ++sweep) relax_in_place<<<squares, square>>>(grid, kSide, sweep % 2);
  option_prices<<<kBlocks, kThreads>>>(noise<float>(kCount), sorted, allocate<float>(kCount));
  reaction_rates<<<kBlocks / 4, kThreads>>>(noise<double>(kCount / 4), allocate<double>(kCount / 4));
  softmax<<<kBlocks / 8, kThreads>>>(halves(4 * kCount), allocate<__half>(4 * kCount), 1024);
  odd_even_sort<<<32, kThreads>>>(noise<float>(64 * kThreads));
  median_filter<<<squares, square>>>(reinterpret_cast<unsigned char*>(noise<unsigned>(kCount / 4)), kSide,
                                     allocate<unsigned char>(kCount));
  deposit_charges<<<kBlocks, kThreads>>>(reinterpret_cast<Particle*>(noise<float>(3 * kCount)), 64,
                                         zeros<float>(64 * 64));
  hash_distances<<<kBlocks, kThreads>>>(noise<unsigned>(kCount), 16, allocate<int>(kCount));
  rotate_texture<<<squares, square>>>(bilinear_texture(kSide), kSide, allocate<float>(kCount));
  tensor_product<<<kCount / (kTile * kTile) * 32 / kThreads, kThreads>>>(halves(kCount), halves(kCount), kSide,
                                                                         allocate<float>(kCount));
  return cudaDeviceSynchronize() != cudaSuccess;
}
