// Rebuilds the chains of inlined calls from one function's .loc directives.
//
// `inlined_at` names only the next call up, by its position. nvcc spells a chain out from the top when it is new, but
// repeats only its last link when the code comes back to it, as in an unrolled loop. If several chains pass through
// that position, the text does not say which is meant, and we take the one that best follows the code before.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ptx/module.hpp"

namespace warpwise::ptx {

// File, line and column.
using Position = std::array<uint32_t, 3>;

class InliningChains {
 public:
  explicit InliningChains(std::vector<SourceLine>& lines) : lines_(lines) {}

  // Records a .loc and returns its index in the lines.
  int32_t add(Position position, std::optional<Position> inlined_at);

 private:
  int32_t choose_caller(Position position, Position inlined_at);
  int32_t common_call(int32_t a, int32_t b) const;
  int32_t find(Position position, int32_t caller) const;
  int32_t intern(Position position, int32_t caller);

  std::vector<SourceLine>& lines_;
  std::map<std::array<uint32_t, 3>, int32_t> index_;  // By file, line and caller.
  std::map<Position, std::vector<int32_t>> recent_;   // The chains that end at a position, the latest last.
  Position previous_position_{};
  int32_t previous_ = -1;
};

}  // namespace warpwise::ptx
