// Compiles a kernel again under other launch bounds or for another card, since only ptxas knows what it would make.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "perf/code/machine_code.hpp"

namespace warpwise::perf {

class Recompiler {
 public:
  struct Result {
    uint32_t registers = 0;
    MachineCode code;
  };

  // The kernel and the cubin must outlive this.
  Recompiler(std::string ptxas, const engine::Kernel& kernel, std::string_view cubin)
      : ptxas_(std::move(ptxas)), kernel_(kernel), cubin_(cubin) {}

  // As with __launch_bounds__(threads, blocks), where 0 blocks leaves that out. Null if it does not compile. The
  // results are kept, so the profile must be the same each time.
  const Result* under_bounds(uint32_t threads, uint32_t blocks, const device::Profile& profile);

  // Empty if the kernel uses something that this compute capability lacks.
  std::optional<CompiledKernel> for_capability(uint32_t capability) const;

 private:
  std::string ptxas_;
  const engine::Kernel& kernel_;
  std::string_view cubin_;
  std::map<std::pair<uint32_t, uint32_t>, std::optional<Result>> results_;
};

}  // namespace warpwise::perf
