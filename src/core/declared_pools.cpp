#include "core/declared_pools.hpp"

#include "core/call.hpp"

namespace warpwise::core {

void declare_pool(Process& process, uint64_t address, uint64_t size) {
  if (process.buffers.live_allocation(address) != nullptr) process.suite.pieces.add_pool(address, size);
}

void forget_pool(Process& process, uint64_t address) { process.suite.pieces.empty_pool(address, false, {}); }

void declare_piece(Process& process, uint64_t address, uint64_t size) {
  if (process.buffers.live_allocation(address) != nullptr) process.suite.pieces.add(address, size, current_site());
}

void release_piece(Process& process, uint64_t address) {
  if (process.scheduler.unreached_tails().empty()) process.suite.pieces.release(address, current_site());
}

void release_all_pieces(Process& process, uint64_t pool) {
  if (process.scheduler.unreached_tails().empty()) process.suite.pieces.empty_pool(pool, true, current_site());
}

}  // namespace warpwise::core
