// The first process of a run, inside its sandbox. It does for the command what a shell does for a job: the kernel
// ignores Ctrl+Z for a process group that has no parent in its session.
//
// Descriptor 0 is the run's terminal, if it has one, and descriptor 3 is the command's standard input. Over
// descriptor 4 the app sends signals, a byte each, and is told of a suspension or of a first use of the terminal.
#include "app-link.h"
#include "commands.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define INPUT 3
#define APP 4

static int caught[2];

static void catch_signal(int number) {
  int before = errno;
  if (write(caught[1], &(char){number}, 1) < 0) errno = before;
}

static _Noreturn void become_command(bool is_foreground, const char *more_path, char *file, char *real, char **argv) {
  signal(SIGINT, SIG_DFL);
  signal(SIGQUIT, SIG_DFL);
  signal(SIGTSTP, SIG_DFL);
  setpgid(0, 0);
  if (is_foreground) tcsetpgrp(STDIN_FILENO, getpid());
  signal(SIGTTOU, SIG_DFL);
  signal(SIGPIPE, SIG_DFL);
  dup2(INPUT, STDIN_FILENO);
  close(INPUT);
  char *path;
  if (*more_path && getenv("PATH") && asprintf(&path, "%s:%s", more_path, getenv("PATH")) > 0) setenv("PATH", path, 1);
  execvp(file, argv);
  // A link may lead through a folder that the sandbox does not show.
  if (errno == ENOENT) execvp(real, argv);
  int cause = errno;
  fprintf(stderr, "drawbridge: cannot run %s in the sandbox: %s.\n", argv[0], strerror(cause));
  _exit(cause == ENOENT ? 127 : 126);
}

static int end_like(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

static void handle_stop(pid_t command, int number) {
  bool wants_keys = number == SIGTTIN || number == SIGTTOU;
  // After SIGSTOP, whoever sent it continues the command.
  if (!wants_keys && number != SIGTSTP) return;
  if (wants_keys) tcsetpgrp(STDIN_FILENO, command);
  bool is_told = write(APP, &(char){wants_keys ? FRAME_WANTS_KEYS : FRAME_STOPPED}, 1) == 1;
  if (wants_keys || !is_told) kill(-command, SIGCONT);
}

int run_lead(char **words) {
  if (pipe(caught) < 0) return OWN_FAILURE;
  const int own[] = {APP, caught[0], caught[1]};
  for (size_t i = 0; i < 3; i++) fcntl(own[i], F_SETFD, FD_CLOEXEC);
  fcntl(caught[1], F_SETFL, O_NONBLOCK);
  // Until the command has the terminal, the signals of its keys come here.
  const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTSTP};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) signal(numbers[i], catch_signal);
  signal(SIGTTOU, SIG_IGN);
  umask(atoi(words[1]));
  pid_t command = fork();
  if (command < 0) return perror("drawbridge"), OWN_FAILURE;
  if (command == 0) become_command(words[0][0] == 'f', words[2], words[3], words[4], words + 5);
  setpgid(command, command);
  // The other end of a pipe must see it close when the command closes it.
  if (!isatty(STDIN_FILENO)) close(STDIN_FILENO);
  for (int stream = 1; stream <= INPUT; stream++) close(stream);

  for (struct pollfd watched[] = {{caught[0], POLLIN, 0}, {APP, POLLIN, 0}};;) {
    char byte;
    int status;
    if (poll(watched, 2, -1) <= 0) continue;
    if (watched[1].revents && read(APP, &byte, 1) == 1) kill(-command, byte);
    else if (watched[1].revents) watched[1].fd = -1;
    if (!watched[0].revents || read(caught[0], &byte, 1) != 1) continue;
    if (byte != SIGCHLD) kill(-command, byte);
    if (waitpid(command, &status, WNOHANG | WUNTRACED) != command) continue;
    if (!WIFSTOPPED(status)) return end_like(status);
    handle_stop(command, WSTOPSIG(status));
  }
}
