// A process with two devices, driven through the core alone.
#pragma once

#include <gtest/gtest.h>

#include "core/graph.hpp"
#include "core/launch.hpp"
#include "core/transfer.hpp"

namespace warpwise::core {

class KeepingReporter final : public Reporter {
 public:
  const report::Settings& settings() const override { return chosen; }
  bool stop_requested() const override { return false; }
  void send(const report::Message& message) override {
    const auto* finding = std::get_if<report::Finding>(&message);
    if (finding != nullptr && finding->severity != report::Severity::kNote) alarms.push_back(finding->kind);
    if (const auto* launch = std::get_if<report::LaunchRecord>(&message)) launches.push_back(*launch);
    if (const auto* remark = std::get_if<report::Remark>(&message)) remarks += remark->text;
  }

  std::vector<report::Kind> alarms;
  std::vector<report::LaunchRecord> launches;
  std::string remarks;
  report::Settings chosen{.device_count = 2, .jobs = 1};

 private:
  void end(int status) override { throw std::runtime_error("the run ended with " + std::to_string(status)); }
};

using Kinds = std::vector<report::Kind>;

template <class Body>
Status status_of(Body body) {
  try {
    body();
    return Status::kSuccess;
  } catch (const ApiError& error) {
    return error.code;
  }
}

class CoreTest : public testing::Test {
 protected:
  uint64_t allocate(uint64_t size = sizeof(int)) {
    return allocate_now(call, Family::kDevice, engine::MemoryKind::kDevice, size).allocation.address;
  }
  static Fill store(uint64_t address, uint32_t value) { return {{address}, {sizeof value}, value, sizeof value}; }
  static Copy move(uint64_t to, uint64_t from) { return {{to}, {from}, {sizeof(int)}}; }
  int read(uint64_t address) {
    int value = 0;
    transfer(call, move(address_of(&value), address), std::nullopt);
    return value;
  }
  void wait(const Mark& mark) { process.scheduler.wait({&mark, 1}, device.health, {}); }

  KeepingReporter reporter;
  Process process{reporter};
  Thread thread;
  std::unique_lock<std::mutex> lock{process.lock};
  Call call{process, thread, "the call"};
  Device &device = process.devices[0], &peer = process.devices[1];
};

}  // namespace warpwise::core
