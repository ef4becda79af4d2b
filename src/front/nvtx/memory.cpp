// The tool that NVTX loads into a program. It takes the calls by which an allocator declares its pools and their
// pieces, and leaves all others to do nothing. The handle of a pool or a piece is its address.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtMem.h>

#include "core/declared_pools.hpp"
#include "front/common/dispatch.hpp"

using namespace warpwise;
using core::address_of;

namespace {

// These calls may come before any of CUDA's, and must not count as one.
template <class Body>
void with_pieces(Body body) {
  if (front::is_forked_child()) return;
  core::Process& process = front::process();
  const std::scoped_lock lock(process.lock);
  body(process);
}

template <class Element>
const Element& element_of(const void* elements, size_t element_bytes, size_t index) {
  return *reinterpret_cast<const Element*>(static_cast<const char*>(elements) + index * element_bytes);
}

void declare(core::Process& process, const nvtxMemVirtualRangeDesc_t& range) {
  core::declare_piece(process, address_of(range.ptr), range.size);
}

const void* register_heap(nvtxDomainHandle_t /*domain*/, const nvtxMemHeapDesc_t* heap) {
  if (heap == nullptr || heap->type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || heap->typeSpecificDesc == nullptr)
    return nullptr;
  const auto& range = *static_cast<const nvtxMemVirtualRangeDesc_t*>(heap->typeSpecificDesc);
  if (heap->usage == NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR)
    with_pieces([&](core::Process& process) { core::declare_pool(process, address_of(range.ptr), range.size); });
  return range.ptr;
}

void unregister_heap(nvtxDomainHandle_t /*domain*/, const void* heap) {
  with_pieces([&](core::Process& process) { core::forget_pool(process, address_of(heap)); });
}

void reset_heap(nvtxDomainHandle_t /*domain*/, const void* heap) {
  with_pieces([&](core::Process& process) { core::release_all_pieces(process, address_of(heap)); });
}

void register_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsRegisterBatch_t* batch) {
  if (batch == nullptr || batch->regionType != NVTX_MEM_TYPE_VIRTUAL_ADDRESS) return;
  with_pieces([&](core::Process& process) {
    for (size_t i = 0; i < batch->regionCount; ++i) {
      const auto& range =
          element_of<nvtxMemVirtualRangeDesc_t>(batch->regionDescElements, batch->regionDescElementSize, i);
      declare(process, range);
      if (batch->regionHandleElementsOut != nullptr) batch->regionHandleElementsOut[i] = core::Handle(range.ptr);
    }
  });
}

void resize_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsResizeBatch_t* batch) {
  if (batch == nullptr || batch->regionType != NVTX_MEM_TYPE_VIRTUAL_ADDRESS) return;
  with_pieces([&](core::Process& process) {
    for (size_t i = 0; i < batch->regionDescCount; ++i)
      declare(process,
              element_of<nvtxMemVirtualRangeDesc_t>(batch->regionDescElements, batch->regionDescElementSize, i));
  });
}

void unregister_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsUnregisterBatch_t* batch) {
  with_pieces([&](core::Process& process) {
    for (size_t i = 0; batch != nullptr && i < batch->refCount; ++i) {
      const void* piece = element_of<nvtxMemRegionRef_t>(batch->refElements, batch->refElementSize, i).pointer;
      core::release_piece(process, address_of(piece));
    }
  });
}

}  // namespace

WARPWISE_EXPORT int InitializeInjectionNvtx2(const void* /*tables*/) { return 1; }

WARPWISE_EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t* module) {
  if (module->moduleId != NVTX_EXT_MODULEID_MEM || module->compatId != NVTX_EXT_COMPATID_MEM) return 1;
  intptr_t* slots = module->segments->functionSlots;
  slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = reinterpret_cast<intptr_t>(register_heap);
  slots[NVTX3EXT_CBID_nvtxMemHeapUnregister] = reinterpret_cast<intptr_t>(unregister_heap);
  slots[NVTX3EXT_CBID_nvtxMemHeapReset] = reinterpret_cast<intptr_t>(reset_heap);
  slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = reinterpret_cast<intptr_t>(register_regions);
  slots[NVTX3EXT_CBID_nvtxMemRegionsResize] = reinterpret_cast<intptr_t>(resize_regions);
  slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = reinterpret_cast<intptr_t>(unregister_regions);
  return 1;
}
