// Assertions that fail, and threads that trap.
#include <fmt/core.h>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"

namespace warpwise::checks {
namespace {

using engine::FaultKind;

class AssertionCheck : public Check {
 public:
  using Check::Check;

  // The first to fail ends the launch, so any others merely ran beside it.
  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<FaultLog>(FaultKind::kAssert, FaultKind::kTrap,
                                      [this](const engine::Launch& launch, auto faults) { report(launch, faults[0]); });
  }

 private:
  void report(const engine::Launch& launch, const RepeatedFault& fault) {
    const bool traps = fault.first.kind == FaultKind::kTrap;
    report::Finding finding =
        finding_for(launch, fault, report::Kind::kAssert,
                    traps ? "a thread traps" : fmt::format("the assertion `{}` fails", fault.first.condition));
    finding.notes.push_back({"the launch ends here, and every later CUDA call returns an error"});
    note_site(finding, "launched at", launch.config().site);
    finding.help = "mend the data or the arguments that lead here; `--trace` shows what this thread loaded on its way";
    context_.report(std::move(finding));
  }
};

}  // namespace

std::unique_ptr<Check> check_assertions(Context& context) { return std::make_unique<AssertionCheck>(context); }

}  // namespace warpwise::checks
