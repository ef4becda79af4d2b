#include "core/block_sample.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace warpwise::core {
namespace {

constexpr uint64_t kPilots = 4, kLeastBlocks = 12, kMostBlocks = 1 << 17;
// An instruction of a tensor core takes the engine far longer than others do.
constexpr uint64_t kMatrixWeight = 12;

std::vector<uint64_t> order_of(const device::Dim3& grid) {
  const uint64_t blocks = grid.volume(), layer = uint64_t{grid.x} * grid.y;
  std::vector<uint64_t> order;
  const auto add = [&](uint64_t block, size_t distinct_from) {
    if (block < blocks && std::count(order.begin(), order.begin() + distinct_from, block) == 0) order.push_back(block);
  };
  for (const uint64_t block : {uint64_t{0}, blocks / 2, uint64_t{1}, blocks - 1, uint64_t{grid.x} - 1, layer - grid.x,
                               blocks - layer, uint64_t{grid.x}, layer, blocks / 2 + 1})
    add(block, order.size());
  const size_t chosen = order.size();
  // Steps of the golden ratio spread any number of blocks evenly.
  auto step = static_cast<uint64_t>(0.6180339887 * static_cast<double>(blocks));
  while (std::gcd(step, blocks) != 1) ++step;
  for (uint64_t block = step; order.size() < std::min(blocks, kMostBlocks); block = (block + step) % blocks)
    add(block, chosen);
  return order;
}

uint64_t weight_of(const engine::Kernel& kernel) {
  return std::ranges::count(kernel.sites, engine::Cost::kMatrix, &engine::Site::cost) != 0 ? kMatrixWeight : 1;
}

}  // namespace

class BlockSample::Watcher final : public engine::BlockObserver {
 public:
  explicit Watcher(BlockSample& owner) : owner_(owner) {}
  ~Watcher() override {
    for (auto& [allocation, touched] : touched_) {
      Touched& all = owner_.touched_[allocation];
      all.read |= touched.read;
      all.steered_by_data |= touched.steered_by_data;
      all.written.merge(touched.written);
    }
  }

  // Where a launch runs whole, it only matters whether it wrote.
  uint32_t begin_block(uint64_t block) override {
    block_ = owner_.chooses() ? block : 0;
    last_written_ = nullptr;
    return engine::kGlobalEvents;
  }

  void end_block(std::span<const uint64_t> warp_instructions) override {
    owner_.end_block(block_, std::reduce(warp_instructions.begin(), warp_instructions.end()));
  }

  void before_access(const engine::Access& access) override {
    if (access.kind == engine::AccessKind::kLoad) {
      engine::Allocation*& known = last_read_[access.site->index % last_read_.size()];
      if (std::exchange(known, access.allocation) != access.allocation) touched_[access.allocation].read = true;
      return;
    }
    if (std::exchange(last_written_, access.allocation) != access.allocation) {
      entry_ = &touched_[access.allocation];
      span_ = &entry_->written[block_];
    }
    entry_->read |= access.kind == engine::AccessKind::kAtomic;
    entry_->steered_by_data |= access.site->steered_by_data;
    *span_ = {std::min(span_->begin, access.base), std::max(span_->end, access.base + access.span)};
  }

 private:
  BlockSample& owner_;
  uint64_t block_ = 0;
  std::map<engine::Allocation*, Touched> touched_;
  std::array<engine::Allocation*, 64> last_read_{};  // By site, roughly.
  engine::Allocation* last_written_ = nullptr;
  Touched* entry_ = nullptr;
  Span* span_ = nullptr;
};

BlockSample::BlockSample(const engine::Kernel& kernel, const device::Dim3& grid, std::optional<uint64_t> budget)
    : weight_(weight_of(kernel)), budget_(budget.value_or(0)) {
  if (budget && grid.volume() > kLeastBlocks) order_ = order_of(grid);
  limit_ = order_.size();
}

std::optional<uint64_t> BlockSample::block_at(uint64_t position) const {
  return position < limit_ ? std::optional(order_[position]) : std::nullopt;
}

std::unique_ptr<engine::BlockObserver> BlockSample::watch(const engine::Launch& /*launch*/) {
  return std::make_unique<Watcher>(*this);
}

void BlockSample::end_block(uint64_t block, uint64_t instructions) {
  work_ += instructions * weight_;
  if (!chooses() || std::count(order_.begin(), order_.begin() + kPilots, block) == 0) return;
  pilot_work_ += instructions * weight_;
  if (++pilots_done_ == kPilots)
    limit_ = std::clamp<uint64_t>(budget_ * kPilots / std::max<uint64_t>(pilot_work_, 1), kLeastBlocks, order_.size());
}

}  // namespace warpwise::core
