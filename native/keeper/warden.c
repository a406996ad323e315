#include "warden.h"
#include "events.h"
#include "passing.h"
#include "sweep.h"
#include "system.h"
#include "waiting.h"
#include "wrapped.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

void warden_give_up(int report, enum step step) {
  int cause[] = {errno, step};
  _exit(write(report, cause, sizeof cause) < 0 ? 126 : 127);
}

static _Noreturn void become_command(const struct order *order, const int *descriptors, int report) {
  bool is_terminal = order->header.value & SPAWN_TERMINAL, is_wrapped = order->header.value & SPAWN_WRAPPED;
  int count = order->header.descriptors, moved[MOST_PASSED];
  // Out of the way first, or placing one descriptor could overwrite another.
  report = fcntl(report, F_DUPFD_CLOEXEC, count);
  for (int i = 0; i < count; i++) moved[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, count);
  for (int i = 0; i < count; i++)
    if (dup2(moved[i], i) < 0) warden_give_up(report, STEP_SYSTEM);

  // Without a subreaper, staying in the warden's session is what lets orphans be found.
  if ((ADOPTS_ORPHANS ? setsid() : setpgid(0, 0)) < 0) warden_give_up(report, STEP_SYSTEM);
  if (is_terminal) {
    // node-pty opens the slave non-blocking, which programs do not expect of a terminal.
    fcntl(0, F_SETFL, fcntl(0, F_GETFL) & ~O_NONBLOCK);
    if ((ADOPTS_ORPHANS ? ioctl(0, TIOCSCTTY, 0) : tcsetpgrp(0, getpid())) < 0) warden_give_up(report, STEP_SYSTEM);
  }
  if (chdir(order->folder) < 0) warden_give_up(report, STEP_FOLDER);

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  // `keeper enter` goes on with the report, and keeps the descriptor from the command.
  if (is_wrapped && (dup2(report, count) < 0 || fcntl(count, F_SETFD, 0) < 0)) warden_give_up(report, STEP_SYSTEM);
  execvp(order->argv[0], order->argv);
  warden_give_up(report, is_wrapped ? STEP_SANDBOX : STEP_PROGRAM);
}

static __attribute__((noinline)) pid_t fork_command(const struct order *order, const int *descriptors,
                                                    int report) {
#ifdef __linux__
  pid_t command = vfork();
#else
  pid_t command = fork();
#endif
  if (command == 0) become_command(order, descriptors, report);
  return command;
}

// Whatever must be ready before the fork.
static bool prepare(struct order *order, const int *descriptors) {
  uint32_t flags = order->header.value;
  // Only a session's leader can take a terminal, and without a subreaper that is the warden.
  if (!ADOPTS_ORPHANS && flags & SPAWN_TERMINAL && ioctl(descriptors[0], TIOCSCTTY, 0) < 0) return false;
  return !(flags & SPAWN_WRAPPED) || (order->argv = wrapped_mark(order->argv, order->header.argc));
}

// The pipe closes with nothing in it when the program starts. A wrapped command first says that it is
// inside, since the pipe also closes when sandbox-exec gives up.
static bool hears_start(int report, bool is_wrapped, int cause[2]) {
  if (is_wrapped) {
    cause[0] = ENOEXEC, cause[1] = STEP_SANDBOX;
    if (read(report, cause, 2 * sizeof *cause) <= 0 || cause[0] != 0) return false;
  }
  return read(report, cause, 2 * sizeof *cause) == 0;
}

// Gives the command's pid, or 0 after telling main why it did not start.
static pid_t start(const struct order *order, const int *descriptors) {
  int id = order->header.id, report[2], cause[2];
  pid_t command = -1;
  environ = order->env;
  struct order prepared = *order;
  if (prepare(&prepared, descriptors) && pipe(report) == 0) {
    for (int i = 0; i < 2; i++) fcntl(report[i], F_SETFD, FD_CLOEXEC);
    command = fork_command(&prepared, descriptors, report[1]);
  }
  cause[0] = errno, cause[1] = STEP_SYSTEM;
  bool has_started = command > 0 && close(report[1]) == 0 &&
                     hears_start(report[0], order->header.value & SPAWN_WRAPPED, cause);
  system_close_from(LIFELINE + 1);
  event_write(has_started ? (struct event){EVENT_DONE, id, command, getpid()}
                          : (struct event){EVENT_FAILED, id, cause[0], cause[1]});
  return has_started ? command : 0;
}

static void report_exit(int id, int status, bool is_alone) {
  int outcome = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  event_write((struct event){EVENT_EXITED, id, outcome, is_alone});
}

void warden_run(const struct order *order, const int *descriptors) {
  system_adopt_orphans();
  if (!ADOPTS_ORPHANS) setsid();
  pid_t command = start(order, descriptors);

  for (;;) {
    int status, command_status = -1;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG | (ADOPTS_ORPHANS ? 0 : WUNTRACED))) > 0) {
      if (child != command) continue;
      if (!WIFSTOPPED(status)) command_status = status, command = 0;
      // Ctrl-Z does not stop a session's leader, and no shell is there to continue a command that is not one.
      else if (WSTOPSIG(status) == SIGTSTP) kill(-command, SIGCONT);
    }
    if (waiting_was_told_to_kill() && command) kill(-command, SIGKILL);
    bool is_childless = child < 0;
    bool is_alone = is_childless && sweep_is_alone();
    if (command_status != -1) report_exit(order->header.id, command_status, is_alone);
    if (is_alone) _exit(0);
    if (wait_for(LIFELINE, -1, -1, is_childless ? 200 : -1) & FIRST_IS_READABLE) {
      sweep_until_alone(command);
      _exit(0);
    }
  }
}
