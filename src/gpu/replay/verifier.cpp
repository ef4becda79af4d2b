#include "gpu/replay/verifier.hpp"

#include <algorithm>

namespace warpwise::gpu {
namespace {

constexpr uint64_t kSpanBytes = uint64_t{256} << 10;  // One block's share of a pass.
constexpr uint64_t kCopyAlignment = 256;
constexpr size_t kMostSuspects = 16;

uint64_t aligned(uint64_t bytes) { return (bytes + kCopyAlignment - 1) / kCopyAlignment * kCopyAlignment; }
uint64_t elements_in(const Region& region) { return region.bytes / size_of(region.element); }
bool is_guard(const Region& region) { return region.role == Region::Role::kGuard; }

Span slice(const Span& whole, uint64_t offset) {
  return {whole.live + offset,
          whole.saved + offset,
          whole.start + offset,
          whole.expected + offset,
          std::min(kSpanBytes, whole.bytes - offset),
          whole.element};
}

}  // namespace

Verifier::Verifier(PausedLaunch& launch, double tolerance) : launch_(launch), tolerance_(tolerance) {
  for (const Region& region : launch.regions()) {
    areas_.push_back({region, {.live = region.address, .bytes = region.bytes, .element = region.element}});
  }
  all_ = select([](const Area&) { return true; });
  saved_ = give_copies(all_, &Span::saved);
  for (Area& area : areas_) area.span.start = area.span.expected = area.span.saved;
  run_pass(Pass::kSave, all_);

  const Selection guards = select([](const Area& area) { return is_guard(area.region); });
  guards_ = give_copies(guards, &Span::start);
  run_pass(Pass::kFillGuard, guards);
  record();

  suspects_ = select([](const Area& area) {
    const bool output = area.region.role == Region::Role::kOutput || (area.changed > 0 && !is_guard(area.region));
    return output && area.changed < elements_in(area.region);
  });
  suspects_.resize(std::min(suspects_.size(), kMostSuspects));
}

Verdict Verifier::try_poison(size_t suspect) {
  Area& area = *suspects_.at(suspect);
  area.poison = give_copies({&area}, &Span::start);
  run_pass(Pass::kPoison, {&area});
  if (const Verdict verdict = replay(launch_.shape()).verdict; verdict != Verdict::kSame) return verdict;

  const std::vector<Differences> found = run_pass(Pass::kCompare, all_, tolerance_);
  const auto unaffected = [&](const Differences& differences) {
    const bool own = &differences - found.data() == &area - areas_.data();
    return differences.extra + differences.wrong == 0 && differences.poisoned < (own ? elements_in(area.region) : 1);
  };
  if (std::ranges::all_of(found, unaffected)) {
    record();
    return Verdict::kSame;
  }
  area.span.start = area.span.saved;
  area.poison.reset();
  return Verdict::kDiffers;
}

bool Verifier::sees_output() const { return !outputs_.empty(); }

Trial Verifier::verify(const Shape& shape) {
  Trial trial = replay(shape);
  if (trial.verdict != Verdict::kSame) return trial;

  bool differs = false, overruns = false;
  const std::vector<Differences> found = run_pass(Pass::kCompare, all_, tolerance_);
  for (size_t index = 0; index < found.size(); ++index) {
    const auto [poisoned, extra, wrong] = found[index];
    const Area& area = areas_[index];
    if (is_guard(area.region)) overruns |= extra > 0;
    differs |= poisoned + wrong > 0 || (extra > 0 && area.changed == 0);
    trial.extra_elements += extra;
  }
  if (overruns) {
    trial.verdict = Verdict::kOutOfBounds;
  } else if (differs) {
    trial.verdict = Verdict::kDiffers;
  } else if (trial.extra_elements > 0) {
    trial.verdict = Verdict::kWritesMore;
  }
  return trial;
}

// Only verified shapes are timed, so between them only the outputs need a reset, and the inputs stay in the cache.
Trial Verifier::time(const Shape& shape, bool cold_cache) {
  if (!only_outputs_changed_) {
    const Trial warm_up = replay(shape);
    if (warm_up.verdict != Verdict::kSame) return warm_up;
    only_outputs_changed_ = true;
  }
  run_pass(Pass::kReset, outputs_);
  if (cold_cache) launch_.flush_cache();
  return launch_.run(shape);
}

void Verifier::restore() { run_pass(Pass::kRestore, all_); }

Verifier::Selection Verifier::select(bool (*wanted)(const Area&)) {
  Selection selection;
  for (Area& area : areas_) {
    if (wanted(area)) selection.push_back(&area);
  }
  return selection;
}

Buffer Verifier::give_copies(const Selection& areas, char* Span::*copy) {
  uint64_t bytes = 0;
  for (const Area* area : areas) bytes += aligned(area->span.bytes);
  Buffer buffer = bytes == 0 ? nullptr : launch_.allocate(bytes);
  char* next = buffer.get();
  for (Area* area : areas) {
    area->span.*copy = next;
    next += aligned(area->span.bytes);
  }
  return buffer;
}

std::vector<Verifier::Differences> Verifier::run_pass(Pass pass, const Selection& areas, double tolerance) {
  std::vector<Span> spans;
  std::vector<size_t> owners;
  for (size_t owner = 0; owner < areas.size(); ++owner) {
    for (uint64_t offset = 0; offset < areas[owner]->span.bytes; offset += kSpanBytes) {
      spans.push_back(slice(areas[owner]->span, offset));
      owners.push_back(owner);
    }
  }
  std::vector<Differences> found(areas.size());
  if (spans.empty()) return found;
  const std::vector<Tally> tallies = launch_.run_pass(pass, spans, tolerance);
  for (size_t index = 0; index < tallies.size(); ++index) {
    found[owners[index]].poisoned += tallies[index].poisoned;
    found[owners[index]].extra += tallies[index].extra;
    found[owners[index]].wrong += tallies[index].wrong;
  }
  return found;
}

Trial Verifier::replay(const Shape& shape) {
  only_outputs_changed_ = false;
  run_pass(Pass::kReset, all_);
  return launch_.run(shape);
}

// Only what the original shape changes needs a copy of its own for the expected result.
void Verifier::record() {
  for (Area& area : areas_) area.span.expected = area.span.start;
  expected_.reset();
  if (replay(launch_.shape()).verdict != Verdict::kSame) {
    throw Obstacle("it faults when it is replayed. `warpwise run` can look for an access out of bounds");
  }
  const std::vector<Differences> found = run_pass(Pass::kCompare, all_);
  for (size_t index = 0; index < found.size(); ++index) areas_[index].changed = found[index].extra;
  outputs_ = select([](const Area& area) { return area.changed > 0; });
  expected_ = give_copies(outputs_, &Span::expected);
  run_pass(Pass::kRecord, outputs_);
}

}  // namespace warpwise::gpu
