// The parts of the `drawbridge` command that must work without Node, and without the app.
#include "commands.h"
#include <libgen.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **words) {
  signal(SIGPIPE, SIG_IGN);
  const char *command = count > 1 ? words[1] : "";
  bool inside_run = count == 3 && strcmp(words[2], "--run") == 0;
  if (strcmp(command, "connect") == 0 && count == 2) return run_connect(NULL);
  // A run starts its own copy of the relay, which lies beside its socket, by absolute path.
  if (strcmp(command, "connect") == 0 && inside_run) return run_connect(dirname(words[0]));
  if (strcmp(command, "disable") == 0 && count == 2) return run_disable();
  if (!strcmp(command, "run") || !strcmp(command, "ps") || !strcmp(command, "attach")) return run_in_app(count, words);
  if (strcmp(command, "lead") == 0 && count > 7) return run_lead(words + 2);
  // The browser adds the extension's origin.
  if (strcmp(command, "browser") == 0) return run_browser();
  fputs("drawbridge: `connect` and `disable` take no arguments. See `drawbridge help`.\n", stderr);
  return 2;
}
