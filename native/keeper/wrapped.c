#include "wrapped.h"
#include "mark.h"
#include "warden.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The command's variables travel under other names, because DYLD_INSERT_LIBRARIES, MallocLogFile and their
// like would act on sandbox-exec itself, which is not confined yet. In its argv, anybody could read them.
#define HELD "DRAWBRIDGE_HELD_"
#define FOLDER "DRAWBRIDGE_FOLDER"

extern char **environ;

char **wrapped_mark(char **argv, unsigned count) {
  static char parameters[MARK_PLACES][64];
  char **marked = calloc(count + 2 * MARK_PLACES + 1, sizeof *marked), **next = marked;
  if (!marked) return NULL;
  *next++ = argv[0];
  for (int place = 0; place < MARK_PLACES; place++) {
    snprintf(parameters[place], sizeof *parameters, MARK_PARAMETER, place, place, getpid() >> 4 * place & 15);
    *next++ = "-D";
    *next++ = parameters[place];
  }
  memcpy(next, argv + 1, (count - 1) * sizeof *argv);
  return marked;
}

void wrapped_enter(char **argv) {
  int report = atoi(argv[0]), entered[] = {0, STEP_SANDBOX};
  if (fcntl(report, F_SETFD, FD_CLOEXEC) < 0 || write(report, entered, sizeof entered) < 0) _exit(126);
  const char *folder = getenv(FOLDER);
  if (chdir(folder ? folder : "") < 0) warden_give_up(report, STEP_FOLDER);

  char **kept = environ;
  for (char **variable = environ; *variable; variable++)
    if (!strncmp(*variable, HELD, strlen(HELD))) *kept++ = *variable + strlen(HELD);
  *kept = NULL;
  execvp(argv[1], argv + 1);
  warden_give_up(report, STEP_PROGRAM);
}
