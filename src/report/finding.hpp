// What a check has to say, as data. The printers render it.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/picture.hpp"

namespace warpwise::report {

enum class Severity : uint8_t { kError, kWarning, kNote };

enum class Kind : uint8_t {
  kOutOfBounds,
  kMisaligned,
  kUseAfterFree,
  kHostPointer,
  kDevicePointer,
  kUninitialized,
  kUnwrittenOutput,
  kRace,
  kBarrierDivergence,
  kWarpMask,
  kInvalidLaunch,
  kApiMisuse,
  kMissingSync,
  kHang,
  kPrecisionLoss,
  kNan,
  kWatchdog,
  kDeadKernel,
  kLeak,
  kRoundedOutput,
  kDivergence,
  kUncoalesced,
  kBankConflict,
  kConstantSerialized,
  kPartialWarp,
  kLowOccupancy,
  kSmallBlocks,
  kSpill,
  kLowReuse,
  kNarrowAccess,
  kSlowDouble,
  kTail,
  kAssert,
  kAliasing,
  kOverflow,
  kDivisionByZero,
  kNondeterministic,
};
inline constexpr size_t kKindCount = static_cast<size_t>(Kind::kNondeterministic) + 1;

// As users spell them: "out-of-bounds", "error".
std::string_view name(Kind kind);
std::string_view name(Severity severity);
std::optional<Kind> find_kind(std::string_view name);
std::optional<Severity> find_severity(std::string_view name);

class KindSet {
 public:
  static KindSet all() {
    KindSet set;
    set.bits_.set();
    return set;
  }
  void add(Kind kind) { bits_.set(static_cast<size_t>(kind)); }
  void remove(Kind kind) { bits_.reset(static_cast<size_t>(kind)); }
  bool has(Kind kind) const { return bits_.test(static_cast<size_t>(kind)); }
  bool empty() const { return bits_.none(); }

 private:
  std::bitset<kKindCount> bits_;
};

struct Location {
  std::string file;
  uint32_t line = 0;
  std::string label;  // What happens on this line, where a finding has several: "write", "earlier read".
};

// Where the host made a call. Finding the line is slow, so it waits until a finding needs it.
using HostSite = std::function<std::optional<Location>()>;

struct Note {
  std::string text;  // Printed before its location: "allocated at".
  std::optional<Location> location;
};

struct Finding {
  Kind kind = Kind::kOutOfBounds;
  Severity severity = Severity::kError;
  std::string message;                // The fact, in lower case and without a full stop.
  std::optional<std::string> kernel;  // Empty for a finding on the host.
  uint64_t count = 1;
  std::vector<Location> locations;  // The faulting line first. Empty without line information.
  std::string threads;              // "block (1,0,0), thread (0,0,0), and 31 others"
  std::vector<Note> notes;
  std::string help;
  std::optional<double> predicted_gain_ns;  // For advice on speed: what following it would save.
  Picture picture;
  bool unconfirmed = false;  // Under --sample: it could follow from values that were not computed.
};

// Takes findings, from any thread. Repeats of one mistake are folded by whoever collects them.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void add(Finding finding) = 0;
};

// Whether a source file belongs to the CUDA toolkit or the system, so that no location should point into it.
bool is_library_file(std::string_view path);

}  // namespace warpwise::report
