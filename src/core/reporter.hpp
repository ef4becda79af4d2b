// Where a process gets its settings and sends what it finds.
#pragma once

#include "report/messages.hpp"

namespace warpwise::core {

inline constexpr int kTimedOut = 124, kCannotRun = 125;
inline constexpr const char* kMemoryAdvice =
    "the checks need up to nine times the memory of the data: use a smaller input, or `--checks none`";

// Every method may be called from any thread.
class Reporter : public report::Sink {
 public:
  virtual const report::Settings& settings() const = 0;
  virtual bool stop_requested() const = 0;
  virtual void send(const report::Message& message) = 0;

  bool wants(report::Kind kind) const { return settings().checks.has(kind); }
  void add(report::Finding finding) override;
  // Sends the last message and ends the run.
  [[noreturn]] void stop(const report::Message& reason, int status);
  // Stops with a failure that is located at the calling thread's line.
  [[noreturn]] void refuse(std::string message, std::string help);

  // If set, it may change each finding that is added, and drops it by returning false.
  std::function<bool(report::Finding&)> review;

 private:
  // Must not return.
  virtual void end(int status) = 0;
};

}  // namespace warpwise::core
