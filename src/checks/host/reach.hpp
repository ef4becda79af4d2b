// A kernel uses memory that exists, but that its device has not been given: another device's, or a reserved range
// that is not mapped for it.
#pragma once

#include <functional>
#include <map>

#include "engine/execute/events.hpp"

namespace warpwise::checks::host {

// A range of addresses that are all alike to the device.
struct Reach {
  enum class Obstacle : uint8_t { kNone, kNoPeerAccess, kNoPoolAccess, kUnmapped, kNoPermission, kReadOnly };

  uint64_t begin = 0, end = 0;
  Obstacle obstacle = Obstacle::kNone;
  int owner = 0;  // The device that has the memory, where access to a peer or a pool is missing.
};
using ReachMap = std::function<Reach(const engine::Allocation&, uint64_t address)>;

class ReachObserver final : public engine::Observer {
 public:
  ReachObserver(ReachMap map, int device, report::Sink& sink) : map_(std::move(map)), device_(device), sink_(sink) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override;
  void finish(const engine::Launch& launch) override;
  // Once the launch has finished. On hardware it would have ended with an illegal address.
  bool trespassed() const { return !first_.empty(); }

 private:
  class Watcher;
  struct Trespass {
    uint64_t block = 0;
    uint32_t thread = 0;
    const engine::Site* site = nullptr;
    const engine::Allocation* allocation = nullptr;
    uint64_t offset = 0;
    bool writes = false;
    Reach reach;
  };
  using Trespasses = std::map<uint64_t, Trespass>;  // The earliest in each allocation, by its serial.

  static void keep_earliest(Trespasses& kept, const Trespass& trespass);

  ReachMap map_;
  int device_;
  report::Sink& sink_;
  Trespasses first_;
};

}  // namespace warpwise::checks::host
