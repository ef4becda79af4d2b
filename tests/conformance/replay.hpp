// Runs forms on the engine.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "form.hpp"
#include "recording.hpp"

namespace warpwise::conformance {

// Describes each form that is refused, has no recording or disagrees with it, on any vector path of this processor and
// with or without shadows.
std::vector<std::string> replay(const std::vector<Form>& forms, const std::map<uint32_t, Answer>& recording);

// What the engine says to each form that it refuses, and an empty string for each that it runs.
std::vector<std::string> refusals(const std::vector<Form>& forms);

}  // namespace warpwise::conformance
