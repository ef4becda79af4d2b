// warpwise's own threads among the program's.
#pragma once

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <set>
#include <thread>

namespace warpwise::core {

// The thread takes none of the program's signals.
std::thread start_thread(std::function<void()> body);

// Whether a thread of the program, other than those in `waiting`, may yet do something. One that sleeps on a futex with
// no time limit cannot until another wakes it, unless that futex is `our_lock`.
bool may_another_thread_act(const std::set<pid_t>& waiting, const std::mutex& our_lock);

}  // namespace warpwise::core
