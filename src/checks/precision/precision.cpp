// Results that have lost most of their digits, are NaN, have overflowed, or are integers that their type cannot hold.
#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"
#include "checks/precision/policy.hpp"

namespace warpwise::checks {
namespace {

constexpr uint64_t kFewResults = 4;     // So few that each stands for itself.
constexpr float kTinyError = 0x1p-12F;  // In the second half of the digits of a float near 1.

template <class T>
struct Element {
  uint64_t index = 0;
  T value = 0, error = 0;

  T exact() const { return value + error; }
};

// How many elements have some property, and the first of them.
template <class T>
struct Tally {
  void add(const Element<T>& element) {
    if (count++ == 0) first = element;
  }
  uint64_t count = 0;
  Element<T> first;
};

template <class T, class Visit>
void for_each_element(const Download& download, Visit visit) {
  const engine::Storage& storage = download.allocation->storage;
  for (uint64_t row = 0; row < download.rows; ++row) {
    const uint64_t begin = download.offset + row * download.pitch, end = begin + download.row_bytes;
    for (uint64_t at = storage.find_set(begin, end); at < end; at = storage.find_set(at, end)) {
      const uint64_t run_end = storage.find_unset(at, end);
      for (uint64_t index = (at + sizeof(T) - 1) / sizeof(T); index < run_end / sizeof(T); ++index) {
        visit(Element<T>{index, reinterpret_cast<const T*>(storage.bytes())[index],
                         reinterpret_cast<const T*>(storage.errors())[index]});
      }
      at = run_end;
    }
  }
}

// Among many results, some are near zero by chance, and their error is small beside the others' size. So an error
// counts only if it is large beside `scale` too.
//
// A residual, or a sum that is meant to cancel, is all rounding error, and its author knows. Such results are tiny and
// fall on both sides of zero. So tiny errors count only where they spoil most of many results that share one sign.
template <class T>
Tally<T> find_losses(const Download& download, T scale) {
  Tally<T> large, tiny;
  uint64_t total = 0, positive = 0, negative = 0;
  for_each_element<T>(download, [&](const Element<T>& e) {
    if (!std::isfinite(e.exact())) return;
    ++total;
    positive += e.exact() > 0 && e.value >= 0;
    negative += e.exact() < 0 && e.value <= 0;
    const T error = std::abs(e.error);
    if (!has_lost_digits(e.value, e.error) || error <= kLossThreshold<T> * scale) return;
    if (error < std::numeric_limits<T>::min()) return;  // It underflowed.
    if (error >= kTinyError) large.add(e);
    if (error > std::sqrt(kLossThreshold<T>) * std::abs(e.exact())) tiny.add(e);
  });
  const bool systematic = total > kFewResults && tiny.count > total / 2 && std::max(positive, negative) == total;
  return large.count == 0 && systematic ? tiny : large;
}

// Whoever gives a kernel NaNs or positive infinities expects to get some back.
class FeedLog : public engine::Observer {
 public:
  explicit FeedLog(std::set<std::string>& kernels) : kernels_(kernels) {}
  void finish(const engine::Launch& launch) override {
    if (launch.fed_non_finite()) kernels_.insert(launch.kernel().name);
  }

 private:
  std::set<std::string>& kernels_;
};

class PrecisionCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<FeedLog>(fed_kernels_);
  }

  void on_result(const Download& download, bool copied) override {
    const engine::Storage& storage = download.allocation->storage;
    if (storage.errors() == nullptr) return;
    // With floats and doubles mixed, there is no telling which bytes are which.
    if (storage.error_sizes == sizeof(float)) examine<float>(download, copied);
    if (storage.error_sizes == sizeof(double)) examine<double>(download, copied);
  }

 private:
  template <class T>
  void examine(const Download& download, bool copied) {
    constexpr T kFirstGap = T(uint64_t{1} << std::numeric_limits<T>::digits);
    Tally<T> nans, overflows, rounded;
    uint64_t total = 0;
    long double magnitudes = 0;
    bool suspect = false;
    for_each_element<T>(download, [&](const Element<T>& e) {
      ++total;
      if (std::isfinite(e.exact())) magnitudes += std::abs(e.exact());
      if (e.error == 0) return;
      if (std::isnan(e.value) && engine::birthplace(e.error) != 0) nans.add(e);
      if (std::isinf(e.value) && engine::birthplace(e.error) != 0) overflows.add(e);
      if (!std::isfinite(e.value) || !std::isfinite(e.error)) return;
      suspect |= has_lost_digits(e.value, e.error);
      const T size = std::abs(e.value);
      if (size >= kFirstGap && size < T(0x1p64) && e.error == std::trunc(e.error)) rounded.add(e);
    });
    const auto scale = static_cast<T>(total > kFewResults ? magnitudes / total : 0);
    const Tally<T> lost = suspect ? find_losses(download, scale) : Tally<T>{};
    const auto report = [&](report::Finding finding, uint64_t count, engine::OriginId id) {
      const engine::Origin& origin = context_.machine.origins()[id];
      const bool fed = id != 0 && finding.kind != report::Kind::kOverflow && fed_kernels_.contains(origin.kernel);
      finding.count = count;
      finding.message = fmt::format("{} of {} {}", count,
                                    counted(total, sizeof(T) == 4 ? "float result" : "double result"), finding.message);
      if (id != 0) finding.kernel = origin.kernel;
      add_location(finding, origin.loaded_at);
      if (!finding.locations.empty()) {
        note_site(finding, copied ? "copied to the host at" : "the host gets them at", download.site);
      } else if (download.site) {
        add_location(finding, download.site());
      }
      context_.report(std::move(finding), find_exemption(NumberEvidence{fed}));
    };
    if (nans.count > 0) report(describe_nan(nans), nans.count, engine::birthplace(nans.first.error));
    if (nans.count == 0 && overflows.count > 0)
      report(describe_overflow(overflows), overflows.count, engine::birthplace(overflows.first.error));
    if (lost.count > 0) report(describe_loss(lost), lost.count, download.allocation->storage.lossy_origin);
    if (lost.count == 0 && rounded.count > 0) report(describe_rounding(rounded), rounded.count, 0);
  }

  template <class T>
  static report::Finding describe_nan(const Tally<T>& nans) {
    return {.kind = report::Kind::kNan,
            .severity = report::Severity::kWarning,
            .message = fmt::format("{} a NaN that arose here, first element {}", nans.count == 1 ? "is" : "are",
                                   nans.first.index),
            .help =
                "look for 0/0, the root or logarithm of a negative number, or inf - inf or inf/inf, after an overflow "
                "or in a row that is masked throughout"};
  }

  template <class T>
  static report::Finding describe_overflow(const Tally<T>& infinities) {
    return {.kind = report::Kind::kOverflow,
            .severity = report::Severity::kWarning,
            .message = fmt::format("{} infinite because a value overflowed here, first element {}",
                                   infinities.count == 1 ? "is" : "are", infinities.first.index),
            .help =
                "scale the values down first, as a softmax does by subtracting the largest, or work with their "
                "logarithms or in a wider type"};
  }

  template <class T>
  static report::Finding describe_loss(const Tally<T>& lost) {
    const Element<T>& e = lost.first;
    return {.kind = report::Kind::kPrecisionLoss,
            .severity = report::Severity::kWarning,
            .message = fmt::format("lost most of {} digits here: element {} is {}, and exact arithmetic gives {:.7g}",
                                   lost.count == 1 ? "its" : "their", e.index, e.value, double{e.value} + e.error),
            .help =
                "accumulate in a wider type, add small values to one another first, or rearrange the formula so that "
                "it does not subtract nearly equal numbers; for an exact sum, use `warpwise::atomic_add` in a kernel, "
                "or `warpwise::sum` or `warpwise::sum_rows` on an array"};
  }

  template <class T>
  static report::Finding describe_rounding(const Tally<T>& rounded) {
    const Element<T>& e = rounded.first;
    const long double exact = static_cast<long double>(e.value) + e.error;
    const char* tolerance = sizeof(T) == 4 ? "1e-6" : "1e-14";
    return {.kind = report::Kind::kRoundedOutput,
            .severity = report::Severity::kNote,
            .message = fmt::format("{} too large for the type to hold exactly: element {} is {:.0f}, not {:.0f}",
                                   rounded.count == 1 ? "is an integer" : "are integers", e.index, e.value, exact),
            .help = fmt::format(
                "this is no fault, and a reference computed on the host rounds too, perhaps the other way; so "
                "compare with `fabs(got - expected) <= {} * fabs(expected)`, not with `==`",
                tolerance)};
  }

  std::set<std::string> fed_kernels_;
};

}  // namespace

std::unique_ptr<Check> check_precision(Context& context) { return std::make_unique<PrecisionCheck>(context); }

}  // namespace warpwise::checks
