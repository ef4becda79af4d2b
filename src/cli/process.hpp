// Starts another program, never through a shell, and leaves none of its processes behind.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpwise::cli {

struct Invocation {
  std::filesystem::path program;
  std::vector<std::string> arguments;              // Starting with the name that the program sees as its own.
  std::map<std::string, std::string> environment;  // Added to ours.
  std::optional<int> input, output, errors;        // Descriptors for its standard streams; ours by default.
};

// While one exists, SIGINT, SIGTERM and SIGHUP are passed to it and do not end warpwise. At most one exists at a time.
class Process {
 public:
  explicit Process(const Invocation& invocation);  // Throws Error.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // The exit status, 128 + N after signal N; nothing if the process is still running after `patience` or a signal.
  std::optional<int> wait_for(std::chrono::milliseconds patience);

  int interruption() const { return interruption_; }  // The last signal that asked warpwise to end, or 0.
  bool is_interrupted_again() const { return interrupted_again_; }
  int fatal_signal() const { return fatal_signal_; }  // The signal that ended the process, or 0.

  // Kills the process and all that it started, and returns its exit status.
  int kill_all();

 private:
  bool reap(int flags);

  pid_t id_ = 0;
  sigset_t old_mask_{};
  std::optional<int> status_;
  int interruption_ = 0;
  std::chrono::steady_clock::time_point interrupted_at_;
  bool interrupted_again_ = false;
  int fatal_signal_ = 0;
};

struct Captured {
  int status = 0;
  std::string output;  // Standard output and standard error together.
};

// Runs a tool to its end. Throws Error if it cannot start, or Interrupted.
Captured capture(Invocation invocation);

// The executable of this name in a folder of PATH.
std::optional<std::filesystem::path> find_on_path(const std::string& name);

// The value of an environment variable, or "".
std::string environment_value(const char* name);

}  // namespace warpwise::cli
