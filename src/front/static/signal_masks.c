// Page guards work by SIGSEGV and SIGTRAP, and a thread that causes either while it has it blocked is killed. So these
// stand in front of libc's functions and keep the two out of every mask. A program loses nothing by that, since
// blocking them never kept a fault away.
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>

static void spare_traps(sigset_t* signals) {
  sigdelset(signals, SIGSEGV);
  sigdelset(signals, SIGTRAP);
}

static int change_mask(__typeof__(sigprocmask)* original, int how, const sigset_t* signals, sigset_t* old) {
  if (signals == NULL || how == SIG_UNBLOCK) return original(how, signals, old);
  sigset_t spared = *signals;
  spare_traps(&spared);
  return original(how, &spared, old);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
__attribute__((visibility("default"))) int sigprocmask(int how, const sigset_t* signals, sigset_t* old) {
  static __typeof__(sigprocmask)* original;
  if (original == NULL) original = dlsym(RTLD_NEXT, "sigprocmask");
  return change_mask(original, how, signals, old);
}

__attribute__((visibility("default"))) int pthread_sigmask(int how, const sigset_t* signals, sigset_t* old) {
  static __typeof__(pthread_sigmask)* original;
  if (original == NULL) original = dlsym(RTLD_NEXT, "pthread_sigmask");
  return change_mask(original, how, signals, old);
}

__attribute__((visibility("default"))) int sigaction(int number, const struct sigaction* action,
                                                     struct sigaction* old) {
  static __typeof__(sigaction)* original;
  if (original == NULL) original = dlsym(RTLD_NEXT, "sigaction");
  if (action == NULL) return original(number, action, old);
  struct sigaction spared = *action;
  spare_traps(&spared.sa_mask);
  return original(number, &spared, old);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// A mask is inherited. This also looks the functions up before a signal handler can need them.
__attribute__((constructor)) static void unblock_traps(void) {
  sigset_t signals;
  pthread_sigmask(SIG_BLOCK, NULL, &signals);
  sigprocmask(SIG_SETMASK, &signals, NULL);
}
