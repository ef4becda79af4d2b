#include "core/own_threads.hpp"

#include <filesystem>
#include <fstream>

#include "engine/execute/workers.hpp"

namespace warpwise::core {

std::thread start_thread(std::function<void()> body) {
  return std::thread([body = std::move(body)] {
    engine::become_own_thread();
    body();
  });
}

unsigned count_program_threads() {
  unsigned count = 0;
  std::error_code unreadable;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", unreadable)) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    count += name != engine::kThreadName ? 1 : 0;
  }
  return count;
}

}  // namespace warpwise::core
