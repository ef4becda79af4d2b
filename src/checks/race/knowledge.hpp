// A vector clock over millions of threads: an immutable map from keys to times, in a Patricia trie.
//
// Clocks that were handed from one thread to another share nearly all of their nodes, so a join costs in proportion to
// where they differ, and a chain of n blocks takes n log n, not n squared.
#pragma once

#include <cstdint>
#include <memory>

namespace warpwise::checks {

class Knowledge {
 public:
  Knowledge() = default;
  Knowledge(uint64_t key, uint32_t time);

  bool empty() const { return root_ == nullptr; }
  // 0 for a key that it lacks.
  uint32_t time_of(uint64_t key) const;
  // Takes the later time for each key.
  void join(const Knowledge& other);

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
};

}  // namespace warpwise::checks
