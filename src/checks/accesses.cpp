// Accesses that miss their object, are misaligned, come too late, or follow a pointer of the host's.
#include <fmt/core.h>

#include <algorithm>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"
#include "engine/memory/addresses.hpp"

namespace warpwise::checks {
namespace {

using engine::Fault;
using engine::FaultKind;
using report::Kind;

constexpr uint64_t kNullPage = 1 << 20;  // An index may take a null pointer this far.

bool follows_null(const Fault& fault) {
  return fault.kind == FaultKind::kWildPointer && fault.address < kNullPage &&
         fault.target.space == engine::Space::kGlobal;
}

std::string describe_access(const Fault& fault) {
  constexpr const char* kNouns[] = {"read", "write", "atomic"};
  return fmt::format("{}-byte {}", fault.width, kNouns[static_cast<int>(fault.access)]);
}

std::string describe_distance(const Fault& fault) {
  if (fault.offset < 0)
    return fault.offset == -int64_t{fault.width} ? "just before" : fmt::format("{} bytes before", -fault.offset);
  const int64_t past = fault.offset - static_cast<int64_t>(fault.target.size);
  return past < 0 ? "across the end of" : past == 0 ? "just past" : fmt::format("{} bytes past", past);
}

std::string advice_on_bounds(const Fault& fault, const engine::Kernel& kernel) {
  if (fault.site->async == engine::Async::kTensorCopy && fault.target.allocation != nullptr) {
    return "the tensor map reaches past its allocation: give cuTensorMapEncodeTiled the extents in elements, innermost "
           "first, and the strides in bytes";
  }
  if (fault.offset < 0) return "the index is negative: guard the first element, or look for an overflow";
  if (fault.target.space == engine::Space::kShared && kernel.shared[fault.target.variable].name.empty()) {
    return "give the launch more shared memory: its third parameter is a size in bytes";
  }
  if (fault.target.allocation == nullptr) return "make the array large enough for every index, or limit the index";
  return "compare the index with the element count, and check that the allocation's size is in bytes";
}

struct Verdict {
  Kind kind;
  std::string message, help;
};

Verdict judge_free(const Fault& fault) {
  const engine::Allocation* allocation = fault.target.allocation;
  if (allocation != nullptr && allocation->freed) {
    return {Kind::kUseAfterFree, "second free of " + describe(*allocation), "let exactly one thread free each block"};
  }
  return {Kind::kApiMisuse, "free of a pointer that malloc did not return in a kernel",
          "only what a kernel's malloc or new returned can be freed in a kernel"};
}

Verdict judge(const Fault& fault, const engine::Kernel& kernel) {
  const std::string access = describe_access(fault);
  const auto target = [&] { return describe(fault.target, kernel); };
  switch (fault.kind) {
    case FaultKind::kOutOfBounds:
      return {Kind::kOutOfBounds, fmt::format("{} {} {}", access, describe_distance(fault), target()),
              advice_on_bounds(fault, kernel)};
    case FaultKind::kMisaligned:
      return {
          Kind::kMisaligned,
          fmt::format("{} at byte {} of {}, which is no multiple of {}", access, fault.offset, target(), fault.width),
          fmt::format("round the offset up to a multiple of {} bytes, or access the data in smaller pieces",
                      fault.width)};
    case FaultKind::kUseAfterFree:
      return {Kind::kUseAfterFree, fmt::format("{} of {} that was freed", access, target()),
              "keep the allocation until the last kernel that uses it has been launched"};
    case FaultKind::kHostPointer:
      return {Kind::kHostPointer, access + " through a pointer to the host's memory",
              "pass a pointer from cudaMalloc or cudaMallocManaged; a struct's own pointers need that too"};
    case FaultKind::kReadOnly:
      return {Kind::kOutOfBounds, fmt::format("{} to {}, which a kernel can only read", access, target()),
              "write constant memory from the host, with cudaMemcpyToSymbol"};
    case FaultKind::kBadFree:
      return judge_free(fault);
    case FaultKind::kBadCall:
      return {Kind::kHostPointer, "call through a pointer that leads to no device function",
              "take function pointers, and construct objects with virtual functions, in device code"};
    case FaultKind::kBadTexture:
      return {Kind::kApiMisuse, "use of a texture or surface object that was destroyed or never created",
              "check that creating it succeeded, and destroy it only after its last launch"};
    case FaultKind::kOutsideSurface:
      return {Kind::kOutOfBounds, access + " outside a surface",
              "compare the coordinates with the array's extent; the first one counts bytes"};
    case FaultKind::kBadOperands:
      return {Kind::kApiMisuse, fmt::format("this instruction {}", fault.reason),
              "a GPU ends the kernel here with an error, or never finishes the copy"};
    case FaultKind::kStackOverflow:
      return {Kind::kOutOfBounds, fmt::format("the stack overflows, {} calls deep", fault.call_depth),
              "make the recursion end, or raise cudaLimitStackSize"};
    default:
      break;
  }
  const auto maps = [](const engine::Site& site) {
    return site.facts.is(engine::Operation::kMapAddress) || site.async >= engine::Async::kBulkCopy;
  };
  if (fault.target.space == engine::Space::kShared && engine::shared_peer(fault.address) != 0 &&
      std::ranges::any_of(kernel.sites, maps)) {
    return {Kind::kOutOfBounds, access + " in the shared memory of a block that the cluster does not have",
            "launch the kernel with a cluster of that many blocks, or compare the rank with the cluster's size"};
  }
  if (follows_null(fault)) {
    return {Kind::kOutOfBounds, access + " through a null pointer",
            "check that the pointer was allocated, and that cudaMalloc succeeded"};
  }
  return {Kind::kOutOfBounds,
          fmt::format("{} at {:#x}, which is near no allocation or variable", access, fault.address),
          "look for a pointer that was never set, or an index that overflowed"};
}

// One wrong index shows at several instructions: on one line, in one object, or at one element of several arrays. A
// struct that was not set up for the device shows at each of its pointers.
bool same_mistake(const engine::Launch& launch, const RepeatedFault& a, const RepeatedFault& b) {
  const Fault &x = a.first, &y = b.first;
  if (x.kind != y.kind) return false;
  const auto line_a = innermost_line(launch, *x.site), line_b = innermost_line(launch, *y.site);
  if (line_a && line_b && line_a->line == line_b->line && line_a->file == line_b->file) return true;
  if (x.kind == FaultKind::kHostPointer || (follows_null(x) && follows_null(y))) return true;
  if (x.kind > FaultKind::kUseAfterFree || (x.offset < 0) != (y.offset < 0)) return false;
  if (x.target == y.target) return true;
  if (a.count != b.count || x.block != y.block || a.thread() != b.thread()) return false;
  // The threads that a guard should have stopped go wrong in every array, whatever the size of its elements.
  const bool spare_threads = x.block + a.thread() > 0 && x.target.space == y.target.space;
  return spare_threads || (a.count > 1 && x.offset / x.width == y.offset / y.width);
}

class AccessCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<FaultLog>(FaultKind::kOutOfBounds, FaultKind::kStackOverflow,
                                      [this](const engine::Launch& launch, auto faults) { report(launch, faults); });
  }

 private:
  void report(const engine::Launch& launch, std::span<const RepeatedFault> faults) {
    std::vector<report::Finding> findings;
    std::vector<size_t> finding_of;
    for (const RepeatedFault& fault : faults) {
      excuse(launch, fault.first);
      const auto earlier = faults.first(finding_of.size());
      const auto twin =
          std::ranges::find_if(earlier, [&](const auto& other) { return same_mistake(launch, other, fault); });
      finding_of.push_back(twin != earlier.end() ? finding_of[twin - earlier.begin()] : findings.size());
      if (twin == earlier.end()) {
        findings.push_back(describe_fault(launch, fault));
      } else {
        findings[finding_of.back()].count += fault.count;
        add_location(findings[finding_of.back()], innermost_line(launch, *fault.first.site), "also here");
      }
    }
    for (report::Finding& finding : findings) context_.report(std::move(finding));
  }

  static report::Finding describe_fault(const engine::Launch& launch, const RepeatedFault& fault) {
    Verdict verdict = judge(fault.first, launch.kernel());
    report::Finding finding = finding_for(launch, fault, verdict.kind, std::move(verdict.message));
    finding.help = std::move(verdict.help);
    if (const engine::Allocation* allocation = fault.first.target.allocation) {
      note_site(finding, "allocated at", allocation->allocated_at);
      note_site(finding, "freed at", allocation->freed_at);
    } else if (verdict.kind == Kind::kHostPointer) {
      note_site(finding, "launched at", launch.config().site);
    }
    return finding;
  }

  // A store that was skipped leaves a hole where it should have gone.
  void excuse(const engine::Launch& launch, const Fault& fault) {
    if (fault.access == engine::AccessKind::kLoad) return;
    const engine::Allocation* allocation = fault.target.allocation;
    context_.excuses.add(
        {Excuse::Cause::kSkippedStore, allocation != nullptr ? allocation->serial : 0, launch.kernel().name});
  }
};

}  // namespace

std::unique_ptr<Check> check_accesses(Context& context) { return std::make_unique<AccessCheck>(context); }

}  // namespace warpwise::checks
