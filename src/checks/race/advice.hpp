// What to change so that a race goes away.
#pragma once

#include <string>

#include "checks/race/detector.hpp"

namespace warpwise::checks {

// `shares_element` says that one store of the same mistake is made to one place by several threads, which no barrier
// can mend.
std::string advise_on(const engine::Kernel& kernel, const Race& race, bool shares_element);

}  // namespace warpwise::checks
