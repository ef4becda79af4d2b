#include "checks/suite.hpp"

#include <algorithm>

#include "checks/check.hpp"
#include "checks/host/pointers.hpp"
#include "checks/precision/policy.hpp"

namespace warpwise::checks {
namespace {

using enum report::Kind;

struct Registration {
  std::unique_ptr<Check> (*make)(Context&);
  std::initializer_list<report::Kind> kinds;
  bool needs_definedness = false, needs_precision = false;
};

// Causes come before what may be their consequences.
constexpr Registration kChecks[] = {
    {check_accesses, {kOutOfBounds, kMisaligned, kUseAfterFree, kHostPointer, kApiMisuse}},
    {check_async, {kRace, kHang}},
    {check_barriers, {kBarrierDivergence, kWarpMask, kHang}},
    {check_races, {kRace}},
    {check_read_only_loads, {kAliasing}},
    {check_shared_names, {kAliasing}},
    {check_uninitialized, {kUninitialized, kWarpMask, kDivisionByZero, kOverflow}, true},
    {check_assertions, {kAssert}},
    {check_unwritten_output, {kUnwrittenOutput}, true},
    {check_precision, {kPrecisionLoss, kNan, kOverflow, kRoundedOutput}, false, true},
    {check_narrow_floats, {kPrecisionLoss, kNan, kOverflow}, false, true},
    {check_float_atomics, {kNondeterministic}, false, true},
};

bool is_wanted(const Registration& check, const report::KindSet& kinds) {
  return std::ranges::any_of(check.kinds, [&](report::Kind kind) { return kinds.has(kind); });
}

}  // namespace

void Suite::configure(const report::KindSet& kinds, engine::MachineOptions& options) {
  for (const Registration& check : kChecks) {
    options.tracks_definedness |= check.needs_definedness && is_wanted(check, kinds);
    options.tracks_precision |= check.needs_precision && is_wanted(check, kinds);
  }
  options.ends_unset_loops = kinds.has(kUninitialized);
  options.precision_policy = precision_policy();
}

Suite::Suite(const report::KindSet& kinds, engine::Machine& machine, report::Sink& sink)
    : unset_memory(machine, kinds.has(kUninitialized)),
      pieces(sink),
      sink_(sink),
      context_(std::make_unique<Context>(kinds, machine, sink)) {
  for (const Registration& check : kChecks) {
    if (is_wanted(check, kinds)) checks_.push_back(check.make(*context_));
  }
}

Suite::~Suite() = default;

std::vector<std::unique_ptr<engine::Observer>> Suite::observe(const engine::Kernel& kernel) {
  std::vector<std::unique_ptr<engine::Observer>> observers;
  observers.reserve(checks_.size());
  context_->excuses.begin_launch();
  context_->raced.clear();
  for (const auto& check : checks_) {
    if (auto observer = check->observe(kernel)) observers.push_back(std::move(observer));
  }
  if (auto observer = unset_memory.observe()) observers.push_back(std::move(observer));
  if (auto observer = pieces.observe()) observers.push_back(std::move(observer));
  return observers;
}

host::Verdict Suite::on_transfer(const host::Transfer& transfer) {
  host::Verdict verdict{host::check_operands(transfer, sink_)};
  const host::Operand &to = transfer.operands.front(), &from = transfer.operands.back();
  const bool refused = verdict.refusal != host::Refusal::kNone;
  const bool runs = !refused && transfer.stage == host::Transfer::Stage::kRunning;
  if (runs && to.on_host() && !from.on_host()) on_download(from, transfer.site);
  for (const host::Operand& operand : transfer.operands) {
    if (operand.pageable()) continue;
    if (auto finding = runs ? pieces.judge(operand) : std::nullopt)
      sink_.add(host::about_call(transfer.call, transfer.site, std::move(*finding)));
    if (refused && to.written) excuse(*operand.allocation);
    if (runs && (context_->kinds.has(kMissingSync) || operand.allocation->host_visible()))
      verdict.footprint.push_back(host::use_of(operand));
  }
  return verdict;
}

void Suite::on_download(const host::Operand& source, const report::HostSite& site) {
  const auto [row_bytes, rows, slices] = source.extent;
  const uint64_t together = source.place.slice_pitch == source.place.pitch * rows ? slices : 1;
  for (uint64_t slice = 0; slice < slices; slice += together) {
    const Download download{source.allocation, source.offset(0, slice), row_bytes,
                            rows * together,   source.place.pitch,      site};
    for (const auto& check : checks_) check->on_result(download, true);
  }
}

void Suite::on_hand_over(engine::Allocation& allocation, const report::HostSite& site) {
  for (const auto& check : checks_)
    check->on_result({&allocation, 0, allocation.size, 1, allocation.size, site}, false);
  allocation.storage.forget_shadows();
}

void Suite::excuse(const engine::Allocation& allocation) {
  context_->excuses.add({Excuse::Cause::kRefusedCall, allocation.serial});
}

bool Suite::is_excused(uint64_t allocation_serial) const {
  return context_->excuses.covers_hole(allocation_serial, 0, 0);
}

void Suite::explain_unset(uint64_t serial, report::Finding& finding) {
  for (const auto& check : checks_) check->explain_unset(serial, finding);
  context_->excuses.add({Excuse::Cause::kRefusedCall, serial});
}

void Suite::on_free(const engine::Allocation& allocation) {
  for (const auto& check : checks_) check->on_free(allocation);
  unset_memory.on_free(allocation);
  pieces.on_free(allocation);
  context_->excuses.end_holes(allocation.serial);
}

}  // namespace warpwise::checks
