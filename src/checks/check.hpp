// What a check is, and the list of them.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>

#include "checks/excuses.hpp"
#include "checks/exemptions.hpp"
#include "checks/suite.hpp"

namespace warpwise::checks {

// What the checks of one program share.
class Context {
 public:
  Context(const report::KindSet& kinds, engine::Machine& machine, report::Sink& sink)
      : kinds(kinds), machine(machine), excuses(machine.origins()), sink_(sink) {}

  void report(report::Finding finding) const {
    if (kinds.has(finding.kind)) sink_.add(std::move(finding));
  }
  // Reports a candidate as the rule that applies to it, if any, has it. Returns whether it stood as it was.
  bool report(report::Finding finding, const Exemption* exemption) const {
    if (exemption != nullptr) exemption->lower(finding);
    if (exemption == nullptr || !exemption->deletes()) report(std::move(finding));
    return exemption == nullptr;
  }

  const report::KindSet kinds;
  engine::Machine& machine;
  Excuses excuses;
  // What the latest launch raced in: allocations by serial, and 0 for shared memory.
  std::set<uint64_t> raced;
  // What the check of asynchronous operations has explained: the races of these sites, and the hangs of these kernels.
  std::set<std::pair<std::string, uint32_t>> explained_sites;
  std::set<std::string> explained_hangs;

 private:
  report::Sink& sink_;
};

class Check {
 public:
  explicit Check(Context& context) : context_(context) {}
  virtual ~Check() = default;

  virtual std::unique_ptr<engine::Observer> observe(const engine::Kernel&) { return nullptr; }
  // Bytes become a result of the program: by a copy, or because the host may now read them in place.
  virtual void on_result(const Download&, bool /*copied*/) {}
  virtual void on_free(const engine::Allocation&) {}
  // Adds what the check knows about why bytes of the allocation with this serial are unset.
  virtual void explain_unset(uint64_t /*serial*/, report::Finding&) const {}

 protected:
  Context& context_;
};

std::unique_ptr<Check> check_accesses(Context& context);
std::unique_ptr<Check> check_assertions(Context& context);
std::unique_ptr<Check> check_async(Context& context);
std::unique_ptr<Check> check_barriers(Context& context);
std::unique_ptr<Check> check_races(Context& context);
std::unique_ptr<Check> check_read_only_loads(Context& context);
std::unique_ptr<Check> check_shared_names(Context& context);
std::unique_ptr<Check> check_uninitialized(Context& context);
std::unique_ptr<Check> check_unwritten_output(Context& context);
std::unique_ptr<Check> check_precision(Context& context);
std::unique_ptr<Check> check_narrow_floats(Context& context);
std::unique_ptr<Check> check_float_atomics(Context& context);

}  // namespace warpwise::checks
