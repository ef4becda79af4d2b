// Unwinding takes about half a microsecond a frame, which is most of a tiny launch. So each thread remembers its recent
// stacks along with the slots that held their return addresses: while every slot holds the same value, the stack is the
// same.
#include "report/host_site.hpp"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "report/source_frames.hpp"

namespace warpwise::report {
namespace {

constexpr size_t kMaxFrames = 64;  // Thrust at -O0 is about 30 deep.
constexpr size_t kRecentStacks = 16;

using Stack = std::vector<uintptr_t>;  // An address inside each frame's current instruction, innermost first.

struct Slot {
  const uintptr_t* address;
  uintptr_t value;

  __attribute__((no_sanitize("address"))) bool unchanged() const { return *address == value; }
};

struct Unwound {
  const void* frame = nullptr;
  const Stack* stack = nullptr;
  size_t depth = 0;
  std::array<Slot, kMaxFrames> slots{};

  bool unchanged() const {
    return std::all_of(slots.begin(), slots.begin() + depth, [](const Slot& slot) { return slot.unchanged(); });
  }
};

// Sites are asked for their lines until the process ends, so these are never destroyed.
const Stack* intern(Stack stack) {
  static std::mutex mutex;
  static auto& stacks = *new std::set<Stack>;
  std::scoped_lock lock(mutex);
  return &*stacks.insert(std::move(stack)).first;
}

// The frames above `frame`.
Unwound unwind(const void* frame) {
  struct Walk {
    Unwound unwound;
    Stack stack;
  } walk{.unwound{.frame = frame}};
  const auto visit = [](_Unwind_Context* context, void* argument) {
    auto& [unwound, stack] = *static_cast<Walk*>(argument);
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    const auto* slot = reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context)) - 1;
    if (address == 0 || (stack.empty() && slot < unwound.frame)) return _URC_NO_REASON;
    stack.push_back(interrupted != 0 ? address : address - 1);
    unwound.slots[unwound.depth++] = {slot, address};
    return unwound.depth < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &walk);
  walk.unwound.stack = intern(std::move(walk.stack));
  return walk.unwound;
}

// nvcc gives each kernel a host function of the same name, on the kernel's own lines, that only calls the stub.
bool is_launch_stub(const SourceFrame& frame) { return frame.function.find("__device_stub_") != std::string::npos; }

bool wraps(const SourceFrame& frame, const std::string& stub) {
  const std::string name = frame.function.substr(0, frame.function.find('<'));
  return stub.find(std::to_string(name.size()) + name) != std::string::npos;
}

std::optional<Location> innermost_user_line(const Stack& stack) {
  std::string stubs;
  for (const uintptr_t address : stack) {
    for (const SourceFrame& frame : source_frames(address)) {
      if (is_launch_stub(frame)) {
        stubs += frame.function;
      } else if (wraps(frame, stubs)) {
        stubs.clear();
      } else if (frame.location.line != 0 && !is_library_file(frame.location.file)) {
        return frame.location;
      }
    }
  }
  return std::nullopt;
}

std::atomic<HostSite (*)()> other_source = nullptr;

}  // namespace

void take_host_sites_from(HostSite (*source)()) { other_source = source; }

__attribute__((noinline)) HostSite capture_host_site() {
  if (const auto source = other_source.load()) return source();
  thread_local std::array<Unwound, kRecentStacks> recent;
  thread_local size_t oldest = 0;

  const void* frame = __builtin_frame_address(0);
  auto* known =
      std::ranges::find_if(recent, [&](const Unwound& seen) { return seen.frame == frame && seen.unchanged(); });
  if (known == recent.end()) {
    known = &recent[oldest++ % kRecentStacks];
    *known = unwind(frame);
  }
  return [stack = known->stack] { return innermost_user_line(*stack); };
}

}  // namespace warpwise::report
