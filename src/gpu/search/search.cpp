// The search has three stages.
//
// 1. Screening runs each candidate once and keeps those that give the original's result.
// 2. A race times them in rounds, in a new random order each round so that drift in the clock falls on all alike.
//    Shapes that cannot win drop out, and it ends when the rest are known well enough.
// 3. The winner of a race among many is partly lucky, so it meets the original again in a duel on fresh samples, and
//    is verified again in case a race condition let it pass once.
#include "gpu/search/search.hpp"

#include <algorithm>
#include <random>

#include "gpu/search/candidates.hpp"
#include "gpu/search/statistics.hpp"

namespace warpwise::gpu {
namespace {

constexpr int kVerifications = 3;
constexpr int kMostRestarts = 16;    // Each fault costs a new start of the program.
constexpr double kLongRunNs = 50e6;  // A run this long is timed well enough by its first sample.
constexpr double kHopeless = 1.5;    // Times the best time.
constexpr double kTrailing = 1.1;
constexpr double kSettledError = 0.002;
constexpr int kFewestRounds = 5, kRoundsToSettle = 15, kMostRounds = 100;
constexpr double kThrottledClock = 0.75;

struct Entrant {
  report::TriedShape tried;
  std::vector<double> samples_ns;

  bool valid() const { return tried.verdict == Verdict::kSame; }
  double median_ns() const { return tried.timing.median_ns; }
  bool settled() const { return error_ns(tried.timing) <= kSettledError * median_ns(); }
};

// Whether `block` departs from `original` in all the ways that `other` does, and at least as far.
bool goes_further(const device::Dim3& block, const device::Dim3& other, const device::Dim3& original) {
  return other != original && std::ranges::all_of(kAxes, [&](Axis axis) {
           if (other.*axis == original.*axis) return true;
           return other.*axis > original.*axis ? block.*axis >= other.*axis : block.*axis <= other.*axis;
         });
}

class Search {
 public:
  Search(Bench& bench, double budget_seconds, const SearchProgress& progress)
      : bench_(bench), progress_(progress), budget_ns_(budget_seconds * 1e9) {}

  report::Tuning run() {
    enter_original();
    const Indexing indexing = probe_indexing(bench_);
    tuning_.shortfall = indexing.shortfall;
    screen(candidates_for(bench_.original(), indexing, bench_.limits()));
    race();
    while (&fastest() != &original() && !duel(fastest())) {
    }
    if (!original().valid()) throw Obstacle("it faults now and then when it is replayed");
    for (const Entrant& entrant : entrants_) tuning_.shapes.push_back(entrant.tried);
    return tuning_;
  }

 private:
  Entrant& original() { return entrants_.front(); }

  Entrant& fastest() {
    return *std::ranges::min_element(entrants_, {},
                                     [](const Entrant& e) { return std::pair(!e.valid(), e.median_ns()); });
  }

  bool out_of_time() const { return spent_ns_ > budget_ns_; }

  // Until the race, the run that verified a shape stands for its time.
  void enter(const Candidate& candidate) {
    const Trial trial = bench_.verify(candidate.shape);
    spent_ns_ += trial.ns;
    Entrant& entrant = entrants_.emplace_back(Entrant{{candidate.shape, candidate.rule, trial.verdict}});
    if (entrant.valid()) entrant.tried.timing = summarize({trial.ns});
  }

  bool stays_right(Entrant& entrant) {
    for (int run = 0; run < kVerifications && entrant.valid(); ++run) {
      entrant.tried.verdict = bench_.verify(entrant.tried.shape).verdict;
    }
    return entrant.valid();
  }

  void enter_original() {
    enter({bench_.original()});
    if (stays_right(original())) return;
    throw Obstacle(
        "its result changes from run to run. For floats added in no fixed order, allow that with --tolerance; "
        "otherwise `warpwise run` can look for a race");
  }

  bool costly_and_hopeless(const Entrant& entrant) {
    return entrant.median_ns() > std::max(kLongRunNs, kHopeless * fastest().median_ns());
  }

  void screen(const std::vector<Candidate>& candidates) {
    std::vector<Candidate> dead_ends;
    const uint64_t small_block = std::min<uint64_t>(2 * device::kWarpSize, bench_.original().block.volume());
    int restarts = 0;
    for (size_t index = 0; index < candidates.size() && restarts < kMostRestarts; ++index) {
      const Candidate& candidate = candidates[index];
      const auto blocks_the_way = [&](const Candidate& end) {
        return end.rule == candidate.rule &&
               goes_further(candidate.shape.block, end.shape.block, bench_.original().block);
      };
      if (std::ranges::any_of(dead_ends, blocks_the_way)) continue;
      tuning_.out_of_time = out_of_time();
      if (tuning_.out_of_time) return;

      progress_(0.5 * static_cast<double>(index) / static_cast<double>(candidates.size()));
      enter(candidate);
      const Entrant& entrant = entrants_.back();
      const bool crashed = entrant.tried.verdict == Verdict::kFaults || entrant.tried.verdict == Verdict::kTimesOut;
      const bool starved = candidate.shape.block.volume() < small_block && costly_and_hopeless(entrant);
      restarts += crashed ? 1 : 0;
      if (crashed || starved) dead_ends.push_back(candidate);
    }
  }

  // One sample of each. Those that fail leave the field.
  void run_round(std::vector<Entrant*>& field) {
    std::ranges::shuffle(field, random_);
    for (Entrant* entrant : field) {
      const Trial trial = bench_.time(entrant->tried.shape);
      spent_ns_ += trial.ns;
      entrant->tried.verdict = trial.verdict;
      entrant->samples_ns.push_back(trial.ns);
      entrant->tried.timing = summarize(entrant->samples_ns);
    }
    std::erase_if(field, [](const Entrant* entrant) { return !entrant->valid(); });
    const double clock = bench_.clock_ratio();
    if (clock < tuning_.throttled_to.value_or(kThrottledClock)) tuning_.throttled_to = clock;
  }

  bool may_stop(int rounds, const std::vector<Entrant*>& field) const {
    if (rounds < kFewestRounds) return false;
    return rounds >= kMostRounds || out_of_time() ||
           (rounds >= kRoundsToSettle && std::ranges::all_of(field, &Entrant::settled));
  }

  void race() {
    std::vector<Entrant*> field;
    for (Entrant& entrant : entrants_) {
      if (entrant.valid() && !costly_and_hopeless(entrant)) field.push_back(&entrant);
    }
    for (int rounds = 0; !may_stop(rounds, field) && !out_of_time(); ++rounds) {
      progress_(0.5 + 0.5 * rounds / kMostRounds);
      run_round(field);
      if (rounds + 1 < kFewestRounds) continue;
      const double cut_ns = kTrailing * fastest().median_ns();
      std::erase_if(field, [&](const Entrant* entrant) { return std::ranges::min(entrant->samples_ns) > cut_ns; });
    }
  }

  // Returns false if the challenger turns out to be wrong.
  bool duel(Entrant& challenger) {
    if (!stays_right(challenger)) return false;
    std::vector<Entrant*> field{&challenger};
    if (!costly_and_hopeless(original())) field.push_back(&original());
    for (Entrant* entrant : field) entrant->samples_ns.clear();
    for (int rounds = 0; !may_stop(rounds, field); ++rounds) run_round(field);
    if (!challenger.valid()) return false;
    if (clearly_faster(challenger.tried.timing, original().tried.timing)) tuning_.best = &challenger - &original();
    return true;
  }

  Bench& bench_;
  const SearchProgress& progress_;
  const double budget_ns_;
  double spent_ns_ = 0;
  std::vector<Entrant> entrants_;  // The original first.
  std::minstd_rand random_{1};     // NOLINT(bugprone-random-generator-seed): the order only has to vary by round.
  report::Tuning tuning_;
};

}  // namespace

report::Tuning search(Bench& bench, double budget_seconds, const SearchProgress& progress) {
  return Search(bench, budget_seconds, progress).run();
}

}  // namespace warpwise::gpu
