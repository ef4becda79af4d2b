#include "checks/host/traps.hpp"

#include <ucontext.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "engine/memory/memory.hpp"

namespace warpwise::checks::host {
namespace {

// In the error code of a page fault, and in the flags register.
constexpr greg_t kWriteFault = 2, kTrapFlag = 0x100;
bool was_write(const ucontext_t& context) { return (context.uc_mcontext.gregs[REG_ERR] & kWriteFault) != 0; }
void set_stepping(ucontext_t& context, bool on) {
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = on ? flags | kTrapFlag : flags & ~kTrapFlag;
}

using Action = void (*)(int, siginfo_t*, void*);

TrapHandler* trap_handler = nullptr;
struct sigaction displaced_fault {
}, displaced_trap{};

// One instruction can trap several times: it has up to two operands in memory, and each can cross a page.
struct Stepping {
  std::array<uint64_t, 4> addresses{};
  size_t count = 0;
};
thread_local Stepping stepping;

void pass_on(const struct sigaction& displaced, int number, siginfo_t* info, void* context) {
  if ((displaced.sa_flags & SA_SIGINFO) != 0) return displaced.sa_sigaction(number, info, context);
  if (displaced.sa_handler != SIG_DFL && displaced.sa_handler != SIG_IGN) return displaced.sa_handler(number);
  signal(number, SIG_DFL);
  raise(number);
}

void install(int number, Action action, struct sigaction& displaced) {
  struct sigaction ours {
  }, before{};
  ours.sa_sigaction = action;
  ours.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(number, &ours, &before);
  if (before.sa_sigaction != action) displaced = before;
}

void on_step(int number, siginfo_t* info, void* context) {
  if (stepping.count == 0) return pass_on(displaced_trap, number, info, context);
  set_stepping(*static_cast<ucontext_t*>(context), false);
  while (stepping.count > 0) trap_handler->after_step(stepping.addresses[--stepping.count]);
}

void on_fault(int number, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<uint64_t>(info->si_addr);
  if (!engine::Memory::in_arena(address)) return pass_on(displaced_fault, number, info, context);
  auto& registers = *static_cast<ucontext_t*>(context);
  const int program_errno = errno;
  const TrapHandler::Resume resume = trap_handler->on_access(address, was_write(registers));
  if (resume == TrapHandler::Resume::kCrash) return pass_on(displaced_fault, number, info, context);
  if (resume == TrapHandler::Resume::kStep && stepping.count < stepping.addresses.size()) {
    install(SIGTRAP, on_step, displaced_trap);
    stepping.addresses[stepping.count++] = address;
    set_stepping(registers, true);
  }
  errno = program_errno;
}

}  // namespace

void catch_traps(TrapHandler& handler) {
  trap_handler = &handler;
  install(SIGSEGV, on_fault, displaced_fault);
}

}  // namespace warpwise::checks::host
