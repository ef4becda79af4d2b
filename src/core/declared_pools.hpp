// What the program's own allocator says about its pools. Memory that is not CUDA's is passed over.
#pragma once

#include "core/process.hpp"

namespace warpwise::core {

void declare_pool(Process& process, uint64_t address, uint64_t size);
void forget_pool(Process& process, uint64_t address);
void declare_piece(Process& process, uint64_t address, uint64_t size);
// An allocator takes a piece back as soon as its last use is queued. If that has yet to run, the piece stays valid.
void release_piece(Process& process, uint64_t address);
void release_all_pieces(Process& process, uint64_t pool);

}  // namespace warpwise::core
