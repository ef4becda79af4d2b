// Cuts two arrays from one pool, declares them through NVTX's memory interface, and fills the first.
// Mistake: the rounded-up grid has no guard, so its spare threads write over the start of the second array.
#include <nvtx3/nvToolsExtMem.h>
#include <nvtx3/nvToolsExtMemCudaRt.h>
#include <cstdio>

constexpr int kCount = 192, kThreads = 128;
constexpr size_t kPoolBytes = 1 << 16, kPieceBytes = kCount * sizeof(int);

struct Pool {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("pool");
  nvtxMemHeapHandle_t heap;
  char* base;
  size_t used = 0;

  Pool() {
    cudaMalloc(&base, kPoolBytes);
    const nvtxMemVirtualRangeDesc_t range{kPoolBytes, base};
    nvtxMemHeapDesc_t description{NVTX_EXT_COMPATID_MEM, sizeof description};
    description.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR;
    description.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    description.typeSpecificDescSize = sizeof range;
    description.typeSpecificDesc = &range;
    heap = nvtxMemHeapRegister(domain, &description);
  }

  ~Pool() {
    nvtxMemHeapUnregister(domain, heap);
    cudaFree(base);
    nvtxDomainDestroy(domain);
  }

  int* take(size_t bytes) {
    char* piece = base + used;
    used += bytes;
    const nvtxMemVirtualRangeDesc_t range{bytes, piece};
    nvtxMemRegionHandle_t region;
    nvtxMemRegionsRegisterBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch};
    batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    batch.heap = heap;
    batch.regionCount = 1;
    batch.regionDescElementSize = sizeof range;
    batch.regionDescElements = &range;
    batch.regionHandleElementsOut = &region;
    nvtxMemRegionsRegister(domain, &batch);
    return reinterpret_cast<int*>(piece);
  }
};

__global__ void number_items(int* labels, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  if (i >= n) return;
#endif
  labels[i] = n - i + 1000;  // fault: out-of-bounds
}

int main() {
  Pool pool;
  int* d_labels = pool.take(kPieceBytes);
  int* d_counts = pool.take(kPieceBytes);
  cudaMemset(d_counts, 0, kPieceBytes);
  number_items<<<(kCount + kThreads - 1) / kThreads, kThreads>>>(d_labels, kCount);
  int counts[kCount], wrong = 0;
  cudaMemcpy(counts, d_counts, kPieceBytes, cudaMemcpyDeviceToHost);
  for (int count : counts) wrong += count != 0;
  printf("wrong %d\n", wrong);
  return wrong != 0;
}
