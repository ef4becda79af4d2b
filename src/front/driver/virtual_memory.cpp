// Virtual memory
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

Device& device_at(Call& call, const CUmemLocation& location) {
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) unsupported("memory on the host");
  return call.device(location.id);
}

const Mapping& mapping_at(Call& call, CUdeviceptr address) {
  const Mapping* mapping = call.process.virtual_memory.mapping_at(address);
  if (mapping == nullptr) fail(Status::kInvalidValue);  // A way to ask whether it is mapped.
  return *mapping;
}

CUmemGenericAllocationHandle retain(const std::shared_ptr<PhysicalMemory>& memory) {
  ++memory->retained;
  return memory->hand_out(nullptr).value;
}

constexpr std::array kAccessFlags = {CU_MEM_ACCESS_FLAGS_PROT_NONE, CU_MEM_ACCESS_FLAGS_PROT_READ,
                                     CU_MEM_ACCESS_FLAGS_PROT_READWRITE};  // By Permission.

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* granule, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags /*option*/) {
  return serve_despite_errors([&](Call& call) {
    device_at(call, given(properties).location);
    given(granule) = kMappingGranule;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr /*hint*/,
                             unsigned long long flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    given(address) = call.process.virtual_memory.reserve(size, alignment, call.site());
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return serve([&](Call& call) { call.process.virtual_memory.free(address, size, call.site()); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    require(given(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED, "needs the type CU_MEM_ALLOCATION_TYPE_PINNED");
    given(handle) = retain(call.make<PhysicalMemory>(device_at(call, properties->location), size, call.site()));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return serve([&](Call& call) {
    const auto memory = call.find<PhysicalMemory>(pointer_to(handle));
    if (--memory->retained == 0) memory->destroy();
  });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* address) {
  return serve([&](Call& call) { given(handle) = retain(mapping_at(call, address_of(address)).memory); });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  return serve([&](Call& call) {
    const int device = call.find<PhysicalMemory>(pointer_to(handle))->device.ordinal;
    given(properties) = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
  });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    require(offset == 0, "is given an offset other than 0", Status::kNotSupported);
    call.process.virtual_memory.map(address, size, call.find<PhysicalMemory>(pointer_to(handle)));
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return serve([&](Call& call) { call.process.virtual_memory.unmap(address, size); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* accesses, size_t count) {
  return serve([&](Call& call) {
    for (const auto& [location, flags] : std::span(&given(accesses), count)) {
      const auto* known = std::ranges::find(kAccessFlags, flags);
      require(known != kAccessFlags.end(), "is given unknown access flags");
      call.process.virtual_memory.permit(address, size, device_at(call, location),
                                         static_cast<Permission>(known - kAccessFlags.begin()));
    }
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  return serve([&](Call& call) {
    given(flags) =
        kAccessFlags[static_cast<size_t>(mapping_at(call, address).permission_of(device_at(call, given(location))))];
  });
}
