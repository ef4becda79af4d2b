// An allocator for the frameworks, in place of their pools, and the host's way to what it hands out.
//
// Each array is an allocation of its own, so it has its own bounds and starts unset. Like a pool, and unlike cudaFree,
// releasing one waits for nothing, so it hides no missing synchronisation.
#include <map>
#include <set>

#include "core/transfer.hpp"
#include "core/unset_elements.hpp"
#include "front/python/script.hpp"
#include "ptx/image.hpp"

using namespace warpwise;
using namespace warpwise::core;
using python::kQuery;
using python::serve;

namespace {

// Under the process's lock.
struct Arrays {
  struct Released {
    std::shared_ptr<Buffer> buffer;
    Marks in_use_until;
    report::HostSite site;
  };

  std::set<uint64_t> of_graphs;  // Allocated during a capture. The graph may run after the script has dropped them.
  std::vector<Released> released;
  std::map<int, uint64_t> peak_bytes;
};

Arrays& arrays() {
  static auto& all = *new Arrays;
  return all;
}

// Nearly always at once: work stays queued only behind a host function or a launch that waits for something.
void free_released(Process& process) {
  std::erase_if(arrays().released, [&](const Arrays::Released& array) {
    if (!std::ranges::all_of(array.in_use_until, [](const Mark& mark) { return mark->reached; })) return false;
    process.buffers.mark_freed(*array.buffer, array.site);
    return true;
  });
}

}  // namespace

// These two have the form that torch.cuda.memory.CUDAPluggableAllocator asks for. Null if there is no room.
WARPWISE_EXPORT void* warpwise_allocate(size_t size, int ordinal, void* stream) {
  void* pointer = nullptr;
  if (size == 0) return nullptr;
  const int status = serve("the allocation of an array", [&](Call& call) {
    Device& device = call.device(ordinal);
    call.context();
    pointer = call.process.buffers.give(call.process.buffers.allocate(*device.primary, Family::kDevice,
                                                                      engine::MemoryKind::kDevice, size, call.site()));
    if (call.stream(stream)->capturing.capture) arrays().of_graphs.insert(address_of(pointer));
    arrays().peak_bytes[ordinal] = std::max(arrays().peak_bytes[ordinal], device.heap.used_bytes);
  });
  return status == 0 ? pointer : nullptr;
}

WARPWISE_EXPORT void warpwise_release(void* pointer, size_t /*size*/, int /*ordinal*/, void* /*stream*/) {
  if (pointer == nullptr) return;
  front::dispatch(python::kRelease, front::AfterError::kWorks, [&](Call& call) {
    if (arrays().of_graphs.contains(address_of(pointer))) return;
    const auto buffer = call.process.buffers.held(address_of(pointer), Family::kDevice);
    call.process.buffers.take_back(*buffer);
    arrays().released.push_back({buffer, call.process.scheduler.unreached_tails(), call.site()});
    free_released(call.process);
  });
}

WARPWISE_EXPORT int warpwise_memory_use(int ordinal, bool resets_peak, uint64_t* now, uint64_t* peak) {
  return serve(kQuery, [&](Call& call) {
    *now = call.device(ordinal).heap.used_bytes;
    uint64_t& highest = arrays().peak_bytes[ordinal];
    *peak = highest = resets_peak ? *now : std::max(highest, *now);
  });
}

// Where the host finds the device's bytes. Null unless they all lie in one live allocation.
WARPWISE_EXPORT void* warpwise_host_address(uint64_t address, uint64_t size) {
  void* bytes = nullptr;
  serve(kQuery, [&](Call& call) {
    const engine::Allocation* allocation = call.process.buffers.live_allocation(address);
    if (allocation != nullptr && allocation->contains(address, size))
      bytes = allocation->storage.bytes() + (address - allocation->address);
  });
  return bytes;
}

WARPWISE_EXPORT int warpwise_copy(uint64_t to, uint64_t from, uint64_t size, void* stream) {
  return serve("a copy", [&](Call& call) { transfer(call, Copy{{to}, {from}, {size}}, Handle(stream)); });
}

WARPWISE_EXPORT bool warpwise_has_unset_bytes(uint64_t address, uint64_t size) {
  bool found = false;
  serve(kQuery, [&](Call& call) { found = has_unset_bytes(call.process, address, size); });
  return found;
}

WARPWISE_EXPORT int warpwise_find_unset_elements(uint64_t address, uint64_t width, bool* flags, size_t count) {
  return serve(kQuery, [&](Call& call) { find_unset_elements(call.process, {address, width, {flags, count}}); });
}

WARPWISE_EXPORT int warpwise_unset_elements(const char* name, uint64_t address, uint64_t width, bool* flags,
                                            size_t count, uint64_t source) {
  return serve(name, [&](Call& call) { unset_elements(call, {address, width, {flags, count}}, source); });
}

// The cubin was made from these units of PTX, which will run in its place.
WARPWISE_EXPORT int warpwise_pair_code(const char* cubin, const char* const* units, size_t count) {
  const std::vector<std::string> texts(units, units + count);
  return serve(kQuery, [&](Call& call) { call.process.libraries.note_cubin(cubin, ptx::join_units(texts)); });
}
