#include "engine/execute/workers.hpp"

#include <csignal>

namespace warpwise::engine {

void become_own_thread() {
  pthread_setname_np(pthread_self(), kThreadName);
  sigset_t signals;
  sigfillset(&signals);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

Workers::~Workers() {
  {
    std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::start(unsigned count, std::function<void()> job) {
  {
    std::scoped_lock lock(mutex_);
    job_ = std::move(job);
    unclaimed_ = count;
    while (threads_.size() < count) threads_.emplace_back([this] { take_jobs(); });
  }
  wake_.notify_all();
}

void Workers::finish() {
  std::unique_lock lock(mutex_);
  unclaimed_ = 0;
  done_.wait(lock, [&] { return running_ == 0; });
}

void Workers::take_jobs() {
  become_own_thread();
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return closing_ || unclaimed_ > 0; });
    if (closing_) return;
    --unclaimed_;
    ++running_;
    lock.unlock();
    job_();
    lock.lock();
    if (--running_ == 0) done_.notify_all();
  }
}

}  // namespace warpwise::engine
