// The functions of cuBLAS that we lack. They exist so that a program which only names them can be loaded.
#include "front/common/refuse.h"

#define ONE(name) REFUSE(cublas##name)
#define WIDE(name) ONE(name) ONE(name##_64)
#define REAL(name) ONE(S##name) ONE(D##name)
#define COMPLEX(name) ONE(C##name) ONE(Z##name)
#define ALL(name) REAL(name) COMPLEX(name)
#define XT_COMPLEX(name) ONE(XtC##name) ONE(XtZ##name)
#define XT_ALL(name) ONE(XtS##name) ONE(XtD##name) XT_COMPLEX(name)
#define LT(name) ONE(Lt##name)
#define SETTING(name) ONE(Set##name) ONE(Get##name)
#define DESCRIPTOR(name) \
  LT(name##Create) LT(name##Init_internal) LT(name##Destroy) LT(name##SetAttribute) LT(name##GetAttribute)

// clang-format off
ALL(gelsBatched) ALL(geqrfBatched) ALL(matinvBatched) ALL(tpttr) ALL(trttp)
WIDE(SgemmGroupedBatched) WIDE(DgemmGroupedBatched) WIDE(GemmGroupedBatchedEx) WIDE(CherkEx) WIDE(Cherk3mEx)
WIDE(CsyrkEx) WIDE(Csyrk3mEx) WIDE(RotmEx)
ONE(RotgEx) ONE(RotmgEx) ONE(Uint8gemmBias) ONE(Xerbla) ONE(LoggerConfigure)
SETTING(LoggerCallback) SETTING(EmulationSpecialValuesSupport) SETTING(FixedPointEmulationMantissaBitCountPointer)
SETTING(FixedPointEmulationMantissaBitOffset) SETTING(FixedPointEmulationMantissaControl)
SETTING(FixedPointEmulationMaxMantissaBitCount)

LT(DisableCpuInstructionsSetMask) LT(HeuristicsCacheGetCapacity) LT(HeuristicsCacheSetCapacity) LT(LoggerForceDisable)
LT(LoggerOpenFile) LT(LoggerSetCallback) LT(LoggerSetFile) LT(LoggerSetLevel) LT(LoggerSetMask)
LT(MatmulAlgoCapGetAttribute) LT(MatmulAlgoConfigGetAttribute) LT(MatmulAlgoConfigSetAttribute) LT(MatmulAlgoGetIds)
LT(MatmulAlgoInit) LT(MatrixTransform)
DESCRIPTOR(EmulationDesc) DESCRIPTOR(MatrixTransformDesc)

ONE(XtCreate) ONE(XtDestroy) ONE(XtDeviceSelect) ONE(XtGetBlockDim) ONE(XtGetNumBoards) ONE(XtGetPinningMemMode)
ONE(XtMaxBoards) ONE(XtSetBlockDim) ONE(XtSetCpuRatio) ONE(XtSetCpuRoutine) ONE(XtSetPinningMemMode)
XT_ALL(gemm) XT_ALL(spmm) XT_ALL(symm) XT_ALL(syr2k) XT_ALL(syrk) XT_ALL(syrkx) XT_ALL(trmm) XT_ALL(trsm)
XT_COMPLEX(hemm) XT_COMPLEX(her2k) XT_COMPLEX(herk) XT_COMPLEX(herkx)

// The first API, which has no handles.
#undef ONE
#define ONE(name) REFUSE_WITH(cublas##name, "that is the first API, of cublas.h: use the one with handles, of cublas_v2.h")
ONE(Init) ONE(Shutdown) ONE(GetError) ONE(GetVersion) ONE(Alloc) ONE(Free) ONE(SetKernelStream) ONE(Scasum) ONE(Dzasum)
ONE(Scnrm2) ONE(Dznrm2) ONE(Csrot) ONE(Zdrot) ONE(Csscal) ONE(Zdscal) ONE(Isamax) ONE(Idamax) ONE(Icamax) ONE(Izamax)
ONE(Isamin) ONE(Idamin) ONE(Icamin) ONE(Izamin)
ALL(axpy) ALL(copy) ALL(gbmv) ALL(gemm) ALL(gemv) ALL(rot) ALL(rotg) ALL(scal) ALL(swap) ALL(symm) ALL(syr2k) ALL(syrk)
ALL(tbmv) ALL(tbsv) ALL(tpmv) ALL(tpsv) ALL(trmm) ALL(trmv) ALL(trsm) ALL(trsv)
REAL(asum) REAL(dot) REAL(ger) REAL(nrm2) REAL(rotm) REAL(rotmg) REAL(sbmv) REAL(spmv) REAL(spr) REAL(spr2) REAL(symv)
REAL(syr) REAL(syr2)
COMPLEX(dotc) COMPLEX(dotu) COMPLEX(gerc) COMPLEX(geru) COMPLEX(hbmv) COMPLEX(hemm) COMPLEX(hemv) COMPLEX(her)
COMPLEX(her2) COMPLEX(her2k) COMPLEX(herk) COMPLEX(hpmv) COMPLEX(hpr) COMPLEX(hpr2)
