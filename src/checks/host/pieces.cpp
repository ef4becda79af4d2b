#include "checks/host/pieces.hpp"

#include <fmt/core.h>

#include <cstring>

#include "checks/host/pointers.hpp"
#include "engine/code/code.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::checks::host {

class Pieces::Observer final : public engine::Observer {
 public:
  struct Stray {
    uint64_t block = 0;
    uint32_t thread = 0;
    const Piece* piece = nullptr;
    uint64_t address = 0;
    uint32_t width = 0;
    bool writes = false;
    const engine::Site* blamed = nullptr;
  };
  using Strays = std::map<uint32_t, Stray>;  // The earliest of each site.

  explicit Observer(const Pieces& pieces) : pieces(pieces) {}

  static void keep_earliest(Strays& strays, uint32_t site, const Stray& stray) {
    Stray& known = strays.try_emplace(site, stray).first->second;
    if (std::pair(stray.block, stray.thread) < std::pair(known.block, known.thread)) known = stray;
  }

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override;

  void finish(const engine::Launch& launch) override {
    for (const auto& [site, stray] : strays) {
      report::Finding finding = describe(stray.piece, stray.address, stray.width, stray.writes);
      finding.message = "the kernel " + finding.message;
      finding.kernel = launch.kernel().name;
      finding.locations = engine::locate(launch, *stray.blamed);
      finding.threads = engine::describe_thread(launch, stray.block, stray.thread);
      pieces.sink_.add(std::move(finding));
    }
  }

  const Pieces& pieces;
  std::vector<uint64_t> arguments;  // By site: the one pointer into a piece that its addresses come from, or 0.
  Strays strays;

 private:
  uint64_t only_argument(const engine::Launch& launch, const engine::Pointer& pointer) const {
    uint64_t only = 0;
    for (const uint32_t offset : pointer.parameters) {
      uint64_t address = 0;
      std::memcpy(&address, &launch.config().parameters[offset], sizeof address);
      if (launch.machine().memory().find(address) == nullptr) continue;
      if (std::exchange(only, address) != 0) return 0;
    }
    return pointer.unknown || pieces.piece_at(only) == nullptr ? 0 : only;
  }
};

class Pieces::Watcher final : public engine::BlockObserver {
 public:
  explicit Watcher(Pieces::Observer& owner) : owner_(owner) {}
  ~Watcher() override {
    for (const auto& [site, stray] : strays_) Pieces::Observer::keep_earliest(owner_.strays, site, stray);
  }

  uint32_t begin_block(uint64_t block) override {
    block_ = block;
    return engine::kGlobalEvents;
  }

  void before_access(const engine::Access& access) override {
    if (access.allocation == nullptr) return;
    const Pieces& pieces = owner_.pieces;
    const uint64_t first = access.allocation->address + access.base, argument = owner_.arguments[access.site->index];
    const Piece* meant = access.allocation->contains(argument, 0) ? pieces.piece_at(argument) : nullptr;
    const Piece* likely = meant != nullptr ? meant : pieces.piece_at(first);
    if (likely != nullptr && likely->holds(first, access.span)) return;
    for (const unsigned lane : engine::EachLane(access.lanes)) {
      const uint64_t address = first + access.offsets[lane];
      const Piece* piece = pieces.piece_at(address);
      // A pointer to the end of one piece is also one to the start of the next.
      const bool allowed = meant == nullptr || piece == meant || (piece != nullptr && piece->end == argument);
      if (allowed && (piece != nullptr ? piece->holds(address, access.width) : pieces.end_of_pool(address) == 0))
        continue;
      return Pieces::Observer::keep_earliest(
          strays_, access.site->index,
          {block_, access.warp * engine::kLanes + lane, allowed ? piece : meant, address, access.width,
           access.kind != engine::AccessKind::kLoad, access.blamed});
    }
  }

 private:
  Pieces::Observer& owner_;
  uint64_t block_ = 0;
  Pieces::Observer::Strays strays_;
};

std::unique_ptr<engine::BlockObserver> Pieces::Observer::watch(const engine::Launch& launch) {
  if (arguments.empty()) {
    const engine::Code& code = *launch.kernel().code;
    arguments.resize(launch.kernel().sites.size());
    for (const engine::Node& node : code.nodes) {
      const bool accesses =
          node.role == engine::Role::kLoad || node.role == engine::Role::kStore || node.role == engine::Role::kAtomic;
      if (accesses && node.space != engine::Space::kShared && node.space != engine::Space::kLocal &&
          node.pointer < code.pointers.size())
        arguments[node.site] = only_argument(launch, code.pointers[node.pointer]);
    }
  }
  return std::make_unique<Watcher>(*this);
}

std::unique_ptr<engine::Observer> Pieces::observe() const {
  return pools_.empty() && pieces_.empty() ? nullptr : std::make_unique<Observer>(*this);
}

const Pieces::Piece* Pieces::piece_at(uint64_t address) const {
  const auto after = pieces_.upper_bound(address);
  return after != pieces_.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second : nullptr;
}

uint64_t Pieces::end_of_pool(uint64_t address) const {
  const auto after = pools_.upper_bound(address);
  return after != pools_.begin() && address < std::prev(after)->second ? std::prev(after)->second : 0;
}

void Pieces::forget(uint64_t begin, uint64_t end) {
  pools_.erase(pools_.lower_bound(begin), pools_.lower_bound(end));
  pieces_.erase(pieces_.lower_bound(begin), pieces_.lower_bound(end));
}

void Pieces::empty_pool(uint64_t address, bool stays, const report::HostSite& site) {
  const uint64_t end = std::max(address, end_of_pool(address));
  if (!stays) return forget(address, end);
  for (auto entry = pieces_.lower_bound(address); entry != pieces_.end() && entry->first < end; ++entry)
    release(entry->first, site);
}

void Pieces::add(uint64_t address, uint64_t size, report::HostSite site) {
  if (size == 0) return;
  const Piece* first = piece_at(address);
  pieces_.erase(pieces_.lower_bound(first != nullptr ? first->begin : address), pieces_.lower_bound(address + size));
  pieces_[address] = {address, address + size, std::move(site)};
}

// Outside a declared pool, the program may use the memory again without saying so.
void Pieces::release(uint64_t address, const report::HostSite& site) {
  const auto entry = pieces_.find(address);
  if (entry == pieces_.end()) return;
  if (end_of_pool(address) == 0) return void(pieces_.erase(entry));
  if (!std::exchange(entry->second.released, true)) entry->second.released_at = site;
}

// An allocator may clear or copy its whole pool.
std::optional<report::Finding> Pieces::judge(const Operand& operand) const {
  const uint64_t address = operand.place.address;
  const Piece* piece = piece_at(address);
  if (piece == nullptr || piece->holds(address, operand.span())) return std::nullopt;
  if (pools_.contains(address) && address + operand.span() >= end_of_pool(address)) return std::nullopt;
  return describe(piece, address, operand.span(), operand.written);
}

report::Finding Pieces::describe(const Piece* piece, uint64_t address, uint64_t size, bool writes) {
  report::Finding finding{.kind = report::Kind::kOutOfBounds,
                          .message = fmt::format("{} {} bytes ", writes ? "writes" : "reads", size),
                          .help = "compare the index and the count with the size that was asked of the pool"};
  if (piece == nullptr) {
    finding.message += "of a pool, outside every piece that was declared";
    return finding;
  }
  finding.message += fmt::format("at offset {} of a {}-byte piece of a pool",
                                 static_cast<int64_t>(address - piece->begin), piece->end - piece->begin);
  if (piece->released) {
    finding.kind = report::Kind::kUseAfterFree;
    finding.message += " that was given back";
    finding.help = "give the piece back after its last use";
    add_note(finding, "given back at", piece->released_at);
  }
  add_note(finding, "declared at", piece->declared_at);
  return finding;
}

}  // namespace warpwise::checks::host
