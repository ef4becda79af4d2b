#include "core/purity.hpp"

#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"

namespace warpwise::core {
namespace {

// A clock, the number of the launch, or a function that the system supplies, such as printf and malloc.
bool reaches_outside(const engine::Program& program, const engine::Site& site) {
  return std::ranges::any_of(site.instruction->operands, [&](const ptx::Operand& operand) {
    const std::string& name = operand.name;
    if (operand.kind == ptx::Operand::Kind::kSymbol)
      return site.facts.is(engine::Operation::kCall) && program.resolve(*site.module, name) == nullptr;
    return operand.kind == ptx::Operand::Kind::kSpecial &&
           (name.starts_with("%clock") || name.starts_with("%globaltimer") || name == "%gridid");
  });
}

}  // namespace

// A bad access is in no footprint, so nothing would notice if what it aimed at changed.
void PurityObserver::on_fault(const engine::Launch& /*launch*/, const engine::Fault& fault) {
  pure_ &= fault.kind > engine::FaultKind::kStackOverflow;
}

void PurityObserver::finish(const engine::Launch& launch) {
  pure_ =
      pure_ && launch.is_complete() && launch.error() == engine::DeviceError::kNone &&
      std::ranges::none_of(launch.kernel().sites, [&](const engine::Site& site) {
        return launch.tallies()[site.basic_block].executions != 0 && reaches_outside(*function_.module.program, site);
      });
}

}  // namespace warpwise::core
