// Branches, addresses, printed values and results that depend on bytes which nothing set, or on a value that travels as
// they do: a quotient by zero, a wrapped index, or what a shuffle took from an absent lane.
#include <map>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"

namespace warpwise::checks {
namespace {

using engine::FaultKind;
using engine::Origin;
using Source = Origin::Source;

std::string describe_source(const Origin& origin) {
  if (origin.source == Source::kRegister) return "a variable that was never assigned";
  if (origin.source == Source::kInactiveLane) return "a value shuffled from a lane that took no part";
  if (origin.source == Source::kDivisionByZero) return "an integer division by zero";
  if (origin.source == Source::kWrappedIndex) return "an index that does not fit in 32 bits";
  return "unset bytes of " + origin.memory;
}

report::Kind kind_of(const Origin& origin) {
  switch (origin.source) {
    case Source::kInactiveLane:
      return report::Kind::kWarpMask;
    case Source::kDivisionByZero:
      return report::Kind::kDivisionByZero;
    case Source::kWrappedIndex:
      return report::Kind::kOverflow;
    default:
      return report::Kind::kUninitialized;
  }
}

const char* advice(const Origin& origin) {
  if (origin.from_host) {
    return "a run on a GPU may have found zeros there, but malloc, cudaMallocHost and cudaMallocManaged do not promise "
           "them: set the memory first";
  }
  switch (origin.source) {
    case Source::kGlobalMemory:
      return "fresh device memory is not zero: fill it with cudaMemset, a copy or a kernel first";
    case Source::kInactiveLane:
      return "let the lanes without data take part with a neutral value, or shuffle only from lanes in the mask";
    case Source::kRegister:
      return "give the variable a value on every path";
    case Source::kDivisionByZero:
      return "a GPU goes on with a meaningless result: test the divisor first, and choose a value for that case";
    case Source::kWrappedIndex:
      return "convert one of the operands to size_t, or another 64-bit type, before multiplying or adding";
    default:
      return "shared and local memory start with garbage: write every element that is read, also in a partial block";
  }
}

class UninitializedCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<Observer>(*this);
  }

  void on_result(const Download& download, bool copied) override {
    const engine::Storage& storage = download.allocation->storage;
    if (!storage.has_origins()) return;
    std::map<engine::OriginId, uint64_t> words;
    for (uint64_t row = 0; row < download.rows; ++row) {
      const uint64_t begin = download.offset + row * download.pitch, end = begin + download.row_bytes;
      for (uint64_t at = storage.find_unset(begin, end); at < end; at = storage.find_unset(at / 4 * 4 + 4, end)) {
        if (storage.origin(at) != 0) ++words[storage.origin(at)];
      }
    }
    // Origins are numbered as they arise, which with several threads is in any order.
    std::multimap<uint32_t, std::pair<const Origin*, uint64_t>> by_line;
    for (const auto& [id, count] : words) {
      const Origin& origin = context_.machine.origins()[id];
      by_line.emplace(origin.computed_at ? origin.computed_at->line : 0, std::pair(&origin, count));
    }
    for (const auto& [line, entry] : by_line) {
      const auto& [origin, count] = entry;
      if (!origin->computed && origin->source != Source::kInactiveLane) continue;
      report::Finding finding{.message = "a result is computed from ", .kernel = origin->kernel, .count = count};
      add_location(finding, origin->computed_at);
      note_site(finding, copied ? "the result is copied to the host at" : "the host gets the result at", download.site);
      report(std::move(finding), {*origin});
    }
  }

 private:
  class Observer : public FaultLog {
   public:
    explicit Observer(UninitializedCheck& check)
        : FaultLog(FaultKind::kUnsetBranch, FaultKind::kUnsetPrinted,
                   [&check](const engine::Launch& launch, auto faults) {
                     for (const RepeatedFault& fault : faults) check.report_use(launch, fault);
                   }),
          check_(check) {}
    void finish(const engine::Launch& launch) override {
      FaultLog::finish(launch);
      check_.find_updates();
    }

   private:
    UninitializedCheck& check_;
  };

  // Looks for what the launch computed from unset bytes of a buffer, in that same buffer.
  void find_updates() {
    const engine::Origins& origins = context_.machine.origins();
    std::set<uint64_t> serials;
    const size_t first_new = examined_origins_;
    for (; examined_origins_ < origins.size(); ++examined_origins_) {
      if (const Origin& origin = origins[examined_origins_]; origin.computed && origin.serial != 0)
        serials.insert(origin.serial);
    }
    if (serials.empty()) return;
    for (const engine::Allocation* allocation : context_.machine.memory().live()) {
      if (serials.contains(allocation->serial) && allocation->storage.has_origins())
        report_updates(*allocation, first_new);
    }
  }

  void report_updates(const engine::Allocation& allocation, size_t first_new) {
    struct Spread {
      uint64_t words = 0, runs = 0, end = 0;
    };
    std::map<engine::OriginId, Spread> spreads;
    const engine::Storage& storage = allocation.storage;
    const uint64_t end = allocation.size;
    for (uint64_t at = storage.find_unset(0, end); at < end; at = storage.find_unset(at / 4 * 4 + 4, end)) {
      if (storage.origin(at) < first_new || (allocation.pitch != 0 && at % allocation.pitch >= allocation.row_bytes))
        continue;
      // A word that is being filled field by field has some bits set.
      if (at % 4 != 0 || (at + 4 <= end && storage.unset_bits(at, 4) != 0xFFFFFFFF)) continue;
      Spread& spread = spreads[storage.origin(at)];
      if (spread.words++ == 0 || at / 4 != spread.end) ++spread.runs;
      spread.end = at / 4 + 1;
    }
    for (const auto& [id, spread] : spreads) {
      const Origin& origin = context_.machine.origins()[id];
      if (!origin.computed || origin.serial != allocation.serial) continue;
      report::Finding finding{
          .message = "an update in place starts from ", .kernel = origin.kernel, .count = spread.words};
      add_location(finding, origin.computed_at);
      report(std::move(finding),
             {.origin = origin, .updated_bytes = 4 * spread.words, .updated_runs = spread.runs, .buffer_bytes = end});
    }
  }

  void report_use(const engine::Launch& launch, const RepeatedFault& fault) {
    const Origin& origin = context_.machine.origins()[fault.first.origin];
    const char* use = fault.first.kind == FaultKind::kUnsetBranch    ? "a branch depends on "
                      : fault.first.kind == FaultKind::kUnsetAddress ? "an address depends on "
                                                                     : "printf prints something that depends on ";
    report(finding_for(launch, fault, report::Kind::kUninitialized, use),
           {.origin = origin,
            .branch = fault.first.kind == FaultKind::kUnsetBranch ? fault.first.site : nullptr,
            .access = fault.first.kind == FaultKind::kUnsetAddress ? fault.first.site : nullptr});
  }

  // The mistake is the missing value, so only the first line that suffers from it is reported.
  void report(report::Finding finding, UnsetEvidence evidence) {
    const Origin& origin = evidence.origin;
    evidence.excused = context_.excuses.covers(origin);
    const Exemption* exemption = find_exemption(evidence);
    if (exemption != nullptr && exemption->deletes()) return;
    finding.kind = kind_of(origin);
    const bool arose_in_code = finding.kind != report::Kind::kUninitialized;
    if (origin.source > Source::kArithmetic) finding.severity = report::Severity::kWarning;
    finding.message += describe_source(origin);
    finding.help = advice(origin);
    if (arose_in_code && origin.loaded_at) {
      if (!finding.locations.empty() && finding.locations[0].line != origin.loaded_at->line)
        finding.notes.insert(finding.notes.begin(), {"it is used at", finding.locations[0]});
      finding.locations = {*origin.loaded_at};
    } else if (origin.source != Source::kRegister && origin.loaded_at) {
      finding.notes.insert(finding.notes.begin(), {"the bytes were read at", origin.loaded_at});
    }
    note_site(finding, "the host uploaded them without setting them at", origin.uploaded_at);
    note_site(finding, "allocated at", origin.allocated_at);
    const uint32_t line = finding.locations.empty() ? 0 : finding.locations[0].line;
    const std::string source =
        origin.serial != 0 ? std::to_string(origin.serial) : origin.kernel + describe_source(origin);
    const bool stands_alone = exemption != nullptr || origin.source > Source::kArithmetic;
    if (stands_alone || first_lines_.try_emplace(source, line).first->second == line)
      context_.report(std::move(finding), exemption);
  }

  size_t examined_origins_ = 1;
  std::map<std::string, uint32_t> first_lines_;
};

}  // namespace

std::unique_ptr<Check> check_uninitialized(Context& context) { return std::make_unique<UninitializedCheck>(context); }

}  // namespace warpwise::checks
