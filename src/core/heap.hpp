// The memory that the program has allocated, on which device and by which call.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/handles.hpp"
#include "engine/memory/memory.hpp"

namespace warpwise::core {

class Call;
class Device;
class Process;

// Pools only keep the books: an address is never reused early, so that a late access is seen.
struct Pool : Handled {
  static constexpr const char* kNoun = "a memory pool";
  static constexpr Status kInvalid = Status::kInvalidValue;

  Pool(Handles& handles, Device& device) : Handled(handles), device(device) {}

  void add(uint64_t bytes);
  void trim(uint64_t keep);
  void limit_to(uint64_t bytes);

  Device& device;
  std::set<const Device*> peers;  // The other devices that may use its memory.
  uint64_t used = 0, used_high = 0, reserved = 0, reserved_high = 0, release_threshold = 0;
  uint64_t most_bytes = UINT64_MAX;
  std::map<int, int> reuse_policies;
};

// How much of one device's memory is in use.
struct Heap {
  Heap(Handles& handles, Device& device)
      : default_pool(std::make_shared<Pool>(handles, device)), graph_pool(std::make_shared<Pool>(handles, device)) {}

  // When the host has waited, each pool gives back what it holds beyond its release threshold.
  void trim_pools();

  uint64_t used_bytes = 0;
  std::set<std::shared_ptr<Pool>> pools_with_spare;
  const std::shared_ptr<Pool> default_pool, graph_pool;
  std::shared_ptr<Pool> current_pool = default_pool;
};

// Throws Status::kMemoryAllocation unless the device has that much free.
void require_room(const Device& device, uint64_t size, const report::HostSite& site);

// Which calls may free it.
enum class Family : uint8_t { kDevice, kPinned, kRegistered, kArray };

// Releases its allocation when its last owner is gone. Memory that a graph allocates has the graph for an owner, and
// keeps its address while it is freed and allocated again.
struct Buffer {
  Buffer(Context& context, engine::Allocation& allocation, Family family);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  const std::shared_ptr<Context> context;
  Device& device;
  engine::Allocation& allocation;
  const Family family;
  unsigned flags = 0;
  std::shared_ptr<Pool> pool;
  bool held_by_program = false;
};

// All devices share one address space, so a pointer alone finds its buffer.
class Buffers {
 public:
  explicit Buffers(Process& process) : process_(process) {}

  // Throws Status::kMemoryAllocation.
  std::shared_ptr<Buffer> allocate(Context& context, Family family, engine::MemoryKind kind, uint64_t size,
                                   const report::HostSite& site);
  std::shared_ptr<Buffer> register_host(Context& context, void* bytes, uint64_t size, const report::HostSite& site);

  // The program holds the buffer until it frees it. Returns its address.
  void* give(const std::shared_ptr<Buffer>& buffer);
  // Throws unless the program holds a buffer of this family that starts at `address`.
  std::shared_ptr<Buffer> held(uint64_t address, Family family) const;
  void take_back(Buffer& buffer);
  void mark_freed(Buffer& buffer, const report::HostSite& site);
  // Those of one context, or with null of all.
  void free_all(const Context* context, const report::HostSite& site);

  // It may be freed, and the address may lie a little outside it. Null for pageable memory.
  engine::Allocation* allocation_near(uint64_t address) const;
  // Null unless the address lies in an allocation that has not been freed.
  engine::Allocation* live_allocation(uint64_t address) const;
  // Null for a variable, or once the allocation is released.
  const Buffer* buffer_of(const engine::Allocation& allocation) const;
  // The device that it was allocated on or for, if that is known.
  Device* device_of(const engine::Allocation& allocation, uint64_t address) const;
  std::vector<const engine::Allocation*> leaked() const;

  uint64_t host_visible = 0;  // How many buffers the host can use directly. Managed variables count too.

 private:
  friend struct Buffer;

  Process& process_;
  std::map<uint64_t, Buffer*> existing_;              // By serial.
  std::map<uint64_t, std::shared_ptr<Buffer>> held_;  // By address.
};

// Allocates at once and gives the buffer to the program, as cudaMalloc does.
Buffer& allocate_now(Call& call, Family family, engine::MemoryKind kind, uint64_t size);
// As cudaFree does, this waits for the devices first, unless the memory is a pool's. A null address is no error.
void free_now(Call& call, uint64_t address, Family family);

}  // namespace warpwise::core
