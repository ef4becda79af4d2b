#include "checks/race/knowledge.hpp"

#include <bit>

namespace warpwise::checks {

// A leaf has no `bit`, and its prefix is its key. The keys under a branch agree with its prefix above its bit.
struct Knowledge::Node {
  uint64_t prefix = 0, bit = 0;
  uint32_t time = 0;
  std::shared_ptr<const Node> children[2];
};

namespace {

using Node = Knowledge::Node;
using Tree = std::shared_ptr<const Node>;

uint64_t above(uint64_t key, uint64_t bit) { return bit == 0 ? key : key & ~(2 * bit - 1); }

// Returns one of its arguments wherever that is the answer, which is what keeps nodes shared.
Tree merge(const Tree& a, const Tree& b) {
  if (a == b || !b) return a;
  if (!a) return b;
  if (a->bit < b->bit) return merge(b, a);
  if (above(b->prefix, a->bit) != a->prefix) {
    const uint64_t bit = std::bit_floor(a->prefix ^ b->prefix);
    const bool a_first = (a->prefix & bit) == 0;
    return std::make_shared<Node>(Node{above(a->prefix, bit), bit, 0, {a_first ? a : b, a_first ? b : a}});
  }
  if (a->bit == 0) return a->time >= b->time ? a : b;
  Tree children[2];
  for (int side = 0; side < 2; ++side) {
    const bool b_goes_here = ((b->prefix & a->bit) != 0) == (side == 1);
    children[side] = a->bit == b->bit ? merge(a->children[side], b->children[side])
                     : b_goes_here    ? merge(a->children[side], b)
                                      : a->children[side];
  }
  for (const Tree* same : {&a, &b}) {
    if (children[0] == (*same)->children[0] && children[1] == (*same)->children[1]) return *same;
  }
  return std::make_shared<Node>(Node{a->prefix, a->bit, 0, {std::move(children[0]), std::move(children[1])}});
}

}  // namespace

Knowledge::Knowledge(uint64_t key, uint32_t time) : root_(std::make_shared<Node>(Node{key, 0, time, {}})) {}

uint32_t Knowledge::time_of(uint64_t key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->children[(key & node->bit) != 0 ? 1 : 0].get();
  return node != nullptr && node->prefix == key ? node->time : 0;
}

void Knowledge::join(const Knowledge& other) {
  if (other.root_ && other.root_ != root_) root_ = merge(root_, other.root_);
}

}  // namespace warpwise::checks
