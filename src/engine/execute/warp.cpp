#include "engine/execute/warp.hpp"

#include <algorithm>

namespace warpwise::engine {

const Site* Warp::blame_caller(const Site* site, unsigned lane) const {
  const auto caller = std::find_if(calls[lane].rbegin(), calls[lane].rend(),
                                   [&](const Call& call) { return code->steps[call.step].end->site->has_user_line; });
  return caller != calls[lane].rend() ? code->steps[caller->step].end->site : site;
}

bool Warp::went_round(const Kernel& kernel, uint32_t step) const {
  return exit_store_lanes != 0 && exit_store_step > step && code->reaches(kernel, step, exit_store_step) &&
         !code->reaches(kernel, exit_store_step, step);
}

}  // namespace warpwise::engine
