// The threads that help the launching thread to run blocks. They are created when first needed.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpwise::engine {

inline constexpr const char* kThreadName = "warpwise-engine";

// Gives the calling thread that name, and leaves the program's signals to the program's threads.
void become_own_thread();

class Workers {
 public:
  ~Workers();

  // Has `count` threads each call `job` once.
  void start(unsigned count, std::function<void()> job);
  // Waits for the calls that have begun, and cancels the rest.
  void finish();

 private:
  void take_jobs();

  std::mutex mutex_;
  std::condition_variable wake_, done_;
  std::function<void()> job_;
  unsigned unclaimed_ = 0, running_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace warpwise::engine
