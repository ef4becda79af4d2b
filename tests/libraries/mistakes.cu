// Mistakes in calls of libraries, and right calls that come close to them.
// run: -lcublas -lcufft -lcurand
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>

#include <string>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif

float* floats(int count, bool set = true) {
  float* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(float));
  if (set) cudaMemset(pointer, 0, count * sizeof(float));
  cudaDeviceSynchronize();
  return pointer;
}

int main(int, char** argv) {
  const std::string name = argv[1];
  cublasHandle_t h;
  cublasCreate(&h);
  const float one = 1, zero = 0;
  const cublasOperation_t n = CUBLAS_OP_N;
  float *a = floats(16), *b = floats(16);
  // case: small_output
  // says: writes `C` over 64 bytes of a 48-byte buffer
  if (name == "small_output") {
    cublasSgemm(h, n, n, 4, 4, 3, &one, a, 4, b, 3, &zero, floats(kFixed ? 16 : 12), 4);  // fault: out-of-bounds
  }
  // case: unset_output
  // says: `C[0]`
  if (name == "unset_output") {
    const float* beta = kFixed ? &zero : &one;
    cublasSgemm(h, n, n, 4, 4, 4, &one, a, 4, b, 4, beta, floats(16, false), 4);  // fault: uninitialized
  }
  // case: unset_in_triangle
  // says: `A[3]`
  if (name == "unset_in_triangle") {
    float* half = floats(4, false);
    cudaMemset(half + 2, 0, sizeof(float));
    cudaMemset(half, 0, sizeof(float));
    const cublasDiagType_t diagonal = kFixed ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    cublasStrmv(h, CUBLAS_FILL_MODE_UPPER, n, diagonal, 2, half, 2, b, 1);  // fault: uninitialized
  }
  // case: host_array_of_pointers
  // says: `Aarray`
  if (name == "host_array_of_pointers") {
    float *items[] = {a, b}, **copied = reinterpret_cast<float**>(floats(4));
    cudaMemcpy(copied, items, sizeof items, cudaMemcpyHostToDevice);
    float** as = kFixed ? copied : items;
    cublasSgemmBatched(h, n, n, 2, 2, 2, &one, as, 2, copied, 2, &zero, copied + 1, 2, 1);  // fault: host-pointer
  }
  // case: pointer_mode
  // says: `result` on the host
  if (name == "pointer_mode") {
    if (kFixed) cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    cublasSdot(h, 16, a, 1, b, 1, floats(1, false));  // fault: device-pointer
  }
  // case: beta_on_device
  if (name == "beta_on_device") {
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    cublasSgemm(h, n, n, 4, 4, 4, a, a, 4, b, 4, b, floats(16, false), 4);
  }
  // case: other_stream
  if (name == "other_stream") {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cublasSetStream(h, kFixed ? first : second);
    cudaMemsetAsync(a, 0, 64, first);
    cublasSaxpy(h, 16, &one, a, 1, b, 1);  // fault: missing-sync
  }
  // case: unpadded_transform
  // says: `odata`
  if (name == "unpadded_transform") {
    cufftHandle plan;
    cufftPlan1d(&plan, kFixed ? 14 : 16, CUFFT_R2C, 1);
    cufftExecR2C(plan, a, reinterpret_cast<cufftComplex*>(a));  // fault: out-of-bounds
  }
  // case: bytes_for_count
  if (name == "bytes_for_count") {
    curandGenerator_t generator;
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
    curandGenerateUniform(generator, a, kFixed ? 16 : 16 * sizeof(float));  // fault: out-of-bounds
  }
  cudaDeviceSynchronize();
  return cublasDestroy(h);
}
