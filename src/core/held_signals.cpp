#include "core/held_signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

namespace warpwise::core {
namespace {

std::atomic<int> held_signal = 0;
std::atomic<pid_t> holding_process = 0;

void die_of(int number) {
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
}

// A forked child inherits the handler but no launch.
void hold_signal(int number) {
  if (getpid() != holding_process) die_of(number);
  held_signal = number;
}

void replace_handlers(sighandler_t from, sighandler_t to) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == from) std::signal(number, to);
  }
}

}  // namespace

bool HeldSignals::poll() {
  holding_ = true;
  holding_process = getpid();
  replace_handlers(SIG_DFL, hold_signal);  // Each time, since another launch may have ended meanwhile.
  return held_signal != 0;
}

void HeldSignals::release() {
  if (!std::exchange(holding_, false)) return;
  replace_handlers(hold_signal, SIG_DFL);
  if (held_signal != 0) die_of(held_signal);
}

}  // namespace warpwise::core
