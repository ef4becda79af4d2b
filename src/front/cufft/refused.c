// The functions of cuFFT that we lack. They exist so that a program which only names them can be loaded.
#include "front/common/refuse.h"

// clang-format off
REFUSE(cufftGetPlanPropertyInt64) REFUSE(cufftResetPlanProperty) REFUSE(cufftSetPlanPropertyInt64)
REFUSE(cufftXtClearCallback) REFUSE(cufftXtExecDescriptor) REFUSE(cufftXtExecDescriptorC2C)
REFUSE(cufftXtExecDescriptorC2R) REFUSE(cufftXtExecDescriptorD2Z) REFUSE(cufftXtExecDescriptorR2C)
REFUSE(cufftXtExecDescriptorZ2D) REFUSE(cufftXtExecDescriptorZ2Z) REFUSE(cufftXtFree) REFUSE(cufftXtGetSizeMany) REFUSE(cufftXtMalloc)
REFUSE(cufftXtMemcpy) REFUSE(cufftXtQueryPlan) REFUSE(cufftXtSetCallback) REFUSE(cufftXtSetCallbackSharedSize)
REFUSE(cufftXtSetGPUs) REFUSE(cufftXtSetJITCallback) REFUSE(cufftXtSetWorkArea) REFUSE(cufftXtSetWorkAreaPolicy)
