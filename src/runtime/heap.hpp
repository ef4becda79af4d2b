// The memory that the program has allocated, and by which call.
#pragma once

#include <map>

#include "engine/memory/memory.hpp"
#include "runtime/handles.hpp"

namespace warpwise::runtime {

class Context;
class Heap;

// Pools only keep the books: an address is never reused early, so that a late access is seen.
struct Pool : Handled<Pool, cudaMemPool_t, cudaErrorInvalidValue> {
  static constexpr const char* kNoun = "a memory pool";

  void add(uint64_t bytes);
  void trim(uint64_t keep);

  uint64_t used = 0, used_high = 0, reserved = 0, reserved_high = 0, release_threshold = 0;
  std::map<cudaMemPoolAttr, int> reuse_policies;
};

// Which calls may free it.
enum class Family : uint8_t { kDevice, kPinned, kRegistered, kArray };

// Releases its allocation when its last owner is gone. Memory that a graph allocates has the graph for an owner, and
// keeps its address while it is freed and allocated again.
struct Buffer {
  Buffer(Heap& heap, engine::Allocation& allocation, Family family)
      : heap(heap), allocation(allocation), family(family) {}
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Heap& heap;
  engine::Allocation& allocation;
  const Family family;
  unsigned flags = 0;
  std::shared_ptr<Pool> pool;
  bool held_by_program = false;
};

class Heap {
 public:
  explicit Heap(Context& context) : context_(context) {}

  // Throws cudaErrorMemoryAllocation.
  std::shared_ptr<Buffer> allocate(Family family, engine::MemoryKind kind, uint64_t size, const report::HostSite& site);
  std::shared_ptr<Buffer> register_host(void* bytes, uint64_t size, const report::HostSite& site);

  // The program holds the buffer until it frees it. Returns its address.
  void* give(const std::shared_ptr<Buffer>& buffer);
  // Throws unless the program holds a buffer of this family that starts at `address`.
  std::shared_ptr<Buffer> held(uint64_t address, Family family) const;
  void take_back(Buffer& buffer);
  void mark_freed(Buffer& buffer, const report::HostSite& site);
  void free_all(const report::HostSite& site);

  // Null for a variable, or once the allocation is released.
  const Buffer* buffer_of(const engine::Allocation& allocation) const;
  std::vector<const engine::Allocation*> leaked() const;
  uint64_t device_bytes() const { return device_bytes_; }

  const std::shared_ptr<Pool> default_pool = std::make_shared<Pool>(), graph_pool = std::make_shared<Pool>();
  std::shared_ptr<Pool> current_pool = default_pool;
  uint64_t host_visible_buffers = 0;  // Managed variables count too.

 private:
  friend struct Buffer;
  std::shared_ptr<Buffer> adopt(engine::Allocation& allocation, Family family);
  void release(Buffer& buffer);

  Context& context_;
  std::map<uint64_t, Buffer*> existing_;              // By serial.
  std::map<uint64_t, std::shared_ptr<Buffer>> held_;  // By address.
  uint64_t device_bytes_ = 0;
};

}  // namespace warpwise::runtime
