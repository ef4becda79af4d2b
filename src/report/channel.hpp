// The channel between the warpwise command and every CUDA process that the program starts.
//
// It is one file in memory, named by an environment variable. The file opens with a few shared flags and the settings.
// Processes append messages, each with a single write, so a message is whole or absent whatever crashes, and a writer
// never waits for the reader.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "report/messages.hpp"

namespace warpwise::report {

inline constexpr const char* kChannelVariable = "WARPWISE_CHANNEL";

struct ChannelControl;

// The program's end. Every method may be called from any thread.
class ChannelWriter final : public Sink {
 public:
  // The channel that the environment names, or null when no warpwise command started this process.
  static std::unique_ptr<ChannelWriter> from_environment();

  explicit ChannelWriter(const std::string& path);  // Throws std::system_error.
  ~ChannelWriter() override;
  ChannelWriter(const ChannelWriter&) = delete;
  ChannelWriter& operator=(const ChannelWriter&) = delete;

  const Settings& settings() const { return settings_; }

  // After a Failure the process should end with _exit(125).
  void send(const Message& message);
  void add(Finding finding) override { send(std::move(finding)); }

  // Becomes true when --timeout expires. A running launch should then stop, send a Stall and end the process with
  // _exit(124). Whatever still runs a moment later is killed.
  const std::atomic<bool>& stop_requested() const;

  // Under Settings::stop_in_gdb, raises SIGTRAP once the first error that is not suppressed has been sent. Call it on
  // the program's own thread at the end of each API call, so that gdb shows the stack of the launch.
  void break_after_error();

 private:
  // The descriptor, which is opened again if the program has closed it. Its number may be another file's by now.
  int file();

  const std::string path_;
  std::atomic<int> file_;
  const std::pair<uint64_t, uint64_t> identity_;  // Its device and inode.
  ChannelControl* control_;
  Settings settings_;
  std::atomic<bool> error_sent_ = false;
};

// The command's end.
class ChannelReader {
 public:
  explicit ChannelReader(const Settings& settings);  // Throws std::system_error.
  ~ChannelReader();
  ChannelReader(const ChannelReader&) = delete;
  ChannelReader& operator=(const ChannelReader&) = delete;

  std::string path() const;  // The value for kChannelVariable.

  // Hands over the messages that have arrived since the last call, in order. Never waits.
  void drain(const std::function<void(Message)>& receive);

  uint32_t writers() const;  // How many processes have opened the channel so far.
  void request_stop();
  void request_break();

 private:
  int file_;
  ChannelControl* control_;
  uint64_t offset_;
};

}  // namespace warpwise::report
