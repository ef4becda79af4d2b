// The child stays in our process group, so that it can read the terminal. To find its descendants all the same, we
// become their reaper: each orphan turns into our child, and killing our children until there are none ends them all.
#include "cli/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "cli/error.hpp"
#include "cli/values.hpp"
#include "report/sources.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;

// One request can come as two signals: `timeout` sends one to us and then one to our group.
constexpr std::chrono::milliseconds kSameRequest{200};

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // As under nohup.
  }
  return signals;
}

// Runs in the child. Returns only if the program cannot be started.
void become(const Invocation& invocation, const sigset_t& mask) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  if (invocation.input) dup2(*invocation.input, STDIN_FILENO);
  if (invocation.output) dup2(*invocation.output, STDOUT_FILENO);
  if (invocation.errors) dup2(*invocation.errors, STDERR_FILENO);
  for (const auto& [name, value] : invocation.environment) setenv(name.c_str(), value.c_str(), 1);

  std::vector<char*> arguments;
  arguments.reserve(invocation.arguments.size() + 1);
  for (const std::string& argument : invocation.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execv(invocation.program.c_str(), arguments.data());
}

void kill_children() {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator("/proc", error)) {
    // The line reads "ID (NAME) STATE PARENT ...", and the name may hold anything.
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line, '\0');
    pid_t id = 0, parent = 0;
    char state = 0;
    std::istringstream(line) >> id;
    std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
    if (id > 0 && parent == getpid()) kill(id, SIGKILL);
  }
}

}  // namespace

Process::Process(const Invocation& invocation) {
  std::array<int, 2> failure_pipe{};  // Closed by a successful exec; otherwise it carries errno.
  if (pipe2(failure_pipe.data(), O_CLOEXEC) != 0)
    throw Error(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = watched_signals();
  sigprocmask(SIG_BLOCK, &signals, &old_mask_);

  id_ = fork();
  if (id_ == 0) {
    become(invocation, old_mask_);
    const int reason = errno;
    _exit(write(failure_pipe[1], &reason, sizeof reason) > 0 ? kCannotDoJob : EXIT_FAILURE);
  }
  int reason = errno;
  close(failure_pipe[1]);
  const bool failed = id_ < 0 || read(failure_pipe[0], &reason, sizeof reason) > 0;
  close(failure_pipe[0]);
  if (failed) {
    if (id_ > 0) waitpid(id_, nullptr, 0);
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
    throw Error(fmt::format("cannot start {}: {}", invocation.program.string(), std::strerror(reason)));
  }
}

Process::~Process() {
  kill_all();
  // A signal that is still pending would end us before the report is out.
  const sigset_t signals = watched_signals();
  for (const timespec no_wait{}; interruption_ != 0 && sigtimedwait(&signals, nullptr, &no_wait) > 0;) continue;
  sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
}

// Collects every child that has ended, waiting for the first unless `flags` says otherwise. Returns whether any is
// left.
bool Process::reap(int flags) {
  int status = 0;
  pid_t ended = 0;
  for (; (ended = waitpid(-1, &status, flags)) > 0; flags = WNOHANG) {
    if (ended != id_) continue;
    if (WIFSIGNALED(status)) fatal_signal_ = WTERMSIG(status);
    status_ = fatal_signal_ ? kSignalled + fatal_signal_ : WEXITSTATUS(status);
  }
  return ended == 0;
}

std::optional<int> Process::wait_for(std::chrono::milliseconds patience) {
  if (status_) patience = {};
  const sigset_t signals = watched_signals();
  const timespec timeout{patience.count() / 1000, patience.count() % 1000 * 1'000'000};
  siginfo_t origin{};
  if (const int signal = sigtimedwait(&signals, &origin, &timeout); signal > 0 && signal != SIGCHLD) {
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(interruption_, signal) == 0) interrupted_at_ = now;
    interrupted_again_ = now - interrupted_at_ > kSameRequest;
    if (origin.si_code != SI_KERNEL && !status_) kill(id_, signal);  // The terminal has already told the whole group.
  }
  reap(WNOHANG);
  return status_;
}

int Process::kill_all() {
  for (bool left = reap(WNOHANG); left; left = reap(0)) kill_children();
  return status_.value_or(kSignalled + SIGKILL);
}

Captured capture(Invocation invocation) {
  const int file = memfd_create("output", MFD_CLOEXEC);
  invocation.output = invocation.errors = file;
  Process process(invocation);
  std::optional<int> status;
  while (!status && !process.interruption()) status = process.wait_for(std::chrono::hours(1));
  Captured captured{status.value_or(0), report::read_file(fmt::format("/proc/self/fd/{}", file))};
  close(file);
  if (process.interruption()) throw Interrupted{process.interruption()};
  return captured;
}

std::optional<fs::path> find_on_path(const std::string& name) {
  for (const std::string& folder : split(environment_value("PATH"), ':')) {
    fs::path path = fs::path(folder.empty() ? "." : folder) / name;
    if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) return path;
  }
  return std::nullopt;
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace warpwise::cli
