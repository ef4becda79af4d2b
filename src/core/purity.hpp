// Whether a launch depended on nothing but its arguments and memory, and did nothing but write memory.
#pragma once

#include "core/modules.hpp"
#include "engine/execute/events.hpp"

namespace warpwise::core {

class PurityObserver final : public engine::Observer {
 public:
  explicit PurityObserver(const Function& function) : function_(function) {}

  void on_fault(const engine::Launch& launch, const engine::Fault& fault) override;
  void finish(const engine::Launch& launch) override;
  // Once the launch has finished.
  bool is_pure() const { return pure_; }

 private:
  const Function& function_;
  bool pure_ = true;
};

}  // namespace warpwise::core
