// Infinities and NaNs that arise in half or bfloat16, or pass through them, and reach the host; and sums that those
// types are too narrow for.
//
// These types have no error shadow. The engine says where a value stopped being finite, and that is held against the
// buffers that the launch left such values in, and from those against the buffers of later launches.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"

namespace warpwise::checks {
namespace {

using engine::FaultKind;

struct Format {
  std::string_view word, name;  // In the name of a C++ type, in lower case; and for the user.
  uint8_t significand_bits, bytes;
  uint32_t infinity;
  std::string_view largest;
};
constexpr Format kFormats[] = {{"bfloat", "bfloat16", 8, 2, 0x7F80, "3.4e38"},
                               {"half", "half", 11, 2, 0x7C00, "65504"},
                               {"float", "float", 24, 4, 0x7F800000, "3.4e38"}};

const Format& format_of(const engine::Fault& fault) {
  return *std::ranges::find(kFormats, fault.significand_bits, &Format::significand_bits);
}

// A pointer without a type may lead to anything, so `untyped` is only a guess.
const Format* format_of(const engine::Kernel& kernel, size_t parameter, const Format& untyped) {
  if (parameter >= kernel.parameter_types.size()) return &untyped;
  std::string type = kernel.parameter_types[parameter];
  std::ranges::transform(type, type.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const Format* format =
      std::ranges::find_if(kFormats, [&](const Format& f) { return type.find(f.word) != std::string::npos; });
  return format != std::end(kFormats) ? format : nullptr;
}

// Infinities, and the one NaN that a GPU makes.
uint64_t count_non_finite(const engine::Storage& storage, uint64_t begin, uint64_t end, const Format& format) {
  const uint32_t nan = ~0U >> (33 - 8 * format.bytes);
  uint64_t count = 0;
  for (uint64_t at = storage.find_set(begin, end); at < end; at = storage.find_set(at, end)) {
    const uint64_t run_end = storage.find_unset(at, end);
    for (at += (0 - at) % format.bytes; at + format.bytes <= run_end; at += format.bytes) {
      uint32_t bits = 0;
      std::memcpy(&bits, storage.bytes() + at, format.bytes);
      count += (bits & nan) == format.infinity || bits == nan ? 1 : 0;
    }
    at = run_end;
  }
  return count;
}

class NarrowFloatCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<Observer>(*this);
  }
  void on_free(const engine::Allocation& allocation) override { spoiled_.erase(allocation.serial); }

  void on_result(const Download& download, bool copied) override {
    const auto found = spoiled_.find(download.allocation->serial);
    if (found == spoiled_.end()) return;
    const auto& [birth, format] = found->second;
    report::Finding finding = birth.finding;
    finding.count = 0;
    for (uint64_t row = 0; row < download.rows; ++row) {
      const uint64_t begin = download.offset + row * download.pitch;
      finding.count += count_non_finite(download.allocation->storage, begin, begin + download.row_bytes, *format);
    }
    if (finding.count == 0) return;
    finding.message +=
        fmt::format(", and {} of {} {} not finite", finding.count,
                    counted(download.rows * download.row_bytes / format->bytes, fmt::format("{} result", format->name)),
                    finding.count == 1 ? "is" : "are");
    note_site(finding, copied ? "copied to the host at" : "the host gets them at", download.site);
    context_.report(std::move(finding), find_exemption(NumberEvidence{birth.fed}));
  }

 private:
  struct Birth {
    report::Finding finding;
    const Format* format;
    bool fed;
  };
  struct Spoiled {
    Birth birth;
    const Format* format;
  };

  class Observer : public engine::Observer {
   public:
    explicit Observer(NarrowFloatCheck& check) : check_(check) {}

    // Each warp tells only of its first. An overflow may be the cause of a NaN, and never the other way round.
    void on_fault(const engine::Launch&, const engine::Fault& fault) override {
      if (fault.kind < FaultKind::kNarrowOverflow || fault.kind > FaultKind::kSumStalls) return;
      const auto rank = [](const engine::Fault& f) { return std::tuple(f.kind, f.block, f.warp); };
      std::optional<engine::Fault>& first = fault.kind == FaultKind::kSumStalls ? stall_ : birth_;
      if (!first || rank(fault) < rank(*first)) first = fault;
    }

    void finish(const engine::Launch& launch) override {
      if (stall_) check_.report_stall(launch, *stall_);
      if (birth_ || !check_.spoiled_.empty())
        check_.pass_on(launch, birth_ ? std::optional(describe_birth(launch, *birth_)) : std::nullopt);
    }

   private:
    NarrowFloatCheck& check_;
    std::optional<engine::Fault> birth_, stall_;
  };

  static Birth describe_birth(const engine::Launch& launch, const engine::Fault& fault) {
    const Format& format = format_of(fault);
    const bool overflows = fault.kind == FaultKind::kNarrowOverflow;
    report::Finding finding =
        overflows ? finding_for(launch, {fault, 1}, report::Kind::kOverflow,
                                fmt::format("a value here exceeds {}, the largest {}", format.largest, format.name))
                  : finding_for(launch, {fault, 1}, report::Kind::kNan, "a NaN arises here");
    finding.severity = report::Severity::kWarning;
    finding.help =
        !overflows ? "look for 0/0, the root or logarithm of a negative number, or inf - inf, as in a row that is "
                     "masked throughout"
        : format.significand_bits == 11
            ? "convert to float before this step and keep the result in float, or scale the values down first"
            : "scale the values down first, as a softmax does by subtracting the largest";
    return {std::move(finding), &format, !overflows && launch.fed_non_finite()};
  }

  void report_stall(const engine::Launch& launch, const engine::Fault& fault) const {
    report::Finding finding =
        finding_for(launch, {fault, 1}, report::Kind::kPrecisionLoss,
                    fmt::format("a sum in {} stops growing here: its terms have become too small to change it",
                                format_of(fault).name));
    finding.severity = report::Severity::kWarning;
    finding.help = "keep the sum in a float, and convert it once at the end";
    context_.report(std::move(finding));
  }

  void pass_on(const engine::Launch& launch, std::optional<Birth> birth) {
    std::map<size_t, const engine::Allocation*> buffers;
    for (size_t at = 0; at < launch.kernel().parameters.size(); ++at) {
      const engine::Allocation* buffer = launch.machine().memory().find(launch.argument(at));
      if (buffer == nullptr || buffer->freed) continue;
      buffers[at] = buffer;
      if (const auto input = spoiled_.find(buffer->serial); input != spoiled_.end()) birth = input->second.birth;
    }
    if (!birth) return;
    for (const auto& [parameter, buffer] : buffers) {
      if (!launch.may_store(*buffer) && !launch.may_update(*buffer)) continue;
      const Format* format =
          format_of(launch.kernel(), parameter, buffer->storage.error_sizes == 4 ? kFormats[2] : *birth->format);
      if (format != nullptr && count_non_finite(buffer->storage, 0, buffer->size, *format) != 0) {
        spoiled_.insert_or_assign(buffer->serial, Spoiled{*birth, format});
      } else {
        spoiled_.erase(buffer->serial);
      }
    }
  }

  std::map<uint64_t, Spoiled> spoiled_;  // By serial.
};

}  // namespace

std::unique_ptr<Check> check_narrow_floats(Context& context) { return std::make_unique<NarrowFloatCheck>(context); }

}  // namespace warpwise::checks
