// Catches the host's own accesses to the device's address range.
#pragma once

#include <cstdint>

namespace warpwise::checks::host {

class TrapHandler {
 public:
  enum class Resume : uint8_t {
    kCrash,  // As the program would without warpwise.
    kRetry,
    kStep,  // Run the one instruction, then call after_step.
  };

  virtual ~TrapHandler() = default;
  // Called inside the signal handler, on the thread that made the access.
  virtual Resume on_access(uint64_t address, bool writes) = 0;
  virtual void after_step(uint64_t address) = 0;
};

// Puts `handler` ahead of whatever handles SIGSEGV now, which still gets every other fault. Call it again whenever the
// program may have installed a handler of its own. The handler must live as long as the process.
void catch_traps(TrapHandler& handler);

}  // namespace warpwise::checks::host
