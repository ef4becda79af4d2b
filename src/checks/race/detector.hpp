// Holds each access of one block against the history of its locations.
#pragma once

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "checks/race/handshakes.hpp"
#include "checks/race/history.hpp"
#include "checks/race/load_use.hpp"
#include "checks/race/polled_places.hpp"
#include "checks/race/tickets.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"

namespace warpwise::checks {

// Two unordered accesses, and how often that pair of instructions met in that object.
struct Race {
  using Side = LaneAccess;
  std::array<Side, 2> sides;  // The later instruction of the kernel first.
  engine::Target target;
  uint64_t offset = 0, count = 0;
  bool equal_values = false;     // Both are stores, and they never disagreed.
  bool in_handshake = false;     // It is one of the mistakes of handshakes.hpp.
  bool among_volatiles = false;  // Both are volatile, and neither decides a branch.
  bool lacks_acquire = false;    // The later had seen the earlier's flag, by a relaxed read.
  bool resets_counter = false,
       resets_own_ticket = false;  // A store after tickets were drawn there; if they decided it.
  uint64_t begin = 0, end = 0;     // The bytes that all repeats lie in.

  enum class Distance : uint8_t { kLanes, kWarps, kBlocks };
  Distance distance() const;
  // The less, the better it stands for other races: it is graver, or what mends it mends them too.
  static auto gravity_of(bool in_handshake, bool resets_own_ticket, bool equal_values, bool among_volatiles,
                         int distance) {
    return std::tuple(!in_handshake, resets_own_ticket, equal_values, among_volatiles, -distance);
  }
  auto gravity() const {
    return gravity_of(in_handshake, resets_own_ticket, equal_values, among_volatiles, static_cast<int>(distance()));
  }
  void add_repeats(uint64_t repeats, uint64_t from, uint64_t to);
  void merge(const Race& other);
};
using Races = std::map<std::tuple<uint32_t, uint32_t, uint64_t>, Race>;  // By sites and object.

// What the detectors of one launch share.
struct LaunchHistory {
  LaunchHistory(GlobalHistory& global, std::atomic<int>& patience) : global(global), patience(patience) {}

  GlobalHistory& global;
  std::atomic<int>& patience;  // How many more times a detector may wait in vain for another thread's store to land.
  Mailboxes mailboxes;
  Races races;
  LoadUse load_use;
  PolledPlaces polled;
};

class Detector : public engine::BlockObserver {
 public:
  Detector(const engine::Launch& launch, LaunchHistory& history);
  ~Detector() override;

  void join_cluster(engine::BlockObserver& first, uint32_t /*rank*/) override {
    ordering_.join_cluster(static_cast<Detector&>(first).ordering_);
  }
  uint32_t begin_block(uint64_t block) override;
  void end_block(std::span<const uint64_t>) override { stores_.end_block(); }
  void before_access(const engine::Access& access) override;
  void after_strong_access(const engine::Access& access) override {
    ordering_.after_strong_read(access);
    if (draws_ticket(access)) tickets_.add(access);
    if (access.site->decides_branch) polled_.add(access);
  }
  void on_fence(const engine::Site& site, uint32_t warp, engine::LaneMask lanes) override {
    ordering_.fence(site, warp, lanes);
  }
  void on_warp_barrier(uint32_t warp, engine::LaneMask lanes) override { ordering_.warp_barrier(warp, lanes); }
  void on_block_barrier() override;
  void on_arrive(uint64_t barrier, uint32_t warp, engine::LaneMask lanes) override {
    ordering_.arrive(barrier, warp, lanes);
  }
  void on_phase_end(uint64_t barrier) override { ordering_.end_phase(barrier); }
  void on_pass(uint64_t barrier, uint32_t warp, engine::LaneMask) override { ordering_.pass(barrier, warp); }
  void on_relaxed_arrive(uint64_t barrier, uint32_t warp, engine::LaneMask) override {
    ordering_.arrive_relaxed(barrier, warp);
  }
  void on_relaxed_pass(uint64_t barrier, uint32_t warp, engine::LaneMask) override {
    ordering_.pass_relaxed(barrier, warp);
  }

 private:
  // Where an access goes, which is all that its history needs.
  struct Touch {
    explicit Touch(const engine::Access& access);

    uint64_t base;
    const uint32_t* offsets;
    uint32_t record = 0;
    engine::LaneMask lanes, follows, repeats;
    uint8_t shift;
    engine::Access::Pattern pattern;
  };
  // Between two barriers a shared variable is mostly only read, or only updated by atomics. Such accesses cannot race,
  // so they are merely listed, and go into the pages only if one of another kind follows.
  struct SharedVariable {
    enum class State : uint8_t { kUntouched, kOnlyRead, kOnlyUpdated, kMixed, kIgnored };
    struct Listed {
      Listed(const engine::Access& access, uint32_t time, uint32_t offsets)
          : touch(access), site(access.site), blamed(access.blamed), time(time), offsets(offsets), warp(access.warp) {}

      Touch touch;  // It gets its record and its offsets when it is needed.
      const engine::Site *site, *blamed;
      uint32_t time;
      uint32_t offsets : 24, warp : 8;
    };
    struct KnownArrangement {
      uint64_t number = 0;
      uint32_t offsets = 0;
    };
    State state = State::kUntouched;
    std::vector<Listed> listed;
    std::vector<std::array<uint32_t, engine::kLanes>> offsets;
    std::array<KnownArrangement, 8> arrangements;
    std::vector<std::unique_ptr<Page>> pages;
  };
  struct KnownBuffer {
    uint64_t serial = 0;
    GlobalHistory::Directory directory = nullptr;  // Null if no accesses of this launch can race in it.
  };
  struct KnownRecord {
    uint32_t era = 0, number = 0;
    const engine::Site* site = nullptr;
  };
  template <class Records>
  class Judge;

  void check(const engine::Access& access);
  void check_strong(const engine::Access& access);
  void list(SharedVariable& variable, const engine::Access& access);
  // These two are compiled for each vector path.
  static void judge_shared(Detector& self, const engine::Access& access);
  static void judge_global(Detector& self, const engine::Access& access);
  void check_shared(const engine::Access& access);
  void check_global(const engine::Access& access);
  Record record_for(const engine::Access& access) const;
  Record record_for(const engine::Site& site, const engine::Site& blamed, uint32_t warp, uint32_t time,
                    engine::AccessKind kind) const;
  template <class Records, class Add>
  uint32_t number_for(const engine::Access& access, std::vector<KnownRecord>& known, uint32_t era,
                      const Records& records, Add add);
  void note_race(const engine::Access& access, const Race::Side& current, const Race::Side& earlier, uint64_t offset,
                 bool in_handshake = false);
  bool stores_equal_value(const engine::Access& access, const Race::Side& current, const Race::Side& earlier) const;
  void forget_shared();

  const engine::Launch& launch_;
  LaunchHistory& history_;
  const bool parallel_;
  Ordering ordering_;
  Handshakes handshakes_;
  Tickets tickets_;
  StoreLog stores_;
  PolledPlaces polled_;
  Races races_;
  Races::value_type* latest_race_ = nullptr;
  std::vector<SharedVariable> shared_;
  std::vector<Record> shared_records_;
  void (*judge_shared_)(Detector&, const engine::Access&);
  void (*judge_global_)(Detector&, const engine::Access&);
  std::array<KnownBuffer, 64> buffers_;
  // The latest record of each instruction, for shared and for global memory. An era ends when its numbers lapse.
  std::vector<KnownRecord> known_shared_, known_global_;
  uint32_t shared_era_ = 1, next_record_ = 0;
};

}  // namespace warpwise::checks
