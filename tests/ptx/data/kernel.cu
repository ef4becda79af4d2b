// The source of the fat binaries beside it. Each was made by `nvcc -fatbin kernel.cu` with these flags:
//   plain.fatbin       CUDA 13.0  -arch=sm_90 --no-compress
//   zstd.fatbin        CUDA 13.0  -gencode arch=compute_N,code=compute_N for N = 75, 90a, 90 and 100
//   lz4.fatbin         CUDA 12    -arch=compute_80
//   no_ptx.fatbin      CUDA 13.0  -gencode arch=compute_90,code=sm_90 -Xfatbin -compress-all
extern "C" __global__ void store_answer(int* out) { *out = 42; }
