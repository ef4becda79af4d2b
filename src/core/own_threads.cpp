#include "core/own_threads.hpp"

#include <sys/syscall.h>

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

bool may_another_thread_act(const std::set<pid_t>& waiting, const std::mutex& our_lock) {
  std::error_code unreadable;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", unreadable)) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name == engine::kThreadName || waiting.contains(std::stoi(task.path().filename()))) continue;
    long call = -1;
    uintptr_t address = 0, operation = 0, value = 0, time_limit = 0;
    std::ifstream(task.path() / "syscall") >> call >> std::hex >> address >> operation >> value >> time_limit;
    if (call != SYS_futex || time_limit != 0 || address == reinterpret_cast<uintptr_t>(&our_lock)) return true;
  }
  return false;
}

}  // namespace warpwise::core
