// How a front takes part in every call, when the program is a script: its lines are not in any debug information, and
// its findings need other words.
#pragma once

#include "core/call.hpp"

namespace warpwise::front {

class Interpreter {
 public:
  virtual ~Interpreter() = default;

  // Around each call of any front, without the process's lock.
  virtual void enter(std::string_view call) = 0;
  virtual void leave() = 0;
  // At the start of each call, under the lock.
  virtual void prepare(core::Process& process) = 0;
  // The calling thread's line in the script.
  virtual report::HostSite site() = 0;
  // Rewrites a message on its way to the command, and returns whether it is to be sent at all.
  virtual bool translate(report::Message& message) = 0;
};

// It must last as long as the process.
void attach(Interpreter& interpreter);
Interpreter* interpreter();  // Null if there is none.

// Tells the interpreter, if there is one, that a call is under way for as long as this exists.
class InterpretedCall {
 public:
  explicit InterpretedCall(std::string_view name) {
    if (entered_ != nullptr) entered_->enter(name);
  }
  ~InterpretedCall() {
    if (entered_ != nullptr) entered_->leave();
  }
  InterpretedCall(const InterpretedCall&) = delete;
  InterpretedCall& operator=(const InterpretedCall&) = delete;

 private:
  Interpreter* entered_ = interpreter();
};

}  // namespace warpwise::front
