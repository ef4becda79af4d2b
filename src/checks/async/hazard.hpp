// What the watchers of a launch have found, as data.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "checks/async/timeline.hpp"
#include "engine/execute/launch.hpp"
#include "report/finding.hpp"

namespace warpwise::checks::async {

// The accesses of one warp by one instruction that end at the same time.
struct Use {
  enum class End : uint8_t { kAtOnce, kWithGroup, kWithPhase };

  const engine::Site* site = nullptr;
  Stamp stamp;
  uint8_t rank = 0, warp = 0;
  engine::AccessKind kind = engine::AccessKind::kLoad;
  engine::Async operation = engine::Async::kNone;
  End end = End::kAtOnce;
  bool strong = false, remote = false;  // Whether it is atomic or volatile, and whether it comes from another block.

  bool operator==(const Use&) const = default;
  bool is_ordinary() const { return end == End::kAtOnce; }
  bool writes() const { return kind != engine::AccessKind::kLoad; }
  Queue queue() const {
    return operation == engine::Async::kCopy      ? Queue::kCopies
           : operation == engine::Async::kProduct ? Queue::kProducts
                                                  : Queue::kBulkCopies;
  }
};

struct Hazard {
  // Causes come before what may be their consequences.
  enum class Kind : uint8_t {
    kNotStarted,      // `later` reaches into a block that may not have started.
    kNotInitialised,  // `later` uses a barrier, and is not ordered after `earlier`, which sets it up.
    kSumsPending,     // `later` reads the registers of the product `earlier`.
    kUnordered,       // `later` conflicts with `earlier`, which may not have finished.
    kNoProxyFence,    // `later` is asynchronous, and reads what `earlier` wrote.
    kExited,          // A block may exit before `later` has finished with its memory.
    kNoProductFence,  // `later` is a warp's first product.
  };
  struct Side {
    Use use;
    uint64_t block = 0;
    unsigned lane = 0;
  };

  Kind kind = Kind::kUnordered;
  Side later, earlier;
  uint32_t variable = 0, offset = 0;
  // Of an `earlier` that ends with its group. It is `waited` if all that lacks is a barrier after the wait.
  bool waited = false;
  Groups::Standing standing;
  bool first_write = false;       // `later` is the first to write there, so `earlier` has read too soon.
  uint64_t count = 1, order = 0;  // `order` counts the hazards of one cluster.
};

// A warp that was waiting at an mbarrier when the launch ended.
struct Wait {
  const engine::Site *site = nullptr, *expected_at = nullptr, *delivered_at = nullptr, *initialised_at = nullptr;
  uint64_t block = 0, tries = 0;
  uint32_t thread = 0, variable = 0, offset = 0, phases = 0;
  uint32_t bytes_expected = 0, bytes_delivered = 0;  // In the current phase.
  engine::BarrierState state{};
};

struct Evidence {
  void add(const Hazard& hazard);
  void merge(const Evidence& other);

  std::map<std::tuple<Hazard::Kind, uint32_t, uint32_t>, Hazard> hazards;  // By their kinds and sites.
  std::vector<Wait> waits;
};

// One for each mistake.
std::vector<report::Finding> describe_hazards(const engine::Launch& launch, const Evidence& evidence);
// Why a launch that hung, or gave up waiting, could not go on.
report::Finding describe_waits(const engine::Launch& launch, std::vector<Wait> waits);

}  // namespace warpwise::checks::async
