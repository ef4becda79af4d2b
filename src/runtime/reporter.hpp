// This process's line to the warpwise command.
#pragma once

#include <memory>

#include "report/channel.hpp"

namespace warpwise::runtime {

inline constexpr int kTimedOut = 124, kCannotRun = 125;
inline constexpr const char* kMemoryAdvice =
    "the checks need up to nine times the memory of the data: use a smaller input, or `--checks none`";

class Reporter final : public report::Sink {
 public:
  // Ends the process if no warpwise command started it.
  static Reporter& instance();

  const report::Settings& settings() const { return channel_->settings(); }
  bool wants(report::Kind kind) const { return settings().checks.has(kind); }
  bool stop_requested() const { return channel_->stop_requested(); }

  void add(report::Finding finding) override;
  void send(const report::Message& message) { channel_->send(message); }
  void break_after_error() { channel_->break_after_error(); }
  // Sends the last message and ends the process, keeping what the program has printed.
  [[noreturn]] void stop(const report::Message& reason, int status);
  // Stops with a failure that is located at the calling thread's line.
  [[noreturn]] void refuse(std::string message, std::string help);

 private:
  Reporter();

  std::unique_ptr<report::ChannelWriter> channel_;
};

}  // namespace warpwise::runtime
