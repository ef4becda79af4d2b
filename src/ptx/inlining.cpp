#include "ptx/inlining.hpp"

#include <algorithm>
#include <tuple>

#include "ptx/error.hpp"

namespace warpwise::ptx {
namespace {

// Bounds the work for one .loc.
constexpr size_t kMaxCandidates = 32;

}  // namespace

int32_t InliningChains::add(Position position, std::optional<Position> inlined_at) {
  const int32_t line = intern(position, inlined_at ? choose_caller(position, *inlined_at) : -1);
  std::vector<int32_t>& recent = recent_[position];
  std::erase(recent, line);
  if (recent.size() == kMaxCandidates) recent.erase(recent.begin());
  recent.push_back(line);
  previous_position_ = position;
  return previous_ = line;
}

int32_t InliningChains::choose_caller(Position position, Position inlined_at) {
  const std::vector<int32_t>& candidates = recent_[inlined_at];
  if (candidates.empty()) return intern(inlined_at, -1);
  if (candidates.size() == 1 || previous_position_ == inlined_at) return candidates.back();

  // Each trip of a loop meets its lines in the order of the first trip, which is the order of their indices.
  int32_t next = -1;
  for (const int32_t candidate : candidates) {
    const int32_t line = find(position, candidate);
    if (line > previous_ && (next < 0 || line < next)) next = line;
  }
  if (next >= 0) return lines_[next].inlined_at;

  // Else the line is new, or starts another trip of the innermost loop. A .loc is written only when the location
  // changes, so one that reads like the last is of another call.
  const int32_t excluded = position == previous_position_ ? lines_[previous_].inlined_at : -1;
  const bool is_new = find(position, candidates.back()) < 0;
  return *std::ranges::min_element(candidates, {}, [&](int32_t candidate) {
    return std::tuple(candidate == excluded, -common_call(candidate, previous_), is_new ? -candidate : candidate);
  });
}

// The innermost line that two chains share, or -1. A caller's index is always below its callee's.
int32_t InliningChains::common_call(int32_t a, int32_t b) const {
  for (uint32_t steps = 0; a != b && steps < 2 * kMaxNesting; ++steps) {
    int32_t& inner = a > b ? a : b;
    inner = lines_[inner].inlined_at;
  }
  return a == b ? a : -1;
}

int32_t InliningChains::find(Position position, int32_t caller) const {
  const auto entry = index_.find({position[0], position[1], static_cast<uint32_t>(caller)});
  return entry == index_.end() ? -1 : entry->second;
}

int32_t InliningChains::intern(Position position, int32_t caller) {
  const auto [file, line, column] = position;
  const auto [entry, is_new] = index_.try_emplace({file, line, static_cast<uint32_t>(caller)}, lines_.size());
  if (is_new) lines_.push_back({file, line, caller});
  return entry->second;
}

}  // namespace warpwise::ptx
