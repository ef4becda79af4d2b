// Follows the registers that hold the sums of products which are still pending.
//
// nvcc copies such registers freely and ptxas merges the copies, so a copy only passes the state on. So does a store to
// the stack, which is where an array of sums lives until it is optimised. Any other read is a hazard.
#pragma once

#include <cstdint>
#include <vector>

#include "checks/async/hazard.hpp"

namespace warpwise::checks::async {

// The instructions of each basic block that matter, with their registers numbered densely.
struct SumsPlan {
  explicit SumsPlan(const engine::Kernel& kernel);

  struct Action {
    const engine::Site* site;
    std::vector<uint32_t> inputs, outputs;
  };
  std::vector<std::vector<Action>> actions;
  uint32_t registers = 0;
};

class SumsTracker {
 public:
  SumsTracker(const SumsPlan& plan, Evidence& evidence) : plan_(plan), evidence_(evidence) {}

  void begin_block(uint64_t block, uint32_t warps);
  void on_step(uint32_t basic_block, uint32_t warp, LaneMask lanes);

 private:
  struct Pending {
    uint32_t operation = 0;
    const engine::Site* product = nullptr;
  };
  struct Warp {
    std::vector<Pending> registers;
    Groups groups;
    bool fenced = false;
  };

  void apply(const SumsPlan::Action& action, uint32_t number);

  const SumsPlan& plan_;
  Evidence& evidence_;
  uint64_t block_ = 0;
  std::vector<Warp> warps_;
};

}  // namespace warpwise::checks::async
