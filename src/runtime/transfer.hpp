// Copies and memsets of up to three dimensions.
#pragma once

#include "runtime/call.hpp"

namespace warpwise::runtime {

// These throw what the runtime would refuse, and report the mistakes that it would let pass.
void validate(Call& call, const Copy& copy);
void validate(Call& call, const Fill& fill);

// Validates and submits. Without a stream it is the form of the call that has no Async in its name. Returns once CUDA
// would: some forms wait for the transfer, and others that look as if they did, do not.
void transfer(Call& call, Copy copy, std::optional<cudaStream_t> stream);
void transfer(Call& call, const Fill& fill, std::optional<cudaStream_t> stream);

// `staged`: a pageable source is read now, and not when the copy runs.
std::unique_ptr<Job> copy_job(Context& context, const Copy& copy, const Source& source, bool staged);
std::unique_ptr<Job> fill_job(Context& context, const Fill& fill, const Source& source);

Copy linear_copy(void* to, const void* from, size_t count, cudaMemcpyKind kind);
Copy copy_to_symbol(Call& call, const void* symbol, const void* from, size_t count, size_t offset, cudaMemcpyKind kind);
Copy copy_from_symbol(Call& call, void* to, const void* symbol, size_t count, size_t offset, cudaMemcpyKind kind);
Copy copy_3d(const cudaMemcpy3DParms& parameters);

}  // namespace warpwise::runtime
