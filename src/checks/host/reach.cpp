#include "checks/host/reach.hpp"

#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"

namespace warpwise::checks::host {
namespace {

using Obstacle = Reach::Obstacle;

// What follows the name of the memory, and the help.
std::pair<std::string, std::string> explain(const Reach& reach, int device) {
  const std::string elsewhere = fmt::format("on device {}, but runs on device {}", reach.owner, device);
  switch (reach.obstacle) {
    case Obstacle::kNoPeerAccess:
      return {elsewhere, fmt::format("call cudaSetDevice({0}) before the launch, or cudaDeviceEnablePeerAccess({0}, 0) "
                                     "while device {1} is current",
                                     reach.owner, device)};
    case Obstacle::kNoPoolAccess:
      return {elsewhere,
              fmt::format("peer access does not cover pools: call cudaMemPoolSetAccess for device {}", device)};
    case Obstacle::kUnmapped:
      return {"where nothing is mapped", "reserved addresses have no memory until cuMemMap gives them some"};
    case Obstacle::kReadOnly:
      return {fmt::format("that device {} may only read", device),
              "pass CU_MEM_ACCESS_FLAGS_PROT_READWRITE to cuMemSetAccess"};
    default:
      return {fmt::format("to which device {} has no access", device), "call cuMemSetAccess after each cuMemMap"};
  }
}

}  // namespace

class ReachObserver::Watcher final : public engine::BlockObserver {
 public:
  explicit Watcher(ReachObserver& owner) : owner_(owner) {}
  ~Watcher() override {
    for (const auto& [serial, trespass] : found_) keep_earliest(owner_.first_, trespass);
  }

  uint32_t begin_block(uint64_t block) override {
    block_ = block;
    return engine::kGlobalEvents;
  }

  void before_access(const engine::Access& access) override {
    if (access.allocation == nullptr) return;
    const uint64_t first = access.allocation->address + access.base;
    if (known_.obstacle == Obstacle::kNone && known_.begin <= first && first + access.span <= known_.end) return;
    const bool writes = access.kind != engine::AccessKind::kLoad;
    for (const unsigned lane : engine::EachLane(access.lanes)) {
      const uint64_t address = first + access.offsets[lane];
      if (address < known_.begin || address >= known_.end) known_ = owner_.map_(*access.allocation, address);
      if (known_.obstacle == Obstacle::kNone || (known_.obstacle == Obstacle::kReadOnly && !writes)) continue;
      return keep_earliest(found_, {block_, access.warp * engine::kLanes + lane, access.blamed, access.allocation,
                                    address - access.allocation->address, writes, known_});
    }
  }

 private:
  ReachObserver& owner_;
  uint64_t block_ = 0;
  Reach known_;
  Trespasses found_;
};

void ReachObserver::keep_earliest(Trespasses& kept, const Trespass& trespass) {
  Trespass& known = kept.try_emplace(trespass.allocation->serial, trespass).first->second;
  if (std::pair(trespass.block, trespass.thread) < std::pair(known.block, known.thread)) known = trespass;
}

std::unique_ptr<engine::BlockObserver> ReachObserver::watch(const engine::Launch& /*launch*/) {
  return std::make_unique<Watcher>(*this);
}

// One finding for each cause, since a launch on the wrong device trespasses on all of its buffers.
void ReachObserver::finish(const engine::Launch& launch) {
  std::map<std::pair<Obstacle, int>, const Trespass*> causes;
  for (const auto& [serial, trespass] : first_)
    causes.try_emplace({trespass.reach.obstacle, trespass.reach.owner}, &trespass);
  for (const auto& [cause, trespass] : causes) {
    const auto [what, help] = explain(trespass->reach, device_);
    report::Finding finding{.kind = cause.first == Obstacle::kUnmapped ? report::Kind::kOutOfBounds
                                                                       : report::Kind::kApiMisuse};
    finding.message = fmt::format("the kernel {} at offset {} of {} {}", trespass->writes ? "writes" : "reads",
                                  trespass->offset, describe(*trespass->allocation), what);
    finding.kernel = launch.kernel().name;
    if (auto line = engine::innermost_line(launch, *trespass->site)) finding.locations.push_back(std::move(*line));
    finding.threads = engine::describe_thread(launch, trespass->block, trespass->thread);
    add_note(finding, "launched at", launch.config().site);
    add_note(finding, "allocated at", trespass->allocation->allocated_at);
    finding.help = help;
    sink_.add(std::move(finding));
  }
}

}  // namespace warpwise::checks::host
