#include "waiting.h"
#include <signal.h>
#include <stddef.h>
#include <sys/select.h>

static volatile sig_atomic_t is_told_to_kill;

static void wake(int signal) {
  if (signal == SIGNAL_KILL_GROUP) is_told_to_kill = true;
}

bool waiting_was_told_to_kill(void) {
  bool was_told = is_told_to_kill;
  is_told_to_kill = false;
  return was_told;
}

void waiting_set_up(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  // An ignored signal would stay ignored in every command.
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake}, NULL);
  sigaction(SIGNAL_KILL_GROUP, &(struct sigaction){.sa_handler = wake}, NULL);
}

int wait_for(int first, int second, int writable, int milliseconds) {
  fd_set reads, writes;
  FD_ZERO(&reads);
  FD_ZERO(&writes);
  if (first >= 0) FD_SET(first, &reads);
  if (second >= 0) FD_SET(second, &reads);
  if (writable >= 0) FD_SET(writable, &writes);
  int highest = first > second ? first : second;
  if (writable > highest) highest = writable;

  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGCHLD);
  sigdelset(&blocked, SIGNAL_KILL_GROUP);
  struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
  if (pselect(highest + 1, &reads, &writes, NULL, milliseconds < 0 ? NULL : &limit, &blocked) <= 0)
    return 0;
  return (first >= 0 && FD_ISSET(first, &reads) ? FIRST_IS_READABLE : 0) |
         (second >= 0 && FD_ISSET(second, &reads) ? SECOND_IS_READABLE : 0);
}
