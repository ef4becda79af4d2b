// The wording of missing-sync findings.
#pragma once

#include "checks/host/pending_uses.hpp"

namespace warpwise::checks::host {

// `offset` is a byte that both touch.
report::Finding between_streams(const Activity& activity, const Use& use, const PendingUses::Entry& earlier,
                                uint64_t offset);
report::Finding equal_stores(const Activity& activity, const Use& use, const PendingUses::Entry& earlier,
                             uint64_t offset);
report::Finding before_dependency(const Activity& activity, const Use& use, const PendingUses::Entry& earlier,
                                  uint64_t offset);
// Located at the calling thread's current line.
report::Finding against_host(bool writes, const PendingUses::Entry& pending, uint64_t offset);
// Its message follows the name of the call.
report::Finding freed_in_use(const PendingUses::Entry& pending);

}  // namespace warpwise::checks::host
