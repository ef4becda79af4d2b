// Where in the user's source the host is right now.
#pragma once

#include "report/finding.hpp"

namespace warpwise::report {

// Records the calling thread's stack, in some tens of nanoseconds once that stack has been seen. Calling the result
// reads the debug information and gives the innermost line of the user's own source, with an absolute path; frames of
// warpwise, of libraries and of nvcc's launch stubs are passed over. Also works inside the handler of a fault.
HostSite capture_host_site();

// From now on capture_host_site asks `source` instead: the stack of an interpreter shows only the interpreter's lines.
void take_host_sites_from(HostSite (*source)());

}  // namespace warpwise::report
