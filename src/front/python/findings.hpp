// What becomes of a script's findings: they are put into its language, and kept for its test runner or notebook.
#pragma once

#include "report/messages.hpp"

namespace warpwise::python {

// Returns whether the message is to be sent. `launch` is the line of the launch that is running, if one is.
bool pass_on(report::Message& message, const std::optional<report::Location>& launch);

// An operator is no kernel of the script's, so it gets no row in the table of launches. The result lasts for good.
const char* operator_named(const char* name);

}  // namespace warpwise::python
