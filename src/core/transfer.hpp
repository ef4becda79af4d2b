// Copies and memsets of up to three dimensions.
#pragma once

#include "core/call.hpp"

namespace warpwise::core {

// These throw what the runtime would refuse, and report the mistakes that it would let pass.
void validate(Call& call, const Copy& copy);
void validate(Call& call, const Fill& fill);
// For a call that only names memory, which must be known to CUDA.
void validate_range(Call& call, uint64_t address, uint64_t size);

// Validates and submits. Without a stream it is the form of the call that has no Async in its name. Returns once CUDA
// would: some forms wait for the transfer, and others that look as if they did, do not.
void transfer(Call& call, Copy copy, std::optional<Handle> stream);
void transfer(Call& call, const Fill& fill, std::optional<Handle> stream);

// `staged`: a pageable source is read now, and not when the copy runs.
std::unique_ptr<Job> copy_job(Device& device, const Copy& copy, const Source& source, bool staged);
std::unique_ptr<Job> fill_job(Device& device, const Fill& fill, const Source& source);

}  // namespace warpwise::core
