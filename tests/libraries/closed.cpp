// Makes handles of libraries that we lack, and with an argument computes with one.
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <cstdio>

int main(int argc, char**) {
  cusparseHandle_t sparse;
  cusolverDnHandle_t solver;
  cusparseMatDescr_t description;
  int status =
      cudaSetDevice(0) + cusparseCreate(&sparse) + cusolverDnCreate(&solver) + cusparseCreateMatDescr(&description);
  status += cusparseSetMatIndexBase(description, CUSPARSE_INDEX_BASE_ONE) + cusparseSetStream(sparse, nullptr);
  if (argc > 1) cusparseXcoo2csr(sparse, nullptr, 0, 0, nullptr, CUSPARSE_INDEX_BASE_ZERO);
  printf("base %d\n", cusparseGetMatIndexBase(description));
  return status + cusparseDestroyMatDescr(description) + cusolverDnDestroy(solver) + cusparseDestroy(sparse);
}
