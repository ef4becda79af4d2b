// Scenarios of cuBLAS, cuBLASLt, cuFFT and cuRAND. Without an argument, lists them.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <cufftXt.h>
#include <curand.h>

#include <map>
#include <string>

#include "calls.hpp"

#define BLAS(types, name, ...) \
  (CALL(types, cublas##name, handle, __VA_ARGS__), CALL(types, cublas##name##_64, handle, __VA_ARGS__))
#define REAL(name, ...) (BLAS("S", S##name, __VA_ARGS__), BLAS("D", D##name, __VA_ARGS__))
#define COMPLEX(name, ...) (BLAS("S", C##name, __VA_ARGS__), BLAS("D", Z##name, __VA_ARGS__))
#define ALL(name, ...) (REAL(name, __VA_ARGS__), COMPLEX(name, __VA_ARGS__))

namespace {

cublasHandle_t handle;
const Any alpha = data.scalar(0), beta = data.scalar(1), result = data.scalar(2);
const Any as = data.batch(0), bs = data.batch(1), cs = data.batch(2);
constexpr auto kN = CUBLAS_OP_N, kT = CUBLAS_OP_T, kH = CUBLAS_OP_C;
constexpr auto kLower = CUBLAS_FILL_MODE_LOWER, kUpper = CUBLAS_FILL_MODE_UPPER;
constexpr auto kF32 = CUDA_R_32F, kF64 = CUDA_R_64F, kF16 = CUDA_R_16F, kB16 = CUDA_R_16BF, kC32 = CUDA_C_32F;
constexpr auto kAny = CUBLAS_GEMM_DEFAULT;

void vectors() {
  ALL(scal, 9, alpha, x, 2);
  BLAS("S", Csscal, 9, alpha, x, 2), BLAS("D", Zdscal, 9, alpha, x, 2);
  BLAS("HHHHHS", ScalEx, 9, alpha, kF32, x, kF16, 2, kF32);
  ALL(axpy, 9, alpha, x, -2, y, 3);
  BLAS("TTTTTS", AxpyEx, 9, alpha, kF32, x, kB16, 1, y, kB16, 2, kF32);
  ALL(copy, 9, x, 2, y, -1);
  ALL(swap, 9, x, 2, y, -1);
  BLAS("S", CopyEx, 9, x, kF32, 1, y, kF32, 2), BLAS("S", SwapEx, 9, x, kF32, 1, y, kF32, 2);
  REAL(dot, 9, x, -1, y, 2, result);
  COMPLEX(dotu, 9, x, 1, y, 2, result);
  COMPLEX(dotc, 9, x, 1, y, 2, result);
  BLAS("H", DotEx, 9, x, kF16, 1, y, kF16, 2, result, kF16, kF32);
  BLAS("S", DotcEx, 9, x, kC32, 1, y, kC32, 2, result, kC32, kC32);
  REAL(asum, 9, x, 2, result), BLAS("S", Scasum, 9, x, 2, result), BLAS("D", Dzasum, 9, x, 2, result);
  REAL(nrm2, 9, x, 2, result), BLAS("S", Scnrm2, 9, x, 2, result), BLAS("D", Dznrm2, 9, x, 2, result);
  BLAS("S", AsumEx, 9, x, kF32, 2, result, kF32, kF32), BLAS("H", Nrm2Ex, 9, x, kF16, 2, result, kF16, kF32);
#define LOCATE(name)                                                                          \
  BLAS("SSSSSI", Is##name, 50, x, 2, result), BLAS("DDDDDI", Id##name, 50, x, 2, result),     \
      BLAS("SSSSSI", Ic##name, 50, x, 2, result), BLAS("DDDDDI", Iz##name, 50, x, 2, result), \
      BLAS("SSSSSI", I##name##Ex, 50, x, kF32, 2, result)
  LOCATE(amax), LOCATE(amin);
  ALL(rot, 9, x, 2, y, 1, alpha, beta);
  BLAS("S", Csrot, 9, x, 2, y, 1, alpha, beta), BLAS("D", Zdrot, 9, x, 2, y, 1, alpha, beta);
  BLAS("S", RotEx, 9, x, kF32, 2, y, kF32, 1, alpha, beta, kF32, kF32);
  CALL("S", cublasSrotg, handle, alpha, beta, result, data.scalar(3));
  CALL("D", cublasDrotg, handle, alpha, beta, result, data.scalar(3));
  CALL("S", cublasCrotg, handle, alpha, beta, result, data.scalar(3));
  CALL("D", cublasZrotg, handle, alpha, beta, result, data.scalar(3));
  float singles[] = {2, 3, 1.5, -0.5, 0, 0, 0, 0, 0};
  double doubles[] = {2, 3, 0.5, -1.5, 0, 0, 0, 0, 0};
  STATUS(cublasSrotmg(handle, singles, singles + 1, singles + 2, singles + 3, singles + 4));
  STATUS(cublasDrotmg(handle, doubles, doubles + 1, doubles + 2, doubles + 3, doubles + 4));
  BLAS("S", Srotm, 9, x, 2, y, 1, singles + 4), BLAS("D", Drotm, 9, x, 2, y, 1, doubles + 4);
  CALL("S", cublasSdot, handle, 0, x, 1, y, 1, result);
  CALL("S", cublasSnrm2, handle, 9, x, -1, result);
  CALL("S", cublasSscal, handle, 9, alpha, x, -1);
  CALL("S", cublasScopy, handle, 9, x, 0, y, 1);

  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  CALL("D", cublasDdot, handle, 9, x, 1, y, 1, c);
  CALL("SSIS", cublasIsamax, handle, 9, x, 1, c);
  CALL("S", cublasSgemm, handle, kN, kN, 3, 4, 5, x, a, 3, b, 5, y, c, 3);
}

void matrix_and_vector() {
  for (const auto op : {kN, kH}) {
    ALL(gemv, op, 5, 4, alpha, a, 7, x, 2, beta, y, -1);
    ALL(gbmv, op, 6, 5, 2, 1, alpha, a, 5, x, 2, beta, y, 1);
  }
  CALL("S", cublasSgemv, handle, kN, 5, 4, alpha, a, 7, x, 0, beta, y, 1);
  REAL(ger, 5, 4, alpha, x, 2, y, -1, a, 6);
  COMPLEX(geru, 5, 4, alpha, x, 2, y, 1, a, 6);
  COMPLEX(gerc, 5, 4, alpha, x, 2, y, 1, a, 6);
  for (const auto fill : {kLower, kUpper}) {
    const auto op = fill == kLower ? kN : kH;
    const auto diagonal = fill == kLower ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    ALL(symv, fill, 5, alpha, a, 6, x, 2, beta, y, 1), COMPLEX(hemv, fill, 5, alpha, a, 6, x, 2, beta, y, 1);
    REAL(sbmv, fill, 5, 2, alpha, a, 4, x, 2, beta, y, 1), COMPLEX(hbmv, fill, 5, 2, alpha, a, 4, x, 2, beta, y, 1);
    REAL(spmv, fill, 5, alpha, a, x, 2, beta, y, 1), COMPLEX(hpmv, fill, 5, alpha, a, x, 2, beta, y, 1);
    ALL(trmv, fill, op, diagonal, 4, a, 6, x, 2), ALL(trsv, fill, op, diagonal, 4, a, 6, x, 2);
    ALL(tbmv, fill, op, diagonal, 4, 2, a, 4, x, 2), ALL(tbsv, fill, op, diagonal, 4, 2, a, 4, x, 2);
    ALL(tpmv, fill, op, diagonal, 4, a, x, 2), ALL(tpsv, fill, op, diagonal, 4, a, x, 2);
    ALL(syr, fill, 5, alpha, x, 2, a, 6), COMPLEX(her, fill, 5, alpha, x, 2, a, 6);
    ALL(syr2, fill, 5, alpha, x, 2, y, 1, a, 6), COMPLEX(her2, fill, 5, alpha, x, 2, y, 1, a, 6);
    REAL(spr, fill, 5, alpha, x, 2, a), COMPLEX(hpr, fill, 5, alpha, x, 2, a);
    REAL(spr2, fill, 5, alpha, x, 2, y, 1, a), COMPLEX(hpr2, fill, 5, alpha, x, 2, y, 1, a);
  }
#define HALVES(name, ...)                                                                              \
  ALL(name, __VA_ARGS__), BLAS("HHHHHS", HSH##name, __VA_ARGS__), BLAS("HHS", HSS##name, __VA_ARGS__), \
      BLAS("TTTTTS", TST##name, __VA_ARGS__), BLAS("TTS", TSS##name, __VA_ARGS__)
  HALVES(gemvBatched, kH, 5, 4, alpha, as, 6, bs, 2, beta, cs, 1, 3);
  HALVES(gemvStridedBatched, kN, 5, 4, alpha, a, 6, 32, b, -1, 0, beta, c, 2, 16, 3);
}

void matrices() {
  for (const auto fill : {kLower, kUpper}) {
    const bool first = fill == kLower;
    const auto side = first ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    const auto flip = first ? kN : kT, adjoin = first ? kN : kH;
    const auto diagonal = first ? CUBLAS_DIAG_NON_UNIT : CUBLAS_DIAG_UNIT;
    ALL(symm, side, fill, 5, 4, alpha, a, 6, b, 7, beta, c, 8);
    COMPLEX(hemm, side, fill, 5, 4, alpha, a, 6, b, 7, beta, c, 8);
    ALL(syrk, fill, flip, 5, 4, alpha, a, 6, beta, c, 8), COMPLEX(herk, fill, adjoin, 5, 4, alpha, a, 6, beta, c, 8);
    ALL(syr2k, fill, flip, 5, 4, alpha, a, 6, b, 7, beta, c, 8);
    COMPLEX(her2k, fill, adjoin, 5, 4, alpha, a, 6, b, 7, beta, c, 8);
    ALL(syrkx, fill, flip, 5, 4, alpha, a, 6, b, 7, beta, c, 8);
    COMPLEX(herkx, fill, adjoin, 5, 4, alpha, a, 6, a, 6, beta, c, 8);
    ALL(trmm, side, fill, adjoin, diagonal, 4, 3, alpha, a, 6, b, 7, c, 8);
    ALL(trsm, side, fill, adjoin, diagonal, 4, 3, alpha, a, 6, b, 7);
    ALL(trsmBatched, side, fill, flip, diagonal, 4, 3, alpha, as, 6, bs, 7, 3);
    ALL(geam, adjoin, kT, 5, 4, alpha, a, 6, beta, b, 7, c, 8);
    ALL(dgmm, side, 5, 4, a, 6, x, first ? 2 : -1, c, 8);
  }
  data.irregular = true;
#define FACTORS(letter, types)                                                                            \
  for (const auto op : {kN, kH}) {                                                                        \
    int info = 1;                                                                                         \
    CALL(types, cublas##letter##getrfBatched, handle, 4, as, 5, x, y, 3);                                 \
    data.show("getrs", cublas##letter##getrsBatched(handle, op, 4, 2, as, 5, x, bs, 6, &info, 3) + info); \
    data.show("getri", cublas##letter##getriBatched(handle, 4, as, 5, x, cs, 6, y, 3));                   \
  }
  FACTORS(S, "SSSI") FACTORS(D, "DDDI") FACTORS(C, "SSSI") FACTORS(Z, "DDDI");
  CALL("DDDI", cublasDgetrfBatched, handle, 3, as, 5, nullptr, y, 3);
}

void products() {
  for (const auto op : {kN, kT, kH}) {
    ALL(gemm, op, kN, 5, 4, 3, alpha, a, 6, b, 7, beta, c, 8);
    ALL(gemm, kH, op, 1, 4, 1, alpha, a, 1, b, 4, beta, c, 1);
  }
  const auto each_form = [](const char* types, cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
    BLAS(types, GemmEx, kT, kN, 8, 4, 12, alpha, a, in, 12, b, in, 16, beta, c, out, 12, compute, kAny);
    BLAS(types, GemmBatchedEx, kT, kN, 4, 4, 4, alpha, as, in, 8, bs, in, 4, beta, cs, out, 8, 3, compute, kAny);
    BLAS(types, GemmStridedBatchedEx, kT, kN, 8, 4, 12, alpha, a, in, 12, 112, b, in, 16, 0, beta, c, out, 8, 48, 3,
         compute, kAny);
  };
  each_form("H", kF16, kF16, CUBLAS_COMPUTE_16F);
  each_form("HHHHHS", kF16, kF16, CUBLAS_COMPUTE_32F);
  each_form("HHS", kF16, kF32, CUBLAS_COMPUTE_32F);
  each_form("TTTTTS", kB16, kB16, CUBLAS_COMPUTE_32F);
  each_form("TTS", kB16, kF32, CUBLAS_COMPUTE_32F);
  each_form("BBI", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  each_form("BBS", CUDA_R_8I, kF32, CUBLAS_COMPUTE_32F);
  each_form("S", kF32, kF32, CUBLAS_COMPUTE_32F_FAST_TF32);
  each_form("S", kF32, kF32, CUBLAS_COMPUTE_32F_FAST_16BF);
  each_form("S", kC32, kC32, CUBLAS_COMPUTE_32F);
  each_form("D", kF64, kF64, CUBLAS_COMPUTE_64F);
  COMPLEX(gemm3m, kN, kH, 5, 4, 3, alpha, a, 6, b, 7, beta, c, 8);
  BLAS("H", Hgemm, kN, kT, 5, 4, 3, alpha, a, 6, b, 7, beta, c, 8);
  BLAS("HHS", SgemmEx, kN, kT, 5, 4, 3, alpha, a, kF16, 6, b, kF16, 7, beta, c, kF32, 8);
  BLAS("S", CgemmEx, kN, kT, 5, 4, 3, alpha, a, kC32, 6, b, kC32, 7, beta, c, kC32, 8);
  BLAS("S", Cgemm3mEx, kN, kT, 5, 4, 3, alpha, a, kC32, 6, b, kC32, 7, beta, c, kC32, 8);
#define BATCHED(name, ...) \
  ALL(gemm##name, __VA_ARGS__), BLAS("H", Hgemm##name, __VA_ARGS__), BLAS("S", Cgemm3m##name, __VA_ARGS__)
  BATCHED(Batched, kN, kH, 5, 4, 3, alpha, as, 6, bs, 7, beta, cs, 8, 3);
  BATCHED(StridedBatched, kN, kH, 5, 4, 3, alpha, a, 6, 20, b, 7, 0, beta, c, 8, 40, 3);
  CALL("S", cublasSgemm, handle, kN, kN, 5, 4, 0, alpha, a, 6, b, 7, beta, c, 8);
  CALL("S", cublasSgemm, handle, kN, kN, 1500, 2, 2, alpha, a, 1500, b, 2, beta, c, 1500);
  CALL("HHHHHS", cublasSgemmEx, handle, kN, kT, 2, 1500, 2, alpha, a, kF16, 2, b, kF16, 1500, beta, c, kF16, 2);
  CALL("S", cublasSgemmStridedBatched, handle, kN, kN, 2, 2, 2, alpha, a + 256, 2, -8, b, 2, 4, beta, c, 2, 4, 3);
}

void copies_and_modes() {
  float host[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const auto show_host = [&](int status) {
    cudaDeviceSynchronize();
    for (const float value : host) printf("%g ", value);
    printf(": %d\n", status);
  };
#define COPIES(suffix, ...)                                                  \
  CALL("S", cublasSetVector##suffix, 5, 4, host, 2, x, 3, ##__VA_ARGS__);    \
  CALL("S", cublasSetMatrix##suffix, 3, 2, 4, host, 4, a, 5, ##__VA_ARGS__); \
  show_host(cublasGetVector##suffix(4, 4, y, 2, host, 3, ##__VA_ARGS__));    \
  show_host(cublasGetMatrix##suffix(3, 2, 4, b, 7, host, 4, ##__VA_ARGS__))
  COPIES();
  COPIES(_64);
  COPIES(Async, nullptr);
  COPIES(Async_64, nullptr);
  int value = -1;
  STATUS(cublasGetMathMode(handle, Any{&value}) + value);
  STATUS(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
  STATUS((cublasGetMathMode(handle, Any{&value}), value));
  STATUS(cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_ALLOWED));
  STATUS((cublasGetAtomicsMode(handle, Any{&value}), value));
  STATUS(cublasSetSmCountTarget(handle, 7));
  STATUS((cublasGetSmCountTarget(handle, &value), value));
  STATUS((cublasGetPointerMode(handle, Any{&value}), value));
  STATUS((cublasGetProperty(MAJOR_VERSION, &value), value));
  STATUS((cublasGetVersion(handle, &value), value / 10000));
  STATUS(cublasLtGetVersion() / 10000);
  STATUS(cublasSetWorkspace(handle, y, Data::kBytes));
  for (const int status : {0, 1, 2, 3, 7, 8, 11, 13, 14, 15, 16})
    printf("%s: %s\n", cublasGetStatusName(cublasStatus_t(status)), cublasLtGetStatusString(cublasStatus_t(status)));
}

void graphs() {
  cudaStream_t stream = nullptr, given = nullptr;
  cudaStreamCreate(&stream);
  cublasSetStream(handle, stream);
  STATUS((cublasGetStream(handle, &given), given == stream));
  curandGenerator_t generator = nullptr;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetStream(generator, stream);
  CALL("S", curandGenerateUniform, generator, x, 4096);
  cufftHandle plan = 0;
  cufftPlan1d(&plan, 8, CUFFT_C2C, 1);
  cufftSetStream(plan, stream);
  float scalars[] = {2, 1};
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  STATUS(curandGenerateUniform(generator, a, 4096));
  STATUS(cublasSgemm(handle, kN, kN, 4, 4, 4, scalars, a, 4, b, 4, scalars + 1, c, 4));
  STATUS(cufftExecC2C(plan, c, y, CUFFT_FORWARD));
  STATUS(cudaStreamEndCapture(stream, &graph));
  scalars[0] = 100;
  cudaGraphInstantiate(&executable, graph, 0);
  CALL("S", cudaGraphLaunch, executable, stream);
  data.show("again", cudaGraphLaunch(executable, stream));
}

struct Matmul {
  Matmul(cudaDataType in, cudaDataType out, cublasComputeType_t compute = CUBLAS_COMPUTE_32F,
         cudaDataType scale = kF32) {
    cublasLtCreate(&lt);
    cublasLtMatmulDescCreate(&operation, compute, scale);
    cublasLtMatrixLayoutCreate(&layouts[0], in, 32, 16, 32);
    cublasLtMatrixLayoutCreate(&layouts[1], in, 32, 16, 48);
    cublasLtMatrixLayoutInit(layouts[2], out, 16, 16, 32);
    cublasLtMatmulPreferenceCreate(&preference);
    cudaMalloc(&workspace, workspace_bytes);
    cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes,
                                         sizeof workspace_bytes);
    set(CUBLASLT_MATMUL_DESC_TRANSA, kT);
  }
  ~Matmul() {
    cublasLtMatmulPreferenceDestroy(preference);
    for (int i : {0, 1}) cublasLtMatrixLayoutDestroy(layouts[i]);
    cublasLtMatmulDescDestroy(operation);
    cublasLtDestroy(lt);
    cudaFree(workspace);
  }
  template <class T>
  Matmul& set(cublasLtMatmulDescAttributes_t attribute, T value) {
    if (int status = cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value)) STATUS(status);
    return *this;
  }
  template <class T>
  Matmul& lay_out(cublasLtMatrixLayoutAttribute_t attribute, T value) {
    for (auto layout : layouts) cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value);
    return *this;
  }
  // The sums are scaled into the range where GELU bends.
  void run(const char* name, const char* types, const void* by_sum = nullptr, const void* by_c = nullptr) {
    const float scalars[] = {1 / 32.0F, 0.5F};
    cublasLtMatmulHeuristicResult_t found{};
    int count = 0;
    const auto [la, lb, lc] = layouts;
    const int status = cublasLtMatmulAlgoGetHeuristic(lt, operation, la, lb, lc, lc, preference, 1, &found, &count);
    data.reset(types);
    data.show(name, status != 0 ? -status
                                : cublasLtMatmul(lt, operation, by_sum ? by_sum : scalars, a, la, b, lb,
                                                 by_c ? by_c : scalars + 1, c, lc, c + 8192, lc, &found.algo, workspace,
                                                 workspace_bytes, nullptr));
  }

  cublasLtHandle_t lt = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayoutOpaque_t own_layout;
  cublasLtMatrixLayout_t layouts[3] = {nullptr, nullptr, &own_layout};
  cublasLtMatmulPreference_t preference = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 1 << 22;
};

void epilogues() {
  for (const int epilogue : {1, 2, 4, 6, 32, 36, 130, 134, 136, 152, 160, 164, 192, 208, 256, 512}) {
    const bool bits = (epilogue & 10) != 0 && epilogue > 128;
    for (const auto type : {kF32, kB16}) {
      Matmul matmul(type, type);
      if ((epilogue & (16 | 256 | 512)) != 0) {  // cuBLASLt has these sums only for some transposes.
        cublasLtMatrixLayoutInit(matmul.layouts[0], type, 16, 32, 16);
        matmul.set(CUBLASLT_MATMUL_DESC_TRANSA, kN);
      }
      if (epilogue >= 256) {
        cublasLtMatrixLayoutInit(matmul.layouts[1], type, 16, 32, 16);
        matmul.set(CUBLASLT_MATMUL_DESC_TRANSB, kT);
      }
      matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
      if ((epilogue & (4 | 16 | 256 | 512)) != 0) matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, x.pointer);
      if ((epilogue & 128) != 0) {
        matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, y.pointer);
        matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{bits ? 128 : 24});
      }
      matmul.run(("epilogue_" + std::to_string(epilogue)).c_str(),
                 type == kF32 ? (bits ? "SSSSB" : "S") : (bits ? "TTTTB" : "T"));
    }
  }
  Matmul(kF16, kF32).run("halves", "HHS");
  Matmul(kF64, kF64, CUBLAS_COMPUTE_64F, kF64).run("doubles", "D", alpha, beta);
  const int integers[] = {1, 0};
  Matmul(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, CUDA_R_32I).run("integers", "BBI", integers, integers + 1);
  Matmul(kF32, kF32).set(CUBLASLT_MATMUL_DESC_POINTER_MODE, 1).run("device_scalars", "S", x, y);
  Matmul(kF32, kF32).lay_out(CUBLASLT_MATRIX_LAYOUT_ORDER, 1).run("by_rows", "S");
  Matmul(kF32, kF32)
      .lay_out(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2)
      .lay_out(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{1024})
      .run("batch", "S");
  Matmul matmul(kF32, kF32);
  int value = -1;
  size_t size = 0;
  STATUS(cublasLtMatmulDescGetAttribute(matmul.operation, CUBLASLT_MATMUL_DESC_TRANSA, &value, 4, &size));
  STATUS(value + 10 * size);
  STATUS((cublasLtMatrixLayoutGetAttribute(matmul.layouts[0], CUBLASLT_MATRIX_LAYOUT_LD, nullptr, 0, &size), size));
}

void transforms() {
  const auto each_type = [](const char* name, auto make) {
    for (const auto type : {CUFFT_C2C, CUFFT_R2C, CUFFT_Z2Z, CUFFT_D2Z}) {
      const bool doubles = type == CUFFT_Z2Z || type == CUFFT_D2Z, real = type == CUFFT_R2C || type == CUFFT_D2Z;
      for (const Any& out : {b, a}) {
        cufftHandle plan = 0, back = 0;
        if (name[0] == '_' && out.pointer == a.pointer) continue;  // Its two layouts differ.
        make(&plan, type, false);
        make(&back, !real ? type : doubles ? CUFFT_Z2D : CUFFT_C2R, true);
        data.reset(doubles ? "D" : "S");
        data.show(name, real ? (doubles ? cufftExecD2Z(plan, a, out) : cufftExecR2C(plan, a, out))
                             : (doubles ? cufftExecZ2Z(plan, a, out, -1) : cufftExecC2C(plan, a, out, -1)));
        // A transform to real numbers may ruin its input, and the padding of its output.
        if (real && out.pointer == a.pointer) continue;
        const int status = real ? (doubles ? cufftExecZ2D(back, out, c) : cufftExecC2R(back, out, c))
                                : cufftXtExec(back, out, c, CUFFT_INVERSE);
        cudaMemset(out, 0, Data::kBytes);
        data.show("back", status + cufftDestroy(plan) + cufftDestroy(back));
      }
    }
  };
  for (const int n : {1, 16, 45, 67})
    each_type("1d", [n](cufftHandle* plan, cufftType type, bool) { cufftPlan1d(plan, n, type, 3); });
  each_type("2d", [](cufftHandle* plan, cufftType type, bool) { cufftPlan2d(plan, 6, 10, type); });
  each_type("3d", [](cufftHandle* plan, cufftType type, bool) {
    size_t size = 0;
    cufftCreate(plan);
    cufftMakePlan3d(*plan, 3, 4, 5, type, &size);
  });
  each_type("_many", [](cufftHandle* plan, cufftType type, bool back) {
    int n[] = {4, 6}, wide[] = {5, 8}, narrow[] = {4, 7};
    back ? cufftPlanMany(plan, 2, n, narrow, 3, 1, wide, 2, 90, type, 3)
         : cufftPlanMany(plan, 2, n, wide, 2, 90, narrow, 3, 1, type, 3);
  });
  long long n[] = {12};
  size_t size = 0;
  cufftHandle plan = 0;
  cufftCreate(&plan);
  STATUS(cufftXtMakePlanMany(plan, 1, n, nullptr, 1, 1, kF32, nullptr, 1, 1, kC32, 2, &size, kC32));
  CALL("S", cufftXtExec, plan, a, b, CUFFT_FORWARD);
  STATUS(cufftGetSize(plan, &size));
  STATUS(cufftEstimate2d(8, 8, CUFFT_C2C, &size));
}

void random_numbers() {
  for (const int type : {101, 121, 141, 142, 161, 201, 202, 203, 204}) {
    curandGenerator_t generator = nullptr;
    printf("type %d: %d\n", type, curandCreateGenerator(&generator, curandRngType_t(type)));
    type > 200 ? curandSetQuasiRandomGeneratorDimensions(generator, 2)
               : curandSetPseudoRandomGeneratorSeed(generator, 7);
    if (type != 141 && type != 142) curandSetGeneratorOffset(generator, 12);
    // As integers, the uniform numbers must agree in every bit.
    if (type < 203) CALL("I", curandGenerate, generator, a, 1000);
    if (type >= 203) CALL("I", curandGenerateLongLong, generator, a, 1000);
    CALL("I", curandGenerateUniform, generator, a, 4002);
    CALL("I", curandGenerateUniformDouble, generator, a, 1000);
    CALL("S", curandGenerateNormal, generator, a, 100, 1, 2);
    CALL("D", curandGenerateNormalDouble, generator, a, 100, 1, 2);
    CALL("S", curandGenerateLogNormal, generator, a, 100, 0, 0.5);
    CALL("D", curandGenerateLogNormalDouble, generator, a, 100, 0, 0.5);
    CALL("I", curandGeneratePoisson, generator, a, 100, 4.5);
    STATUS(curandDestroyGenerator(generator));
  }
}

void mistakes_in_blas() {
  data.reset("S");
  const auto bad = cublasOperation_t(7);
  STATUS(cublasSgemm(nullptr, kN, kN, 4, 4, 4, alpha, a, 4, b, 4, beta, c, 4));
  STATUS(cublasSgemm(handle, bad, kN, 4, 4, 4, alpha, a, 4, b, 4, beta, c, 4));
  STATUS(cublasSgemm(handle, kN, kN, -1, 4, 4, alpha, a, 4, b, 4, beta, c, 4));
  STATUS(cublasSgemm(handle, kN, kN, 4, 4, 4, alpha, a, 3, b, 4, beta, c, 4));
  STATUS(cublasSgemm(handle, kN, kT, 4, 5, 4, alpha, a, 4, b, 4, beta, c, 4));
  STATUS(cublasSgemm(handle, kN, kN, 4, 4, 4, nullptr, a, 4, b, 4, beta, c, 4));
  STATUS(cublasSgemm(handle, kN, kN, 0, 4, 4, nullptr, nullptr, 1, nullptr, 4, nullptr, nullptr, 1));
  STATUS(cublasSgemm(handle, kN, kN, 0, 4, 4, alpha, a, 0, b, 4, beta, c, 0));
  STATUS(cublasSgemm(handle, kN, kN, 4, 4, 0, alpha, a, 4, b, 0, beta, c, 4));
  STATUS(cublasSgemmStridedBatched(handle, kN, kN, 4, 4, 4, alpha, a, 4, 0, b, 4, 0, beta, c, 4, 16, -1));
#define MIXED(in, second, out, compute, ld) \
  STATUS(cublasGemmEx(handle, kN, kN, 4, 4, 4, alpha, a, in, ld, b, second, 4, beta, c, out, 4, compute, kAny))
  MIXED(kF16, kF32, kF32, CUBLAS_COMPUTE_32F, 4);
  MIXED(kF32, kF32, kF16, CUBLAS_COMPUTE_32F, 4);
  MIXED(kF32, kF32, kF32, CUBLAS_COMPUTE_64F, 4);
  MIXED(kF32, kF32, kF32, CUBLAS_COMPUTE_16F, 4);
  MIXED(kF16, kF16, kF16, CUBLAS_COMPUTE_32F_FAST_16F, 4);
  MIXED(kB16, kB16, kB16, CUBLAS_COMPUTE_32F_FAST_TF32, 4);
  MIXED(kF32, kF32, kF32, cublasComputeType_t(0), 4);
  MIXED(kF32, kF32, kF32, cublasComputeType_t(99), 4);
  MIXED(CUDA_R_8I, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 5);
  STATUS(cublasSgemv(handle, kN, 4, 4, alpha, a, 4, x, 1, beta, y, 0));
  STATUS(cublasSger(handle, 4, 4, alpha, x, 0, y, 1, a, 4));
  STATUS(cublasSgbmv(handle, kN, 4, 4, 1, 1, alpha, a, 2, x, 1, beta, y, 1));
  STATUS(cublasSsymv(handle, CUBLAS_FILL_MODE_FULL, 4, alpha, a, 4, x, 1, beta, y, 1));
  STATUS(cublasCsyrk(handle, kLower, kH, 4, 4, alpha, a, 4, beta, c, 4));
  STATUS(cublasCherk(handle, kLower, kT, 4, 4, alpha, a, 4, beta, c, 4));
  STATUS(cublasSgeam(handle, kT, kN, 4, 4, alpha, c, 4, beta, b, 4, c, 4));
  STATUS(cublasSaxpy(handle, -1, alpha, x, 1, y, 1));
}

void mistakes_in_copies() {
  STATUS(cublasSetVector(4, 4, result, 0, x, 1));

  STATUS(cublasSetVector(5000 * 5, 4, std::vector<float>(25000).data(), 1, x, 1));
  STATUS(cublasSetMatrix(4, 2, 4, result, 3, a, 4));
  STATUS(cublasSetPointerMode(handle, cublasPointerMode_t(2)));
  STATUS(cublasSetWorkspace(handle, y + 8, 1024));
  STATUS(cublasDestroy(nullptr));
}

void mistakes_in_matmul() {
  Matmul(kF32, kF32).set(CUBLASLT_MATMUL_DESC_TRANSA, kN).run("mismatched", "S");
  Matmul(kF32, kF16).run("narrowing", "S");
  Matmul(kF32, kF32).set(CUBLASLT_MATMUL_DESC_TRANSA, int64_t{1});
  Matmul(kF32, kF32).set(CUBLASLT_MATMUL_DESC_EPILOGUE, 4).run("no_bias", "S");
  Matmul(kF32, kF32).set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, x.pointer).run("unused_bias", "S");
  Matmul(kF32, kF32).lay_out(CUBLASLT_MATRIX_LAYOUT_LD, int64_t{8}).run("short_columns", "S");
  STATUS(cublasLtMatmulDescDestroy(nullptr));
}

void mistakes_in_plans() {
  cufftHandle plan = 0;
  int n[] = {4, 4, 4, 4};
  STATUS(cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
  STATUS(cufftPlan1d(&plan, 8, CUFFT_C2C, 0));
  STATUS(cufftPlan1d(&plan, 8, cufftType(3), 1));
  STATUS(cufftPlanMany(&plan, 4, n, nullptr, 1, 1, nullptr, 1, 1, CUFFT_C2C, 1));
  STATUS(cufftPlanMany(&plan, 1, n, n, 0, 4, n, 1, 4, CUFFT_C2C, 1));
  STATUS(cufftCreate(&plan));
  STATUS(cufftExecC2C(plan, a, b, CUFFT_FORWARD));
  STATUS(cufftPlan1d(&plan, 8, CUFFT_C2C, 1));
  STATUS(cufftExecC2C(plan, nullptr, b, CUFFT_FORWARD));
  STATUS(cufftExecC2C(plan, a, b, 0));
  STATUS(cufftExecZ2Z(plan, a, b, CUFFT_FORWARD));
}

void mistakes_in_random() {
  curandGenerator_t generator = nullptr;
  STATUS(curandCreateGenerator(&generator, curandRngType_t(5)));
  STATUS(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  STATUS(curandGenerateNormal(generator, a, 7, 0, 1));
  STATUS(curandGenerateLongLong(generator, a, 8));
  STATUS(curandGenerateUniform(generator, a, 0));
  STATUS(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_DYNAMIC));
  STATUS(curandGenerateSeeds(generator));
  STATUS(curandGenerateUniform(generator, a, 8));
  STATUS(curandGenerateUniform(nullptr, a, 8));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {{"copies_and_modes", copies_and_modes},
                                                       {"epilogues", epilogues},
                                                       {"graphs", graphs},
                                                       {"matrices", matrices},
                                                       {"matrix_and_vector", matrix_and_vector},
                                                       {"mistakes_in_blas", mistakes_in_blas},
                                                       {"mistakes_in_copies", mistakes_in_copies},
                                                       {"mistakes_in_matmul", mistakes_in_matmul},
                                                       {"mistakes_in_plans", mistakes_in_plans},
                                                       {"mistakes_in_random", mistakes_in_random},
                                                       {"products", products},
                                                       {"random_numbers", random_numbers},
                                                       {"transforms", transforms},
                                                       {"vectors", vectors}};
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc != 2) {
    for (const auto& scenario : scenarios) puts(scenario.first.c_str());
    return 0;
  }
  cublasCreate(&handle);
  scenarios.at(argv[1])();
  return cublasDestroy(handle);
}
